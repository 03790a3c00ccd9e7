"""What the methods need of their input. Their kernels check nothing, so these run first."""

import operator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from doorward.arrays import Flags, Integers, Labels, Reals
from doorward.errors import DoorwardError


class TooFewSamples(DoorwardError):
    """The method is not defined for so few people or photos."""


class Labelled(NamedTuple):
    samples: Reals  # (n, d)
    subjects: Labels  # The distinct labels, in rising order.
    owners: Integers  # (n,): each sample's place in `subjects`.


def checked_rows(rows: ArrayLike, name: str, dimensions: int | None = None) -> Reals:
    """`rows` as a contiguous matrix of finite floats: single if they came so, or else double."""
    matrix = np.asarray(rows)
    if matrix.ndim != 2 or matrix.shape[1] == 0 or dimensions not in (None, matrix.shape[1]):
        raise ValueError(
            f"{name} must have shape (n, {dimensions or 'd'}), one row each, got {matrix.shape}"
        )
    if matrix.dtype.kind not in "biuf":
        raise ValueError(f"{name} must be real numbers, got {matrix.dtype}")
    matrix = np.ascontiguousarray(matrix, np.float32 if matrix.dtype == np.float32 else np.float64)
    if not np.isfinite(matrix).all():
        row, column = np.argwhere(~np.isfinite(matrix))[0]
        raise ValueError(f"{name} must be finite, got {matrix[row, column]} at [{row}, {column}]")
    return matrix


def checked_labelled(samples: ArrayLike, labels: ArrayLike) -> Labelled:
    samples, labels = checked_rows(samples, "samples"), np.asarray(labels)
    if len(samples) == 0 or labels.shape != (len(samples),):
        raise ValueError(
            f"fitting needs samples and a label for each, got {len(samples)} and {labels.shape}"
        )
    # NaN is the one value that differs from itself.
    if np.any(labels != labels) or np.any(labels == np.array(None)):
        raise ValueError("labels must not be None or NaN")
    return Labelled(samples, *np.unique(labels, return_inverse=True))


def against_all(
    samples: ArrayLike, labels: ArrayLike, counter_examples: ArrayLike | None
) -> tuple[Labels, Reals, Flags]:
    """The subjects, all rows to fit on, and which are whose. A counter-example is nobody's."""
    rows, subjects, owners = checked_labelled(samples, labels)
    members = np.equal.outer(owners, np.arange(len(subjects)))
    if counter_examples is not None:
        others = checked_rows(counter_examples, "counter_examples", rows.shape[1])
        rows = np.concatenate([rows, others], dtype=rows.dtype)
        members = np.pad(members, ((0, len(others)), (0, 0)))
    if members.all():
        raise TooFewSamples("This matcher learns what sets people apart: add a second person.")
    return subjects, rows, members


def checked_count(count: int, name: str, least: int = 1) -> int:
    if operator.index(count) < least:
        raise ValueError(f"{name} must be {least} or more, got {count}")
    return int(count)


def checked_share(share: float) -> float:
    if not 0 < share <= 1:
        raise ValueError(f"a budget must be above 0 and at most 1, got {share}")
    return share
