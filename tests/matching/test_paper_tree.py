import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression

from doorward.matching.paper_tree import fit_paper_tree
from tests.support.templates import Crowd


@pytest.fixture(scope="module")
def faces():
    rng, crowd = np.random.default_rng(0), Crowd(400)
    samples = crowd.sample(33, rng).astype(np.float64)
    return samples, crowd.views(samples, rng)


def inner_nodes(node):
    below = [inner for child in node.children for inner in inner_nodes(child)]
    return [node, *below] if node.children else []


def test_each_node_has_the_pls_model_of_its_split(faces):
    samples, _ = faces
    tree = fit_paper_tree(samples[:32], np.arange(32), components=1).with_subject(32, samples[32:])
    assert len(inner_nodes(tree.root)) == 32
    for node in inner_nodes(tree.root):
        sides = np.where(np.isin(node.subjects, node.children[1].subjects), 1, -1)
        oracle = PLSRegression(1, scale=False).fit(samples[node.subjects], sides)
        np.testing.assert_allclose(node.model.coefficients, oracle.coef_, atol=1e-6)


def test_one_traversal_follows_the_signs_and_all_read_every_model(faces):
    samples, probes = faces
    tree = fit_paper_tree(samples[:32], np.arange(32))
    single = tree.with_budget(1 / 32).rank(probes)
    assert set(single.projections) == {5}
    assert set(tree.rank(probes).projections) == {31}
    for probe, scores in zip(probes, single.scores, strict=True):
        node = tree.root
        while node.children:
            response = node.model.respond([probe]).item()
            node = node.children[response > 0]
        assert (scores.argmax(), scores.max()) == (node.subjects[0], pytest.approx(abs(response)))


def test_the_median_stop_saves_projections(faces):
    samples, probes = faces
    tree = fit_paper_tree(samples, np.arange(33))
    full, stopped = tree.rank(probes), tree.with_median_stop(probes[:9]).rank(probes)
    assert stopped.projections.mean() < 0.85 * full.projections.mean()
    assert stopped.scores.argmax(axis=1).tolist() == full.scores.argmax(axis=1).tolist()


def test_insertion_refits_one_path(faces):
    samples, probes = faces
    before = fit_paper_tree(samples[:32], np.arange(32))
    after = before.with_subject(32, samples[32:])
    assert len(set(inner_nodes(after.root)) - set(inner_nodes(before.root))) == 6
    assert after.rank(probes[32:]).scores.argmax() == 32


def test_k_means_keeps_a_cluster_together(faces):
    samples = faces[0].copy()
    samples[:10] += 1
    root = fit_paper_tree(samples, np.arange(33), split="k-means").root
    assert list(range(10)) in [child.subjects.tolist() for child in root.children]
