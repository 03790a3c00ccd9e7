"""Every method through the protocol that evaluation uses, and the baselines against oracles."""

from functools import partial

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from doorward.matching import baselines
from doorward.matching.checks import TooFewSamples
from doorward.matching.matcher import BudgetedMatcher, choose
from doorward.matching.one_against_all import fit_one_against_all
from doorward.matching.paper_tree import fit_paper_tree
from doorward.matching.sparse_models import fit_sparse_models
from doorward.matching.tree_matcher import fit_tree
from tests.support.templates import Crowd

FITS = {
    "tree": fit_tree,
    "paper-tree": fit_paper_tree,
    "paper-tree by k-means": partial(fit_paper_tree, split="k-means"),
    "one-against-all": fit_one_against_all,
    "lars-en": fit_sparse_models,
    "nearest": baselines.fit_nearest,
    "eigen": baselines.fit_eigen,
    "fisher": baselines.fit_fisher,
    "procrustes": baselines.fit_procrustes,
    "refined-procrustes": baselines.fit_refined_procrustes,
}


def photos(people, each, noise=0.2):
    """Shuffled samples, their labels, and a probe of each person in the order of the labels."""
    rng, crowd = np.random.default_rng(0), Crowd()
    faces, who = crowd.sample(people, rng), rng.permutation(np.repeat(np.arange(people), each))
    return crowd.views(faces[who], rng, noise), 5 * who + 2, crowd.views(faces, rng, noise)


@pytest.mark.parametrize("name", FITS)
def test_each_method_ranks_the_right_subject_first(name):
    samples, labels, probes = photos(12, 4)
    matcher = FITS[name](samples, labels)
    ranking = matcher.rank(probes)
    assert matcher.subjects.tolist() == sorted(set(labels))
    assert (ranking.scores.shape, ranking.projections.shape) == ((12, 12), (12,))
    assert (ranking.projections > 0).all()
    # The published tree compares responses of different models, so it errs even here.
    least = 0.5 if name.startswith("paper-tree") else 1
    assert np.mean(ranking.scores.argmax(axis=1) == np.arange(12)) >= least
    assert isinstance(matcher, BudgetedMatcher) == ("tree" in name)
    with pytest.raises(ValueError, match="shape"):
        matcher.rank(probes[:, :10])


@pytest.mark.parametrize("name", FITS)
@pytest.mark.parametrize(("people", "each"), [(1, 1), (1, 3), (2, 1), (5, 1)])
def test_few_photos_give_a_result_or_a_sentence(name, people, each):
    samples, labels, probes = photos(people, each)
    undefined = (
        (people == 1 and name in ("one-against-all", "lars-en", "fisher"))
        or (each == 1 and name == "fisher")
        or (people == each == 1 and name in ("eigen", "refined-procrustes"))
    )
    if undefined:
        with pytest.raises(TooFewSamples):
            FITS[name](samples, labels)
    else:
        assert np.isfinite(FITS[name](samples, labels).rank(probes).scores).all()


@pytest.mark.parametrize("fit", [fit_tree, fit_paper_tree])
def test_a_smaller_budget_costs_fewer_projections(fit):
    samples, labels, probes = photos(300, 1)
    matcher = fit(samples, labels)
    costs = [matcher.with_budget(share).rank(probes).projections.mean() for share in (0.1, 0.4, 1)]
    assert costs[0] < costs[1] < costs[2]
    with pytest.raises(ValueError, match="budget"):
        matcher.with_budget(0)


def test_nearest_scores_by_each_subjects_closest_sample():
    samples, labels, probes = photos(5, 3)
    oracle = [cdist(probes, samples[labels == label]).min(axis=1) for label in np.unique(labels)]
    scores = baselines.fit_nearest(samples, labels).rank(probes).scores
    np.testing.assert_allclose(-scores.T, oracle, atol=1e-5)


def test_procrustes_is_the_residual_of_the_best_similarity_transform():
    shape, probe = np.random.default_rng(0).normal(size=(2, 9, 2))
    target = (probe - probe.mean(axis=0)).ravel()
    moves = [shape.ravel(), (shape[:, ::-1] * [-1, 1]).ravel(), [1, 0] * 9, [0, 1] * 9]
    residual = np.linalg.lstsq(np.transpose(moves), target / np.linalg.norm(target))[1]
    matcher = baselines.fit_procrustes(shape.reshape(1, -1), np.array([0]))
    assert -matcher.rank(probe.reshape(1, -1)).scores[0] == pytest.approx(np.sqrt(residual))


def test_refined_procrustes_ignores_place_size_and_turn():
    samples, labels, probes = photos(6, 3)
    moved = (probes.astype(float).view(complex) * (30 + 20j) + (5 - 9j)).view(float)
    matcher = baselines.fit_refined_procrustes(samples, labels)
    np.testing.assert_allclose(matcher.rank(moved).scores, matcher.rank(probes).scores, atol=1e-6)


def test_refined_procrustes_measures_a_change_by_how_usual_it_is():
    rng, circle = np.random.default_rng(0), np.exp(2j * np.pi * np.arange(12) / 12)
    usual, rare = 0.05 * circle**2, 0.005 * circle**3
    shapes = circle + rng.normal(size=(200, 2)) @ [usual, rare]
    matcher = baselines.fit_refined_procrustes(
        np.vstack([circle, shapes]).view(float), np.arange(201), components=2
    )
    by_usual, by_rare = matcher.rank(np.array([circle + usual, circle + rare]).view(float)).scores
    assert by_usual[0] == pytest.approx(by_rare[0], rel=0.25)


def test_validation_chooses_the_number_of_components():
    samples, labels, probes = photos(12, 4)
    fits = [baselines.fit_eigen(samples, labels, components=count) for count in (1, 11, 30)]
    assert choose(fits, probes, np.unique(labels)) is fits[1]
