"""What a profile's templates look like among people at large."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from doorward.arrays import Floats, unit
from doorward.trained import Trained


class Sway(NamedTuple):
    """How far a camera can lift strangers' similarities, in units of their spread."""

    variance: float = 1.0  # Of the lift, from one camera to the next.
    poor_view: float = 2.0  # What the poorest view adds: blur makes everyone a little alike.
    shared_wear: float = 0.0  # For each unit of the view's wear times the enrolled photo's.


@dataclass(frozen=True)
class Reference(Trained):
    """Moments of many people's templates, and the tail of strangers' standardised similarities."""

    stored_as = np.float32

    mean: Floats  # (d,)
    covariance: Floats  # (d, d)
    tail_heights: Floats  # (k,), rising: standard deviations above the mean.
    tail_rarities: Floats  # (k,): −log10 of the share of strangers that reach each height.
    least_own_height: Floats  # (): nearly every other photo of one person stands this high.
    wear: Floats  # (d,): how blur and bad light move a template, scaled to a spread of 1.
    sway: Sway = Sway()  # noqa: RUF009 (it is immutable)

    def rarity(self, height: float) -> float:
        """−log10 of the chance that one stranger reaches `height` against one subject.

        Past what was measured, the tail goes on as an exponential, which is heavier than a normal.
        """
        heights, rarities = self.tail_heights, self.tail_rarities
        slope = (rarities[-1] - rarities[-3]) / (heights[-1] - heights[-3])
        beyond = max(height - heights[-1], 0) * slope
        return float(np.interp(height, heights, rarities, left=0) + beyond)

    def height(self, similarity: float, template: Floats) -> float:
        """How far `similarity` stands above what people at large reach against `template`."""
        spread = math.sqrt(template @ self.covariance @ template)
        return float(similarity - template @ self.mean) / spread

    def wear_of(self, templates: Floats) -> Floats:
        """How much more worn than people at large each template looks, in spreads, or 0."""
        return np.maximum((templates - self.mean) @ self.wear, 0)

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """Unit templates (count, d) of people who do not exist."""
        rows = self.mean + rng.standard_normal((count, len(self.mean)), np.float32) @ self._root
        return unit(np.asarray(rows, np.float32))

    @cached_property
    def _root(self) -> Floats:
        jitter = 1e-8 * np.eye(len(self.mean))
        return np.linalg.cholesky(self.covariance + jitter).T.astype(np.float32)
