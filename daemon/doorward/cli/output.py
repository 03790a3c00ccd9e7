"""Results on standard output, and notes and progress on standard error.

Each line is written in one piece, so threads may print too.
"""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import click

# What could move the cursor, forge a line or reverse the text around it.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """`text` with its control characters spelled out, so that a terminal only shows it."""
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def print_json(*records: Mapping[str, object]) -> None:
    print("".join(json.dumps(record) + "\n" for record in records), end="", flush=True)


def print_line(text: str) -> None:
    print(plain(text) + "\n", end="", flush=True)


def note(text: str) -> None:
    sys.stderr.write(plain(text) + "\n")


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, one line for each row, never cut short."""
    from rich.cells import cell_len

    lines = [list(headings), *([plain(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    padded = [
        "  ".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)
        ).rstrip()
        for line in lines
    ]
    click.echo("\n".join([click.style(padded[0], bold=True), *padded[1:]]))


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Shows a bar if standard error is a terminal. Call what it yields with each amount done."""
    if not sys.stderr.isatty():
        yield lambda amount: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True, soft_wrap=True)
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(escape(plain(description)), total=total)
        yield lambda amount: bar.advance(task, amount)
