"""From a face's HOG and LBP patches to the few directions that tell people apart."""

from dataclasses import dataclass

import numpy as np

from doorward.arrays import Floats
from doorward.encoding.patches import Patches
from doorward.trained import Trained


@dataclass(frozen=True)
class Projection(Trained):
    """A discriminant for each patch, and then one of the whole."""

    hog: Floats  # (places, k, HOG_LENGTH)
    lbp: Floats  # (places, k, LBP_LENGTH)
    centre: Floats  # (2 × places × k,)
    whole: Floats  # (d, 2 × places × k), the most telling direction first.

    def __call__(self, patches: Patches) -> Floats:
        """A unit vector (d,)."""
        parts = np.concatenate([np.matvec(self.hog, patches.hog), np.matvec(self.lbp, patches.lbp)])
        return unit(self.whole @ (parts.ravel() - self.centre))


def unit(vector: Floats) -> Floats:
    """`vector` at length 1, or as it is if it is all zeros."""
    return np.asarray(vector / (np.sqrt(vector @ vector) or 1), np.float32)
