"""Who is to be imported, read from a folder or from a CSV file as spreadsheets save it."""

import unicodedata
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from doorward.cli.dates import parse_expiry
from doorward.errors import DoorwardError
from doorward.media.folders import photos_by_person
from doorward.media.tables import photo_path, read_table, synonyms

_COLUMN_OF = synonyms(
    {
        "name": ["full name", "subject"],
        "photo": ["photos", "photo path", "photo file", "image", "picture"],
        "category": [],
        "reason": [],
        "expires": ["expires on", "expiry", "expiry date", "expiration", "expiration date"],
    }
)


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
    advice = "add one, with category, reason and expires if you want them"
    table = read_table(path, _COLUMN_OF, ["name", "photo"], advice)
    people: dict[str, list[Entry]] = {}
    rejections = []
    for number, cells in table.rows:
        typed = dict(zip(table.columns, cells, strict=False)).get("name", "")
        name = unicodedata.normalize("NFC", typed)
        try:
            entry = _entry(f"row {number}", name, table.values(cells), path.parent)
            _check_agreement(entry, people.get(name.casefold(), []))
            people.setdefault(name.casefold(), []).append(entry)
        except DoorwardError as error:
            rejections.append(Rejection(f"row {number}", name, str(error)))
    headed = zip(table.headings, table.columns, strict=True)
    ignored = [heading for heading, column in headed if heading and not column]
    return Roster(list(people.values()), rejections, ignored)


def _entry(place: str, name: str, values: dict[str, str], folder: Path) -> Entry:
    for column in ("name", "photo"):
        if not values.get(column):
            raise DoorwardError(f"It has no {column}: fill that cell, or delete the row.")
    return Entry(
        place,
        name,
        photo_path(values["photo"], folder),
        values.get("category", ""),
        values.get("reason", ""),
        parse_expiry(values["expires"]) if values.get("expires") else None,
    )


def _check_agreement(entry: Entry, earlier: list[Entry]) -> None:
    for other in earlier:
        for field in ("category", "reason", "expires"):
            mine, theirs = getattr(entry, field), getattr(other, field)
            if mine and theirs and mine != theirs:
                raise DoorwardError(
                    f"Its {field} differs from that of {other.place}, which has the same name: "
                    "make them agree, or give each person a name of their own."
                )
