"""Objectives and checks for the tests of workers. Workers import this, so it imports little."""

import os
import pickle
import signal
import time
from concurrent.futures import Executor, Future
from pathlib import Path

import natevo
import numpy as np

X0 = [3.0, -1.0, 0.5, 2.0]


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
        os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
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
