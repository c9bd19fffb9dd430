"""known= and add: evaluations that natevo did not ask for."""

import math
import pickle

import natevo
import numpy as np
import pandas as pd
import pytest
from natevo import Choice, Integer, Optimizer, Outcome, Real
from scipy.optimize import NonlinearConstraint

from .methods import Recorder, every_method
from .trial_support import bowl

FAR = np.full(4, 900.0)
POINTS = np.random.default_rng(1).normal(1, [0.01, 0.01, 0.01, 0.01], (60, 4))
VALUES = [bowl(x) for x in POINTS]


@every_method
def test_they_set_the_centre_and_the_spread_and_are_not_counted(method):
    fun = Recorder(bowl)
    result = natevo.minimize(fun, FAR, method=method, known=(POINTS, VALUES), max_evals=6, seed=1)
    assert result.nfev == len(fun.points) == 6
    assert np.abs(np.array(fun.points) - 1).max() < 0.1
    assert result.fun == min(VALUES + fun.values)


@pytest.mark.parametrize("popsize", [None, 8])
def test_they_give_the_model_a_quadratic(popsize):
    rng = np.random.default_rng(1)
    axes = rng.standard_normal((4, 4)) * np.logspace(0, 1.5, 4)

    def fun(x):
        return np.sum(((x - 1) @ axes) ** 2)

    points = rng.uniform(-5, 5, (100, 4))
    values = [fun(x) for x in points]
    options = {"target": 1e-3, "seed": 1, "popsize": popsize}
    warm = natevo.minimize(fun, np.zeros(4), 2, known=(points, values), **options)
    cold = natevo.minimize(fun, points[np.argmin(values)], 2, **options)
    assert warm.success
    assert 2 * warm.nfev <= cold.nfev


def test_failed_points_and_those_outside_the_bounds_are_left_out():
    def inside(x):
        assert np.abs(x).max() <= 2
        return x[0]

    options = {"bounds": (-2, 2), "constraints": NonlinearConstraint(inside, 0, 5), "seed": 1}
    points = [*POINTS, [3, 1, 1, 1], [math.nan, 1, 1, 1], [0, 0, 0, 0], [1, 0, 0, 0]]
    values = [*VALUES, -1, -1, math.nan, math.inf]
    found = natevo.minimize(bowl, np.zeros(4), known=(points, values), **options)
    clean = natevo.minimize(bowl, np.zeros(4), known=(POINTS, VALUES), **options)
    assert (found.nfev, found.failed_evals, found.fun) == (clean.nfev, 0, clean.fun)
    none = natevo.minimize(bowl, np.zeros(4), known=(points[-4:], values[-4:]), **options)
    assert none.nfev == natevo.minimize(bowl, np.zeros(4), **options).nfev


def test_an_infeasible_point_is_not_the_answer():
    known = [[0.0], [3.0]], [Outcome(0, inequalities=[-2]), Outcome(9, inequalities=[1])]
    assert Optimizer([7.0], known=known).result.x == [3]


def test_the_log_of_an_earlier_run():
    def fun(x):
        return Outcome(residuals=[x[0] - 1, 10 * (x[1] - x[0] ** 2)], inequalities=[0.5 - x[0]])

    first = natevo.least_squares(fun, [-1.0, 2.0], max_evals=12, seed=1)
    known = pickle.loads(pickle.dumps(first.evaluations))
    assert Optimizer([-1.0, 2.0], known=known).result.fun == first.fun
    second = natevo.least_squares(fun, [-1.0, 2.0], known=known, seed=1)
    assert second.success
    np.testing.assert_allclose(second.x, [0.5, 0.25], atol=1e-6)


def test_typed_variables_as_a_log_dicts_or_a_table():
    def fun(x):
        return -(math.log10(x["rate"] / 1e-3) ** 2) - abs(x["n"] - 7) - (x["k"] is not True)

    space = {"rate": Real(1e-5, 1, log=True), "n": Integer(1, 30), "k": Choice([1, True, "a"])}
    first = natevo.maximize(fun, space, max_evals=50, seed=1)
    log = first.evaluations
    forms = log, (list(log.x), log.fun), (pd.DataFrame(list(log.x)), pd.Series(log.fun))
    results = [natevo.maximize(fun, space, known=known, max_evals=200, seed=2) for known in forms]
    assert results[0].x == results[1].x == results[2].x
    assert results[0].fun > first.fun


def test_a_resumed_run_does_not_take_them_again(tmp_path):
    options = {"known": (POINTS, VALUES), "seed": 1, "method": "xnes"}
    natevo.minimize(bowl, FAR, max_evals=20, checkpoint=tmp_path / "run", **options)
    resumed = natevo.minimize(bowl, FAR, max_evals=90, checkpoint=tmp_path / "run", **options)
    assert np.array_equal(resumed.x, natevo.minimize(bowl, FAR, max_evals=90, **options).x)


@pytest.mark.parametrize("method", ["auto", "snes"])
def test_a_better_point_far_away_draws_the_search_there_after_tell(method):
    optimizer = Optimizer(FAR, 1.0, method=method, seed=1)
    points = optimizer.ask()
    optimizer.add(POINTS, VALUES)
    assert optimizer.result.fun == min(VALUES)
    optimizer = pickle.loads(pickle.dumps(optimizer))
    assert np.array_equal(optimizer.ask(), points)
    optimizer.tell([bowl(x) for x in points])
    assert np.abs(optimizer.ask() - 1).max() < 0.1
    assert optimizer.result.nfev == len(points)


@pytest.mark.parametrize(
    ("known", "error", "message"),
    [
        (POINTS, TypeError, "known"),
        ((POINTS[:, :3], VALUES), ValueError, r"shape \(n, 4\)"),
        ((POINTS, VALUES[1:]), ValueError, "each of the 60"),
        ((POINTS[:2], [1.0, Outcome(residuals=[1, 2])]), ValueError, "residuals"),
    ],
)
def test_bad_forms(known, error, message):
    with pytest.raises(error, match=message):
        natevo.minimize(bowl, FAR, known=known)
