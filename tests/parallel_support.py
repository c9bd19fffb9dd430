"""Objectives and checks for the tests of workers. Workers import this, so it imports little."""

import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import Executor, Future
from pathlib import Path

import natevo
import numpy as np

X0 = [3.0, -1.0, 0.5, 2.0]
# On Windows, any signal ends a process at once and becomes its exit code.
KILL = getattr(signal, "SIGKILL", signal.SIGTERM)


class Wire(Executor):
    """Pickles tasks and replies as a cluster would, and counts the bytes."""

    def __init__(self, width):
        self._max_workers = width
        self.bytes = self.tasks = 0

    def submit(self, function, task):
        message = pickle.dumps(task)
        answer = pickle.dumps(function(pickle.loads(message)))
        self.bytes += len(message) + len(answer)
        self.tasks += 1
        future = Future()
        future.set_result(pickle.loads(answer))
        return future


def sphere(x):
    return float(((x - 1) ** 2).sum())


def spheres(X):
    return [sphere(x) for x in X]


def assert_same_run(found, expected):
    for name in ("x", "fun", "mean", "nfev", "nit", "failed_evals", "restarts", "status"):
        np.testing.assert_equal(getattr(found, name), getattr(expected, name), err_msg=name)
    np.testing.assert_array_equal(found.history.median, expected.history.median)


def log(path):
    """Adds this process's id to a file that all workers share, and returns the lines so far."""
    with open(path, "a") as file:
        file.write(f"{os.getpid()}\n")
        file.flush()
    return len(logged(path))


def logged(path):
    return [int(line) for line in Path(path).read_text().split()]


def sphere_that_kills_once(x, folder, after):
    """Kills the first worker that gets here once `after` calls were made."""
    if log(folder / "calls") > after:
        try:
            (folder / "killed").touch(exist_ok=False)
        except FileExistsError:
            return sphere(x)
        os.kill(os.getpid(), KILL)
    return sphere(x)


class Ballast:
    """A large argument that logs each time it is unpickled."""

    def __init__(self, path):
        self.path, self.data = path, bytes(1_000_000)

    def __setstate__(self, state):
        vars(self).update(state)
        log(self.path)


def slow_sphere(x, *_):
    time.sleep(0.002)
    return sphere(x)


TROUBLE = {"seed": 1, "popsize": 6, "max_evals": 40, "method": "xnes", "keep_evaluations": True}


def troubled(hang, raises=True):
    """An objective that calls `hang` at one point of a run and raises at another, and the result
    of the run with NaN at both."""
    first = natevo.minimize(sphere, X0, **TROUBLE).evaluations.x[1:7]
    late, bad = first[2].copy(), first[4].copy()

    def fun(x, hang=hang, raises=raises):
        if np.all(x == bad) and raises:
            raise FloatingPointError("the mesh folded")
        if np.all(x == late):
            hang()
        return np.nan if np.all(x == late) or (raises is None and np.all(x == bad)) else sphere(x)

    return fun, natevo.minimize(fun, X0, args=(bool, None if raises else False), **TROUBLE)


def check_trouble(workers, hang):
    fun, expected = troubled(hang)
    result = natevo.minimize(fun, X0, workers=workers, timeout=1, catch=ArithmeticError, **TROUBLE)
    assert_same_run(result, expected)
    reasons = sorted(filter(None, result.evaluations.failure))
    assert reasons == ["FloatingPointError: the mesh folded", "timed out after 1 s"]


def logged_sphere(x, path):
    """Writes down each point that it finishes, with times that vary tenfold."""
    time.sleep(0.002 * 10 ** (abs(x[0]) * 1e6 % 1))
    with open(path, "a") as file:
        file.write(x.tobytes().hex() + "\n")
    return sphere(x)


KILLED = """
import os, sys, threading, time
import distributed, natevo
from tests.parallel_support import KILL, X0, logged_sphere
from concurrent.futures import ThreadPoolExecutor

folder, address, moment = sys.argv[1:]

def kill_soon(result, timer=threading.Timer(float(moment), os.kill, (os.getpid(), KILL))):
    if timer.ident is None:
        timer.start()

natevo.minimize(
    logged_sphere, X0, args=folder + "/finished", seed=1, max_evals=10**6, callback=kill_soon,
    workers=distributed.Client(address) if address else ThreadPoolExecutor(4), asynchronous=True,
    checkpoint=folder + "/run", checkpoint_interval=0, verify=False,
)
"""


def check_kills(folder, width, address="", kills=3):
    """Kills an asynchronous run again and again. It may lose what its workers had in hand."""
    kept, finished = np.empty((0, len(X0))), 0
    code = KILLED if address else KILLED.replace("distributed, ", "")
    for moment in np.random.default_rng(1).uniform(0.02, 0.3, kills):
        command = [sys.executable, "-c", code, str(folder), address, str(moment)]
        done = subprocess.run(command, cwd=Path(__file__).parents[1], check=False)
        assert abs(done.returncode) == KILL
        result = natevo.Optimizer.load(folder / "run").result
        log, lines = result.evaluations, (folder / "finished").read_text().split()
        assert len(log) == result.nfev >= len(kept)
        np.testing.assert_array_equal(log.x[: len(kept)], kept)
        np.testing.assert_array_equal(log.fun, spheres(log.x))
        # On a cluster, what was running at the kill before may have finished since.
        in_hand = 2 * width if address else width
        assert len(lines) - finished <= len(log) - len(kept) + in_hand
        assert {x.tobytes().hex() for x in log.x} <= set(lines)
        kept, finished = log.x, len(lines)
    return result


def check_asynchronous(workers, folder):
    def fun(x):
        call = log(folder / "asynchronous calls")
        if call > 20 and x[2] > 1 and not (folder / "hung").exists():
            (folder / "hung").touch()
            time.sleep(9999)
        return 0 / int(x[1] < 1.5) + sphere(x)

    limit = {"type": "ineq", "fun": lambda x: x[0] - 2}
    options = {"timeout": 1, "catch": ZeroDivisionError, "max_evals": 200, "seed": 1}
    result = natevo.minimize(
        fun, X0, 1.0, constraints=limit, workers=workers, asynchronous=True, **options
    )
    rows, good = result.evaluations, ~result.evaluations.failed
    assert result.nfev == len(rows) == len(logged(folder / "asynchronous calls")) == 200
    assert "timed out after 1 s" in rows.failure
    np.testing.assert_array_equal(rows.fun[good], spheres(rows.x[good]))
    np.testing.assert_array_equal(rows.constraints[good, 0], rows.x[good, 0] - 2)
    assert 0.999 < result.fun < 2
