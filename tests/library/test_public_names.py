"""The table in docs/library.md is a promise."""

import inspect
import re
import subprocess
import sys
from pathlib import Path

from doorward import library

PAGE = (Path(__file__).parents[2] / "docs/library.md").read_text()
ROWS = [line.split("|")[1:3] for line in PAGE.splitlines() if line.startswith("| `")]


def test_the_table_has_exactly_the_public_names():
    documented = [name for names, _ in ROWS for name in re.findall(r"\w+", names)]
    assert sorted(documented) == sorted(library.__all__)
    assert all(hasattr(library, name) for name in documented)


def test_the_functions_take_the_tables_arguments():
    def parameters(function):
        return [
            (p.name, p.kind, p.default) for p in inspect.signature(function).parameters.values()
        ]

    for name, arguments in ((cell.strip(" `") for cell in row) for row in ROWS):
        if arguments:
            documented = eval(f"lambda {arguments}: None", dict(vars(library)))
            assert parameters(getattr(library, name)) == parameters(documented)


def test_importing_it_loads_nothing_of_the_daemon():
    script = "import sys, doorward.library; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not loaded & {"grpc", "onnxruntime", "matplotlib", "av", "cv2", "sklearn", "sqlite3"}
    rooms = {name.split(".")[1] for name in loaded if name.startswith("doorward.")}
    assert rooms == {"library", "features", "matching", "arrays", "errors"}
