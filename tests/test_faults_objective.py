"""Objectives that fail, tie, alias or return the wrong thing, with every method."""

import natevo
import numpy as np
import pytest

from tests.methods import Recorder, advance, every_method
from tests.reference.problems import rotated, sphere

pytestmark = every_method
X0 = [2.0, 1.5, -1.0]


def solve(function, method, x0=X0, sigma0=1.0, **options):
    return natevo.minimize(function, x0, sigma0, method=method, seed=1, **options)


@pytest.mark.parametrize("failure", [np.nan, np.inf])
@pytest.mark.parametrize("x0", [[0.01, 3, -3], [-0.5, 1, 1]], ids=["later", "first call"])
def test_failures_rank_last_and_are_counted(method, failure, x0):
    objective = Recorder(lambda x: failure if x[0] < 0 else sphere(x - 0.5))
    result = solve(objective, method, x0, target=1e-10)
    assert result.success
    assert result.fun == np.nanmin(objective.values)
    assert result.failed_evals == np.sum(~np.isfinite(objective.values)) > 0


@pytest.mark.parametrize("d", [2, 5])
@pytest.mark.parametrize("seed", range(3))
def test_a_minimum_at_the_edge_of_the_failures(method, d, seed):
    def walled(X):
        return np.where(X[:, 0] < 0, np.nan, sphere(X))

    result = natevo.minimize(walled, np.full(d, 2), method=method, seed=seed, vectorized=True)
    assert result.success
    assert result.fun < 1e-12


@pytest.mark.parametrize("seed", range(3))
def test_a_slope_that_leads_into_the_failures(method, seed):
    def walled(X):
        return np.where(X[:, 0] < 0, np.nan, sphere(X + np.array([1, 0, 0]))) - 1

    options = {"vectorized": True, "max_evals": 4e4, "restarts": 0}
    result = natevo.minimize(walled, [2, 2, 2], method=method, seed=seed, **options)
    assert result.fun < (1e-6 if result.success else 0.01)


def test_a_minimum_where_the_terms_cancel_is_a_success(method):
    result = solve(lambda X: (1 - np.cos(X)).sum(axis=1), method, [0.5] * 3, 0.2, vectorized=True)
    assert (result.success, result.fun) == (True, 0)


@pytest.mark.parametrize("failure", [np.nan, np.inf])
@pytest.mark.parametrize("max_evals", [None, 1e6])
def test_nothing_but_failures_stops_early(method, failure, max_evals):
    result = solve(lambda x: failure, method, max_evals=max_evals)
    assert (result.status, result.success, result.x) == ("no_finite_value", False, None)
    assert np.isnan(result.fun)
    assert result.failed_evals == result.nfev < 1000
    assert "finite" in result.message


@pytest.mark.parametrize("value", [None, "1.5", b"1", (1.0, 2.0), np.ones(2), [], 1j, {1: 2}])
def test_wrong_return_type_is_an_error_at_the_first_call(method, value):
    objective = Recorder(lambda x: value)
    with pytest.raises((TypeError, ValueError), match="number"):
        solve(objective, method)
    assert len(objective.points) == 1


@pytest.mark.parametrize("wrong", [lambda X: sphere(X)[1:], lambda X: X, lambda X: None])
def test_vectorised_result_of_the_wrong_length_is_an_error(method, wrong):
    objective = Recorder(wrong)
    with pytest.raises((TypeError, ValueError)):
        solve(objective, method, vectorized=True)
    assert len(objective.points) == 1


class Tensor:
    """Behaves like a 0-d tensor of a deep learning library."""

    def __init__(self, value):
        self.value = value

    def __float__(self):
        return float(self.value)


@pytest.mark.parametrize(
    "wrap", [int, np.float32, np.int64, np.array, lambda v: np.array([v]), lambda v: [v], Tensor]
)
def test_anything_that_is_one_number_is_a_value(method, wrap):
    def whole(x):
        return float(round(1000 * sphere(x)))

    result = solve(lambda x: wrap(whole(x)), method, max_evals=100)
    np.testing.assert_array_equal(result.x, solve(whole, method, max_evals=100).x)


