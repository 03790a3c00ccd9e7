import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression

from doorward.matching.one_against_all import fit_one_against_all
from doorward.matching.pls import fit_pls


def collinear(rows, features, rng):
    return rng.normal(size=(rows, 4)) @ rng.normal(size=(4, features)) * 5 + rng.normal(
        3, size=(rows, features)
    )


@pytest.mark.parametrize("shape", [(40, 500), (300, 30), (25, 25)])
@pytest.mark.parametrize("components", [1, 3, 15])
def test_each_model_equals_scikit_learns(shape, components):
    rng = np.random.default_rng(0)
    samples, probes = collinear(*shape, rng), collinear(7, shape[1], rng)
    responses = rng.normal(size=(len(samples), 3))
    models = fit_pls(samples, responses, components)
    for index, response in enumerate(responses.T):
        oracle = PLSRegression(components, scale=False).fit(samples, response)
        np.testing.assert_allclose(models.coefficients[index], oracle.coef_[0], atol=1e-8)
        np.testing.assert_allclose(
            models.respond(probes)[:, index], oracle.predict(probes), atol=1e-6
        )


@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(2, 50), (6, 50), (50, 6)])
def test_spare_components_end_at_least_squares(shape, precision):
    rng = np.random.default_rng(0)
    samples = np.tile(rng.normal(size=shape), (2, 2))  # Each row and column comes twice.
    responses = rng.normal(size=(len(samples), 1))
    oracle = np.linalg.pinv(samples - samples.mean(axis=0), 1e-10) @ responses
    models = fit_pls(samples.astype(precision), responses, 40)
    assert models.coefficients.dtype == precision
    np.testing.assert_allclose(models.coefficients, oracle.T, atol=1e-4)


def test_the_dual_form_gives_the_same_models():
    rng = np.random.default_rng(0)
    samples, probes = collinear(12, 90, rng), collinear(5, 90, rng)
    dual, explicit = fit_pls(samples, np.eye(12), 4), fit_pls(samples, np.eye(12)[:, :3], 4)
    assert dual.basis is not None
    np.testing.assert_allclose(dual.coefficients[:3], explicit.coefficients, atol=1e-10)
    np.testing.assert_allclose(dual.respond(probes)[:, :3], explicit.respond(probes), atol=1e-10)


def test_samples_that_are_all_alike_predict_the_mean():
    models = fit_pls(np.ones((4, 9)), np.array([[1.0], [1], [1], [-1]]), 3)
    assert models.respond(np.zeros((1, 9))).tolist() == [[0.5]]


def test_one_against_all_sets_counter_examples_against_every_subject():
    rng = np.random.default_rng(0)
    rows, labels = collinear(20, 80, rng), np.array([7, 3, 7, 5, 3, 5, 5, 9])
    matcher = fit_one_against_all(rows[:8], labels, counter_examples=rows[8:], components=4)
    ranking = matcher.rank(rows)
    assert matcher.subjects.tolist() == [3, 5, 7, 9]
    assert ranking.projections.tolist() == [4] * 20
    for column, subject in enumerate(matcher.subjects):
        response = np.append(np.where(labels == subject, 1, -1), [-1] * 12)
        oracle = PLSRegression(4, scale=False).fit(rows, response)
        np.testing.assert_allclose(ranking.scores[:, column], oracle.predict(rows), atol=1e-6)
