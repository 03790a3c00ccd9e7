"""What Clemmensen, Gomez and Ersbøll compare with: nearest neighbours, in five spaces.

On pixels, `fit_eigen` and `fit_fisher` are Eigenfaces and Fisherfaces. The Procrustes methods take
each shape as a row x0, y0, x1, y1, ... To tune `components`, give `matcher.choose` a fit for each.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics.pairwise import euclidean_distances

from doorward.arrays import Integers, Labels, Reals, unit
from doorward.matching.checks import TooFewSamples, checked_count, checked_labelled, checked_rows
from doorward.matching.matcher import Ranking, full_ranking

Coordinates = NDArray[Any]  # Rows of real or complex numbers.

_KEPT_VARIANCE = 0.95  # Sets the number of components where the caller does not.


@dataclass(frozen=True, slots=True)
class Neighbours:
    """Scores a subject by minus the distance to the nearest of their samples."""

    subjects: Labels
    _dimensions: int
    _embed: Callable[[Reals], Coordinates]
    _distances: Callable[[Coordinates, Coordinates], Reals]
    _points: Coordinates  # Sorted by subject.
    _starts: Integers  # Each subject's first row.
    _projections: int

    def rank(self, probes: ArrayLike) -> Ranking:
        points = self._embed(checked_rows(probes, "probes", self._dimensions))
        nearest = np.minimum.reduceat(self._distances(points, self._points), self._starts, axis=1)
        return full_ranking(-nearest, self._projections)


def fit_nearest(samples: Reals, labels: Labels) -> Neighbours:
    return _neighbours(samples, labels, None, euclidean_distances)


def fit_eigen(samples: Reals, labels: Labels, *, components: int | None = None) -> Neighbours:
    pca = _fit_pca(samples, components, len(samples) - 1)
    return _neighbours(samples, labels, pca.transform, euclidean_distances)


def fit_fisher(samples: Reals, labels: Labels, *, components: int | None = None) -> Neighbours:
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


def fit_procrustes(samples: Reals, labels: Labels) -> Neighbours:
    """The paper's equation 1: what is left after the best shift, scaling and rotation."""

    def distances(probes: Coordinates, shapes: Coordinates) -> Reals:
        left: Reals = np.sqrt(np.maximum(1 - abs(probes @ shapes.conj().T) ** 2, 0))
        return left

    return _neighbours(samples, labels, _preshapes, distances)


def fit_refined_procrustes(
    samples: Reals, labels: Labels, *, components: int | None = None
) -> Neighbours:
    """The paper's equation 2: summed differences of whitened complex principal components."""
    shapes = _preshapes(checked_rows(samples, "samples"))
    mean_shape = np.linalg.svd(shapes, full_matrices=False).Vh[0]

    def upright(shapes: Coordinates) -> Coordinates:
        turned: Coordinates = (
            shapes * np.exp(-1j * np.angle(shapes @ mean_shape.conj()))[:, np.newaxis]
        )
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
    labels: Labels,
    embed: Callable[[Reals], Coordinates] | None,
    distances: Callable[[Coordinates, Coordinates], Reals],
) -> Neighbours:
    samples, subjects, owners = checked_labelled(samples, labels)
    embed = embed or np.asarray
    points, counts = embed(samples)[np.argsort(owners)], np.bincount(owners)
    dimensions = samples.shape[1]
    width = points.shape[1] * (2 if np.iscomplexobj(points) else 1)
    # A smaller space costs a projection for each axis, and then makes each comparison cheaper.
    cost = len(points) if width == dimensions else width + len(points) * width // dimensions
    return Neighbours(
        subjects, dimensions, embed, distances, points, counts.cumsum() - counts, cost
    )


def _fit_pca(samples: Reals, components: int | None, most: int) -> PCA:
    if not np.ptp(checked_rows(samples, "samples"), axis=0).any():
        raise TooFewSamples("Principal components need photos that differ: add another.")
    pca = PCA(svd_solver="full").fit(samples)
    kept = _count_components(pca.explained_variance_[:most], components)
    pca.components_ = pca.components_[:kept]
    return pca


def _count_components(variances: Reals, wanted: int | None) -> int:
    if len(variances) == 0:
        raise TooFewSamples("Principal components need shapes that differ: add another photo.")
    if wanted is not None:
        return min(checked_count(wanted, "components"), len(variances))
    enough = int(np.searchsorted(variances.cumsum(), _KEPT_VARIANCE * variances.sum())) + 1
    return min(enough, len(variances))


def _preshapes(rows: Reals) -> Coordinates:
    """Landmarks as complex numbers, centred on the origin, at unit size."""
    if rows.shape[1] % 2:
        raise ValueError(f"a shape needs an x and a y for each point, got {rows.shape[1]} values")
    points: Coordinates = rows.astype(np.float64).view(np.complex128)
    return np.asarray(unit(points - points.mean(axis=1, keepdims=True)))
