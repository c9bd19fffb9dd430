"""A checkpoint holds all finished work, and only the work of its own problem."""

import contextlib
import itertools
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import natevo
import numpy as np
import pytest
from scipy.optimize import LinearConstraint

from .methods import Recorder, every_method
from .parallel_support import X0, sphere
from .resuming import Interrupted, assert_same


def comes_true(condition):
    """Gives up after much longer than any machine needs."""
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def saved(path):
    return natevo.Optimizer.load(path).result


def test_the_users_functions_may_change_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "case").mkdir()

    def wandering(x):
        os.chdir(tmp_path / "case")
        return sphere(x)

    constraint = {"type": "ineq", "fun": wandering}
    natevo.minimize(wandering, X0, constraints=constraint, max_evals=50, checkpoint="run.natevo")
    assert saved(tmp_path / "run.natevo").nfev == 50
    assert not list((tmp_path / "case").iterdir())


@pytest.mark.parametrize("options", [{"vectorized": True}, {"workers": "threads"}, {}])
@pytest.mark.parametrize("x0", [X0, natevo.Gaussian(X0, np.eye(4))], ids=["point", "distribution"])
def test_finished_values_are_saved_while_the_next_ones_take_long(x0, options, tmp_path):
    path, finished, generations = tmp_path / "run", [], []

    def objective(x):
        if len(generations) == 2:
            assert comes_true(lambda: natevo.Optimizer.load(path, x0).result.nfev == len(finished))
            raise Interrupted
        finished.extend(np.atleast_2d(x))
        return ((x - 1) ** 2).sum(axis=-1)

    with ThreadPoolExecutor(1) as threads, pytest.raises(Interrupted):
        natevo.minimize(
            objective,
            x0,
            popsize=8,
            callback=generations.append,
            checkpoint=path,
            checkpoint_interval=0.05,
            **(options | ({"workers": threads} if "workers" in options else {})),
        )


def shifted(x, centre=1.0):
    return float(((x - centre) ** 2).sum())


def picked(point):
    return point["x"] ** 2 + point["kind"].cost


CHEAP, DEAR = SimpleNamespace(cost=0), SimpleNamespace(cost=1)


def choosing(*kinds):
    return {"x0": {"x": natevo.Real(-1, 2), "kind": natevo.Choice(kinds)}, "fun": picked}


def with_noise(offset):
    rng = np.random.default_rng(offset)
    return {"fun": lambda x: offset + sphere(x) + 0.1 * rng.normal(), "noisy": True}


@pytest.mark.parametrize("budget", [3, 600])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"args": 1.001}),
        ({}, {"fun": lambda x: abs(x).sum(), "workers": map}),
        ({}, {"fun": lambda x: np.nan}),
        ({"maximize": True, "bounds": (-4, 4)}, {"args": 2.0}),
        (
            {"constraints": {"type": "ineq", "fun": lambda x: x[0] - 2}},
            {"constraints": {"type": "ineq", "fun": lambda x: 2 * x[0] - 2}},
        ),
        (choosing(CHEAP, DEAR), choosing(DEAR, CHEAP)),
        (with_noise(0), with_noise(1000)),
    ],
)
def test_the_file_of_other_functions_is_refused_and_left_alone(first, second, budget, tmp_path):
    path = tmp_path / "run"
    options = {"fun": shifted, "x0": X0, "seed": 1, "checkpoint": path} | first
    natevo.minimize(**options, max_evals=budget)
    before = path.read_bytes()
    with pytest.raises(natevo.CheckpointError, match=r"another problem.*verify"):
        natevo.minimize(**(options | second), max_evals=700)
    assert path.read_bytes() == before
    assert natevo.minimize(**(options | second), max_evals=700, verify=False).nfev > budget


def test_the_file_of_another_linear_constraint_is_refused(tmp_path):
    def run(row):
        limit = LinearConstraint(row, lb=2)
        natevo.minimize(sphere, X0, constraints=limit, max_evals=3, checkpoint=tmp_path / "run")

    run([1, 0, 0, 0])
    with pytest.raises(natevo.CheckpointError, match=r"another problem.*coefficients"):
        run([2, 0, 0, 0])


def test_verifying_takes_one_evaluation_of_the_best_point_outside_nfev(tmp_path):
    options = {"max_evals": 50, "seed": 1, "checkpoint": tmp_path / "run"}
    first, objective = natevo.minimize(sphere, X0, **options), Recorder(sphere)
    assert natevo.minimize(objective, X0, **options).nfev == 50
    np.testing.assert_array_equal(objective.points, [first.x])


@pytest.mark.parametrize(
    ("disturb", "options"),
    [
        (lambda value, rng: value + rng.normal(), {"noisy": True}),
        (lambda value, rng: value + rng.standard_cauchy(), {"noisy": True}),
        (lambda value, rng: float(rng.random() < value / (1 + value)), {"noisy": True}),
        (lambda value, rng: value, {"noisy": True}),
        (lambda value, rng: value + 1e-3 * rng.normal(), {}),
        (lambda value, rng: value if rng.random() < 0.8 else np.nan, {}),
        (lambda value, rng: value * (1 + 1e-14 * rng.integers(2)), {}),
    ],
)
def test_noise_and_rounding_are_no_change_of_the_objective(disturb, options, tmp_path):
    rng = np.random.default_rng(1)
    for budget in (1, 2, 9, *range(50, 1000, 100)):
        result = natevo.minimize(
            lambda x: disturb(sphere(x), rng),
            X0,
            seed=1,
            max_evals=budget,
            checkpoint=tmp_path / "run",
            **options,
        )
        assert result.nfev == budget


