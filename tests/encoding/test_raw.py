from functools import partial

import numpy as np
import pytest

from doorward.encoding.raw import PixelFeatures, paper_features, shape_features
from doorward.features.descriptor import FERET, FRGC
from tests.support.faces_of import face_of, mean_shape


def test_a_shape_is_the_same_at_any_place_size_and_tilt():
    landmarks = face_of(1).landmarks
    moved = shape_features(landmarks * (2 - 1j) + 40j, mean_shape())
    assert np.allclose(moved, shape_features(landmarks, mean_shape()), atol=1e-6)


@pytest.mark.parametrize("name", ["pixels", "feret", "frgc"])
def test_features_follow_the_face_and_not_the_photos_tilt_light_or_size(name):
    describe, length = {
        "pixels": (PixelFeatures(mean_shape()), 47_000),
        "feret": (partial(paper_features, preset=FERET, sqi=True), 33_652),
        "frgc": (partial(paper_features, preset=FRGC, sqi=False), 83_193),
    }[name]
    first, again, other = map(describe, (face_of(1), face_of(1, 3, 1200), face_of(2)))
    assert len(first) == pytest.approx(length, rel=0.03)
    assert np.linalg.norm(first - again) < 0.7 * np.linalg.norm(first - other)
