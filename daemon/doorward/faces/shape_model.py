"""How a set of landmarks varies among faces, and so where a hidden one is likely to lie."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from doorward.arrays import Doubles, Points
from doorward.faces.shape import Similarity

_NOISE = 1e-5  # The variance with which a point is placed, in squared face widths.
_SPREAD = 0.37  # Of the mean shape's points about their centroid. It makes a face about 1 wide.


@dataclass(frozen=True, slots=True)
class ShapeModel:
    """For any scheme of landmarks. A hidden point is NaN, and a shape has two visible at least."""

    mean: Points  # (n,): the Procrustes mean.
    covariance: Doubles  # (2n, 2n): of the aligned shapes' x0, y0, x1, y1...

    @classmethod
    def fit(cls, shapes: Points) -> Self:
        """Each of the n points must be visible in one of the `shapes` (m, n) at least."""
        mean = shapes[np.isnan(shapes).sum(axis=1).argmin()]
        for _ in range(4):
            mean = (mean - np.nanmean(mean)) * _SPREAD / np.nanstd(mean)
            aligned = np.array([_pose(mean, shape).inverse(shape) for shape in shapes])
            mean = np.nanmean(aligned, axis=0)
        offsets = np.nan_to_num(aligned - mean).view(np.float64)
        return cls(mean, offsets.T @ offsets / len(shapes) + _NOISE * np.eye(2 * len(mean)))

    def filled(self, shape: Points) -> Points:
        """`shape`, with each hidden point put where the visible ones make it likeliest."""
        visible = ~np.isnan(shape)
        if visible.all():
            return shape
        pose, known = _pose(self.mean, shape), visible.repeat(2)
        seen = (pose.inverse(shape) - self.mean)[visible].view(np.float64)
        weights = np.linalg.solve(self.covariance[np.ix_(known, known)], seen)
        guess = self.mean + (self.covariance[:, known] @ weights).view(np.complex128)
        return np.where(visible, shape, pose(guess))


def _pose(mean: Points, shape: Points) -> Similarity:
    shared = ~np.isnan(mean + shape)
    return Similarity.fit(mean[shared], shape[shared])
