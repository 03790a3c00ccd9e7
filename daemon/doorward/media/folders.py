"""Finds photos and videos on disk. Clients import this, so it decodes nothing."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from doorward.errors import DoorwardError

MAX_PHOTO_BYTES = 64 * 2**20
PHOTO_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".webp", ".heic", ".heif", ".hif", ".avif"}
    | {".tif", ".tiff", ".pgm", ".ppm", ".pnm", ".bmp", ".gif"}
)
VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".flv"}
    | {".mpg", ".mpeg", ".asf", ".wmv", ".dav", ".264", ".h264", ".265", ".h265", ".hevc", ".mjpeg"}
)
# Left by archivers, file servers and Windows. Names that start with a dot are skipped too.
_JUNK_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"})


class UnreadablePhoto(DoorwardError):
    """A file that is absent, too large, damaged or no photo at all."""


def photo_bytes(path: Path) -> bytes:
    """The file's content, refused before it fills the memory."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_PHOTO_BYTES + 1)
    except OSError as error:
        raise UnreadablePhoto(f"Cannot read {path} ({error.strerror}): check the path.") from error
    if len(data) > MAX_PHOTO_BYTES:
        raise UnreadablePhoto(
            f"{path} is larger than {MAX_PHOTO_BYTES >> 20} MB: save it as a JPEG."
        )
    return data


def list_photos(folder: Path) -> list[Path]:
    """The photos in and below `folder`, with 2.jpg before 10.jpg."""
    return list(_walk(folder, PHOTO_SUFFIXES))


def list_media(folder: Path) -> list[Path]:
    """As `list_photos`, with the videos too."""
    return list(_walk(folder, PHOTO_SUFFIXES | VIDEO_SUFFIXES))


def photos_by_person(folder: Path) -> dict[str, list[Path]]:
    """Each subfolder's name and its photos, which may be none.

    A photo that lies in `folder` itself is of the person whom its file names.
    """
    people: dict[str, list[Path]] = {}
    for entry in _entries(folder):
        if entry.is_dir():
            people.setdefault(_composed(entry.name), []).extend(list_photos(entry))
        elif entry.suffix.lower() in PHOTO_SUFFIXES:
            people.setdefault(_composed(entry.stem), []).append(entry)
    return people


def _walk(folder: Path, suffixes: frozenset[str]) -> Iterator[Path]:
    for entry in _entries(folder):
        if not entry.is_dir():
            if entry.suffix.lower() in suffixes:
                yield entry
        elif not entry.is_symlink():  # A link may lead back up.
            yield from _walk(entry, suffixes)


def _entries(folder: Path) -> list[Path]:
    try:
        entries = list(folder.iterdir())
    except OSError as error:
        raise DoorwardError(
            f"Cannot list the folder {folder} ({error.strerror}): check the path."
        ) from error
    wanted = (e for e in entries if not e.name.startswith(".") and e.name not in _JUNK_FOLDERS)
    return sorted(wanted, key=_natural_order)


def _natural_order(path: Path) -> tuple[list[int | str], str]:
    parts = re.split(r"(\d+)", _composed(path.name).casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], path.name


def _composed(name: str) -> str:
    """One spelling for each accent: macOS stores them apart from their letters."""
    return unicodedata.normalize("NFC", name.encode(errors="replace").decode())
