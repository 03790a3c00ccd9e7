import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays
from skimage.data import camera

from doorward.features.sqi import RADII, self_quotient


def slow_self_quotient(image):
    total = np.zeros(image.shape)
    for radius in RADII:
        padded = np.pad(image.astype(float), radius, "edge")
        dy, dx = np.mgrid[-radius : radius + 1, -radius : radius + 1]
        bell = np.exp(-(dx**2 + dy**2) / (2 * (2 * radius / 3) ** 2))
        for y, x in np.ndindex(image.shape):
            window = padded[y : y + len(bell), x : x + len(bell)]
            bright = window >= window.mean()
            side = bright if bright.mean() > 0.5 else ~bright
            quotient = (image[y, x] + 1.0) / (np.average(window[side], weights=bell[side]) + 1)
            total[y, x] += quotient**4 / (1 + quotient**4)
    return 255 * total / len(RADII)


@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=12)))
def test_it_matches_the_plain_definition(image):
    np.testing.assert_allclose(self_quotient(image), slow_self_quotient(image), atol=0.55)


@pytest.mark.parametrize("width", [31, 32, 33, 64, 70])  # Around the ends of whole vectors.
def test_it_matches_on_a_strided_photo(width):
    image = camera()[100:130:2, 200 : 200 + 2 * width : 2]
    np.testing.assert_allclose(self_quotient(image), slow_self_quotient(image), atol=0.55)


def test_the_brightest_pixels_overflow_nothing():
    image = np.where(np.eye(20, dtype=bool), np.uint8(0), np.uint8(255))
    np.testing.assert_allclose(self_quotient(image), slow_self_quotient(image), atol=0.55)


def test_light_from_one_side_hardly_changes_it():
    face = camera()[100:210, 180:290] // 2 + 100
    lit = (face * np.linspace(0.4, 1, 110)).round().astype(np.uint8)
    assert abs(self_quotient(lit).astype(int) - self_quotient(face)).mean() < 3


def test_a_shadows_edge_casts_no_halo():
    image = np.repeat([[40] * 10 + [200] * 10], 12, axis=0).astype(np.uint8)
    assert set(self_quotient(image).ravel()) <= {127, 128}
