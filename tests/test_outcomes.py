"""Residuals, and constraints that come out of the same simulation as the value."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from ctypes import CFUNCTYPE, POINTER, c_double, c_int

import natevo
import numpy as np
import pytest
from natevo import Outcome
from scipy import optimize, sparse

from tests.methods import Recorder, every_method
from tests.resuming import assert_same, check_minimize_resumes

A = np.random.default_rng(0).standard_normal((8, 3))
B = np.random.default_rng(1).standard_normal(8)
SOLUTION, (LEAST,) = np.linalg.lstsq(A, B, rcond=None)[:2]
X0 = [1.0, 1.0, 1.0]


def misfit(p):
    return A @ p - B


def design(x):
    """Least at (1, 2, 0), where it is 5."""
    return Outcome(x @ x, inequalities=[x[0] - 1, 9 - x[2]], equalities=x[1] - 2)


@every_method
def test_every_method_fits(method):
    result = natevo.least_squares(misfit, X0, method=method, seed=1)
    assert result.fun == pytest.approx(LEAST, rel=1e-6)
    np.testing.assert_array_equal(result.residuals, misfit(result.x))


def test_residuals_keep_their_shape_also_in_a_checkpoint(tmp_path):
    result = natevo.least_squares(
        lambda p: misfit(p).reshape(2, 4), X0, seed=1, checkpoint=tmp_path / "run"
    )
    np.testing.assert_allclose(result.x, SOLUTION, atol=1e-7)
    np.testing.assert_array_equal(result.residuals, misfit(result.x).reshape(2, 4))
    loaded = natevo.Optimizer.load(tmp_path / "run").result
    np.testing.assert_array_equal(loaded.residuals, result.residuals)
    assert natevo.minimize(lambda x: x @ x, X0, seed=1).residuals is None


@pytest.mark.parametrize("form", [list, tuple, np.asfortranarray, lambda r: Outcome(residuals=r)])
def test_residuals_as_people_return_them(form):
    assert_same(
        natevo.least_squares(lambda p: form(misfit(p)), X0, seed=1),
        natevo.least_squares(misfit, X0, seed=1),
    )


@pytest.mark.parametrize("start", [X0, [-1.0, 1.0, 1.0]])
@pytest.mark.parametrize("failure", [np.nan, [np.inf] * 8, [0.0, np.nan], Outcome(np.nan)])
def test_a_residual_that_is_not_finite_marks_a_failure(failure, start):
    result = natevo.least_squares(
        lambda p: failure if p[0] < SOLUTION[0] - 0.01 else misfit(p), start, 1, seed=1
    )
    assert result.fun == pytest.approx(LEAST, rel=1e-7)
    assert result.failed_evals > 0 or start == X0


@every_method
def test_one_simulation_gives_the_value_and_the_constraints(method):
    simulation = Recorder(design)
    result = natevo.minimize(
        simulation, [3, 3, 3], method=method, seed=1, max_evals=20000, restarts=0
    )
    assert result.fun == pytest.approx(5, abs=1e-4)
    assert result.violation <= 1e-8
    assert len(simulation.points) == result.nfev


def test_an_outcome_adds_to_the_constraints_of_the_options():
    result = natevo.minimize(
        design, [3, 3, 3], constraints=optimize.LinearConstraint([0, 0, 2], lb=6), seed=1
    )
    assert result.success
    np.testing.assert_allclose(result.x, [1, 2, 3], atol=1e-6)


def test_a_fit_under_constraints():
    result = natevo.least_squares(
        lambda p: Outcome(residuals=misfit(p), inequalities=p), X0, seed=1
    )
    assert result.success
    assert result.fun == pytest.approx(optimize.nnls(A, B)[1] ** 2, rel=1e-7)


@pytest.mark.parametrize("matrix", [np.array, sparse.csr_array])
def test_the_library_computes_linear_constraints(matrix, tmp_path):
    limits = optimize.LinearConstraint(matrix([[1, 1, 0], [0, 0, 0]]), lb=[2, -1])
    natevo.Optimizer(X0, constraints=limits, seed=1).save(tmp_path / "run")
    optimizer = natevo.Optimizer.load(tmp_path / "run")
    while not optimizer.stop:
        optimizer.tell([x @ x for x in optimizer.ask()])
    assert optimizer.result.fun == pytest.approx(2, abs=1e-6)


def test_every_interface_gives_the_same_run():
    options = {"seed": 1, "popsize": 8, "max_evals": 200}
    shared = np.empty(8)

    def reusing(p):
        shared[:] = misfit(p)
        return shared

    expected = natevo.least_squares(misfit, X0, **options)
    with ThreadPoolExecutor(2) as pool:
        assert_same(natevo.least_squares(misfit, X0, workers=pool, **options), expected)
    assert_same(natevo.least_squares(reusing, X0, workers=2, **options), expected)
    for rows in (
        lambda P: [misfit(p) for p in P],
        lambda P: [Outcome(residuals=misfit(p)) for p in P],
        lambda P: Outcome(residuals=[misfit(p) for p in P]),
    ):
        assert_same(natevo.least_squares(rows, X0, vectorized=True, **options), expected)

    @CFUNCTYPE(c_int, c_int, POINTER(c_double), c_int, POINTER(c_double))
    def compiled(n, x, room, out):
        assert room >= 8
        for i, residual in enumerate(misfit(np.array(x[:n]))):
            out[i] = residual
        return 8

    for workers in (1, 2, map):
        assert_same(natevo.least_squares(compiled, X0, workers=workers, **options), expected)


@pytest.mark.parametrize("at_once", [False, True])
def test_tell_takes_outcomes(at_once):
    optimizer = natevo.Optimizer([3, 3, 3], seed=1)
    while not optimizer.stop:
        X = optimizer.ask()
        limits = np.column_stack([X[:, 0] - 1, 9 - X[:, 2]])
        whole = Outcome((X * X).sum(1), inequalities=limits, equalities=X[:, 1] - 2)
        optimizer.tell(whole if at_once else [design(x) for x in X])
        optimizer = pickle.loads(pickle.dumps(optimizer))
    assert optimizer.result.success
    assert optimizer.result.fun == pytest.approx(5, abs=1e-6)


@pytest.mark.parametrize(
    ("changed", "said"),
    [
        (Outcome(residuals=[1.0] * 7, inequalities=[1.0]), "7 residuals.* 8"),
        (Outcome(residuals=[1.0] * 8), "0 inequalities.* 1"),
        (Outcome(residuals=[1.0] * 8, inequalities=[1.0], equalities=[0.0]), "1 equalities.* 0"),
        (1.0, "0 residuals.* 8"),
    ],
)
def test_a_changing_size_is_an_error_that_loses_nothing(changed, said, tmp_path):
    def steady(p):
        return Outcome(residuals=misfit(p), inequalities=[p[0] + 9])

    fickle = Recorder(lambda p: changed if len(fickle.points) == 6 else steady(p))
    with pytest.raises(ValueError, match=said) as raised:
        natevo.minimize(fickle, X0, seed=1, checkpoint=tmp_path / "run")
    assert raised.value.partial_result.nfev == 5
    resumed = natevo.minimize(steady, X0, seed=1, checkpoint=tmp_path / "run")
    assert_same(resumed, natevo.minimize(steady, X0, seed=1))

    optimizer = natevo.Optimizer(X0, seed=1)
    outcomes = [steady(p) for p in optimizer.ask()]
    with pytest.raises(ValueError, match=said):
        optimizer.tell([*outcomes[:-1], changed])
    assert optimizer.result.nfev == 0
    optimizer.tell(outcomes)
    assert optimizer.result.nfev == len(outcomes)


def test_a_fit_resumes_bit_for_bit(tmp_path):
    def curve(p, _):
        return Outcome(residuals=misfit(np.sinh(p)), inequalities=[p[0] - p[1] ** 2])

    check_minimize_resumes(curve, X0, [0, 1, 2, 5, 6, 11, 17, 40], tmp_path / "run", max_evals=150)


@pytest.mark.parametrize("form", [list, np.array, lambda rows: Outcome(residuals=rows)])
def test_known_residuals_are_a_start(form):
    P = np.random.default_rng(2).standard_normal((10, 3))
    known = P, form([misfit(p) for p in P])
    result = natevo.least_squares(misfit, X0, known=known, max_evals=3, seed=1)
    assert result.fun == pytest.approx(LEAST, rel=1e-6)


def test_a_noisy_fit_reports_average_residuals():
    rng = np.random.default_rng(0)
    result = natevo.least_squares(
        lambda p: misfit(p) + rng.normal(0, 0.1, 8), X0, noisy=True, max_evals=2000, seed=1
    )
    np.testing.assert_allclose(result.residuals, misfit(result.x), atol=0.05)
    np.testing.assert_allclose(result.x, SOLUTION, atol=0.1)


@pytest.mark.parametrize(
    ("call", "error", "said"),
    [
        (lambda: Outcome(), ValueError, "either a value or residuals"),
        (lambda: Outcome(1.0, residuals=[1]), ValueError, "not both"),
        (lambda: Outcome(1.0, inequalities=[True]), TypeError, "not True or False"),
        (lambda: Outcome(residuals=["a"]), TypeError, "residuals"),
        (lambda: natevo.least_squares(lambda p: None, X0), TypeError, "must give residuals"),
        (lambda: natevo.least_squares(lambda p: [], X0), ValueError, "at least one residual"),
        (lambda: natevo.least_squares(design, X0), ValueError, "must have residuals"),
        (lambda: natevo.least_squares(misfit, X0, maximize=True), ValueError, "maximize"),
        (lambda: natevo.least_squares(3, X0), TypeError, "fun is 3"),
        (lambda: natevo.minimize(misfit, X0), TypeError, "use least_squares"),
        (
            lambda: natevo.least_squares(lambda P: np.ones((8, len(P))), X0, vectorized=True),
            ValueError,
            "a row for each",
        ),
    ],
)
def test_misuse_is_an_error_that_names_its_cause(call, error, said):
    with pytest.raises(error, match=said):
        call()
