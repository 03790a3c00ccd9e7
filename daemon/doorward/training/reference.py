"""Measures what a profile's templates look like among people at large."""

from dataclasses import replace

import numpy as np

from doorward.arrays import Floats, Integers
from doorward.encoding.reference import Reference

RARITIES = np.concatenate([[0.001, 0.01, 0.05, 0.15, 0.3], np.arange(0.5, 5.1, 0.5)])


def moments(templates: Floats) -> Reference:
    """A reference with no tail yet."""
    covariance = np.cov(templates.T).astype(np.float32)
    return Reference(templates.mean(axis=0), covariance, *np.zeros((2, 0), np.float32))


def with_tail(
    reference: Reference, trial: Reference, templates: Floats, people: Integers
) -> Reference:
    """Add the tail of the similarities among `people`, standardised by `trial`'s moments.

    The people must be new to the models that made their `templates`, or they would be told
    apart better than strangers ever are.
    """
    spreads = np.sqrt(np.vecdot(templates @ trial.covariance, templates))
    heights = (templates @ templates.T - templates @ trial.mean) / spreads
    tail = np.quantile(heights[people[:, None] != people], 1 - 10**-RARITIES)
    return replace(
        reference, tail_heights=tail.astype(np.float32), tail_rarities=RARITIES.astype(np.float32)
    )
