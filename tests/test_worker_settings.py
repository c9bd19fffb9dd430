"""Workers with noise, in short-lived or nested processes, and under limits of the system."""

import ctypes
import multiprocessing
import os
import random
import signal
import threading
import time
import warnings

import natevo
import numpy as np
import pytest

from .noise_sources import logged_noise
from .parallel_support import X0, Wire, assert_same_run, sphere, sphere_that_kills_once

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork or SIGCHLD")


class OneTaskEach(Wire):
    """Every task meets a new worker, as in Pool(1, maxtasksperchild=1)."""

    def submit(self, function, task):
        assert self.tasks < 5000, "the run makes no progress"
        natevo._parallel.tasks._kept.clear()
        return super().submit(function, task)


@pytest.mark.parametrize(
    "make",
    [
        lambda: np.random.default_rng(0).random,
        lambda: np.random.RandomState(0).rand,
        lambda: random.Random(0).random,
        lambda: lambda bits=np.random.Philox(0): np.random.Generator(bits).random(),  # noqa: B008
    ],
)
@pytest.mark.parametrize("noisy", [True, False])
def test_copies_of_a_captured_generator_draw_their_own_noise(make, noisy):
    draw, seen = make(), []

    class Listening(OneTaskEach):
        def submit(self, function, task):
            future = super().submit(function, task)
            seen.extend(future.result().values[:1])
            return future

    natevo.minimize(lambda x: draw(), X0, noisy=noisy, max_evals=40, workers=Listening(4))
    assert len(seen) > 4
    assert len(set(seen)) == (len(seen) if noisy else 1)
    assert draw() == make()()


@posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("forked", [False, True])
def test_imported_and_forked_generators_draw_their_own_noise(tmp_path, forked):
    options = {"args": tmp_path / "draws", "noisy": True, "max_evals": 40}
    if forked:
        with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
            natevo.minimize(logged_noise, X0, workers=pool, **options)
    else:
        natevo.minimize(logged_noise, X0, workers=2, **options)
    draws = np.loadtxt(tmp_path / "draws")[:, : 3 if forked else 4]
    assert len(np.unique(draws)) == draws.size


def test_workers_that_last_for_one_task():
    ballast = np.ones(300)
    options = {"x0": np.zeros(300), "method": "snes", "seed": 1, "max_evals": 80}

    def fun(x):
        return sphere(x * ballast)

    found = natevo.minimize(fun, workers=OneTaskEach(1), **options)
    assert_same_run(found, natevo.minimize(fun, **options))


def nested_run():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = natevo.minimize(sphere, X0, seed=1, max_evals=50, workers=2)
    return result, [str(warning.message) for warning in caught]


def test_inside_a_daemonic_worker_the_run_is_serial():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        result, [warning] = pool.apply(nested_run)
    assert "serially" in warning
    assert_same_run(result, natevo.minimize(sphere, X0, seed=1, max_evals=50))


@posix
def test_with_sigchld_ignored_a_dead_worker_is_replaced(tmp_path):
    options = {"popsize": 4, "seed": 1, "max_evals": 50}
    before = signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    try:
        found = natevo.minimize(
            sphere_that_kills_once, X0, args=(tmp_path, 10), workers=2, **options
        )
    finally:
        signal.signal(signal.SIGCHLD, before)
    assert_same_run(found, natevo.minimize(sphere, X0, **options))


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
@pytest.mark.parametrize("constraints", [(), {"type": "ineq", "fun": lambda x: x[0]}])
def test_all_cores_are_those_that_the_process_may_use(constraints):
    threads = set()

    @ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int, ctypes.POINTER(ctypes.c_double))
    def objective(n, x):
        threads.add(threading.get_ident())
        time.sleep(0.001)
        return x[0] ** 2

    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        natevo.minimize(objective, X0, constraints=constraints, popsize=8, max_evals=40, workers=-1)
    finally:
        os.sched_setaffinity(0, allowed)
    assert len(threads) == 1
