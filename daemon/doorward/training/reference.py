"""Measures what a profile's templates look like among people at large."""

from typing import NamedTuple

import numpy as np

from doorward.arrays import Floats, Integers
from doorward.encoding.reference import Reference

RARITIES = np.concatenate([[0.001, 0.01, 0.05, 0.15, 0.3], np.arange(0.5, 5.1, 0.5)])


class Views(NamedTuple):
    templates: Floats  # (n, d)
    people: Integers  # (n,)


def measure_reference(clean: Views, worn: Floats, unseen: Views) -> Reference:
    """Moments from `clean` and `worn` views, and the tail from the clean, where it is heaviest.

    `unseen` are of people new to the models that made them. Training draws one person's photos
    together, so only those can tell how far apart a subject's may be.
    """
    population = np.concatenate([clean.templates, worn])
    covariance = np.cov(population.T).astype(np.float32)
    wear = worn.mean(axis=0) - clean.templates.mean(axis=0)
    strangers, _ = _heights(clean)
    _, own = _heights(unseen)
    return Reference(
        population.mean(axis=0),
        covariance,
        np.quantile(strangers, 1 - 10**-RARITIES).astype(np.float32),
        RARITIES.astype(np.float32),
        np.asarray(np.quantile(own, 0.02), np.float32),
        wear / np.sqrt(wear @ covariance @ wear),
    )


def _heights(views: Views) -> tuple[Floats, Floats]:
    """The standardised similarities between two people's photos, and between one person's."""
    similarities = views.templates @ views.templates.T
    apart = views.people[:, None] != views.people
    heights = similarities - similarities.mean(axis=0, where=apart)
    heights /= similarities.std(axis=0, where=apart)
    return heights[apart], heights[~apart & ~np.eye(len(apart), dtype=bool)]
