"""A knot far along the LARS-EN path, reached by changing many features at each step.

Where only the end matters, the order of entry need not be paid for. While the active set stays
the same, the residual is linear in the lasso's weight. A leap follows that line to where the
columns at the edge of the set would enter, and takes the most correlated columns as the next,
larger set. Once the set has its full size and stays the same, the optimality conditions hold: it
is a knot of the exact path. All responses leap together, and share each product with X.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from doorward.arrays import Doubles, Integers, Reals
from doorward.matching.checks import checked_count, checked_rows
from doorward.matching.lars import Design, Knot, checked_ridge

_FIRST_SIZE, _GROWTH = 30, 1.6
_MOST_LEAPS = 80
_PATIENCE = 4  # Leaps in which two columns may swap places, before a smaller set is tried.
_TOLERANCE = 1e-9


def leap(design: Design, responses: Reals, ridge: float, features: int) -> list[Knot]:
    """For each row of `responses`, a knot of its path at which so many `features` are active.

    It may be a few steps from the first such knot, where `Design.path` stops, and now and then
    has a few features less. A response whose leaps do not settle goes step by step.
    """
    responses = checked_rows(responses, "responses", len(design.axes))
    ridge, features = checked_ridge(ridge), checked_count(features, "features", 0)
    leapers = [_Leaper(design, target, ridge, features) for target in responses @ design.axes]
    correlations = np.empty((len(leapers), len(design.columns)))
    moving = leapers if 0 < features < np.count_nonzero(design.leverages) else []
    for _ in range(_MOST_LEAPS):
        if moving := [leaper for leaper in moving if leaper.knot is None]:
            residuals = np.array([leaper.residual for leaper in moving])
            rows = np.matmul(residuals, design.columns.T, out=correlations[: len(moving)])
            for leaper, row in zip(moving, rows, strict=True):
                leaper.advance(row)
    return [
        leaper.knot or design.path(response, ridge, features=features).knot()
        for leaper, response in zip(leapers, responses, strict=True)
    ]


class _Leaper:
    """One response's active set A with its signs s, and the sums over it that a leap needs."""

    def __init__(self, design: Design, target: Doubles, ridge: float, features: int) -> None:
        self.knot: Knot | None = None
        self.residual = target
        self._columns, self._target, self._ridge = design.columns, target, ridge
        self._active: Integers = np.empty(0, np.int64)
        self._signs = np.zeros(len(design.columns), np.int8)
        self._products = ridge * np.eye(len(target))  # ridge * I + A A'
        self._signed_sum = np.zeros(len(target))  # A s
        self._threshold = 0.0  # Half the lasso's weight: an active correlation is above it.
        self._earlier = np.zeros(len(design.columns))
        self._size, self._goal, self._swaps = 0, features, 0

    def advance(self, correlations: Doubles) -> None:
        if self._size == self._goal and self._is_knot(correlations):
            coefficients = (correlations - self._threshold * self._signs) / self._ridge
            self.knot = Knot(2 * self._threshold, np.where(self._signs, coefficients, 0))
            return
        self._size = min(max(int(self._size * _GROWTH), _FIRST_SIZE), self._goal)
        ranked = _strongest(correlations, 2 * self._size)
        for _ in range(4):  # A leap that loses much of the set went too far: go back half way.
            kept = np.sign(correlations[ranked[: self._size]]) * self._signs[ranked[: self._size]]
            if np.count_nonzero(kept > 0) >= 0.7 * len(self._active):
                break
            correlations = (correlations + self._earlier) / 2
            ranked = _strongest(correlations, 2 * self._size)
        self._earlier[:] = correlations
        changes = self._activate(ranked[: self._size], correlations)
        self._swaps += changes <= 4
        if self._swaps == _PATIENCE:
            self._goal, self._swaps = max(self._goal - 1, 1), 0
        # The edge narrows to the one next column as the set settles.
        width = min(changes // 8, self._size // 2)
        self._move_to(ranked[self._size - width : self._size + width + 1], correlations)

    def _is_knot(self, correlations: Doubles) -> bool:
        inactive = abs(correlations)
        inactive[self._active] = 0
        weakest = (correlations[self._active] * self._signs[self._active]).min()
        slack = _TOLERANCE * self._threshold
        return bool(
            abs(inactive.max() - self._threshold) < slack and weakest > inactive.max() - slack
        )

    def _activate(self, chosen: Integers, correlations: Doubles) -> int:
        """Make `chosen` the active set, and return how many columns that changed."""
        signs = np.zeros_like(self._signs)
        signs[chosen] = np.where(correlations[chosen] < 0, -1, 1)
        entering = chosen[signs[chosen] != self._signs[chosen]]
        leaving = self._active[signs[self._active] != self._signs[self._active]]
        added, dropped = self._columns[entering], self._columns[leaving]
        self._products += added.T @ added
        self._products -= dropped.T @ dropped
        self._signed_sum += signs[entering] @ added - self._signs[leaving] @ dropped
        self._active, self._signs = chosen, signs
        return len(entering) + len(leaving)

    def _move_to(self, edge: Integers, correlations: Doubles) -> None:
        """Go along the line to where the `edge` columns' mean correlation is the threshold."""
        factor = cho_factor(self._products.T, lower=True, check_finite=False)
        sides = np.transpose([self._ridge * self._target, self._signed_sum])
        base, slope = cho_solve(factor, sides, check_finite=False).T
        mean_edge = np.sign(correlations[edge]) @ self._columns[edge] / len(edge)
        present, pace = abs(correlations[edge]).mean(), 1 - mean_edge @ slope
        crossing = mean_edge @ base / pace if pace else present
        self._threshold = crossing if 0 < crossing < 2 * present else present
        self.residual = base + self._threshold * slope


def _strongest(correlations: Doubles, count: int) -> Integers:
    """The `count` columns of greatest absolute correlation, and any that tie, strongest first."""
    strengths, place = abs(correlations), max(len(correlations) - count, 0)
    columns = np.flatnonzero(strengths >= np.partition(strengths, place)[place])
    return columns[np.argsort(-strengths[columns])]
