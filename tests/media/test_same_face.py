"""A face gives the same template whichever way it came: no swap of channels, no lost range."""

import av
import numpy as np
import pytest

from doorward.catalog import Catalog
from doorward.encoding.profile import load_profile
from doorward.faces.portrait import portrait_face
from doorward.media.frame import Frame
from doorward.media.photos import decode_photo, read_photo
from doorward.media.picture import Photo
from tests.support.people import photo


@pytest.fixture(scope="module", params=["classic", "neural"])
def template_of(request):
    folder = request.getfixturevalue("model_files") if request.param == "neural" else None
    profile = load_profile(request.param, Catalog(folder))
    return lambda picture: profile.encode(portrait_face(profile.finder, picture))


def test_a_file_and_an_upload_agree_exactly(template_of, tmp_path):
    (tmp_path / "a.jpg").write_bytes(photo(2))
    from_file = template_of(read_photo(tmp_path / "a.jpg"))
    assert np.array_equal(from_file, template_of(decode_photo(photo(2))))


@pytest.mark.parametrize(
    ("pixel_format", "matrix", "colour_range"),
    [
        ("yuv420p", "ITU601", "MPEG"),
        ("yuv420p", "ITU709", "MPEG"),
        ("yuv420p10le", "ITU709", "MPEG"),
        ("yuvj422p", "ITU601", "JPEG"),
    ],
)
def test_a_frame_agrees_with_the_photo(template_of, pixel_format, matrix, colour_range):
    pixels = decode_photo(photo(2)).pixels
    decoded = av.VideoFrame.from_ndarray(pixels, "rgb24").reformat(
        format=pixel_format, dst_colorspace=matrix, dst_color_range=colour_range
    )
    frame = Frame(decoded, 0, 0)
    assert template_of(frame) @ template_of(Photo(pixels)) > 0.97
    # Templates are built to shrug off colour and contrast, so look at the pixels too.
    assert np.abs(frame.colour(frame.bounds, frame.bounds[2:]).astype(int) - pixels).mean() < 2.5
