"""Tells a face whose landmarks fit from a pattern that fooled the detector."""

from dataclasses import dataclass

import numpy as np

from doorward.arrays import Floats, Points
from doorward.faces.crop import Crop
from doorward.faces.landmarks import read_anchors
from doorward.faces.shape import Similarity
from doorward.trained import Trained

STAGE = 1  # The regressor's stage whose blocks it reads: coarse enough for small faces.


@dataclass(frozen=True)
class Verifier(Trained):
    """Logistic regression on the HOG blocks at the landmarks."""

    weights: Floats
    offset: Floats

    def likeness(self, crop: Crop, landmarks: Points, pose: Similarity) -> float:
        """The chance, from 0 to 1, that the landmarks lie on a face."""
        odds = self.weights @ read_anchors(crop, landmarks, pose, STAGE) + self.offset
        return float(0.5 + 0.5 * np.tanh(odds / 2))
