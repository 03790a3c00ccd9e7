"""What Clemmensen, Gomez and Ersbøll compare with: nearest neighbours, in five spaces.

On pixels, `fit_eigen` and `fit_fisher` are Eigenfaces and Fisherfaces. The Procrustes methods take
each shape as a row x0, y0, x1, y1, ... To tune `components`, give `matcher.choose` a fit for each.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics.pairwise import euclidean_distances

from doorward.arrays import Integers
from doorward.matching.matcher import (
    Ranking,
    Reals,
    TooFewSamples,
    checked_rows,
    full_ranking,
    memberships,
    unit_rows,
)

Points = NDArray[Any]  # Rows of real or complex coordinates.

_KEPT_VARIANCE = 0.95  # Sets the number of components where the caller does not.


@dataclass(frozen=True, slots=True)
class Neighbours:
    """Scores a subject by minus the distance to the nearest of their samples."""

    subjects: Integers
    _dimensions: int
    _embed: Callable[[Reals], Points]
    _distances: Callable[[Points, Points], Reals]
    _points: Points  # Sorted by subject.
    _starts: Integers  # Each subject's first row.
    _projections: int

    def rank(self, probes: Reals) -> Ranking:
        points = self._embed(checked_rows(probes, self._dimensions))
        nearest = np.minimum.reduceat(self._distances(points, self._points), self._starts, axis=1)
        return full_ranking(-nearest, self._projections)


def fit_nearest(samples: Reals, labels: Integers) -> Neighbours:
    return _neighbours(samples, labels, None, euclidean_distances)


def fit_eigen(samples: Reals, labels: Integers, *, components: int | None = None) -> Neighbours:
    pca = _fit_pca(samples, components, len(samples) - 1)
    return _neighbours(samples, labels, pca.transform, euclidean_distances)


def fit_fisher(samples: Reals, labels: Integers, *, components: int | None = None) -> Neighbours:
    """Fisher's discriminants of the first `components` principal components."""
    people = len(np.unique(labels))
    if people < 2 or len(np.unique(samples, axis=0)) <= people:
        raise TooFewSamples(
            "Fisher's method compares the spread within people with that between them: "
            "give it two people or more, and several different photos of some."
        )
    # With more components than this, the scatter within people would be singular.
    pca = _fit_pca(samples, components, len(samples) - people)
    lda = LinearDiscriminantAnalysis().fit(pca.transform(samples), labels)
    return _neighbours(
        samples, labels, lambda rows: lda.transform(pca.transform(rows)), euclidean_distances
    )


def fit_procrustes(samples: Reals, labels: Integers) -> Neighbours:
    """The paper's equation 1: what is left after the best shift, scaling and rotation."""

    def distances(probes: Points, shapes: Points) -> Reals:
        left: Reals = np.sqrt(np.maximum(1 - abs(probes @ shapes.conj().T) ** 2, 0))
        return left

    return _neighbours(samples, labels, _preshapes, distances)


def fit_refined_procrustes(
    samples: Reals, labels: Integers, *, components: int | None = None
) -> Neighbours:
    """The paper's equation 2: summed differences of whitened complex principal components."""
    shapes = _preshapes(checked_rows(samples))
    mean_shape = np.linalg.svd(shapes, full_matrices=False).Vh[0]

    def upright(shapes: Points) -> Points:
        turned: Points = shapes * np.exp(-1j * np.angle(shapes @ mean_shape.conj()))[:, np.newaxis]
        return turned

    centre = upright(shapes).mean(axis=0)
    _, spreads, axes = np.linalg.svd(upright(shapes) - centre, full_matrices=False)
    kept = _count_components(spreads[spreads > 1e-9] ** 2, components)
    whitening = axes[:kept].conj().T / spreads[:kept]
    return _neighbours(
        samples,
        labels,
        lambda rows: (upright(_preshapes(rows)) - centre) @ whitening,
        lambda probes, points: np.array([abs(points - probe).sum(axis=1) for probe in probes]),
    )


def _neighbours(
    samples: Reals,
    labels: Integers,
    embed: Callable[[Reals], Points] | None,
    distances: Callable[[Points, Points], Reals],
) -> Neighbours:
    samples = checked_rows(samples)
    subjects, members = memberships(samples, labels)
    embed = embed or np.asarray
    points, counts = embed(samples)[np.argsort(labels)], members.sum(axis=0)
    dimensions = samples.shape[1]
    width = points.shape[1] * (2 if np.iscomplexobj(points) else 1)
    # A smaller space costs a projection for each axis, and then makes each comparison cheaper.
    cost = len(points) if width == dimensions else width + len(points) * width // dimensions
    return Neighbours(
        subjects, dimensions, embed, distances, points, counts.cumsum() - counts, cost
    )


def _fit_pca(samples: Reals, components: int | None, most: int) -> PCA:
    if not np.ptp(checked_rows(samples), axis=0).any():
        raise TooFewSamples("Principal components need photos that differ: add another.")
    pca = PCA(svd_solver="full").fit(samples)
    kept = _count_components(pca.explained_variance_[:most], components)
    pca.components_ = pca.components_[:kept]
    return pca


def _count_components(variances: Reals, wanted: int | None) -> int:
    if len(variances) == 0:
        raise TooFewSamples("Principal components need shapes that differ: add another photo.")
    if wanted is not None and wanted < 1:
        raise ValueError(f"components must be 1 or more, got {wanted}")
    enough = int(np.searchsorted(variances.cumsum(), _KEPT_VARIANCE * variances.sum())) + 1
    return min(wanted or enough, len(variances))


def _preshapes(rows: Reals) -> Points:
    """Landmarks as complex numbers, centred on the origin, at unit size."""
    if rows.shape[1] % 2:
        raise ValueError(f"a shape needs an x and a y for each point, got {rows.shape[1]} values")
    points: Points = rows.astype(np.float64).view(np.complex128)
    return unit_rows(points - points.mean(axis=1, keepdims=True))
