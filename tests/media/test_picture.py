import cv2
import numpy as np
import pytest

from doorward.media.box import Box
from doorward.media.picture import Photo, resize


def test_shrinking_does_not_alias():
    stripes = np.tile(np.uint8([0, 255]), (400, 200))
    assert np.abs(resize(stripes, (37, 37)).astype(int) - 127).max() <= 2


@pytest.mark.parametrize(
    "region", [Box(0, 0, 4001, 3003), Box(1001, 777, 3000, 2226), Box(33, 51, 801, 803)]
)
def test_a_large_photo_shrinks_to_the_same_picture_as_a_plain_resize(region):
    coarse = np.random.default_rng(0).integers(0, 256, (15, 20, 3), np.uint8)
    pixels = cv2.resize(coarse, (4001, 3003), interpolation=cv2.INTER_LINEAR)
    part = pixels[region.y : region.bottom, region.x : region.right]
    expected = cv2.resize(part, (200, 150), interpolation=cv2.INTER_AREA)
    assert cv2.absdiff(Photo(pixels).colour(region, (200, 150)), expected).max() <= 10
