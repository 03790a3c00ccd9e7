"""Who is to be imported, read from a folder or from a CSV file as spreadsheets save it."""

import csv
import io
import os
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from doorward.cli.dates import parse_expiry
from doorward.errors import DoorwardError
from doorward.media.folders import photos_by_person

MAX_CSV_BYTES = 64 * 2**20
_TITLE_ROWS = 50  # How far down the headings may lie.
_LONGEST_HEADINGS = 10_000
_HEADINGS = {
    "name": ["name", "full name", "subject"],
    "photo": ["photo", "photos", "photo path", "photo file", "image", "picture"],
    "category": ["category"],
    "reason": ["reason"],
    "expires": ["expires", "expires on", "expiry", "expiry date", "expiration", "expiration date"],
}
_COLUMNS = {heading: column for column, headings in _HEADINGS.items() for heading in headings}


@dataclass(frozen=True, slots=True)
class Entry:
    """One photo of one person."""

    place: str  # Where the user finds it: a row or a file.
    name: str
    photo: Path
    category: str = ""
    reason: str = ""
    expires: datetime | None = None


@dataclass(frozen=True, slots=True)
class Rejection:
    place: str
    name: str
    reason: str


@dataclass(frozen=True, slots=True)
class Roster:
    people: list[list[Entry]]  # Each person's photos.
    rejections: list[Rejection]
    ignored_columns: list[str]


def read_roster(source: Path) -> Roster:
    roster = _read_folder(source) if source.is_dir() else _read_csv(source)
    if not roster.people and not roster.rejections:
        raise DoorwardError(
            f"{source} names nobody: give a folder of photos for each person, "
            "or a CSV file with a row for each photo."
        )
    return roster


def _read_folder(folder: Path) -> Roster:
    people: dict[str, list[Entry]] = {}
    rejections = []
    for name, photos in photos_by_person(folder).items():
        for photo in photos:
            people.setdefault(name.casefold(), []).append(Entry(str(photo), name, photo))
        if not photos:
            rejections.append(Rejection(str(folder / name), name, "It holds no photo: add one."))
    return Roster(list(people.values()), rejections, [])


def _read_csv(path: Path) -> Roster:
    headings, rows = _table(path)
    columns = [_column(heading) for heading in headings]
    for column in _HEADINGS:
        if columns.count(column) > 1:
            raise DoorwardError(f"{path} has more than one {column} column: keep one of them.")
    people: dict[str, list[Entry]] = {}
    rejections = []
    for number, cells in rows:
        if not any(cells) or cells == headings:
            continue
        values = {column: cell for column, cell in zip(columns, cells, strict=False) if column}
        name = unicodedata.normalize("NFC", values.get("name", ""))
        try:
            if any(cells[len(headings) :]):
                raise DoorwardError("It has more cells than headings: put text in quotes.")
            entry = _entry(f"row {number}", name, values, path.parent)
            _check_agreement(entry, people.get(name.casefold(), []))
            people.setdefault(name.casefold(), []).append(entry)
        except DoorwardError as error:
            rejections.append(Rejection(f"row {number}", name, str(error)))
    ignored = [heading for heading in headings if heading and not _column(heading)]
    return Roster(list(people.values()), rejections, ignored)


def _table(path: Path) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The headings, and the numbered rows below. The separator is the one that shows headings."""
    lines = list(io.StringIO(_text(path)))
    for separator in ",;\t|":
        for index, line in enumerate(lines[:_TITLE_ROWS]):
            _, headings = next(_rows([line[:_LONGEST_HEADINGS]], separator, strict=False))
            if {"name", "photo"} <= set(map(_column, headings)):
                return headings, _rows(lines[index + 1 :], separator, first=index + 2)
    raise DoorwardError(
        f"{path} has no row of headings with name and photo: add one, "
        "with category, reason and expires if you want them."
    )


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_CSV_BYTES:
            raise DoorwardError(f"{path} is larger than {MAX_CSV_BYTES >> 20} MB: split it.")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise DoorwardError(f"Cannot read {path} ({error.strerror}): check the path.") from error
    except UnicodeDecodeError as error:
        raise DoorwardError(f'{path} is not UTF-8 text: save it as "CSV UTF-8".') from error


def _rows(
    lines: list[str], separator: str, first: int = 1, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """Numbered as a spreadsheet shows them, where a cell of several lines is still one row."""
    number = first
    try:
        for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict):
            yield number, [cell.strip() for cell in cells]
            number += 1
    except csv.Error as error:  # A stray quote would swallow the rows after it.
        raise DoorwardError(
            f"Row {number} has a quote out of place ({error}): correct it, and import again."
        ) from error


def _column(heading: str) -> str | None:
    return _COLUMNS.get(" ".join(heading.casefold().replace("_", " ").split()))


def _entry(place: str, name: str, values: dict[str, str], folder: Path) -> Entry:
    for column in ("name", "photo"):
        if not values.get(column):
            raise DoorwardError(f"It has no {column}: fill that cell, or delete the row.")
    return Entry(
        place,
        name,
        _photo_path(values["photo"], folder),
        values.get("category", ""),
        values.get("reason", ""),
        parse_expiry(values["expires"]) if values.get("expires") else None,
    )


def _photo_path(text: str, folder: Path) -> Path:
    """Relative to the CSV file, with either kind of slash, and accents in either Unicode form."""
    if "\0" in text or "\n" in text:
        raise DoorwardError("Its photo is not one path: give each photo a row of its own.")
    text = text.replace("\\", "/")
    spellings = [text, unicodedata.normalize("NFC", text), unicodedata.normalize("NFD", text)]
    paths = [folder / spelling for spelling in spellings]
    return next(filter(os.path.exists, paths), paths[0])


def _check_agreement(entry: Entry, earlier: list[Entry]) -> None:
    for other in earlier:
        for field in ("category", "reason", "expires"):
            mine, theirs = getattr(entry, field), getattr(other, field)
            if mine and theirs and mine != theirs:
                raise DoorwardError(
                    f"Its {field} differs from that of {other.place}, which has the same name: "
                    "make them agree, or give each person a name of their own."
                )
