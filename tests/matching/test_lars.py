import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import lars_path

from doorward.matching.lars import Design, Stop
from doorward.matching.lars_leap import leap


def problem(rows, features, seed):
    rng = np.random.default_rng(seed)
    columns = rng.normal(size=(rows, 3)) @ rng.normal(size=(3, features))
    columns += rng.normal(size=columns.shape) / 2
    columns -= columns.mean(axis=0)
    response = rng.normal(size=rows)
    return columns / np.linalg.norm(columns, axis=0), response - response.mean()


def assert_optimal(columns, response, coefficients, lasso, ridge):
    pull = 2 * (columns.T @ (response - columns @ coefficients) - ridge * coefficients)
    active = abs(coefficients) > 1e-8
    np.testing.assert_allclose(pull[active], lasso * np.sign(coefficients[active]), atol=1e-6)
    assert (abs(pull) <= lasso + 1e-6).all()


def assert_optimal_throughout(columns, response, path):
    """At each knot, and half way to the next, which would show a knot that was missed."""
    knots = np.array([path.coefficients(steps) for steps in range(path.steps + 1)])
    assert (np.diff(path.lasso) <= 0).all()
    for at in np.arange(0, path.steps + 0.5, 0.5):
        around = [int(at), int(at + 0.5)]
        lasso = path.lasso[around].mean()
        assert_optimal(columns, response, knots[around].mean(axis=0), lasso, path.ridge)


@pytest.mark.parametrize("shape", [(20, 120), (80, 25)])
@pytest.mark.parametrize("ridge", [0.001, 0.1, 10])
def test_the_path_equals_lars_on_the_augmented_data(shape, ridge):
    columns, response = problem(*shape, seed=1)
    shrink, features = (1 + ridge) ** -0.5, shape[1]
    augmented = shrink * np.vstack([columns, np.sqrt(ridge) * np.eye(features)])
    # scikit-learn ends a path at a fixed, small weight. A larger response lets it finish.
    alphas, order, knots = lars_path(
        augmented, 1e6 * np.append(response, np.zeros(features)), method="lasso", max_iter=5000
    )
    path = Design.of(columns).path(response, ridge)
    ours = np.array([path.coefficients(steps) for steps in range(path.steps + 1)])
    assert path.stop is Stop.COMPLETE
    np.testing.assert_allclose(ours, shrink * knots.T / 1e6, atol=1e-6)
    np.testing.assert_allclose(path.lasso, 2 * len(augmented) * alphas / shrink / 1e6, atol=1e-6)
    assert path.selected().tolist() == list(order)


@given(
    rows=st.integers(2, 25),
    features=st.integers(1, 50),
    ridge=st.sampled_from([1e-4, 0.01, 1, 100]),
    seed=st.integers(0, 1000),
)
def test_the_optimality_conditions_hold_along_the_path(rows, features, ridge, seed):
    columns, response = problem(rows, features, seed)
    path = Design.of(columns).path(response, ridge)
    assert path.stop is Stop.COMPLETE
    assert_optimal_throughout(columns, response, path)


@given(rows=st.integers(2, 8), ridge=st.sampled_from([0.01, 1]), seed=st.integers(0, 1000))
def test_constant_duplicate_and_tied_columns(rows, ridge, seed):
    rng = np.random.default_rng(seed)
    ties = rng.integers(-1, 2, (rows, 15)).astype(float)
    columns = np.hstack([ties, ties[:, :3], -ties[:, :3], np.zeros((rows, 2))])
    response = rng.integers(0, 2, rows).astype(float)
    path = Design.of(columns).path(response, ridge)
    assert path.stop is Stop.COMPLETE
    assert_optimal_throughout(columns, response, path)
    assert not {21, 22} & set(path.changed)
    np.testing.assert_allclose(path.coefficients()[:3], path.coefficients()[15:18], atol=1e-8)


def test_sleeping_columns_hide_no_knot_of_a_wide_problem():
    columns, response = problem(30, 4000, seed=2)
    path = Design.of(columns).path(response, 0.05, steps=300)
    assert (path.signs == 0).any()
    assert_optimal_throughout(columns, response, path)


def test_it_stops_by_steps_or_features_on_the_same_path():
    columns, response = problem(20, 120, seed=1)
    design = Design.of(columns)
    whole = design.path(response, 0.01)
    by_steps, by_size = (
        design.path(response, 0.01, steps=9),
        design.path(response, 0.01, features=40),
    )
    assert (by_steps.stop, by_steps.steps) == (Stop.STEPS, 9)
    assert (by_size.stop, np.count_nonzero(by_size.coefficients())) == (Stop.FEATURES, 40)
    for path in (by_steps, by_size):
        np.testing.assert_allclose(path.coefficients(), whole.coefficients(path.steps), atol=1e-9)
    assert not design.path(response, 0.01, steps=0).coefficients().any()


@given(
    rows=st.integers(2, 30),
    features=st.integers(0, 330),
    ridge=st.sampled_from([1e-3, 0.1, 10]),
    seed=st.integers(0, 1000),
)
def test_a_leap_lands_on_a_knot_of_the_path(rows, features, ridge, seed):
    columns, response = problem(rows, 300, seed)
    columns = np.hstack([columns, columns[:, :10], np.zeros((rows, 5))])
    design = Design.of(columns)
    knot, idle = leap(design, np.array([response, 0 * response]), ridge, features)
    assert_optimal(columns, response, knot.coefficients, knot.lasso, ridge)
    assert abs(design.path(response, ridge).lasso - knot.lasso).min() < 1e-7
    assert np.count_nonzero(knot.coefficients) <= features
    assert not idle.coefficients.any()


def test_leaps_settle_without_the_path_on_an_ordinary_problem(monkeypatch):
    columns, response = problem(40, 3000, seed=3)
    monkeypatch.delattr(Design, "path")
    [knot] = leap(Design.of(columns), response[np.newaxis], 1, 500)
    assert np.count_nonzero(knot.coefficients) == 500
    assert_optimal(columns, response, knot.coefficients, knot.lasso, 1)


def test_nothing_to_explain_gives_an_empty_path():
    columns, response = problem(6, 9, seed=0)
    for path in (
        Design.of(columns).path(0 * response, 1),
        Design.of(0 * columns).path(response, 1),
    ):
        assert (path.steps, path.stop) == (0, Stop.COMPLETE)
        assert not path.coefficients().any()


def test_bad_arguments_are_refused():
    columns, response = problem(6, 9, seed=0)
    with pytest.raises(ValueError, match="ridge"):
        Design.of(columns).path(response, 0)
    with pytest.raises(ValueError, match="shape"):
        Design.of(columns).path(response[1:], 1)
