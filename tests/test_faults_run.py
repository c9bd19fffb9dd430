"""Budgets, restarts, stopping, ask and tell, and randomness, with every method."""

import os
import subprocess
import sys

import natevo
import numpy as np
import pytest

from tests.methods import ALL, Recorder, advance, every_method
from tests.reference.problems import rastrigin, sphere

X0 = [3.0, -2.0, 1.0]


@every_method
@pytest.mark.parametrize("max_evals", [1, 5, 101])
@pytest.mark.parametrize("vectorized", [False, True])
def test_the_budget_is_exact(method, max_evals, vectorized):
    objective = Recorder(rastrigin)
    result = natevo.minimize(
        objective, X0, method=method, popsize=12, max_evals=max_evals, vectorized=vectorized, seed=1
    )
    assert len(np.vstack(objective.points)) == result.nfev == max_evals
    assert (result.status, result.success) == ("max_evals", False)
    assert "Raise max_evals" in result.message


@every_method
def test_restarts_keep_the_best_point_and_the_budget(method):
    objective = Recorder(rastrigin)
    result = natevo.minimize(
        objective, X0, 0.3, method=method, max_evals=150_001, vectorized=True, seed=1
    )
    values = np.concatenate(objective.values)
    assert result.restarts > 0
    assert len(values) == result.nfev == 150_001
    assert result.fun == values.min() == rastrigin(result.x)
    assert (np.diff(result.history.best) <= 0).all()


@every_method
def test_restarts_double_the_population_and_can_be_capped(method):
    optimizer = natevo.Optimizer(X0, 0.3, method=method, popsize=10, restarts=2, seed=1)
    sizes = set()
    while not optimizer.stop:
        sizes.add(len(advance(optimizer, rastrigin, 1)))
    assert optimizer.result.restarts == 2
    assert sizes == {10, 20, 40}


@every_method
def test_a_good_start_is_never_lost(method):
    result = natevo.minimize(lambda x: sphere(x - X0), X0, 100, method=method, max_evals=30, seed=1)
    assert result.fun == 0
    np.testing.assert_array_equal(result.x, X0)


@every_method
def test_a_success_is_a_minimum_even_if_the_search_left_the_best_point(method):
    def needle(X):
        return np.minimum(1 + sphere(X), 1e4 * sphere(X - X0 - 0.001))

    result = natevo.minimize(needle, X0, 1, method=method, vectorized=True, seed=1)
    assert result.success
    assert result.fun < 1e-12


@every_method
def test_time_limit(method):
    result = natevo.minimize(rastrigin, X0, method=method, max_time=0.01, seed=1)
    assert result.status == "max_time"


@every_method
def test_a_missed_target_is_no_success(method):
    result = natevo.minimize(sphere, X0, method=method, target=-1, vectorized=True, seed=1)
    assert not result.success
    assert result.fun < 1e-12


@every_method
def test_noise_that_was_not_declared_stops_as_stagnated(method):
    rng = np.random.default_rng(1)
    result = natevo.minimize(
        lambda X: sphere(X) + rng.standard_normal(len(X)),
        X0,
        method=method,
        vectorized=True,
        seed=1,
    )
    assert (result.status, result.success) == ("stagnated", False)
    assert "noisy" in result.message


def raise_stop(result):
    if result.nit == 3:
        raise StopIteration


@every_method
@pytest.mark.parametrize("callback", [lambda result: result.nit == 3, raise_stop])
def test_the_callback_ends_the_run(method, callback):
    result = natevo.minimize(sphere, X0, method=method, callback=callback, seed=1)
    assert (result.nit, result.status, result.success) == (3, "callback", False)


@every_method
def test_minimize_and_its_callback_see_the_same_generations(method):
    seen = []
    result = natevo.minimize(
        lambda x, shift: sphere(x - shift),
        X0,
        args=(1,),
        method=method,
        callback=seen.append,
        max_evals=300,
        seed=1,
    )
    assert [each.nit for each in seen] == list(result.history.generation)
    assert [each.fun for each in seen] == list(result.history.best)
    assert all(sphere(each.x - 1) == each.fun for each in seen)


@every_method
def test_misuse_of_tell_is_an_error_and_changes_nothing(method):
    optimizer, clean = (natevo.Optimizer(X0, method=method, seed=1) for _ in range(2))
    with pytest.raises(RuntimeError, match="ask"):
        optimizer.tell(np.ones(optimizer.popsize))
    X = optimizer.ask()
    values = sphere(X)
    with pytest.raises(ValueError, match=str(len(X))):
        optimizer.tell(values[1:])
    with pytest.raises(TypeError, match=r"tell\(values\)"):
        optimizer.tell(X, values)
    with pytest.raises((TypeError, ValueError)):
        optimizer.tell([*values[1:], None])
    np.testing.assert_array_equal(optimizer.ask(), X)
    X[:] = 0
    optimizer.tell(values)
    with pytest.raises(RuntimeError, match="ask"):
        optimizer.tell(values)
    advance(clean, sphere, 1)
    np.testing.assert_array_equal(optimizer.ask(), clean.ask())


@every_method
def test_streams_are_private(method):
    alone = advance(natevo.Optimizer(X0, method=method, seed=0), sphere, 5)
    pair = [natevo.Optimizer(X0, method=method, seed=0) for _ in range(2)]
    for _ in range(5):
        last = [advance(optimizer, sphere, 1) for optimizer in pair]
        np.random.random()  # noqa: NPY002
    np.testing.assert_array_equal(last, [alone, alone])


@every_method
def test_the_reported_seed_repeats_an_unseeded_run(method):
    first, other = (natevo.minimize(sphere, X0, method=method, max_evals=99) for _ in range(2))
    again = natevo.minimize(sphere, X0, method=method, max_evals=99, seed=first.seed)
    assert first.seed != other.seed
    np.testing.assert_array_equal(again.history.median, first.history.median)


SILENT_RUN = f"""
import os, random, signal, warnings
import numpy as np

def settings():
    return (dict(os.environ), np.geterr(), np.get_printoptions(), random.getstate(),
            np.random.get_state()[1].tobytes(), list(warnings.filters),
            signal.getsignal(signal.SIGINT), 5e-324 + 5e-324)

before = settings()
import natevo
for method in {ALL}:
    natevo.minimize(lambda x: x @ x, [1, 2], method=method)
assert settings() == before
"""


def test_a_default_run_has_no_side_effects(tmp_path):
    tmp_path.chmod(0o555)
    run = subprocess.run(
        [sys.executable, "-c", SILENT_RUN], cwd=tmp_path, capture_output=True, check=False
    )
    assert (run.returncode, run.stdout, run.stderr) == (0, b"", b"")
    assert os.listdir(tmp_path) == []
