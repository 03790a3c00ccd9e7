import numpy as np
from sklearn.linear_model import ElasticNet

from doorward.matching.lars import Design
from doorward.matching.sparse_models import entry_order, fit_sparse_models, tune_sparse_models


def marked_people(photos, seed):
    """Person k differs from the others only in feature k. The last feature never varies."""
    labels = np.repeat(np.arange(8), photos)
    samples = np.random.default_rng(seed).normal(100, 1, (len(labels), 200))
    samples[np.arange(len(labels)), labels] += 12
    samples[:, -1] = 0.1
    return samples, labels


def test_each_model_first_takes_the_feature_that_marks_its_person():
    matcher = fit_sparse_models(*marked_people(4, seed=0), features=30)
    assert matcher.sizes.tolist() == [30] * 8
    firsts = [entry_order(*marked_people(4, seed=0), person, 5)[0] for person in range(8)]
    assert firsts == list(range(8))
    assert not matcher.models.coefficients[:, -1].any()


def test_the_score_is_the_papers_distance_from_an_elastic_nets_prediction():
    (samples, labels), (probes, _) = marked_people(4, seed=0), marked_people(1, seed=1)
    samples, probes = samples[:, :-1], probes[:, :-1]
    centre = samples.mean(axis=0)
    lengths = np.linalg.norm(samples - centre, axis=0)
    columns, response = (samples - centre) / lengths, (labels == 2) - 1 / 8
    half = Design.of(columns).path(response, 0.5, steps=20).lasso[-1] / 2
    oracle = ElasticNet((half + 0.5) / 32, l1_ratio=half / (half + 0.5), tol=1e-12, max_iter=10**5)
    predicted = oracle.fit(columns, response).predict((probes - centre) / lengths)
    scores = fit_sparse_models(samples, labels, ridge=0.5, steps=20).rank(probes).scores
    np.testing.assert_allclose(-scores[:, 2], abs(predicted - 7 / 8), atol=1e-6)


def test_validation_prefers_a_short_path_when_most_features_are_noise():
    matcher = tune_sparse_models(*marked_people(4, 0), *marked_people(2, 1), steps=(150, 2))
    probes, labels = marked_people(2, seed=2)
    assert matcher.steps == 2
    assert matcher.rank(probes).scores.argmax(axis=1).tolist() == labels.tolist()