def test_a_path_that_another_process_is_using_is_refused(tmp_path):
    path = tmp_path / "run"
    second = f"import natevo; natevo.minimize(sum, {X0}, max_evals=1, checkpoint={str(path)!r})"

    def start_another(_):
        done = subprocess.run([sys.executable, "-c", second], capture_output=True, text=True)
        assert "another run is using it" in done.stderr
        return True

    natevo.minimize(sum, X0, checkpoint=path, callback=start_another)
    assert list(tmp_path.iterdir()) == [path]


def test_a_save_that_fails_warns_and_is_tried_again(tmp_path):
    path, obstacle = tmp_path / "run", tmp_path / "run.partial"

    def meddle(result):
        if result.nit == 1:
            obstacle.mkdir()
        if result.nit == 3:
            obstacle.rmdir()

    options = {"max_evals": 60, "popsize": 8, "checkpoint": path, "checkpoint_interval": 0}
    with pytest.warns(RuntimeWarning, match="cannot write the checkpoint") as warned:
        assert natevo.minimize(sphere, X0, callback=meddle, **options).nfev == 60
    assert len(warned) == 1
    assert saved(path).nfev == 60


@every_method
@pytest.mark.parametrize("noisy", [False, True])
def test_a_run_in_which_everything_failed_goes_on_once_that_is_mended(method, noisy, tmp_path):
    options = {"method": method, "noisy": noisy, "seed": 1, "checkpoint": tmp_path / "run"}
    broken = natevo.minimize(lambda x: np.nan, X0, **options)
    assert broken.status == "no_finite_value"
    mended = natevo.minimize(sphere, X0, max_evals=broken.nfev + 3000, **options)
    assert mended.fun < sphere(np.array(X0)) / 10
    assert mended.failed_evals == broken.nfev


class Fragile:
    """A normal distribution whose methods raise at the calls that `fails` picks."""

    fails = staticmethod(lambda method: False)

    def __init__(self):
        self._parameters = np.array([3.0, 0.0])

    def _call(self, method):
        if Fragile.fails(method):
            raise Interrupted

    @property
    def parameters(self):
        return self._parameters

    @parameters.setter
    def parameters(self, values):
        self._call("parameters")
        self._parameters = values

    def sample(self, n, seed):
        self._call("sample")
        return self.parameters[0] + np.exp(self.parameters[1]) * natevo.standard_normal(
            (n, 1), seed
        )

    def score(self, points):
        self._call("score")
        z = (points - self.parameters[0]) / np.exp(self.parameters[1])
        return np.hstack([z / np.exp(self.parameters[1]), z * z - 1])


def bumpy(x):
    return abs(x[0]) + np.sin(1e6 * x[0]) ** 2


@pytest.mark.parametrize("method", ["parameters", "sample", "score"])
def test_a_tell_in_which_the_distribution_raises_changes_nothing(method, monkeypatch):
    steady, troubled = (natevo.Optimizer(Fragile(), seed=1) for _ in range(2))
    for _ in range(3):
        values = [x[0] ** 2 for x in troubled.ask()]
        before = troubled.result
        with monkeypatch.context() as patch:
            patch.setattr(Fragile, "fails", lambda called: called == method)
            with pytest.raises(Interrupted):
                troubled.tell(values)
        assert_same(troubled.result, before)
        troubled.tell(values)
        steady.tell([x[0] ** 2 for x in steady.ask()])
    assert_same(troubled.result, steady.result)
    np.testing.assert_array_equal(troubled.ask(), steady.ask())


@pytest.mark.parametrize("options", [{}, {"noisy": True}])
def test_a_distribution_that_raises_at_any_call_of_a_tell_changes_nothing(options, monkeypatch):
    """The run restarts or grows its population, and each tell fails at each of its calls."""
    steady, troubled = (
        natevo.Optimizer(Fragile(), seed=1, restarts=9, **options) for _ in range(2)
    )
    first_popsize = steady.popsize
    while steady.popsize == first_popsize:
        steady.tell([bumpy(x) for x in steady.ask()])
        values = [bumpy(x) for x in troubled.ask()]
        for fatal in itertools.count():
            calls = itertools.count()
            with monkeypatch.context() as patch, contextlib.suppress(Interrupted):
                patch.setattr(Fragile, "fails", lambda _, c=calls, k=fatal: next(c) == k)
                troubled.tell(values)
                break
    assert_same(troubled.result, steady.result)
    np.testing.assert_array_equal(troubled.ask(), steady.ask())


def test_a_run_that_its_distribution_interrupts_resumes_the_same(monkeypatch, tmp_path):
    options = {"seed": 1, "max_evals": 300}
    expected = natevo.minimize(bumpy, Fragile(), **options)
    with monkeypatch.context() as patch:
        patch.setattr(Fragile, "fails", lambda method: method == "parameters")
        with pytest.raises(Interrupted):
            natevo.minimize(bumpy, Fragile(), checkpoint=tmp_path / "run", **options)
    assert_same(natevo.minimize(bumpy, Fragile(), checkpoint=tmp_path / "run", **options), expected)
