import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from skimage.data import camera

from doorward.features.descriptor import FERET, FRGC, describe
from doorward.features.hog import Gradients
from doorward.features.sqi import self_quotient


def blocks(plane, grid):
    windows = sliding_window_view(plane, (grid.size, grid.size))[:: grid.stride, :: grid.stride]
    return windows.reshape(-1, grid.size, grid.size)


def slow_describe(face, preset):
    """The shares of each histogram, and the means. Each block is counted on its own."""
    grey = face.astype(float)
    dx, dy = grey[1:-1, 2:] - grey[1:-1, :-2], grey[2:, 1:-1] - grey[:-2, 1:-1]
    away = abs((np.arctan2(dy, dx) / np.pi * 9 - np.arange(9)[:, None, None] + 4.5) % 9 - 4.5)
    votes = [np.pad(plane, 1) for plane in np.hypot(dx, dy) * np.maximum(1 - away, 0)]
    histograms = []
    for grid in preset.hog:
        quarters = (-1, 2, grid.size // 2, 2, grid.size // 2)
        cells = [blocks(plane, grid).reshape(quarters).sum(axis=(2, 4)) for plane in votes]
        histograms.append(np.stack(cells, axis=-1).reshape(-1, 36))
    around = sliding_window_view(np.pad(face, 1, "edge"), (3, 3)) >= face[..., None, None]
    codes = (around * [[1, 2, 4], [128, 0, 8], [64, 32, 16]]).sum(axis=(2, 3))
    histograms.append(
        np.array([np.bincount(block.ravel(), minlength=256) for block in blocks(codes, preset.lbp)])
    )
    shares = [rows / (rows.sum(axis=1, keepdims=True) + 1) for rows in histograms]
    return np.concatenate(shares, axis=None), blocks(grey, preset.means).mean(axis=(1, 2)) / 255


@pytest.mark.parametrize(("preset", "length"), [(FERET, 33_652), (FRGC, 83_193)])
def test_it_matches_block_by_block_counting(preset, length):
    face = camera()[80 : 80 + preset.height, 170 : 170 + preset.width]
    features, (shares, means) = describe(face, preset, sqi=False), slow_describe(face, preset)
    assert (features.shape, features.dtype) == ((length,), np.float32)
    np.testing.assert_allclose(features[: len(shares)] ** 2, shares, atol=3e-3)
    np.testing.assert_allclose(features[len(shares) :], means, atol=1e-6)


def test_by_default_it_describes_the_self_quotient_image():
    face = camera()[100:210, 180:290]
    np.testing.assert_array_equal(describe(face), describe(self_quotient(face), sqi=False))


def test_a_faint_block_is_damped_by_one_grey_level():
    face = np.zeros((110, 110), np.uint8)
    face[2, 2] = 1  # Four gradients of length 1, all in the first block.
    assert np.sum(describe(face, sqi=False)[:36] ** 2) == pytest.approx(4 / 5, abs=0.01)


def test_a_blank_face_has_finite_features():
    assert np.isfinite(describe(np.zeros((110, 110), np.uint8))).all()


def test_a_face_of_another_size_is_refused():
    with pytest.raises(ValueError, match=r"\(320, 275\), got \(275, 320\)"):
        describe(np.zeros((275, 320), np.uint8), FRGC)


def test_pooling_gradients_in_tiles_changes_no_histogram():
    image, corners = camera()[100:143, 180:230], np.array([[0, 0], [-4, 8], [40, 36]])
    tiled = Gradients(image, tile=4)
    np.testing.assert_array_equal(
        tiled.blocks(corners, cell=8), Gradients(image).blocks(corners, cell=8)
    )
    with pytest.raises(ValueError, match="multiples"):
        tiled.blocks(corners + 1, cell=8)
