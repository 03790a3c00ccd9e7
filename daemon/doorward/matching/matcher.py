"""What all the methods have in common, so that they can be compared.

Each has a function `fit_...(samples, labels, **options)`. It takes samples (n, d) and a whole
number for each that says whose it is, and returns an immutable `Matcher`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol, Self, TypeVar, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from doorward.arrays import Doubles, Flags, Integers
from doorward.errors import DoorwardError

Reals = NDArray[np.floating]  # Single or double precision, as the caller chooses.


class TooFewSamples(DoorwardError):
    """The method is not defined for so few people or photos."""


@dataclass(frozen=True, slots=True)
class Ranking:
    # (probes, subjects). Higher is closer, and -inf marks a subject that a search never reached.
    scores: Doubles
    projections: Integers  # (probes,): what each cost, in dot products of full length.


class Matcher(Protocol):
    @property
    def subjects(self) -> Integers:
        """The distinct labels in rising order: one for each column of a ranking's scores."""

    def rank(self, probes: Reals) -> Ranking:
        """Score every subject for each of `probes` (m, d), by the method's own measure."""


@runtime_checkable
class BudgetedMatcher(Matcher, Protocol):
    def with_budget(self, share: float) -> Self:
        """The same models, with a search that reaches this share (0 to 1) of the subjects."""


AnyMatcher = TypeVar("AnyMatcher", bound=Matcher)


def choose(candidates: Iterable[AnyMatcher], samples: Reals, labels: Integers) -> AnyMatcher:
    """The first of the candidates that name most validation samples rightly."""

    def named_rightly(matcher: Matcher) -> int:
        named = matcher.subjects[matcher.rank(samples).scores.argmax(axis=1)]
        return int((named == labels).sum())

    return max(candidates, key=named_rightly)


def full_ranking(scores: Reals, projections: int | None = None) -> Ranking:
    """The ranking of a method that does the same work for each probe: by default, one a subject."""
    cost = scores.shape[1] if projections is None else projections
    return Ranking(scores.astype(np.float64), np.full(len(scores), cost))


def checked_rows(rows: ArrayLike, dimensions: int | None = None) -> Reals:
    """`rows` as a contiguous matrix of finite floats, which is what the kernels rely on."""
    matrix = np.asarray(rows)
    if matrix.ndim != 2 or dimensions not in (None, matrix.shape[1]):
        raise ValueError(f"rows must have shape (n, {dimensions or 'd'}), got {matrix.shape}")
    if not np.isfinite(matrix).all():
        raise ValueError("rows must be finite, got NaN or infinity")
    return np.ascontiguousarray(matrix, np.result_type(matrix, np.float32))


def memberships(samples: Reals, labels: Integers) -> tuple[Integers, Flags]:
    """The subjects, and which samples are whose (samples, subjects)."""
    if len(samples) == 0 or np.shape(labels) != (len(samples),):
        raise ValueError(
            f"fitting needs samples and a label for each, got {len(samples)} and {np.shape(labels)}"
        )
    subjects = np.unique(labels).astype(np.int64)
    return subjects, np.equal.outer(labels, subjects)


def against_all(
    samples: Reals, labels: Integers, counter_examples: Reals | None
) -> tuple[Integers, Reals, Flags]:
    """The subjects, all rows to fit on, and which are whose. A counter-example is nobody's."""
    samples = checked_rows(samples)
    subjects, members = memberships(samples, labels)
    if counter_examples is not None:
        others = checked_rows(counter_examples, samples.shape[1])
        samples = np.concatenate([samples, others], dtype=samples.dtype)
        members = np.pad(members, ((0, len(others)), (0, 0)))
    if members.all():
        raise TooFewSamples("This matcher learns what sets people apart: add a second person.")
    return subjects, samples, members


def unit_rows(rows: Reals) -> Reals:
    """Each row at unit length. A row of zeros stays as it is."""
    lengths = np.linalg.norm(rows, axis=-1, keepdims=True)
    units: Reals = rows / np.where(lengths > 0, lengths, 1)
    return units


def checked_share(share: float) -> float:
    if not 0 < share <= 1:
        raise ValueError(f"a budget must be above 0 and at most 1, got {share}")
    return share
