"""From a face's HOG and LBP patches to the few directions that tell people apart."""

from dataclasses import dataclass

import numpy as np

from doorward.arrays import Floats, unit
from doorward.encoding.patches import Patches
from doorward.trained import Trained

_SELECTIVITY, _DISCOUNT = 26, 0.7


@dataclass(frozen=True)
class Projection(Trained):
    """A discriminant for each patch, and then one of the whole.

    People of one kind, such as those in caps or those whom the training photos seldom show, land
    close together and would draw most of the false alerts. So a face is described by how it
    differs from the kinds that it is nearest to.
    """

    hog: Floats  # (places, k, HOG_LENGTH)
    lbp: Floats  # (places, k, LBP_LENGTH)
    centre: Floats  # (2 × places × k,)
    whole: Floats  # (d, 2 × places × k), the most telling direction first.
    kinds: Floats  # (n, d): unit means of groups of people who look alike.
    kind_lengths: Floats  # (n,): of those means, before they were made unit.

    def __call__(self, patches: Patches) -> Floats:
        """A unit vector (d,)."""
        parts = np.concatenate([np.matvec(self.hog, patches.hog), np.matvec(self.lbp, patches.lbp)])
        face: Floats = unit(self.whole @ (parts.ravel() - self.centre))
        nearness = np.exp(_SELECTIVITY * (self.kinds @ face))
        usual: Floats = (nearness * self.kind_lengths / nearness.sum()) @ self.kinds
        return unit(face - _DISCOUNT * usual)
