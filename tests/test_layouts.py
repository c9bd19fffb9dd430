"""Bounds and constraints in every layout that people use mean the same problem."""

import tracemalloc

import natevo
import natevo.scipy
import numpy as np
import pytest
import scipy.optimize
from scipy.optimize import Bounds, LinearConstraint, NonlinearConstraint


def far(x):
    """Least at the upper corner of each box below."""
    return np.sum((x - 20) ** 2)


def through_scipy(fun, x0, options=(), **given):
    options = {"seed": 1, **dict(options)}
    return scipy.optimize.minimize(fun, x0, method=natevo.scipy.method, options=options, **given)


def first_points(x0, bounds):
    return natevo.Optimizer(x0, 3.0, bounds=bounds, seed=1).ask()


@pytest.mark.parametrize(
    ("x0", "bounds", "lows", "highs"),
    [
        ([1], ([0], [5]), 0, 5),
        ([1, 2, 3], ([0, 1, 2], [5, 6, 7]), [0, 1, 2], [5, 6, 7]),
        ([1, 2, 3], np.array([[0, 1, 2], [5, 6, 7]]), [0, 1, 2], [5, 6, 7]),
        ([1, 2, 3], (0, np.array([5, 6, 7])), 0, [5, 6, 7]),
        ([1, 2, 3], ([0, None, 2], None), [0, -np.inf, 2], np.inf),
        ([1, 2], (0, [5, 10]), 0, [5, 10]),
        ([3, 3], ([0, 2], [5, 10]), [0, 2], [5, 10]),
        ([1, 1], np.array([[0, 2], [0.5, 20]]), [0, 0.5], [2, 20]),
        ([0, 0], ((-5, -5), (5, 5)), -5, 5),
        ([0, 0], ([None, -5], [5, None]), [-np.inf, -5], [5, np.inf]),
        ([0, 0], [[-5, 5], [-5, 5]], -5, 5),
        ([1, 5], [(0, 2), (5, 10)], [0, 5], [2, 10]),
        ([1, 3], [[0, 2], [2, 10]], [0, 2], [2, 10]),
        ([1, 2, 3], [(np.zeros(1), np.array([5.0]))] * 3, 0, 5),
        ([1, 2, 3], [(np.zeros(1), None), (0, np.array([5])), (0, 6)], 0, [np.inf, 5, 6]),
        ([1, 2], [(np.zeros(1), np.array([5.0]))] * 2, 0, 5),
        ([1, 2], (np.zeros(1), np.array([5.0])), 0, 5),
    ],
)
def test_each_layout_of_bounds_is_the_same_box(x0, bounds, lows, highs):
    assert np.array_equal(first_points(x0, bounds), first_points(x0, Bounds(lows, highs)))


@pytest.mark.parametrize("solve", [natevo.minimize, through_scipy])
@pytest.mark.parametrize("bounds", [([0, 2], [5, 10]), np.array([[0, 2], [5, 10]])])
def test_two_readings_that_hold_the_start_are_both_shown(solve, bounds):
    with pytest.raises(ValueError, match=r"\(0.0, 2.0\), \(5.0, 10.0\).*\(0.0, 5.0\), \(2.0, 10.0"):
        solve(pytest.fail, [1, 5], bounds=bounds)


@pytest.mark.parametrize(
    ("x0", "bounds", "corner"),
    [
        ([0, 0], ([-5, -5], [5, 5]), [5, 5]),
        ([9, 0], ([-5, -5], [5, 5]), [5, 5]),
        ([0, 0], ((-5, -5), (5, 5)), [5, 5]),
        ([9, 0], [[-5, 5], [-5, 5]], [5, 5]),
        ([3, 3], [(0, 2), (5, 10)], [2, 10]),
        ([9, 0, 0], ([-1, -2, -3], [1, 2, 3]), [1, 2, 3]),
    ],
)
def test_scipy_clips_the_start_into_the_box_that_was_meant(x0, bounds, corner):
    assert np.allclose(through_scipy(far, x0, bounds=bounds).x, corner, atol=1e-5)


def test_uneven_bounds_are_refused():
    with pytest.raises(ValueError, match="3 lows and 2 highs"):
        natevo.Optimizer([0, 0, 0], bounds=([-1, -1, -1], [1, 1]))
    with pytest.raises(ValueError, match="pair for each variable"):
        natevo.Optimizer([1, 1], bounds=[(0, 1), None])


@pytest.mark.parametrize("reloaded", [False, True])
def test_told_constraint_values_go_to_their_kind(reloaded, tmp_path):
    constraints = [
        {"type": "eq", "fun": lambda x: x[0] - 2},
        {"type": "ineq", "fun": lambda x: x[1] + 5},
    ]
    opt = natevo.Optimizer([3, 4], constraints=constraints, seed=1)
    if reloaded:
        opt.save(tmp_path / "run")
        opt = natevo.Optimizer.load(tmp_path / "run")
    while not opt.stop:
        X = opt.ask()
        opt.tell((X * X).sum(axis=1), inequalities=X[:, 1] + 5, equalities=X[:, 0] - 2)
    assert opt.result.success
    assert opt.result.fun == pytest.approx(4)


@pytest.mark.parametrize(
    "constraint",
    [
        Bounds([2, -np.inf], np.inf),
        [Bounds([2, -9], [2, 9])],
        LinearConstraint([1, 0], 2, 2, keep_feasible=True),
        NonlinearConstraint(lambda x: x, [2, -9], [2, 9], keep_feasible=[True, False]),
        {"type": "ineq", "fun": lambda x: x[0] - 2, "name": "width"},
    ],
)
def test_constraints_that_scipy_takes(constraint):
    result = through_scipy(lambda x: x @ x, [3, 4], constraints=constraint)
    assert result.success
    assert result.fun == pytest.approx(4)


def test_bounds_as_a_constraint_cannot_limit_a_choice():
    space = {"a": natevo.Real(0, 9), "k": natevo.Choice([5, 7])}
    natevo.Optimizer(space, constraints=Bounds([1, -np.inf], np.inf))
    with pytest.raises(ValueError, match="'k'"):
        natevo.Optimizer(space, constraints=Bounds(1, 6))


def test_maxiter_0_evaluates_the_start():
    result = through_scipy(far, [1, 2], {"maxiter": 0}, callback=pytest.fail)
    assert (result.status, result.nit, result.nfev) == (2, 0, 1)
    assert list(result.x) == [1, 2]
    assert result.fun == far(result.x)


TOO_LONG = 200_000_001


@pytest.mark.parametrize(
    "given",
    [
        {"x0": np.broadcast_to(0.0, TOO_LONG)},
        {"x0": np.broadcast_to(np.int8(0), TOO_LONG)},
        {"x0": range(TOO_LONG)},
        {"sigma0": np.broadcast_to(np.float32(1), TOO_LONG)},
        {"bounds": np.broadcast_to([-1, 1], (TOO_LONG, 2))},
        {"bounds": (-1, np.broadcast_to(1.0, TOO_LONG))},
    ],
)
def test_too_many_numbers_are_refused_before_they_are_copied(given):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=r"at most [24]00000000"):
            natevo.Optimizer(**({"x0": [0.0]} | given))
        assert tracemalloc.get_traced_memory()[1] < 1e6
    finally:
        tracemalloc.stop()
