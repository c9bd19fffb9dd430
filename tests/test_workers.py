"""Whoever evaluates the points, the run is the serial one."""

import itertools
import multiprocessing
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import loky
import natevo
import numpy as np
import pytest
from natevo._parallel import processes, tasks

from .methods import every_linear_method, every_method
from .parallel_support import (
    X0,
    Ballast,
    Wire,
    assert_same_run,
    logged,
    slow_sphere,
    sphere,
    spheres,
)

SPACE = {
    "rate": natevo.Real(1e-3, 10, log=True),
    "depth": natevo.Integer(1, 9),
    "kind": natevo.Choice(["a", "b", None]),
}


@pytest.fixture(scope="module")
def executor():
    with loky.ProcessPoolExecutor(2) as pool:
        yield pool


@every_method
def test_each_method_gives_the_serial_run(method, executor):
    options = {"method": method, "popsize": 8, "seed": 1, "max_evals": 301, "bounds": (-4, 4)}
    serial = natevo.minimize(sphere, X0, **options)
    for workers in (executor, Wire(3), map):
        assert_same_run(natevo.minimize(sphere, X0, workers=workers, **options), serial)


@pytest.mark.parametrize("workers", [2, 3.0, -1, None])
def test_a_count_takes_a_lambda_and_leaves_no_process(workers):
    before = set(multiprocessing.active_children())
    shift = np.arange(4.0)
    arguments = (lambda x, scale: scale * sphere(x - shift), X0)
    options = {"args": 2.0, "popsize": 4, "seed": 1, "max_evals": 200}
    found = natevo.minimize(*arguments, workers=workers, **options)
    assert_same_run(found, natevo.minimize(*arguments, **options))
    assert set(multiprocessing.active_children()) <= before


def test_pools_as_people_pass_them():
    options = {"popsize": 4, "seed": 1, "max_evals": 100}
    serial = natevo.minimize(sphere, X0, **options)
    with multiprocessing.get_context("spawn").Pool(2) as pool, ThreadPoolExecutor(3) as threads:
        for workers in (
            pool,
            pool.map,
            lambda function, items: pool.imap_unordered(function, items),
            lambda function, items: [function(item) for item in items],
            threads,
            threads.map,
            threads.submit,
        ):
            found = natevo.minimize(lambda x: sphere(x), X0, workers=workers, **options)
            assert_same_run(found, serial)
        assert pool.apply(abs, (-1,)) == threads.submit(abs, -1).result() == 1


def score(point):
    return np.log(point["rate"]) ** 2 + abs(point["depth"] - 4) + (point["kind"] is not None)


def vandal(x):
    value = sphere(x)
    x -= 1
    return value


