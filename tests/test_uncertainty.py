"""Standard errors of a fit, against NIST's certified ones and the formula in NumPy."""

import natevo
import numpy as np
import pytest
from scipy import linalg, optimize

from bench.evaluations.regressions import MODELS, Regression
from tests.resuming import check_minimize_resumes

A = np.random.default_rng(0).standard_normal((30, 3))
B = A @ [1.0, 2.0, 3.0] + np.random.default_rng(1).normal(0, 0.3, 30)
X0 = [2.0, 2.0, 2.0]


def misfit(p):
    return A @ p - B


def formula(J, squares):
    return squares / (len(J) - J.shape[1]) * np.linalg.inv(J.T @ J)


@pytest.mark.parametrize("name", MODELS)
def test_nists_certified_standard_errors(name):
    data = Regression(name)
    with np.errstate(all="ignore"):
        result = natevo.least_squares(data.residuals, data.starts[1], seed=1)
    assert result.success
    np.testing.assert_allclose(result.x, data.certified, rtol=1e-5)
    np.testing.assert_allclose(result.stderr, data.certified_errors, rtol=0.01)


@pytest.mark.parametrize("options", [{}, {"method": "xnes"}, {"popsize": 9}, {"max_evals": 2000}])
def test_the_covariance_of_a_linear_fit(options):
    result = natevo.least_squares(misfit, X0, seed=1, **options)
    np.testing.assert_allclose(result.covariance, formula(A, result.fun), rtol=1e-6)
    np.testing.assert_array_equal(result.stderr, np.sqrt(np.diag(result.covariance)))


def test_ask_and_tell_give_it_too(tmp_path):
    optimizer = natevo.Optimizer(X0, seed=1)
    while not optimizer.stop:
        optimizer.tell(natevo.Outcome(residuals=optimizer.ask() @ A.T - B))
        optimizer.save(tmp_path / "run")
        optimizer = natevo.Optimizer.load(tmp_path / "run")
    result = optimizer.result
    np.testing.assert_allclose(result.covariance, formula(A, result.fun), rtol=1e-6)


def test_it_survives_a_stop_at_any_evaluation(tmp_path):
    count = natevo.least_squares(misfit, X0, seed=1).nfev
    whole = check_minimize_resumes(
        lambda p, _: natevo.Outcome(residuals=misfit(p)), X0, range(count), tmp_path / "run"
    )
    loaded = natevo.Optimizer.load(tmp_path / "run").result
    np.testing.assert_array_equal(loaded.covariance, whole.covariance)


def test_errors_are_in_the_users_units_and_names():
    variables = {
        "a": natevo.Real(1e-12, 1, log=True),
        "pinned": natevo.Real(2, 2),
        "whole": natevo.Integer(0, 9),
    }
    result = natevo.least_squares(
        lambda p: misfit([1e9 * p["a"], p["pinned"], p["whole"]]), variables, seed=1
    )
    expected = 1e-9 * np.sqrt(formula(A[:, :1], result.fun).item())
    assert result.stderr["a"] == pytest.approx(expected, rel=1e-6, abs=0)
    assert result.stderr["pinned"] == 0
    assert np.isnan(result.stderr["whole"])


def test_a_parameter_on_a_bound_has_none_and_is_held_fixed():
    result = natevo.least_squares(misfit, X0, bounds=(0, 2.5), seed=1)
    assert np.isnan(result.covariance[2]).all()
    np.testing.assert_allclose(result.covariance[:2, :2], formula(A[:, :2], result.fun), rtol=1e-6)


def test_parameters_vary_only_along_active_constraints():
    limits = optimize.LinearConstraint([[1, 1, 0], [0, 0, 1]], ub=[2, 50])
    result = natevo.least_squares(misfit, X0, constraints=limits, seed=1)
    Z = linalg.null_space(np.array([[1.0, 1, 0]]))
    np.testing.assert_allclose(result.covariance, Z @ formula(A @ Z, result.fun) @ Z.T, rtol=1e-5)


@pytest.mark.parametrize(
    "parameters",
    [lambda p: [p[0], p[1], p[2] * p[3]], lambda p: [p[0], p[1], p[2] + p[3]], lambda p: p[:3]],
    ids=["product", "sum", "unused"],
)
def test_what_the_data_do_not_fix_has_an_infinite_error(parameters):
    result = natevo.least_squares(lambda p: misfit(parameters(p)), [2, 2, 2, 2], seed=1)
    assert result.stderr[3] == np.inf
    np.testing.assert_allclose(result.covariance[:2, :2], formula(A, result.fun)[:2, :2], rtol=1e-4)


def test_without_spare_residuals_nothing_is_known():
    result = natevo.least_squares(lambda p: misfit(p)[:3], X0, seed=1)
    assert result.success
    assert (result.stderr == np.inf).all()


@pytest.mark.parametrize("coarsen", [np.float32, lambda r: np.round(r, 5)])
def test_a_simulation_with_few_digits_gets_longer_steps(coarsen):
    result = natevo.least_squares(lambda p: coarsen(A @ p) - B, X0, seed=1)
    np.testing.assert_allclose(result.stderr, np.sqrt(np.diag(formula(A, result.fun))), rtol=0.01)


def test_there_is_none_without_a_confirmed_fit():
    assert natevo.least_squares(misfit, X0, max_evals=3, seed=1).stderr is None
    assert natevo.minimize(lambda p: p @ p, X0, seed=1).covariance is None
