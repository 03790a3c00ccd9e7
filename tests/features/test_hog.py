import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from doorward.features.hog import Gradients, root_normalise


def slow_cell(image, left, top, cell, bins, signed):
    histogram = [0.0] * bins
    height, width = image.shape
    for y in range(max(top, 1), min(top + cell, height - 1)):
        for x in range(max(left, 1), min(left + cell, width - 1)):
            dx = int(image[y, x + 1]) - int(image[y, x - 1])
            dy = int(image[y + 1, x]) - int(image[y - 1, x])
            turn = math.tau if signed else math.pi
            lower, share = divmod(math.atan2(dy, dx) % turn / turn * bins, 1)
            histogram[int(lower) % bins] += math.hypot(dx, dy) * (1 - share)
            histogram[(int(lower) + 1) % bins] += math.hypot(dx, dy) * share
    return histogram


@given(
    image=arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=20), fill=st.nothing()),
    corner=st.tuples(st.integers(-6, 12), st.integers(-6, 12)),
    cell=st.integers(1, 6),
    span=st.integers(1, 3),
    bins=st.sampled_from([2, 8, 9, 12]),
    signed=st.booleans(),
    step=st.sampled_from([1, 2, -1]),
)
def test_blocks_match_plain_voting(image, corner, cell, span, bins, signed, step):
    image = image[:, ::step]
    block = Gradients(image, bins=bins, signed=signed).blocks(
        np.array([corner]), cell=cell, span=span
    )
    expected = [
        slow_cell(image, corner[0] + column * cell, corner[1] + row * cell, cell, bins, signed)
        for row in range(span)
        for column in range(span)
    ]
    # Each pixel's vote is rounded to a sixteenth of a grey level.
    np.testing.assert_allclose(block[0], np.ravel(expected), atol=0.05 * cell * cell)


def test_cells_stay_exact_after_the_running_sums_wrap():
    stripes = np.tile(np.array([0, 0, 255, 255], np.uint8), (1200, 300))
    near, far = Gradients(stripes).blocks(np.array([[4, 4], [1180, 1180]]), cell=8)
    assert near.sum() > 0
    np.testing.assert_array_equal(near, far)


def test_root_normalising_gives_unit_length_and_damps_flat_blocks():
    blocks = root_normalise(np.array([[9000, 16000], [0, 0.01]], np.float32), 1.0)
    np.testing.assert_allclose(blocks, [[0.6, 0.8], [0, 0.1]], atol=1e-3)


@pytest.mark.parametrize("image", [np.zeros((4, 4)), np.zeros((4, 4, 3), np.uint8)])
def test_other_pixels_are_refused(image):
    with pytest.raises(ValueError, match="image must"):
        Gradients(image)
