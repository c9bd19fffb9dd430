"""asynchronous=True over real pools, and that generations fill a pool."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import natevo
import numpy as np
import pytest

from .parallel_support import (
    X0,
    Wire,
    assert_same_run,
    check_asynchronous,
    check_kills,
    logged,
    sphere,
    sphere_that_kills_once,
)


@pytest.mark.parametrize("kind", ["threads", "processes"])
def test_with_constraints_hangs_and_exceptions(kind, tmp_path):
    with ThreadPoolExecutor(4) as threads:
        check_asynchronous(threads if kind == "threads" else 2, tmp_path)


def test_a_slow_evaluation_holds_up_no_other():
    calls, overtaken = itertools.count(), threading.Event()

    def fun(x):
        call = next(calls)
        if call == 10:
            overtaken.wait()
        if call == 100:
            overtaken.set()
        return sphere(x)

    with ThreadPoolExecutor(3) as threads:
        result = natevo.minimize(fun, X0, workers=threads, asynchronous=True, max_evals=150, seed=1)
    assert result.nfev == next(calls) == 150


def test_max_time_ends_it_when_every_worker_hangs():
    release = threading.Event()
    with ThreadPoolExecutor(2) as threads:
        result = natevo.minimize(
            lambda x: release.wait(), X0, workers=threads, asynchronous=True, max_time=0.1
        )
        release.set()
    assert (result.status, result.nfev) == ("max_time", 0)


def test_a_killed_worker_costs_no_point(tmp_path):
    result = natevo.minimize(
        sphere_that_kills_once, X0, args=(tmp_path, 30), workers=2, asynchronous=True, max_evals=60
    )
    assert (result.nfev, result.failed_evals, len(logged(tmp_path / "calls"))) == (60, 0, 61)


def test_kills_lose_only_what_was_running(tmp_path):
    check_kills(tmp_path, 4)


def test_an_exception_names_its_point_which_the_resumed_run_tries_again(tmp_path):
    def fun(x):
        return 1 / int(x[0] > 2) + sphere(x)

    options = {"workers": Wire(3), "asynchronous": True, "checkpoint": tmp_path / "run", "seed": 1}
    with pytest.raises(ZeroDivisionError) as caught:
        natevo.minimize(fun, X0, **options)
    log = natevo.minimize(fun, X0, catch=ZeroDivisionError, max_evals=99, **options).evaluations
    assert caught.value.failed_point.tolist() in log.x[log.failed].tolist()


@pytest.mark.parametrize("vectorized", [False, True])
def test_seeds_and_typed_variables_reach_the_objective(vectorized):
    def one(point, seed):
        return point["a"] + seed % 2

    def many(points, seed):
        return [one(point, seed) for point in points]

    options = {"workers": Wire(3), "asynchronous": True, "pass_seed": True, "max_evals": 100}
    space = {"a": natevo.Integer(0, 9), "b": natevo.Choice(["x", "y"])}
    result = natevo.minimize(many if vectorized else one, space, vectorized=vectorized, **options)
    log = result.evaluations
    assert log.fun.tolist() == list(map(one, log.x, log.seed, strict=False))


def test_one_worker_is_serial_and_a_map_is_refused():
    serial = natevo.minimize(sphere, X0, seed=1)
    assert_same_run(natevo.minimize(sphere, X0, seed=1, asynchronous=True), serial)
    with pytest.raises(TypeError, match="not a function like map"):
        natevo.minimize(sphere, X0, asynchronous=True, workers=map)


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize("at_first", [0, 2, 24])
def test_generations_fill_a_pool_also_as_it_grows(monkeypatch, asynchronous, at_first):
    monkeypatch.setattr("natevo._parallel.pools.RECOUNT_SECONDS", 0)
    wire, counts = Wire(at_first), []

    def grow(result):
        wire._max_workers = 24
        counts.append(result.nfev)

    options = {"method": "xnes", "seed": 1, "max_evals": 400, "callback": grow}
    natevo.minimize(sphere, X0, workers=wire, asynchronous=asynchronous, **options)
    fixed = []
    options["callback"] = lambda result: fixed.append(result.nfev)
    natevo.minimize(sphere, X0, workers=Wire(24), asynchronous=asynchronous, **options)
    assert np.median(np.diff(counts[-5:])) == np.median(np.diff(fixed[-5:]))
    assert asynchronous or fixed[-1] - fixed[-2] == 24
