"""Measures what a profile's templates look like among people at large."""

import numpy as np

from doorward.arrays import Floats, Integers
from doorward.encoding.reference import Reference

RARITIES = np.concatenate([[0.001, 0.01, 0.05, 0.15, 0.3], np.arange(0.5, 5.1, 0.5)])


def measure_reference(
    population: Floats, enrolled: Floats, visitors: Floats, people: Integers
) -> Reference:
    """The moments of `population`, and the tail of strangers among `visitors` and `enrolled`.

    Row i of those two shows `people[i]`. They must be new to the models that made the rows, or
    they would be told apart better than strangers ever are.
    """
    similarities = visitors @ enrolled.T
    apart = people[:, None] != people
    heights = similarities - similarities.mean(axis=0, where=apart)
    heights /= similarities.std(axis=0, where=apart)
    own = ~apart & ~np.eye(len(people), dtype=bool)
    return Reference(
        population.mean(axis=0),
        np.cov(population.T).astype(np.float32),
        np.quantile(heights[apart], 1 - 10**-RARITIES).astype(np.float32),
        RARITIES.astype(np.float32),
        np.asarray(np.quantile(heights[own], 0.02), np.float32),
    )
