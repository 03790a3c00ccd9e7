import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from doorward.features.lbp import Patterns

images = arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=14), fill=st.nothing())
CLOCKWISE = [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)]


def slow_codes(image, radius):
    padded = np.pad(image, radius, mode="edge")
    codes = np.zeros(image.shape, int)
    for (y, x), centre in np.ndenumerate(image):
        ring = [padded[y + row * radius, x + column * radius] for row, column in CLOCKWISE]
        codes[y, x] = sum(2**bit for bit, value in enumerate(ring) if value >= centre)
    return codes


def is_uniform(code):
    bits = f"{code:08b}"
    return sum(bits[index] != bits[index - 1] for index in range(8)) <= 2


@given(image=images, radius=st.integers(1, 3), step=st.sampled_from([1, 2, -1]))
def test_codes_match_plain_comparison(image, radius, step):
    image = image[:, ::step]
    assert Patterns(image, radius=radius).codes.tolist() == slow_codes(image, radius).tolist()


def test_codes_match_across_several_vectors():
    image = np.random.default_rng(0).integers(0, 256, (6, 70), np.uint8)
    assert Patterns(image, radius=2).codes.tolist() == slow_codes(image, 2).tolist()


@given(
    image=images,
    corner=st.tuples(st.integers(-4, 10), st.integers(-4, 10)),
    cell=st.integers(1, 5),
    uniform=st.booleans(),
)
def test_blocks_match_plain_count(image, corner, cell, uniform):
    kept = [code for code in range(256) if is_uniform(code) or not uniform]
    expected = np.zeros((2, 2, len(kept) + uniform))
    for (y, x), code in np.ndenumerate(slow_codes(image, 1)):
        row, column = (y - corner[1]) // cell, (x - corner[0]) // cell
        if row in (0, 1) and column in (0, 1):
            expected[row, column, kept.index(code) if code in kept else -1] += 1
    block = Patterns(image, uniform=uniform).blocks(np.array([corner]), cell=cell, span=2)
    assert block[0].tolist() == expected.ravel().tolist()
