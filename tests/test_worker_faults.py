"""Exceptions, Ctrl-C and deaths among workers."""

import contextlib
import dataclasses
import itertools
import multiprocessing
import os
import signal
import subprocess
import sys
import textwrap
import threading
import traceback
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, ThreadPoolExecutor

import natevo
import numpy as np
import pytest

from .methods import every_method
from .parallel_support import (
    X0,
    Wire,
    assert_same_run,
    log,
    logged,
    sphere,
    sphere_that_kills_once,
)

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")


def failing_on_call(number, error, values):
    calls = itertools.count(1)

    def objective(x):
        if next(calls) == number:
            raise error
        values.append(sphere(x))
        return values[-1]

    return objective


@every_method
@pytest.mark.parametrize("kind", [ZeroDivisionError, KeyboardInterrupt])
@pytest.mark.parametrize("pool", ["serial", "thread", "map"])
def test_an_exception_in_this_process_is_the_same_object(method, kind, pool):
    error, values = kind("seven"), []
    with ThreadPoolExecutor(1) as thread, pytest.raises(kind) as caught:
        natevo.minimize(
            failing_on_call(7, error, values),
            X0,
            method=method,
            seed=1,
            workers={"serial": 1, "thread": thread, "map": map}[pool],
        )
    assert caught.value is error
    assert caught.traceback[-1].name == "objective"
    partial = error.partial_result
    assert partial.nfev == len(values) == 6
    assert partial.fun == min(values) == sphere(partial.x)


def test_an_exception_in_a_process_keeps_type_traceback_and_work(tmp_path):
    class Diverged(ArithmeticError):
        pass

    def simulate(x):
        if log(tmp_path / "calls") >= 30:
            raise Diverged("thirty", 30)
        return sphere(x)

    before = set(multiprocessing.active_children())
    with pytest.raises(Diverged) as caught:
        natevo.minimize(simulate, X0, popsize=4, seed=1, workers=2, checkpoint=tmp_path / "run")
    assert caught.value.args == ("thirty", 30)
    assert 'raise Diverged("thirty", 30)' in "".join(traceback.format_exception(caught.value))
    partial = caught.value.partial_result
    assert 20 <= partial.nfev < 30
    assert partial.fun == sphere(partial.x)
    assert set(multiprocessing.active_children()) <= before
    resumed = natevo.minimize(sphere, X0, popsize=4, seed=1, checkpoint=tmp_path / "run")
    assert_same_run(resumed, natevo.minimize(sphere, X0, popsize=4, seed=1))


class TwoArguments(Exception):
    def __init__(self, code, where):
        super().__init__(f"code {code} in {where}")
        self.code = code


class Formats(Exception):
    def __init__(self, code):
        super().__init__(f"code {code}")
        self.code = code


class HoldsALock(Exception):
    def __init__(self):
        self.code, self.lock = 5, threading.Lock()


@dataclasses.dataclass(frozen=True)
class Frozen(Exception):
    code: int


@pytest.mark.parametrize(
    "make",
    [
        lambda: TwoArguments(5, "mesh"),
        lambda: Formats(5),
        HoldsALock,
        lambda: Frozen(5),
        lambda: SystemExit(5),
        lambda: StopIteration(5),
        lambda: FileNotFoundError(2, "No such file", "mesh.dat"),
    ],
)
def test_awkward_exceptions_cross_processes(make):
    def objective(x):
        raise make()

    expected = make()
    with pytest.raises(type(expected)) as caught:
        natevo.minimize(objective, X0, workers=Wire(2))
    assert str(caught.value) == str(expected)
    assert getattr(caught.value, "code", None) == getattr(expected, "code", None)
    assert "in objective" in str(caught.value.__cause__)
    assert caught.value.partial_result.nfev == 0


@pytest.mark.parametrize(
    ("value", "vectorized", "error"),
    [(None, False, TypeError), ("1", False, TypeError), ([1.0, 2.0], True, ValueError)],
)
def test_a_wrong_return_type_is_an_error_at_the_first_call(value, vectorized, error):
    with pytest.raises(error, match="the objective") as caught:
        natevo.minimize(lambda x: value, X0, vectorized=vectorized, workers=Wire(2))
    assert caught.value.partial_result.nfev == 0


def test_what_cannot_be_pickled_is_named():
    with pytest.raises(TypeError, match=r"must be picklable.*_thread\.lock"):
        natevo.minimize(lambda x, _: 0.0, X0, args=threading.Lock(), workers=2)


def test_what_cannot_be_unpickled_fails_with_the_cause():
    class Stranger:
        def __reduce__(self):
            return __import__, ("a_module_that_workers_lack",)

    with pytest.raises(ModuleNotFoundError, match="a_module_that_workers_lack"):
        natevo.minimize(lambda x, _: 0.0, X0, args=Stranger(), workers=2)