CONSTRAINT = {"type": "ineq", "fun": lambda x: [x[0] - 2, 5 - x[1]]}
PROBLEMS = {
    "vectorized": (spheres, X0, {"vectorized": True}),
    "constraints": (sphere, X0, {"constraints": CONSTRAINT}),
    "vectorized constraints": (spheres, X0, {"vectorized": True, "constraints": CONSTRAINT}),
    "typed": (score, SPACE, {}),
    "vectorized typed": (lambda points: map(score, points), SPACE, {"vectorized": True}),
    # Noise that depends on the point alone, so that two runs can be compared.
    "noisy": (lambda x: sphere(x) + np.sin(1e6 * x[0]), X0, {"noisy": True}),
    "failures": (lambda x: np.nan if x[0] < 1 else sphere(x), X0, {}),
    "aliasing": (vandal, X0, {"constraints": CONSTRAINT}),
    "target": (sphere, X0, {"target": 0.1}),
    "restarts": (lambda x: round(sphere(x)), X0, {"method": "xnes"}),
    "maximize": (lambda x: -sphere(x), X0, {"maximize": True}),
    "float32": (sphere, X0, {"dtype": np.float32}),
    "distribution": (sphere, natevo.Gaussian([0, 0], np.eye(2)), {}),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_each_kind_of_problem_gives_the_serial_run(name, executor):
    fun, x0, options = PROBLEMS[name]
    options = {"popsize": 8, "seed": 2, "max_evals": 403, **options}
    serial = natevo.minimize(fun, x0, **options)
    for workers in (executor, Wire(5)):
        assert_same_run(natevo.minimize(fun, x0, workers=workers, **options), serial)


def test_a_checkpoint_passes_between_worker_counts(tmp_path, executor):
    options = {"seed": 1, "method": "xnes", "popsize": 7, "checkpoint": tmp_path / "run"}
    for budget, workers in [(50, executor), (101, 1), (200, 2)]:
        found = natevo.minimize(sphere, X0, max_evals=budget, workers=workers, **options)
    assert_same_run(
        found, natevo.minimize(sphere, X0, seed=1, method="xnes", popsize=7, max_evals=200)
    )


def test_points_are_evaluated_side_by_side():
    meeting = threading.Barrier(2, timeout=60)

    def fun(x):
        if np.any(x != X0):
            meeting.wait()
        return sphere(x)

    with ThreadPoolExecutor(2) as threads:
        result = natevo.minimize(fun, X0, 1, method="xnes", popsize=2, max_evals=3, workers=threads)
    assert result.nfev == 3


def test_calls_equal_nfev_when_the_time_runs_out():
    calls = []
    with ThreadPoolExecutor(2) as threads:
        result = natevo.minimize(
            lambda x: calls.append(1) or slow_sphere(x),
            X0,
            method="snes",
            popsize=5000,
            max_time=0.05,
            workers=threads,
        )
    assert result.status == "max_time"
    assert result.nfev == len(calls) < 5000


def test_arguments_reach_each_process_once(tmp_path, monkeypatch):
    any_pipe = processes.Connection.__base__
    sent, send = [], any_pipe.send_bytes
    monkeypatch.setattr(
        any_pipe,
        "send_bytes",
        lambda self, data: sent.append(len(data)) or send(self, data),
    )
    ballast = Ballast(tmp_path / "log")
    natevo.minimize(slow_sphere, X0, args=(ballast,), max_evals=100, workers=2)
    assert len(logged(ballast.path)) == len(set(logged(ballast.path))) == 2
    assert 2e6 < sum(sent) < 2.1e6


def test_arguments_are_unpickled_once_by_each_worker_of_an_executor(tmp_path, executor):
    ballast = Ballast(tmp_path / "log")
    natevo.minimize(slow_sphere, X0, args=(ballast,), max_evals=100, workers=executor)
    assert len(logged(ballast.path)) == len(set(logged(ballast.path))) <= 2


def test_a_worker_that_has_forgotten_the_objective_gets_it_again(tmp_path):
    options = {"args": (Ballast(tmp_path / "log"),), "popsize": 4, "seed": 1, "max_evals": 30}
    wire = Wire(2)
    found = natevo.minimize(
        slow_sphere, X0, workers=wire, callback=lambda _: tasks._kept.clear(), **options
    )
    assert_same_run(found, natevo.minimize(slow_sphere, X0, **options))
    assert 1 < len(logged(tmp_path / "log")) <= found.nit + 1


def test_cheap_points_go_in_chunks():
    wire = Wire(2)
    result = natevo.minimize(sphere, X0, method="snes", popsize=1000, max_evals=5000, workers=wire)
    assert wire.tasks < result.nfev / 10


def test_a_map_gets_a_large_first_generation_in_chunks():
    counts = []

    def counting_map(function, tasks):
        counts.append(len(tasks))
        return map(function, tasks)

    options = {"method": "snes", "popsize": 20_000, "max_evals": 20_001}
    assert natevo.minimize(sphere, X0, workers=counting_map, **options).nfev == 20_001
    assert max(counts) <= 1024


@pytest.mark.parametrize("quick", [{0}, set(range(0, 100, 3))], ids=["x0", "every third"])
def test_quick_calls_do_not_put_slow_points_on_one_worker(monkeypatch, quick):
    calls, seconds = itertools.count(), [0.0]
    monkeypatch.setattr(tasks, "time", SimpleNamespace(time=lambda: seconds[0]))

    def timed_sphere(x):
        seconds[0] += 1e-6 if next(calls) in quick else 60
        return sphere(x)

    with ThreadPoolExecutor(1) as thread:
        sizes = []

        def submit(function, task):
            sizes.append(len(task.seeds))
            return thread.submit(function, task)

        workers = SimpleNamespace(submit=submit, _max_workers=2)
        natevo.minimize(timed_sphere, X0, method="snes", seed=1, max_evals=100, workers=workers)
    assert sizes == [1] * 100


def test_workers_treat_floating_point_errors_as_the_caller_does(executor):
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        natevo.minimize(lambda x: 1 / x[0], [0.0], workers=executor)


def test_threads_need_nothing_pickled():
    lock = threading.Lock()
    with ThreadPoolExecutor(2) as threads:
        result = natevo.minimize(lambda x, _: sphere(x), X0, args=lock, seed=1, workers=threads)
    assert result.success


def traffic(method, d, popsize, width, **options):
    """Bytes per generation, and that the run is the serial one."""
    wire = Wire(width)
    arguments = (sphere, np.zeros(d), 1.0)
    options = {"method": method, "popsize": popsize, "seed": 1, **options}
    options["callback"] = lambda result: result.nit == 3
    found = natevo.minimize(*arguments, workers=wire, **options)
    assert_same_run(found, natevo.minimize(*arguments, **options))
    return wire.bytes / 3


@every_linear_method
def test_traffic_does_not_grow_with_the_population(method):
    d = 2000
    for width, popsize in [(2, 100), (2, 800), (6, 800)]:
        assert traffic(method, d, popsize, width) < 16 * width * d * 8


@pytest.mark.parametrize("options", [{"bounds": (-1, 0.5)}, {"dtype": "float32"}])
def test_workers_draw_rows_in_the_users_units(options):
    assert traffic("snes", 2000, 400, 2, **options) < 16 * 2 * 2000 * 8


def test_a_worker_that_would_draw_other_rows_is_sent_them(monkeypatch):
    monkeypatch.setattr(tasks, "_fingerprint", lambda row: os.urandom(8))
    assert traffic("snes", 2000, 100, 2) > 100 * 2000 * 8


@pytest.mark.parametrize(
    ("workers", "error", "text"),
    [
        (0, ValueError, "workers is 0, but it must be from 1"),
        (-2, ValueError, "-1 for all cores"),
        (1.5, ValueError, "whole number"),
        (10**6, ValueError, "from 1 to 1024"),
        (True, TypeError, "a number of processes"),
        ("2", TypeError, "a number of processes"),
        (ThreadPoolExecutor, TypeError, r"such as ThreadPoolExecutor\(\)"),
        (multiprocessing.Pool, TypeError, r"such as Pool\(\)"),
        (lambda tasks: tasks, TypeError, "a function like map"),
        (lambda function, items: None, TypeError, "an iterable"),
        (lambda function, items: [], ValueError, "gave 0 results"),
        (lambda function, items: [1.0 for _ in items], TypeError, "what the mapped function"),
    ],
)
def test_bad_workers(workers, error, text):
    with pytest.raises(error, match=text):
        natevo.minimize(sphere, X0, workers=workers)
