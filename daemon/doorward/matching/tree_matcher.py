"""Our tree behind the protocol by which methods are compared."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from doorward.arrays import Floats, Labels, Reals, unit
from doorward.matching.checks import checked_labelled, checked_rows, checked_share
from doorward.matching.linear import subject_means
from doorward.matching.matcher import Ranking, full_ranking
from doorward.matching.tree import Budget, Tree


@dataclass(frozen=True, slots=True)
class TreeMatcher:
    subjects: Labels
    _origin: Reals  # (d,): the point from which angles are measured.
    _tree: Tree  # Its keys are places in `subjects`.
    _templates: Floats  # (subjects, d): what the tree holds, in one block.
    _budget: Budget

    def with_budget(self, share: float) -> Self:
        return replace(self, _budget=Budget.reaching(int(checked_share(share) * len(self._tree))))

    def rank(self, probes: ArrayLike) -> Ranking:
        """By exact cosine, for the subjects that a search rescores."""
        tree, budget = self._tree, self._budget
        directions = _directions(checked_rows(probes, "probes", tree.dimensions), self._origin)
        if budget.rescored >= len(tree):  # Every search scores everyone, and costs the same.
            cost = tree.search(self._templates[0], 1, budget).projections
            return full_ranking(directions @ self._templates.T, cost)
        scores = np.full((len(directions), len(tree)), -np.inf)
        projections = np.empty(len(directions), np.int64)
        for row, direction in enumerate(directions):
            found = tree.search(direction, budget.rescored, budget)
            scores[row, found.keys], projections[row] = found.similarities, found.projections
        return Ranking(scores, projections)


def fit_tree(samples: ArrayLike, labels: ArrayLike, *, centre: bool = True) -> TreeMatcher:
    """Index each subject's mean, as a gallery does.

    Cosines tell little about raw features until what all faces share is taken out, which `centre`
    does. Templates and embeddings need no centring.
    """
    samples, subjects, owners = checked_labelled(samples, labels)
    # One subject's mean is their template, and would leave nothing to match.
    origin = samples.mean(axis=0) if centre and len(subjects) > 1 else np.zeros_like(samples[0])
    templates = _directions(subject_means(samples, owners), origin)
    tree = Tree.build(np.arange(len(subjects)), templates)
    return TreeMatcher(subjects, origin, tree, templates, Budget.default(len(subjects)))


def _directions(rows: Reals, origin: Reals) -> Floats:
    return unit(rows - origin).astype(np.float32, copy=False)
