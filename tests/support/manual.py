"""The project's Markdown pages, and the examples in them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = sorted(page for where in ("", "docs/", "models/") for page in ROOT.glob(f"{where}*.md"))
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def blocks(page, language):
    return [code for kind, code in FENCED.findall(page.read_text()) if kind == language]


def pages_with(language):
    return [page for page in PAGES if blocks(page, language)]


def title(page):
    return str(page.relative_to(ROOT))
