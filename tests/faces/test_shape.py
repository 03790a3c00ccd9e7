import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from doorward.faces.crop import Crop
from doorward.faces.shape import LANDMARKS, MIRROR, Similarity
from doorward.media.box import Box
from doorward.media.picture import Photo

factors = st.complex_numbers(min_magnitude=0.1, max_magnitude=10)
similarities = st.builds(Similarity, factors, st.complex_numbers(max_magnitude=100))
POINTS = np.array([0, 1, 2 + 3j, -4j])


@given(first=similarities, second=similarities)
def test_similarities_fit_compose_and_invert(first, second):
    np.testing.assert_allclose(Similarity.fit(POINTS, first(POINTS)), first, atol=1e-9)
    np.testing.assert_allclose(first.then(second)(POINTS), second(first(POINTS)), atol=1e-9)
    np.testing.assert_allclose(first.inverse(first(POINTS)), POINTS, atol=1e-9)


def test_mirroring_twice_restores_each_landmark():
    assert MIRROR[MIRROR].tolist() == list(range(LANDMARKS))


def test_a_shrunk_crop_warps_a_spot_to_where_the_transform_puts_it():
    pixels = np.zeros((900, 1200, 3), np.uint8)
    pixels[390:411, 690:711] = 255
    to_picture = Similarity(4 * np.exp(0.3j), 600 + 250j)
    warped = Crop.around(Photo(pixels), Box(500, 200, 300, 390)).warp(to_picture, 64)
    y, x = np.indices(warped.shape)
    centre = np.average(x + 1j * y, weights=warped)
    assert abs(centre - to_picture.inverse(700 + 400j)) < 0.15
