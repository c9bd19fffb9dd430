"""result.evaluations, against what the objective itself saw."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import natevo
import numpy as np
import pytest
from natevo import Choice, Integer, Outcome, Real

from .parallel_support import X0, Wire, slow_sphere, sphere, spheres


def recording(fun, seen):
    def recorded(x, **seed):
        seen.append((x.copy(), fun(x)))
        x[:] = np.nan
        return seen[-1][1]

    return recorded


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"maximize": True, "bounds": (-4, 4)},
        {"noisy": True},
        {"pass_seed": True},
        {"method": "snes", "dtype": "float32", "keep_evaluations": True},
        {"workers": map},
    ],
)
def test_it_has_every_call(options):
    seen = []
    result = natevo.minimize(recording(sphere, seen), X0, seed=1, max_evals=300, **options)
    log = result.evaluations
    assert (len(log), log.missing) == (result.nfev, 0)
    np.testing.assert_array_equal(log.x, [x for x, _ in seen])
    np.testing.assert_array_equal(log.fun, [value for _, value in seen])
    np.testing.assert_array_equal(log.number, 1 + np.arange(result.nfev))
    assert np.all(log.start <= log.end)
    assert log.seed.all() == ("pass_seed" in options)
    with pytest.raises(ValueError, match="read-only"):
        log.fun[0] = 0


def test_ask_and_tell():
    opt = natevo.Optimizer(X0, seed=1)
    points = opt.ask()
    opt.tell(spheres(points))
    log = pickle.loads(pickle.dumps(opt)).result.evaluations
    np.testing.assert_array_equal(log.x, points)
    assert np.isnan(log.start).all()


def test_outcomes_and_failures_before_their_sizes_are_known():
    def simulate(x):
        if x[0] > 2:
            return np.nan if x[1] < -1 else np.inf
        return Outcome(residuals=(x - 1).reshape(2, 2), inequalities=x[:2], equalities=[x[3] - 1])

    limit = {"type": "ineq", "fun": lambda x: 5 - x[2]}
    result = natevo.minimize(simulate, X0, constraints=limit, seed=1, max_evals=200)
    for log in (result.evaluations, pickle.loads(pickle.dumps(result)).evaluations):
        x, good = log.x, ~log.failed
        np.testing.assert_array_equal(log.failed, x[:, 0] > 2)
        assert log.failed[0]
        assert log.failed.sum() == result.failed_evals
        assert set(log.failure) == {"", "the value is NaN", "the value is inf"}
        assert np.isnan(log.residuals[log.failed]).all()
        np.testing.assert_array_equal(log.residuals[good], (x[good] - 1).reshape(-1, 2, 2))
        np.testing.assert_array_equal(log.constraints[good, 0], 5 - x[good, 2])
        np.testing.assert_array_equal(log.inequalities[good], x[good, :2])
        np.testing.assert_array_equal(log.equalities[good, 0], x[good, 3] - 1)
        broken = np.column_stack([-x[:, :2], abs(x[:, 3] - 1), x[:, 2] - 5]).max(axis=1)
        np.testing.assert_array_equal(log.violation[good], broken[good])
        row = np.flatnonzero(good)[-1]
        assert repr(log.outcome(row)) == repr(simulate(x[row]))
    assert list(log.to_pandas(residuals=True))[4:17] == [
        *("fun", "failed", "failure", "feasible", "violation", "constraint0", "inequality0"),
        *("inequality1", "equality0", "residual0", "residual1", "residual2", "residual3"),
    ]


def test_pandas_has_the_users_names_and_types():
    space = {"rate": Real(1e-4, 1, log=True), "start": Integer(1, 9), "kind": Choice(["a", "b"])}
    seen = []
    result = natevo.minimize(lambda p: seen.append(p) or p["rate"], space, seed=1, max_evals=50)
    frame = result.evaluations.to_pandas()
    assert frame[list(space)].to_dict("records") == seen == list(result.evaluations.x)
    assert frame["start"].dtype == int
    assert frame.loc[frame["fun"].idxmin(), "rate"] == result.x["rate"]
    assert list(frame)[-4:] == ["generation", "start_", "end", "worker"]
    assert len(natevo.Optimizer(space).result.evaluations.to_pandas()) == 0


def test_a_callback_gets_a_log_that_stays_as_it_was_and_is_not_copied():
    kept = []
    result = natevo.minimize(sphere, X0, seed=1, max_evals=2000, callback=kept.append)
    for each in kept:
        np.testing.assert_array_equal(each.evaluations.x, result.evaluations.x[: each.nfev])
    assert len({each.evaluations.x.ctypes.data for each in kept}) < 10


def test_it_survives_in_the_checkpoint(tmp_path):
    def fun(x):
        return np.nan if x[0] < 0 else sphere(x)

    def stop(result):
        return result.nfev > 40

    options = {"seed": 1, "max_evals": 100, "sigma0": 3}
    first = natevo.minimize(fun, X0, checkpoint=tmp_path / "run", callback=stop, **options)
    assert len(natevo.Optimizer.load(tmp_path / "run").result.evaluations) == first.nfev
    log = natevo.minimize(fun, X0, checkpoint=tmp_path / "run", **options).evaluations
    whole = natevo.minimize(fun, X0, **options).evaluations
    for name in ("x", "fun", "failure", "number", "generation"):
        np.testing.assert_array_equal(getattr(log, name), getattr(whole, name))
    assert np.all(log.start[1:] >= log.end[:-1])


@pytest.mark.parametrize("options", [{"method": "snes"}, {"keep_evaluations": False}])
def test_a_log_that_is_off_says_so(options):
    log = natevo.minimize(sphere, X0, max_evals=30, **options).evaluations
    assert (len(log), log.missing) == (0, 30)
    with pytest.warns(RuntimeWarning, match="lacks 30 of 30 .* keep_evaluations=True"):
        log.to_pandas()


def test_a_full_log_gives_up_residuals_and_then_rows(tmp_path):
    def run(max_evals):
        options = {"seed": 1, "keep_evaluations": 100_000, "method": "snes", "max_evals": max_evals}
        fun = lambda x: np.resize(x - 1, 100)  # noqa: E731
        return natevo.least_squares(fun, X0, checkpoint=tmp_path / "run", **options).evaluations

    early = run(50)
    assert early.residuals.shape == (50, 100)
    log = run(500)
    assert (len(log), log.outcome(0)) == (500, early.fun[0])
    with pytest.warns(RuntimeWarning, match="no room for the residuals"):
        assert log.residuals is None
    log = run(3000)
    assert 900 < len(log) == 3000 - log.missing < 1000
    assert (tmp_path / "run").stat().st_size < 100_000 + 80_000
    with pytest.warns(RuntimeWarning, match="a larger keep_evaluations"):
        np.testing.assert_array_equal(log.x[:50], early.x)


@pytest.mark.parametrize("kind", ["threads", "processes", "wire"])
def test_the_timeline_has_one_evaluation_at_a_time_on_each_worker(kind):
    with ThreadPoolExecutor(2) as threads:
        workers = {"threads": threads, "processes": 2, "wire": Wire(2)}[kind]
        log = natevo.minimize(slow_sphere, X0, popsize=8, max_evals=60, workers=workers).evaluations
    np.testing.assert_array_equal(log.fun, spheres(log.x))
    assert set(log.worker) <= {0, 1}
    assert np.all(log.end - log.start >= 0.0019)
    for worker in set(log.worker):
        assert np.all(np.diff(log.end[log.worker == worker]) > 0)


@pytest.mark.parametrize("given", [1, -1, 64, "yes"])
def test_a_limit_that_cannot_be_meant(given):
    with pytest.raises((ValueError, TypeError), match="keep_evaluations"):
        natevo.minimize(sphere, X0, keep_evaluations=given)
