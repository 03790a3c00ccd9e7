import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from doorward.media.folders import MAX_PHOTO_BYTES, is_photo
from doorward.media.photos import UnreadablePhoto, decode_photo, encode_jpeg, read_photo
from tests.support.clips import card, shows_card


def saved(image, file_format, **options):
    buffer = io.BytesIO()
    image.save(buffer, file_format, **options)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("file_format", "mode", "options"),
    [
        ("JPEG", "RGB", {"progressive": True}),
        ("JPEG", "CMYK", {}),
        ("MPO", "RGB", {"save_all": True, "append_images": [Image.new("RGB", (160, 120))]}),
        ("PNG", "RGBA", {}),
        ("PNG", "P", {}),
        ("TIFF", "RGB", {"compression": "tiff_lzw"}),
        *[(name, "RGB", {}) for name in ["WEBP", "HEIF", "AVIF", "PPM", "BMP", "GIF"]],
    ],
)
def test_each_format_is_read_whatever_its_name(tmp_path, file_format, mode, options):
    image = Image.fromarray(card()).convert(mode, palette=Image.Palette.ADAPTIVE)
    for name in ("photo.jpg", "photo"):
        (tmp_path / name).write_bytes(saved(image, file_format, **options))
        assert is_photo(tmp_path / name)
        assert shows_card(read_photo(tmp_path / name))


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_a_photo_turned_by_exif_comes_upright(file_format, orientation, turns):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = Image.fromarray(np.rot90(card(), turns))
    photo = decode_photo(saved(stored, file_format, exif=exif.tobytes()))
    assert photo.bounds == (0, 0, 160, 120)
    assert shows_card(photo)


@pytest.mark.parametrize("orientation", range(9))
@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"subsampling": 0}])
def test_a_jpeg_has_the_pixels_that_pillow_gives(orientation, options):
    exif = Image.Exif()
    exif[0x0112] = orientation
    noise = np.random.default_rng(0).integers(0, 256, (45, 67, 3), np.uint8)
    data = saved(Image.fromarray(noise), "JPEG", exif=exif.tobytes(), **options)
    expected = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    assert np.array_equal(decode_photo(data).pixels, expected)


@pytest.mark.parametrize("file_format", ["PNG", "TIFF", "PPM"])
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257)])
def test_grey_of_8_and_16_bits_keeps_its_levels(file_format, scale):
    ramp = np.arange(256, dtype=np.uint8).reshape(16, 16)
    photo = decode_photo(saved(Image.fromarray(ramp * scale), file_format))
    assert np.array_equal(photo.pixels, np.dstack([ramp] * 3))


def test_what_is_transparent_stays_hidden():
    hidden = np.dstack([card(), np.zeros((120, 160), np.uint8)])
    assert decode_photo(saved(Image.fromarray(hidden), "PNG")).pixels.min() == 255


def test_a_48_megapixel_photo_keeps_its_size():
    photo = decode_photo(encode_jpeg(card(8000, 6000)))
    assert photo.bounds == (0, 0, 8000, 6000)
    assert shows_card(photo)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9000, 10_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header_alone(side):
    png = bytearray(saved(Image.new("L", (1, 1)), "PNG"))
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    with pytest.raises(UnreadablePhoto, match="80 megapixels"):
        decode_photo(bytes(png))


def test_too_many_bytes_are_refused(tmp_path):
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(100 * MAX_PHOTO_BYTES)
    with pytest.raises(UnreadablePhoto, match=r"huge\.jpg is larger than 64 MB"):
        read_photo(tmp_path / "huge.jpg")


@pytest.mark.parametrize(
    "data", [b"", b"hello", b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", b"#EXTM3U\na.ts"]
)
def test_other_files_are_not_photos(data):
    with pytest.raises(UnreadablePhoto, match="not a photo"):
        decode_photo(data)


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "BMP"])
def test_a_photo_cut_short_is_refused(file_format):
    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    data = saved(Image.fromarray(noise), file_format)
    with pytest.raises(UnreadablePhoto, match=r"cut short|not a photo"):
        decode_photo(data[: len(data) // 2])


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UnreadablePhoto, match=r"absent\.jpg \(No such file"):
        read_photo(tmp_path / "absent.jpg")
