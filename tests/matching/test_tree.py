import gc
import weakref

import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression

from doorward.arrays import unit
from doorward.matching.tree import LEAF_SIZE, Budget, Tree
from doorward.matching.tree_kernels import NO_NODE, ROOT, sketch
from tests.support.templates import Crowd

CROWD = Crowd()


def planted(count, seed=0):
    templates = CROWD.sample(count, np.random.default_rng(seed))
    return Tree.build(np.arange(count), templates), templates


def templates_below(tree, node):
    if tree.nodes.children[node, 0] == NO_NODE:
        return tree.leaves[node].templates
    return np.concatenate([templates_below(tree, child) for child in tree.nodes.children[node]])


def assert_sound(tree, expected):
    assert tree.keys.tolist() == sorted(expected)
    assert all(np.array_equal(tree.template(key), row) for key, row in expected.items())
    assert tree.nodes.counts[ROOT] == sum(len(leaf.keys) for leaf in tree.leaves) == len(expected)
    assert max(len(leaf.keys) for leaf in tree.leaves) <= LEAF_SIZE
    assert not tree.nodes.means[tree.nodes.counts == 0].any()
    for node in np.flatnonzero(tree.nodes.counts):
        below = templates_below(tree, node)
        assert len(below) == tree.nodes.counts[node]
        np.testing.assert_allclose(tree.nodes.means[node], below.mean(axis=0), atol=1e-5)


def recall(tree, keys, probes, budget):
    found = [tree.search(probe, 1, budget).keys[0] for probe in probes]
    return np.mean(found == keys)


@pytest.mark.parametrize("count", [0, 1, 5, LEAF_SIZE + 1, 1000])
def test_a_short_list_is_searched_exactly(count):
    tree, templates = planted(count)
    for probe in CROWD.sample(10, np.random.default_rng(1)):
        best, found = np.argsort(-templates @ probe)[:8], tree.search(probe)
        assert found.keys.tolist() == best.tolist()
        np.testing.assert_allclose(found.similarities, templates[best] @ probe, atol=1e-6)
        np.testing.assert_array_equal(found.templates, templates[best])


def test_a_long_list_finds_mates_for_a_fraction_of_the_work():
    tree, templates = planted(20_000)
    probes = CROWD.views(templates[:300], np.random.default_rng(1), noise=0.8)
    assert recall(tree, np.arange(300), probes, None) >= 0.99
    assert tree.search(probes[0]).projections < len(tree) / 4


def test_the_models_lead_to_the_mate_far_sooner_than_chance():
    tree, templates = planted(8000)
    probes = CROWD.views(templates[:300], np.random.default_rng(1))
    assert recall(tree, np.arange(300), probes, Budget(800, 800)) > 0.6


def test_each_node_holds_the_pls_direction_even_after_changes():
    tree, templates = planted(700)
    tree = tree.without(3).with_template(900, -templates[5])
    for node in np.flatnonzero((tree.nodes.children[:, 0] != NO_NODE) & (tree.nodes.counts > 0)):
        left, right = (templates_below(tree, child) for child in tree.nodes.children[node])
        sides = np.repeat([-1, 1], [len(left), len(right)])
        oracle = PLSRegression(1, scale=False).fit(np.concatenate([left, right]), sides)
        weights, offset = tree.nodes.weights[node], tree.nodes.offsets[node]
        np.testing.assert_allclose(unit(weights), unit(oracle.coef_[0]), atol=1e-4)
        assert (right @ weights + offset).mean() == pytest.approx(1, abs=1e-4)


def test_sketches_estimate_angles():
    rng = np.random.default_rng(0)
    for dimensions in (64, 300, 5000):
        first = Crowd(dimensions).sample(200, rng)
        second = Crowd(dimensions).views(first, rng, noise=1.2)
        differing = np.bitwise_count(sketch(first) ^ sketch(second)).sum(axis=1) / 512
        angles = np.arccos((first * second).sum(axis=1)) / np.pi
        assert abs(differing - angles).max() < 0.08


def test_a_change_shares_the_other_leaves_and_leaves_the_old_tree_alone():
    tree, templates = planted(3000)
    changed = tree.with_template(5000, -templates[0])
    assert sum(old is not new for old, new in zip(tree.leaves, changed.leaves, strict=False)) == 1
    assert_sound(tree, dict(enumerate(templates)))


def test_an_erased_template_is_freed_with_the_old_tree():
    tree, templates = planted(3000)
    holder = weakref.ref(tree.leaves[tree.homes[7]].templates)
    tree = tree.without(7)
    gc.collect()
    assert holder() is None
    assert 7 not in tree.search(templates[7]).keys


def test_it_grows_from_nothing_and_shrinks_back():
    rng = np.random.default_rng(0)
    tree, expected = planted(0)[0], dict(enumerate(CROWD.sample(900, rng)))
    for key, template in expected.items():
        tree = tree.with_template(key, template)
    # By position, so that whole leaves empty while their siblings are still subtrees.
    for key in np.concatenate([leaf.keys for leaf in tree.leaves]).tolist():
        if len(expected) % 100 == 0:
            assert_sound(tree, expected)
        assert tree.search(expected[key]).keys[0] == key
        tree = tree.without(key)
        del expected[key]
    assert_sound(tree, {})


def test_thousands_of_changes_leave_it_as_good_as_new():
    rng = np.random.default_rng(1)
    tree, templates = planted(3000)
    expected = dict(enumerate(templates))
    for key, template in enumerate(CROWD.sample(2500, rng)):
        tree = tree.without(key).with_template(key + 3000, template)
        del expected[key]
        expected[key + 3000] = template
    assert_sound(tree, expected)
    keys, templates = np.array(list(expected)), np.array(list(expected.values()))
    probes, budget = CROWD.views(templates, rng), Budget(1500, 32)
    fresh = recall(Tree.build(keys, templates), keys, probes, budget)
    assert recall(tree, keys, probes, budget) > fresh - 0.02


def test_identical_templates_can_all_be_listed():
    templates = np.repeat(CROWD.sample(1, np.random.default_rng(0)), 2000, axis=0)
    tree = Tree.build(np.arange(2000), templates).with_template(2000, templates[0])
    np.testing.assert_allclose(tree.search(templates[0]).similarities, np.ones(8), atol=1e-6)


def test_bad_input_never_reaches_a_kernel():
    tree, templates = planted(5)
    with pytest.raises(ValueError, match="shape"):
        tree.search(templates[0, :10])
    with pytest.raises(ValueError, match="finite"):
        tree.with_template(9, templates[0] * np.nan)
    with pytest.raises(ValueError, match="distinct"):
        Tree.build(np.zeros(5, int), templates)
    with pytest.raises(KeyError):
        tree.without(9)
