"""The kinds of photo file that are read, known by their content."""

import warnings
from pathlib import Path
from typing import IO

from PIL import Image
from pillow_heif import register_heif_opener

# Pillow's own list includes formats that start other programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "PPM", "BMP", "GIF")

register_heif_opener()
warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # Our own limit is lower.


def open_image(file: Path | IO[bytes]) -> Image.Image:
    """Reads only the header."""
    return Image.open(file, formats=_FORMATS)


def starts_as_photo(path: Path) -> bool:
    try:
        open_image(path).close()
    except Exception as error:  # Each of Pillow's readers refuses in its own way.
        return isinstance(error, Image.DecompressionBombError)
    return True
