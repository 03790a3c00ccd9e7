"""What strangers look like at one camera.

A camera's light, lens and angle make everyone it sees a little alike, and more so to subjects
who were enrolled from it. So each camera keeps the running moments of its unmatched visits,
in memory only, and a similarity is measured against what those visits reach.
"""

import numpy as np

from doorward.arrays import Floats
from doorward.encoding.reference import Reference
from doorward.matching.gallery import Gallery

# How many observations each prior belief is worth.
REFERENCE_AGAINST_LIST = 3, 30  # For the mean, and for the variance.
PRIOR_AGAINST_VISITS = 10, 40
CAUTION = 1.5  # Standard deviations added to the mean at a camera of which nothing is known.
MEMORY = 2000  # Visits. Older ones fade, so that the moments follow the seasons.
CLIP = 2.5  # A visit is learned as no closer than this to any subject, in case it was theirs.


class _Visits:
    def __init__(self, dimensions: int) -> None:
        self.count = 0
        self.mean = np.zeros(dimensions, np.float32)
        self.covariance = np.zeros((dimensions, dimensions), np.float32)

    def add(self, template: Floats) -> None:
        self.count = min(self.count + 1, MEMORY)
        share, offset = 1 / self.count, template - self.mean
        self.mean += share * offset
        self.covariance += np.outer(share * offset, offset)
        self.covariance *= 1 - share


class Background:
    """Not thread-safe."""

    def __init__(self, reference: Reference, saved: bytes = b"") -> None:
        self.reference = reference
        self._by_night = {night: _Visits(len(reference.mean)) for night in (False, True)}

    def to_bytes(self) -> None:
        return None

    def expected(self, templates: Floats, gallery: Gallery, night: bool) -> tuple[Floats, Floats]:
        """The mean and spread of strangers' similarities to each of the gallery's `templates`."""
        mean = templates @ self.reference.mean
        variance = _along(templates, self.reference.covariance)

        # The other subjects' photos may come from this camera. They can only raise the guess.
        others = len(gallery) - 1
        if others:
            _, total, scatter = gallery.moments
            list_mean = (templates @ total - 1) / others
            list_variance = (_along(templates, scatter) - 1) / others - list_mean**2
            mean = np.maximum(mean, _blend(mean, REFERENCE_AGAINST_LIST[0], list_mean, others))
            variance = np.maximum(
                variance, _blend(variance, REFERENCE_AGAINST_LIST[1], list_variance, others - 1)
            )
        doubt = REFERENCE_AGAINST_LIST[0] / (REFERENCE_AGAINST_LIST[0] + others)
        mean = mean + CAUTION * np.sqrt(variance * doubt)

        visits = self._by_night[night]
        mean = _blend(mean, PRIOR_AGAINST_VISITS[0], templates @ visits.mean, visits.count)
        seen = _along(templates, visits.covariance)
        variance = _blend(variance, PRIOR_AGAINST_VISITS[1], seen, max(visits.count - 1, 0))
        return mean, np.sqrt(variance)

    def learn(self, template: Floats, gallery: Gallery, night: bool) -> None:
        """Take in a visit that was not matched."""
        nearest = gallery.search(template, limit=1)
        if len(nearest.keys):
            mean, spread = self.expected(nearest.templates, gallery, night)
            excess = np.maximum(nearest.similarities - mean - CLIP * spread, 0)
            template = template - (excess @ nearest.templates).astype(np.float32)
        self._by_night[night].add(template)


def _along(directions: Floats, matrix: np.ndarray) -> Floats:
    return np.asarray(np.vecdot(directions @ matrix, directions))


def _blend(prior: Floats, worth: float, observed: Floats, count: int) -> Floats:
    return (worth * prior + count * observed) / (worth + count)
