"""A sparse model of each person, by LARS-EN (Clemmensen, Gomez and Ersbøll, sections 3 and 4)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from doorward.arrays import Doubles, Integers, Labels, Reals
from doorward.matching.checks import against_all
from doorward.matching.lars import Design, Path
from doorward.matching.lars_leap import leap
from doorward.matching.linear import LinearModels
from doorward.matching.matcher import Ranking, choose, full_ranking

RIDGE = 10.0
RIDGES = (0.01, 0.1, 1.0, 10.0, 100.0)
MOST_FEATURES = 2000
STEPS = (10, 20, 35, 50, 75, 100, 150, 250, 500, 1000, 1500, 2000, 3000)


@dataclass(frozen=True, slots=True)
class SparseModels:
    subjects: Labels
    models: LinearModels  # On the features as given. Each predicts 1 for its subject, else 0.
    ridge: float
    steps: int | None  # None where the models were stopped by their number of features.

    @property
    def sizes(self) -> Integers:
        """The number of features in each subject's model."""
        return np.asarray(np.count_nonzero(self.models.coefficients, axis=1))

    def rank(self, probes: ArrayLike) -> Ranking:
        """By the paper's distance: how far a model's prediction is from its own subject's."""
        return full_ranking(-abs(self.models.respond(probes) - 1))


def fit_sparse_models(
    samples: ArrayLike,
    labels: ArrayLike,
    *,
    counter_examples: ArrayLike | None = None,
    ridge: float = RIDGE,
    steps: int | None = None,
    features: int | None = None,
) -> SparseModels:
    """Stop each model at so many `steps` or `features`.

    With neither, it takes half the features, up to the 2,000 that the paper's pixel models had.
    """
    problem = _Problem(samples, labels, counter_examples)
    if steps is None:
        if features is None:
            features = min(MOST_FEATURES, (len(problem.design.columns) + 1) // 2)
        knots = leap(problem.design, problem.responses, ridge, features)
        return problem.models([knot.coefficients for knot in knots], ridge, None)
    paths = problem.paths(ridge, steps, features)
    return problem.models([path.coefficients() for path in paths], ridge, steps)


def entry_order(
    samples: Reals, labels: Integers, subject: int, features: int, *, ridge: float = RIDGE
) -> Integers:
    """The first `features` features of one subject's model, in the order in which they entered."""
    problem = _Problem(samples, labels, None)
    response = problem.responses[problem.subjects.tolist().index(subject)]
    return problem.design.path(response, ridge, features=features).selected()


def tune_sparse_models(
    samples: Reals,
    labels: Integers,
    validation: Reals,
    validation_labels: Integers,
    *,
    ridges: Sequence[float] = RIDGES,
    steps: Sequence[int] = STEPS,
) -> SparseModels:
    """Fit on `samples`, with the ridge weight and steps that do best on the `validation` ones."""
    problem = _Problem(samples, labels, None)
    paths_by_ridge = (problem.paths(ridge, max(steps), None) for ridge in ridges)
    candidates = (
        problem.models([path.coefficients(length) for path in paths], paths[0].ridge, length)
        for paths in paths_by_ridge
        for length in np.unique(np.minimum(steps, max(path.steps for path in paths))).tolist()
    )
    return choose(candidates, validation, validation_labels)


class _Problem:
    """The paper's equation 4 for all subjects: centred ones and zeros, on normalised columns."""

    def __init__(
        self, samples: ArrayLike, labels: ArrayLike, counter_examples: ArrayLike | None
    ) -> None:
        self.subjects, rows, members = against_all(samples, labels, counter_examples)
        self._centre, self._shares = rows.mean(axis=0, dtype=np.float64), members.mean(axis=0)
        self.responses = (members - self._shares).T
        normalised = rows - self._centre
        # A constant column becomes zeros, which never enter, and not magnified rounding error.
        self._lengths = np.where(np.ptp(rows, axis=0), np.linalg.norm(normalised, axis=0), np.inf)
        normalised /= self._lengths
        self.design = Design.of(normalised)

    def paths(self, ridge: float, steps: int | None, features: int | None) -> list[Path]:
        return [
            self.design.path(response, ridge, steps=steps, features=features)
            for response in self.responses
        ]

    def models(self, fitted: list[Doubles], ridge: float, steps: int | None) -> SparseModels:
        coefficients = np.array(fitted) / self._lengths
        models = LinearModels(coefficients, self._shares - coefficients @ self._centre)
        return SparseModels(self.subjects, models, ridge, steps)
