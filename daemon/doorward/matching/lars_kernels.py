"""The inner loops of LARS-EN.

Let r be the residual, t half the lasso's weight, and z = X'r / t. The elastic net's optimality
conditions say that a column is active exactly when |z| >= 1. Between two knots of the path, r / t
moves along a straight line as 1 / t grows, with the velocity

    ridge * inverse(ridge * I + A A') y,      where A holds the active columns.

So a step follows that line until some z crosses +1 or -1. Outwards, the column enters; inwards,
it leaves, which is the lasso modification. Either changes the matrix by rank one. It has a row for
each sample, not each active column, so its Cholesky factor stays small however long the path grows.

Most columns are far from a crossing, and z can move no faster than the Cauchy-Schwarz inequality
allows. Each column therefore sleeps until the line has gone far enough for it to matter. That
skips nearly all the products with X, and leaves the path exact.
"""

import numpy as np
from numba import njit

from doorward.arrays import Doubles, Integers
from doorward.matching.linear import row_dot

OUT_OF_STEPS, OUT_OF_FEATURES, COMPLETE = range(3)

_NOBODY = -1
_KNOTS_A_ROUND = 8  # Longer rounds keep more columns awake; shorter ones wake them more often.
_LAST_PENALTY = 1e-11  # Of the first. Below it, crossings are rounding error.
_REORDER = {"reassoc", "contract"}  # Lets sums vectorise, and keeps infinities meaningful.


@njit(cache=True, nogil=True, fastmath=_REORDER, error_model="numpy")
def _update_factor(factor: Doubles, column: Doubles, sign: float) -> None:
    """Turn the upper Cholesky factor of M into that of M + sign * column column'."""
    rest = column.copy()
    size = np.uint64(len(rest))  # Unsigned indices need no wrapping, so the loops vectorise.
    for row in range(size):
        pivot = factor[row, row]
        factor[row, row] = np.sqrt(pivot**2 + sign * rest[row] ** 2)
        cosine, sine = factor[row, row] / pivot, rest[row] / pivot
        secant = 1 / cosine
        for index in range(row + np.uint64(1), size):
            factor[row, index] = (factor[row, index] + sign * sine * rest[index]) * secant
            rest[index] = cosine * rest[index] - sine * factor[row, index]


@njit(cache=True, nogil=True, fastmath=_REORDER, error_model="numpy")
def _solve(factor: Doubles, target: Doubles) -> Doubles:
    solution = target.copy()
    size, one = np.uint64(len(solution)), np.uint64(1)
    for row in range(size):
        value = solution[row] = solution[row] / factor[row, row]
        for index in range(row + one, size):
            solution[index] -= value * factor[row, index]
    for done in range(size):
        last = size - one - done
        known = 0.0
        for index in range(last + one, size):
            known += factor[last, index] * solution[index]
        solution[last] = (solution[last] - known) / factor[last, last]
    return solution


@njit(cache=True, nogil=True, error_model="numpy")
def _wake(
    columns: Doubles,
    leverages: Doubles,
    position: Doubles,
    travelled: float,
    horizon: float,
    alarms: Doubles,
    awake: Integers,
    levels: Doubles,
) -> int:
    """List in `awake` the columns that could cross before `horizon`, with their z in `levels`."""
    count = 0
    for column in range(len(alarms)):
        if alarms[column] <= horizon:
            level = row_dot(columns, column, position)
            alarms[column] = travelled + abs(abs(level) - 1) / leverages[column]
            if alarms[column] <= horizon:
                awake[count], levels[count] = column, level
                count += 1
    return count


@njit(cache=True, nogil=True, error_model="numpy")
def _next_crossing(
    columns: Doubles,
    signs: Integers,
    velocity: Doubles,
    awake: Integers,
    levels: Doubles,
    rates: Doubles,
) -> tuple[int, float]:
    """The place in `awake` of the first column to cross, and when. Fills in each z's rate."""
    first, soonest = _NOBODY, np.inf
    for place, column in enumerate(awake):
        rate = rates[place] = row_dot(columns, column, velocity)
        if rate == 0 or signs[column] * rate > 0:
            continue
        boundary = float(signs[column]) if signs[column] else np.sign(rate)
        wait = max((boundary - levels[place]) / rate, 0.0)  # Tied columns take steps of no length.
        if wait < soonest:
            first, soonest = place, wait
    return first, soonest


@njit(cache=True, nogil=True, error_model="numpy")
def follow_path(
    columns: Doubles,
    spectrum: Doubles,
    leverages: Doubles,
    response: Doubles,
    ridge: float,
    max_steps: int,
    max_features: int,
) -> tuple[Integers, Integers, Doubles, int]:
    """Each step's column and new sign, t at the knots (one more than the steps), and why it ended.

    `columns` (p, rank) and `response` are given along the principal axes of X, whose eigenvalues
    are `spectrum`. Distance travelled is weighted by them, and `leverages` are the columns'
    lengths weighted by their inverses: that makes the bound on z far tighter than plain lengths.
    """
    count = len(columns)
    factor = np.sqrt(ridge) * np.eye(len(response))
    position, velocity = np.zeros(len(response)), response.copy()
    signs, alarms = np.zeros(count, np.int64), np.zeros(count)
    awake, levels, rates = np.empty(count, np.int64), np.empty(count), np.empty(count)
    changed, new_signs, penalties = [0][:0], [0][:0], [0.0][:0]
    clock = travelled = 0.0  # The clock is 1 / t.
    stride, active, reason = 1.0, 0, COMPLETE
    deadline = 1 / (_LAST_PENALTY * np.sqrt(np.sum(response**2)))

    while clock < deadline and reason == COMPLETE:
        start, horizon = travelled, travelled + stride
        woken = _wake(columns, leverages, position, travelled, horizon, alarms, awake, levels)
        for _ in range(_KNOTS_A_ROUND):
            place, wait = _next_crossing(columns, signs, velocity, awake[:woken], levels, rates)
            speed = np.sqrt(np.sum(spectrum * velocity**2))
            if wait > (horizon - travelled) / speed:
                place, wait = _NOBODY, (horizon - travelled) / speed
            clock += wait
            travelled = horizon if place == _NOBODY else min(travelled + wait * speed, horizon)
            position += wait * velocity
            for other in range(woken):
                levels[other] += wait * rates[other]
            if place == _NOBODY or not clock < deadline:
                break

            column = awake[place]
            enters = signs[column] == 0
            penalties.append(1 / clock)
            if len(changed) == max_steps or (enters and active == max_features):
                reason = OUT_OF_STEPS if len(changed) == max_steps else OUT_OF_FEATURES
                break
            signs[column] = np.sign(rates[place]) if enters else 0
            changed.append(column)
            new_signs.append(signs[column])
            active += 1 if enters else -1
            _update_factor(factor, columns[column], 1.0 if enters else -1.0)
            velocity = ridge * _solve(factor, response)
        # Aim the next round at the distance that this one's knots needed.
        stride = 1.3 * stride if travelled == horizon else max(travelled - start, stride / 8)

    if reason == COMPLETE:
        penalties.append(0.0)
    return np.array(changed), np.array(new_signs), np.array(penalties), reason
