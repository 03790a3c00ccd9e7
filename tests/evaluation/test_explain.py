import numpy as np
import pytest

from doorward.errors import DoorwardError
from doorward.evaluation.explain import draw_explanation
from doorward.media.photos import decode_photo
from tests.support.faces_of import face_of, mean_shape


def test_one_photo_each_gives_four_marked_panels_with_ever_more_pixels():
    png = draw_explanation([face_of(1)], [[], [face_of(2)]], mean_shape())
    assert png.startswith(b"\x89PNG")
    rgb = decode_photo(png).pixels.astype(int)
    red = rgb[..., 0] - rgb[..., 1] > 100
    crosses, *pixels = (panel.sum() for panel in np.array_split(red, 4, axis=1))
    assert crosses > 0
    assert 0 < pixels[0] < pixels[1] < pixels[2]


def test_a_list_of_one_or_a_subject_with_no_face_gets_the_reason():
    with pytest.raises(DoorwardError, match="enrol a second person"):
        draw_explanation([face_of(1)], [[]], mean_shape())
    with pytest.raises(DoorwardError, match="no photo with a usable face"):
        draw_explanation([], [[face_of(2)]], mean_shape())
