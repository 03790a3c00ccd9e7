import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from doorward.features.warp import covered, triangulate, warp

SIZE = (23, 17)


def slow_warp(image, source, target, triangles):
    """Unrounded, and NaN outside the triangles."""
    out = np.full(SIZE[::-1], np.nan)
    for corners in triangles:
        system = np.array([target[corners].real, target[corners].imag, np.ones(3)])
        for y, x in np.ndindex(out.shape):
            weights = np.linalg.solve(system, [x, y, 1])
            if weights.min() >= -1e-9:
                at = weights @ source[corners]
                out[y, x] = map_coordinates(
                    image, [[at.imag], [at.real]], float, order=1, mode="nearest"
                )[0]
    return out


@given(seed=st.integers(0, 1000), height=st.integers(1, 20), step=st.sampled_from([1, 2, -1]))
def test_the_warp_equals_a_plain_one_even_past_both_pictures_edges(seed, height, step):
    rng = np.random.default_rng(seed)
    image = rng.integers(0, 256, (height, 21), np.uint8)[:, ::step]
    source, target = rng.uniform(-6, 28, (2, 12)).view(complex)
    triangles = triangulate(target)
    expected = slow_warp(image, source, target, triangles)
    assert np.array_equal(covered(target, triangles, SIZE), ~np.isnan(expected))
    found = warp(image, source, target, triangles, SIZE)
    assert abs(found - np.nan_to_num(expected)).max() <= 0.5 + 1e-6


def test_points_that_stay_put_leave_a_colour_picture_as_it_was_with_no_seams():
    image = np.random.default_rng(0).integers(1, 256, (17, 23, 3), np.uint8)
    points = np.array([0, 22, 16j, 22 + 16j, 11 + 8j, 6 + 6j])
    assert np.array_equal(warp(image, points, points, triangulate(points), SIZE), image)


def test_a_flat_triangle_draws_nothing():
    line = np.array([0, 5 + 5j, 10 + 10j])
    assert not covered(line, np.array([[0, 1, 2]]), SIZE).any()


@pytest.mark.parametrize("point", [np.nan, np.inf, 1e30])
def test_a_point_that_is_nowhere_is_refused(point):
    points = np.array([0, 9, 9j])
    with pytest.raises(ValueError, match="finite"):
        warp(np.ones((9, 9), np.uint8), points + point, points, np.array([[0, 1, 2]]), SIZE)
