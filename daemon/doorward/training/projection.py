"""Learns the projection: regularised discriminants, patch by patch and then of the whole."""

import numpy as np
import scipy.linalg

from doorward.arrays import Floats, Integers, Reals, unit
from doorward.encoding.patches import Patches
from doorward.encoding.projection import Projection
from doorward.matching.linear import subject_means

PER_PATCH = 24
DIMENSIONS = 256
KINDS, PEOPLE_IN_A_KIND = 512, 16
SHRINKAGE = 1.0  # Added to the scatter within people, as a multiple of its mean variance.


def train_projection(
    patches: list[Patches], people: Integers, rng: np.random.Generator
) -> Projection:
    """`people` says whose each view is."""
    local, parts = [], []
    for kind in range(len(Patches._fields)):
        directions = []
        for place in range(len(patches[0][kind])):
            values = np.array([view[kind][place] for view in patches])
            found = discriminant(values, people, PER_PATCH)
            # Rounded as it will be stored, so that the next step learns from what it will see.
            directions.append(found.astype(Projection.stored_as).astype(np.float32))
            parts.append(values @ directions[-1].T)
        local.append(np.array(directions))
    joined = np.hstack(parts)
    hog, lbp = local
    centre, whole = joined.mean(axis=0), discriminant(joined, people, DIMENSIONS)
    kinds = _kinds(unit((joined - centre) @ whole.T), people, rng)
    lengths = np.linalg.norm(kinds, axis=1)
    return Projection(hog, lbp, centre, whole, kinds / lengths[:, None], lengths)


def _kinds(faces: Reals, people: Integers, rng: np.random.Generator) -> Floats:
    """The means (KINDS, d) of the people who look most like each of some drawn at random."""
    each = unit(subject_means(faces, np.unique(people, return_inverse=True)[1]))
    likeness = rng.permutation(each)[:KINDS] @ each.T
    return np.asarray(each[np.argsort(-likeness)[:, :PEOPLE_IN_A_KIND]].mean(axis=1), np.float32)


def discriminant(values: Floats, people: Integers, count: int) -> Floats:
    """The `count` directions (count, d) along which people differ most for how much each varies.

    They whiten the variation within a person, as a PLDA model does.
    """
    _, whose, views = np.unique(people, return_inverse=True, return_counts=True)
    means = subject_means(values, whose)
    residuals = values - means[whose]
    within = (residuals.T @ residuals).astype(np.float64) / len(values)
    within[np.diag_indices_from(within)] += SHRINKAGE * within.diagonal().mean()
    # A mean of more views is surer, up to a point.
    between = np.cov(means.T, aweights=np.minimum(views, 9))
    size = len(within)
    _, directions = scipy.linalg.eigh(between, within, subset_by_index=[size - count, size - 1])
    return np.ascontiguousarray(directions.T[::-1], np.float32)
