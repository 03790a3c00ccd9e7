"""Photo files, as phones, scanners and editors save them."""

import io
import threading
from contextlib import nullcontext
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from doorward.arrays import Pixels
from doorward.errors import DoorwardError
from doorward.media.folders import MAX_PHOTO_BYTES, UnreadablePhoto, photo_bytes
from doorward.media.formats import open_image
from doorward.media.picture import Photo

__all__ = ["MAX_PHOTO_PIXELS", "UnreadablePhoto", "decode_photo", "encode_jpeg", "read_photo"]

MAX_PHOTO_PIXELS = 80_000_000
_LARGE_PIXELS = 16_000_000
_one_large_photo = threading.Lock()  # Decoding one takes several times the memory of its result.
_TURNS = {1: None, 3: cv2.ROTATE_180, 6: cv2.ROTATE_90_CLOCKWISE, 8: cv2.ROTATE_90_COUNTERCLOCKWISE}
_TOO_LARGE = (
    f"The photo has more than {MAX_PHOTO_PIXELS // 10**6} megapixels: crop it or make it smaller."
)

# malloc gives blocks this large back to the system, so a huge photo leaves no lasting mark.
Image.core.set_block_size(64 * 2**20)  # type: ignore[attr-defined]


def decode_photo(data: bytes) -> Photo:
    """The upright photo in `data`, whatever its format."""
    if len(data) > MAX_PHOTO_BYTES:
        raise UnreadablePhoto(
            f"The photo is larger than {MAX_PHOTO_BYTES >> 20} MB: save it as a JPEG."
        )
    try:
        with open_image(io.BytesIO(data)) as image:
            pixels = image.width * image.height
            if pixels > MAX_PHOTO_PIXELS:
                raise UnreadablePhoto(_TOO_LARGE)
            with _one_large_photo if pixels > _LARGE_PIXELS else nullcontext():
                if (rgb := _plain_jpeg(image, data)) is not None:
                    return Photo(rgb)
                ImageOps.exif_transpose(image, in_place=True)
                return Photo(np.asarray(_as_rgb(image)))
    except DoorwardError:
        raise
    except Image.DecompressionBombError as error:
        raise UnreadablePhoto(_TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise UnreadablePhoto(
            "The file is not a photo: use JPEG, PNG, WebP, HEIC, AVIF, TIFF, BMP, GIF or PGM."
        ) from error
    except Exception as error:  # Each of Pillow's decoders fails in its own way.
        raise UnreadablePhoto("The photo is damaged or cut short: copy it again.") from error


def read_photo(path: Path) -> Photo:
    data = photo_bytes(path)
    try:
        return decode_photo(data)
    except UnreadablePhoto as error:
        raise UnreadablePhoto(f"{path}: {error}") from error


def encode_jpeg(pixels: Pixels, quality: int = 90) -> bytes:
    """A JPEG of RGB or grey `pixels`, with no metadata."""
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def _plain_jpeg(image: Image.Image, data: bytes) -> Pixels | None:
    """The upright RGB of a whole JPEG as cameras save it, or None for anything else.

    OpenCV gives the same pixels as Pillow in half the time, as it decodes straight into an array.
    """
    if image.format not in ("JPEG", "MPO") or image.mode != "RGB":
        return None
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    if orientation not in _TURNS:
        return None
    flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION
    stored, turn = cv2.imdecode(np.frombuffer(data, np.uint8), flags), _TURNS[orientation]
    return cast(
        Pixels | None, stored if stored is None or turn is None else cv2.rotate(stored, turn)
    )


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:  # What is hidden may be anything, even another face.
        layer = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new("RGB", image.size, "white")
        image.paste(layer, mask=layer)
    return image if image.mode == "RGB" else image.convert("RGB")
