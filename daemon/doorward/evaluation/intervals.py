"""Shares with confidence intervals that allow for several photos being of one person."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from doorward.arrays import Flags

_RESAMPLES = 2000
_TAIL = 0.025


class Share(NamedTuple):
    value: float
    low: float  # With `high`, the 95% interval.
    high: float


def share_of(outcomes: Flags, people: Sequence[str]) -> Share:
    """The share of true `outcomes`, with the percentiles of a bootstrap that draws whole people."""
    _, owners, photos = np.unique(people, return_inverse=True, return_counts=True)
    # People with the same tally are interchangeable, so a draw costs nothing for each person.
    tallies, counts = np.unique([np.bincount(owners, outcomes), photos], axis=1, return_counts=True)
    draws = np.random.default_rng(0).multinomial(len(photos), counts / len(photos), _RESAMPLES)
    low, high = np.quantile((draws @ tallies[0]) / (draws @ tallies[1]), [_TAIL, 1 - _TAIL])
    # A bootstrap cannot show a kind of person that it never met, though this share may be one.
    value, unmet = float(outcomes.mean()), 1 - _TAIL ** (1 / len(photos))
    return Share(
        value, min(float(low), value * (1 - unmet)), max(float(high), value + unmet * (1 - value))
    )
