"""Features that meet: trials, known points, loading, and what the first outcome reveals."""

import pickle

import natevo
import numpy as np
import pytest
from scipy.optimize import NonlinearConstraint, rosen

from tests.resuming import check_minimize_resumes


def bowl(x):
    return float(np.sum((np.asarray(x) - 3) ** 2))


def reloaded(optimizer):
    return pickle.loads(pickle.dumps(optimizer))


@pytest.mark.parametrize(
    "simulate",
    [
        lambda x: natevo.Outcome(residuals=x - 3),
        lambda x: natevo.Outcome(bowl(x), inequalities=[4 - x[0]]),
    ],
)
def test_the_first_outcome_may_follow_a_cancelled_trial(simulate):
    optimizer = natevo.Optimizer([2, 2], bounds=(1, 5), seed=1)
    optimizer.cancel(optimizer.suggest())
    running = [optimizer.suggest() for _ in range(4)]
    for _ in range(300):
        trial = running.pop(0)
        assert np.all((trial.x >= 1) & (trial.x <= 5))
        optimizer.observe(trial, simulate(trial.x))
        running.append(optimizer.suggest())
    assert reloaded(optimizer).result.fun < 1e-6


def test_trials_use_the_whole_budget_across_loads():
    optimizer = natevo.Optimizer(np.zeros(6), method="xnes", max_evals=30, seed=1)
    while not optimizer.stop:
        trial = optimizer.suggest()
        optimizer.observe(trial, bowl(trial.x))
        optimizer = reloaded(optimizer)
    assert optimizer.result.nfev == 30


def test_a_trial_may_come_back_between_ask_and_tell():
    optimizer = natevo.Optimizer(np.zeros(3), seed=1)
    trial = optimizer.suggest()
    optimizer.observe(trial, bowl(trial.x))
    trial, X = optimizer.suggest(), optimizer.ask()
    optimizer.observe(trial, bowl(trial.x))
    optimizer.tell([bowl(x) for x in X])
    assert optimizer.result.nfev == 2 + len(X)


def test_a_list_of_tuples_is_pairs_even_if_x0_lies_outside():
    with pytest.raises(ValueError, match="x0"):
        natevo.minimize(bowl, [0, 0], bounds=[(-5, 0), (1, 5)])
    assert list(natevo.minimize(bowl, [1, 2], bounds=[(1, 1), (2, 2)]).x) == [1, 2]


def test_a_tuple_of_tuples_is_refused_only_where_both_readings_make_sense():
    with pytest.raises(ValueError, match="can be read as"):
        natevo.least_squares(lambda p: p - [3, 2], [0.5, 10], bounds=((0, 1), (5, 100)))
    result = natevo.minimize(bowl, [0, 2], bounds=((0, 1), (0, 5)), seed=1)
    np.testing.assert_allclose(result.x, [1, 3], atol=1e-6)


@pytest.mark.parametrize("saved", [(), NonlinearConstraint(lambda x: x[0], 1, np.inf)])
def test_load_refuses_other_constraints(saved, tmp_path):
    natevo.Optimizer([3, 3], constraints=saved).save(tmp_path / "run")
    other = NonlinearConstraint(lambda x: x[0], 2, np.inf)
    with pytest.raises(natevo.CheckpointError, match="other constraints"):
        natevo.Optimizer.load(tmp_path / "run", constraints=other)


def test_load_refuses_the_parts_of_x0_in_another_order(tmp_path):
    a, b = np.ones(2), np.full(2, 100.0)
    natevo.Optimizer({"a": a, "b": b}).save(tmp_path / "run")
    with pytest.raises(natevo.CheckpointError, match="another order"):
        natevo.Optimizer.load(tmp_path / "run", {"b": b, "a": a})


@pytest.mark.parametrize("method", ["auto", "xnes"])
def test_resuming_with_a_smaller_tol_goes_on(method, tmp_path):
    options = {"method": method, "seed": 1, "checkpoint": tmp_path / "run"}
    rough = natevo.minimize(rosen, np.zeros(3), tol=1e-2, **options)
    fine = natevo.minimize(rosen, np.zeros(3), **options)
    assert fine.nfev > rough.nfev
    assert fine.success
    np.testing.assert_allclose(fine.x, 1, atol=1e-7)


def test_tell_refuses_verdicts_as_constraint_values():
    optimizer = natevo.Optimizer([2, 2], inequalities=1)
    X = optimizer.ask()
    for verdicts in (X[:, 0] >= 1, [[x[0] >= 1] for x in X]):
        with pytest.raises(TypeError, match="True or False"):
            optimizer.tell([bowl(x) for x in X], inequalities=verdicts)


def test_a_restart_on_a_plateau_leaves_the_status_of_the_minimum():
    result = natevo.minimize(
        lambda x: min(x @ x, 1), [0.3, 0.2], 30, bounds=(-100, 100), restarts=2, seed=0
    )
    assert (result.success, result.status) == (True, "converged")


@pytest.mark.parametrize("choices", [[None, 3, 5], [np.zeros(2), np.ones(2)]])
def test_a_table_of_the_log_is_known_whole(choices):
    variables = {"x": natevo.Real(0, 5), "c": natevo.Choice(choices)}

    def loss(p):
        return bowl(p["x"]) + np.sum(p["c"] if p["c"] is not None else 0)

    first = natevo.minimize(loss, variables, max_evals=60, seed=1)
    table = first.evaluations.to_pandas()
    points = table if choices[0] is None else first.evaluations.x
    assert (
        natevo.Optimizer(variables, known=(points, first.evaluations.fun)).result.fun == first.fun
    )


def test_known_points_in_float32_may_have_a_pinned_variable():
    options = {"bounds": [(0, 5), (0.1, 0.1), (0, 5)], "dtype": "float32", "seed": 1}
    first = natevo.minimize(bowl, [1, 0.1, 1], max_evals=40, keep_evaluations=True, **options)
    assert natevo.Optimizer([1, 0.1, 1], known=first.evaluations, **options).result.fun == first.fun


def test_a_log_without_its_residuals_is_refused_as_known():
    def residuals(x):
        return np.resize(x - 3, 2000)

    fit = natevo.least_squares(residuals, [1, 1], keep_evaluations=100_000, seed=1)
    with pytest.raises(ValueError, match="keep_evaluations"):
        natevo.least_squares(residuals, [1, 1], known=fit.evaluations)


def test_a_run_with_known_points_resumes_from_its_first_evaluation(tmp_path):
    X = np.random.default_rng(1).uniform(-2, 2, (12, 3))
    options = {"known": (X, [rosen(x) for x in X]), "max_evals": 60}
    check_minimize_resumes(lambda x, _: rosen(x), np.zeros(3), [0, 1], tmp_path / "run", **options)
