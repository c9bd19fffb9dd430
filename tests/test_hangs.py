"""timeout, catch, and that max_time ends a run whatever hangs.

Whatever hangs here does so for far longer than any test may take.
"""

import multiprocessing
import os
import re
import subprocess
import sys
import threading
import time
import traceback
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import natevo
import numpy as np
import psutil
import pytest

from .parallel_support import (
    TROUBLE,
    X0,
    Wire,
    assert_same_run,
    check_trouble,
    logged,
    sphere,
    troubled,
)


@pytest.fixture(params=["serial", "map", "threads", "processes", "executor"])
def workers(request):
    if request.param == "threads":
        with ThreadPoolExecutor(2) as pool:
            yield pool
    elif request.param == "executor":
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            yield pool
    else:
        yield {"serial": 1, "map": map, "processes": 2}[request.param]


def has_ended(pid):
    try:
        while psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.01)
    except psutil.NoSuchProcess:
        pass
    return True


def test_late_and_caught_evaluations_fail_and_their_programs_end(workers, tmp_path):
    def hang():
        script = f"sleep 9999 & echo $$ $! >> {tmp_path / 'programs'}; wait"
        if sys.platform == "win32":
            code = "import os, time; print(os.getppid(), os.getpid(), flush=True); time.sleep(9999)"
            script = f'"{sys.executable}" -S -c "{code}" >> "{tmp_path / "programs"}"'
        subprocess.run(script, shell=True, check=True)

    check_trouble(workers, hang)
    assert [has_ended(pid) for pid in logged(tmp_path / "programs")] == [True, True]


def test_a_process_is_ended_even_if_it_holds_the_gil():
    check_trouble(2, lambda: re.match("(a+)+b", "a" * 99))


def test_a_thread_is_ended_if_it_runs_python_and_else_abandoned():
    threads, release = [], threading.Event()

    def spin():
        threads.append(threading.current_thread())
        while True:
            time.sleep(0.001)

    check_trouble(1, spin)
    threads[0].join()
    check_trouble(1, release.wait)
    # An exception that waits for that thread must not stall a profiler or debugger in this one.
    sys.setprofile(lambda *event: None)
    try:
        assert sphere(np.ones(2)) == 0
    finally:
        sys.setprofile(None)
    release.set()


def test_the_start_of_a_worker_is_not_part_of_the_timeout():
    class SlowImport:
        def __reduce__(self):
            return time.sleep, (1.2,)

    result = natevo.minimize(
        lambda x, _: sphere(x), X0, args=SlowImport(), workers=2, timeout=1, max_evals=1
    )
    assert result.failed_evals == 0


def test_with_catch_a_point_that_kills_its_workers_fails():
    fun, expected = troubled(lambda: os._exit(7))
    result = natevo.minimize(fun, X0, workers=2, catch=ArithmeticError, **TROUBLE)
    assert_same_run(result, expected)
    assert "its worker died with code 7" in result.evaluations.failure


@pytest.mark.parametrize("workers", [1, Wire(2)])
def test_one_bad_row_does_not_fail_a_vectorised_call(workers):
    def one(x):
        return 1 / int(x[0] > 1) + sphere(x)

    def many(X):
        values = [one(x) for x in X.copy()]
        X[:] = np.nan
        return values

    limit = {"type": "ineq", "fun": lambda x: 1 / int(x[1] < 1)}
    options = {"seed": 1, "popsize": 8, "max_evals": 200, "catch": [ZeroDivisionError]}
    result = natevo.minimize(
        many, X0, vectorized=True, workers=workers, constraints=limit, **options
    )
    assert_same_run(result, natevo.minimize(one, X0, constraints=limit, **options))
    x = result.evaluations.x
    np.testing.assert_array_equal(result.evaluations.failed, (x[:, 0] <= 1) | (x[:, 1] >= 1))


@pytest.mark.parametrize(
    "options", [{}, {"timeout": 999}, {"workers": Wire(2)}, {"catch": KeyError}]
)
@pytest.mark.parametrize("x0", [[3.0, 1.0], {0: 0}], ids=["vector", "typed"])
def test_an_exception_that_leaves_names_the_point(options, x0):
    if isinstance(x0, dict):
        x0 = {"a": natevo.Real(0, 5, start=3), "b": natevo.Integer(0, 5)}

    def fun(x):
        first = x["a"] if isinstance(x, dict) else x[0]
        seen = x.copy()
        x["a" if isinstance(x, dict) else 0] = -1
        if first < 2:
            raise ValueError(seen, first)
        return first

    with pytest.raises(ValueError, match="natevo: the evaluation was at x = ") as caught:
        natevo.minimize(fun, x0, seed=1, **options)
    np.testing.assert_equal(caught.value.failed_point, caught.value.args[0])
    assert repr(float(caught.value.args[1])) in caught.value.__notes__[0]
    assert "in fun" in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("kind", ["serial", "map", "threads", "processes"])
def test_max_time_ends_a_run_that_hangs(kind, tmp_path, monkeypatch):
    for module in ("_workers", "_parallel.dispatch"):
        monkeypatch.setattr(f"natevo.{module}.GRACE", 0.01)
    release = threading.Event()

    def wait():
        # Nothing interrupts a wait on Windows.
        while not release.wait(0.01 if sys.platform == "win32" else None):
            pass

    fun, expected = troubled(
        (lambda: time.sleep(9999)) if kind == "processes" else wait, raises=False
    )
    options = {"checkpoint": tmp_path / "run", **TROUBLE}
    with ThreadPoolExecutor(2) as threads:
        workers = {"serial": 1, "map": map, "threads": threads, "processes": 2}[kind]
        result = natevo.minimize(fun, X0, workers=workers, max_time=0.3, **options)
        release.set()
    assert (result.status, result.failed_evals) == ("max_time", 0)
    # The point that was given up is evaluated when the run is resumed.
    fun, _ = troubled(lambda: None, raises=False)
    assert_same_run(natevo.minimize(fun, X0, **options), expected)


def test_max_time_lets_a_callback_finish(monkeypatch):
    monkeypatch.setattr("natevo._workers.GRACE", 0.0)
    begun, ended = [], []

    def callback(result):
        begun.append(result.nit)
        time.sleep(0.5)
        ended.append(result.nit)

    assert natevo.minimize(sphere, X0, max_time=0.1, callback=callback).status == "max_time"
    assert begun == ended


@pytest.mark.parametrize(
    "option",
    [{"timeout": 0}, {"timeout": np.nan}, {"catch": True}, {"catch": KeyboardInterrupt}],
    ids=str,
)
def test_what_cannot_be_meant(option):
    with pytest.raises((TypeError, ValueError), match=next(iter(option))):
        natevo.minimize(sphere, X0, **option)
