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
    columns = [_padded([*map(str, column)]) for column in zip(headings, *rows, strict=True)]
    lines = ["  ".join(cells).rstrip() for cells in zip(*columns, strict=True)]
    click.echo("\n".join([click.style(lines[0], bold=True), *lines[1:]]))


def _padded(cells: list[str]) -> list[str]:
    whole = "".join(cells)
    if whole.isascii() and whole.isprintable():  # Most columns, and far quicker.
        width = max(map(len, cells))
        return [cell.ljust(width) for cell in cells]
    from rich.cells import cell_len

    cells = [*map(plain, cells)]
    lengths = [*map(cell_len, cells)]
    width = max(lengths)
    return [cell + " " * (width - length) for cell, length in zip(cells, lengths, strict=True)]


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