@pytest.mark.parametrize("vectorized", [False, True])
def test_an_objective_may_change_or_keep_its_argument(method, vectorized):
    def changing(x):
        x -= 1
        return sphere(x)

    kept = []
    clean = Recorder(lambda x: kept.append(x) or sphere(x - 1))
    expected = solve(clean, method, max_evals=200, vectorized=vectorized)
    result = solve(changing, method, max_evals=200, vectorized=vectorized)
    np.testing.assert_array_equal(result.x, expected.x)
    np.testing.assert_array_equal(np.vstack(kept), np.vstack(clean.points))


@pytest.mark.parametrize("max_evals", [None, 1e6])
def test_a_constant_objective_stops_as_flat(method, max_evals):
    result = solve(lambda x: 7.0, method, max_evals=max_evals)
    assert (result.status, result.success, result.fun) == ("flat", False, 7.0)
    # The spreads that are tried, and then ever longer steps along each variable.
    assert result.nfev < 1100


def test_equal_values_leave_the_mean_alone(method):
    optimizer = natevo.Optimizer(X0, 1.0, method=method, seed=1)
    advance(optimizer, lambda X: np.zeros(len(X)), 3)
    np.testing.assert_array_equal(optimizer.mean, X0)


def test_tied_samples_share_their_utility(method):
    """Each pair of tied values could be broken either way; the tie must favour neither."""
    means = []
    for nudge in (-1e-9, 0, 1e-9):
        optimizer = natevo.Optimizer(X0, 1.0, method=method, popsize=8, seed=1)
        if method == "lm-nes":  # it turns to the ranks at a failed evaluation
            advance(optimizer, lambda X: [np.inf, *range(7)], 1)
        optimizer.ask()
        optimizer.tell([0, 5, nudge, 6, 1, 7, 2, 8])
        means.append(optimizer.mean)
    one_way, tied, other_way = means
    distance = np.linalg.norm(one_way - other_way)
    assert np.linalg.norm(tied - (one_way + other_way) / 2) < 0.3 * distance


def test_a_staircase_is_descended(method):
    result = solve(lambda x: sphere(np.round(x)), method, [9.0, -7.0, 5.0], target=0)
    assert result.fun == 0


@pytest.mark.parametrize("factor", [2.0**-200, 2.0**200])
def test_the_scale_of_the_values_changes_nothing(method, factor):
    expected = solve(sphere, method, vectorized=True)
    result = solve(lambda X: factor * sphere(X), method, vectorized=True)
    assert (result.nfev, result.status) == (expected.nfev, "converged")
    np.testing.assert_array_equal(result.x, expected.x)


@pytest.mark.parametrize("max_evals", [None, 1e6])
def test_an_endless_slope_stops_as_diverged(method, max_evals):
    objective = Recorder(lambda X: X.sum(axis=1))
    result = solve(objective, method, vectorized=True, max_evals=max_evals)
    assert (result.status, result.success) == ("diverged", False)
    assert "unbounded" in result.message
    assert np.isfinite(np.vstack(objective.points)).all()


def test_minus_infinity_stops_as_diverged(method):
    result = solve(lambda x: -np.inf if x[0] < 1 else sphere(x), method)
    assert (result.status, result.success, result.fun) == ("diverged", False, -np.inf)
    assert result.x[0] < 1


@pytest.mark.parametrize("seed", range(4))
def test_a_search_stuck_on_a_sharp_ridge_is_no_success(method, seed):
    ridge = rotated(lambda X: X[:, 0] ** 2 + 100 * np.sqrt(sphere(X[:, 1:])), 3, seed=1)
    result = natevo.minimize(
        ridge, [3, 3, 3], 2, method=method, seed=seed, vectorized=True, max_evals=3e4, restarts=0
    )
    assert not result.success or result.fun < 1e-6


def test_a_minimum_at_a_kink_is_a_success(method):
    result = solve(lambda X: 1 + np.abs(X).sum(axis=1), method, vectorized=True)
    assert result.success
    assert result.fun < 1 + 1e-9


def test_maximize_keeps_the_sign(method):
    expected = solve(sphere, method, target=1e-3)
    result = natevo.maximize(lambda x: -sphere(x), X0, 1.0, method=method, seed=1, target=-1e-3)
    assert (result.fun, result.status) == (-expected.fun, "target")
    np.testing.assert_array_equal(result.x, expected.x)
    np.testing.assert_array_equal(result.history.best, -expected.history.best)
    np.testing.assert_array_equal(result.history.median, -expected.history.median)
