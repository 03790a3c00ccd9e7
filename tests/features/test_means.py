import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.lib.stride_tricks import sliding_window_view

from doorward.features.means import block_means


@given(
    image=arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, min_side=6, max_side=30)),
    size=st.integers(1, 6),
    stride=st.integers(1, 8),
)
def test_it_matches_plain_means(image, size, stride):
    oracle = sliding_window_view(image.T, (size, size))[::stride, ::stride].mean(axis=(2, 3)) / 255
    np.testing.assert_allclose(block_means(image.T, size=size, stride=stride), oracle, atol=1e-6)


def test_a_block_larger_than_the_image_is_refused():
    with pytest.raises(ValueError, match="do not fit"):
        block_means(np.zeros((3, 9), np.uint8), size=4, stride=2)