@pytest.mark.parametrize(("d", "popsize"), [(4, 8), (1000, 100)], ids=["rows", "state"])
def test_a_killed_worker_is_replaced(tmp_path, d, popsize):
    options = {"method": "snes", "popsize": popsize, "seed": 1, "max_evals": 400}
    found = natevo.minimize(
        sphere_that_kills_once, np.zeros(d), 1, args=(tmp_path, 150), workers=2, **options
    )
    assert (tmp_path / "killed").exists()
    assert_same_run(found, natevo.minimize(sphere, np.zeros(d), 1, **options))
    assert len(logged(tmp_path / "calls")) <= 400 + popsize


def test_a_point_that_kills_every_worker_is_named():
    seen = []
    options = {"method": "snes", "popsize": 4, "seed": 1, "max_evals": 40}
    natevo.minimize(lambda x: seen.append(x) or sphere(x), X0, **options)
    poison = seen[30]
    with pytest.raises(BrokenExecutor, match=r"3 workers died .* with code 7") as caught:
        natevo.minimize(
            lambda x: os._exit(7) if np.all(x == poison) else sphere(x), X0, workers=2, **options
        )
    assert repr(float(poison[0]))[:12] in str(caught.value)
    assert caught.value.partial_result.nfev >= 27


@pytest.mark.parametrize("kind", ["executor", "pool"])
def test_a_death_in_the_users_pool_is_an_error_and_no_hang(tmp_path, kind):
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(1, context) if kind == "executor" else context.Pool(1)
    with pool, pytest.raises(BrokenExecutor) as caught:
        natevo.minimize(sphere_that_kills_once, X0, args=(tmp_path, 40), seed=1, workers=pool.map)
    assert 30 <= caught.value.partial_result.nfev <= 40


@contextlib.contextmanager
def start_script(tmp_path, code):
    """In a process group of its own, as from a terminal, and with no `__main__` guard."""
    (tmp_path / "script.py").write_text("import natevo, os, time\n" + textwrap.dedent(code))
    with subprocess.Popen(
        [sys.executable, "script.py"],
        cwd=tmp_path,
        start_new_session=True,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    ) as script:
        try:
            yield script
        except BaseException:
            # Otherwise a failed test would wait for the script to end.
            os.killpg(script.pid, signal.SIGKILL)
            raise


ENDLESS = """
    def objective(x):
        if x[0] != 3:
            os.write(1, b"%d " % os.getpid() + os.linesep.encode())
            time.sleep({seconds})
        return x @ x

    try:
        natevo.minimize(objective, [3.0, 1.0], method="snes", popsize=10_000, workers=2)
    except KeyboardInterrupt as error:
        print("interrupted at", error.partial_result.fun)
"""


def wait_for_both_workers(script):
    workers = set()
    while len(workers) < 2:
        workers.add(int(script.stdout.readline()))
    return workers


@posix
def test_ctrl_c_ends_busy_workers_quietly(tmp_path):
    with start_script(tmp_path, ENDLESS.format(seconds=1000).replace("10_000", "2")) as script:
        workers = wait_for_both_workers(script)
        os.killpg(script.pid, signal.SIGINT)
        assert script.communicate(timeout=120) == ("interrupted at 10.0\n", "")
    for worker in workers:
        with pytest.raises(ProcessLookupError):
            os.kill(worker, 0)


@posix
def test_workers_end_when_the_parent_is_killed(tmp_path):
    with start_script(tmp_path, ENDLESS.format(seconds=0.01)) as script:
        wait_for_both_workers(script)
        script.kill()
        # The pipes close only when every process that holds them has ended.
        assert "Traceback" not in script.communicate(timeout=120)[1]


@posix
def test_a_fork_after_a_threaded_run(tmp_path):
    code = """
        import multiprocessing
        options = dict(method="snes", seed=1, max_evals=60, threads=2)
        def run(**more):
            return natevo.minimize(lambda x: x.sum(), [1.0] * 50_000, **options, **more).fun
        expected = run()
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert run(workers=pool.map) == expected
        if (child := os.fork()) == 0:
            os._exit(run(workers=2) != expected)
        print(os.waitpid(child, 0)[1])
    """
    with start_script(tmp_path, code) as script:
        assert script.communicate(timeout=120)[0] == "0\n"


def test_threads_stop_calling_after_an_exception(monkeypatch):
    # Only the exception may cut a task short, not the clock.
    monkeypatch.setattr("natevo._parallel.tasks.TIME_SLICE", float("inf"))
    calls, both_busy, raised = itertools.count(1), threading.Event(), threading.Event()

    def objective(x):
        call = next(calls)
        if call == 100:
            both_busy.wait(timeout=60)
            raise ValueError("hundred")
        if call == 101:
            both_busy.set()
            raised.wait(timeout=60)
        return sphere(x)

    with ThreadPoolExecutor(2) as threads:
        with pytest.raises(ValueError, match="hundred"):
            natevo.minimize(objective, X0, method="snes", popsize=5000, workers=threads)
        raised.set()
    assert next(calls) == 102
