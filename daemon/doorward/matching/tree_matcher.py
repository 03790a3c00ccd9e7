"""Our tree behind the protocol by which methods are compared."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from doorward.arrays import Integers
from doorward.matching.matcher import (
    Ranking,
    Reals,
    checked_rows,
    checked_share,
    memberships,
    unit_rows,
)
from doorward.matching.tree import Budget, Tree


@dataclass(frozen=True, slots=True)
class TreeMatcher:
    tree: Tree
    budget: Budget

    @property
    def subjects(self) -> Integers:
        return self.tree.keys

    def with_budget(self, share: float) -> Self:
        return replace(self, budget=Budget.reaching(int(checked_share(share) * len(self.tree))))

    def rank(self, probes: Reals) -> Ranking:
        """By exact cosine, for the subjects that a search rescores."""
        scores = np.full((len(probes), len(self.tree)), -np.inf)
        projections = np.empty(len(probes), np.int64)
        for row, probe in enumerate(unit_rows(checked_rows(probes)).astype(np.float32)):
            found = self.tree.search(probe, self.budget.rescored, self.budget)
            scores[row, self.subjects.searchsorted(found.keys)] = found.similarities
            projections[row] = found.projections
        return Ranking(scores, projections)


def fit_tree(samples: Reals, labels: Integers) -> TreeMatcher:
    """Index each subject's mean, as a gallery does. Centre raw features first, like templates."""
    samples = checked_rows(samples)
    subjects, members = memberships(samples, labels)
    templates = unit_rows(members.T @ samples).astype(np.float32)
    return TreeMatcher(Tree.build(subjects, templates), Budget.default(len(subjects)))
