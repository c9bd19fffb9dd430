"""The stopwatch and the made-up fitness values that every contender uses."""

import itertools
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .cases import Work, parameter_count

Step = Callable[[], Any]

MEASURING_SECONDS = 0.2
REPEAT_SECONDS = 0.02
SLOW_SECONDS = 1.0
# Random values make a search distribution drift, and in the end degenerate or stop.
MAX_GENERATIONS = 100
# Long enough to hide the set-up of a run; fcmaes gives up on random values soon after.
TRIVIAL_RUN_EVALUATIONS = 3000


class Timing(NamedTuple):
    seconds: float
    note: str = ""


def elapsed(step: Step, count: int = 1) -> float:
    started = time.perf_counter()
    for _ in range(count):
        step()
    return (time.perf_counter() - started) / count


def best_time(start: Callable[[], Step]) -> float:
    """Seconds per step in the best of several repeats; `start` makes a fresh step, untimed."""
    step = start()
    step()
    times = [elapsed(step)]
    if times[0] > SLOW_SECONDS:
        return times[0]
    count = max(1, min(MAX_GENERATIONS, int(REPEAT_SECONDS / times[0])))
    if count > 1:
        times.clear()
    used = 2
    deadline = time.perf_counter() + MEASURING_SECONDS
    while len(times) < 3 or time.perf_counter() < deadline:
        if used + count > MAX_GENERATIONS:
            step = start()
            step()
            used = 1
        times.append(elapsed(step, count))
        used += count
    return min(times)


def call_time(call: Step) -> float:
    return best_time(lambda: call)


def ask_tell_time(work: Work, create: Callable[[], tuple[Step, Callable[[Any], Any]]]) -> Timing:
    """Time a generation; `create` returns the ask and the tell of a fresh optimiser."""
    points: Any = 0.0

    def check() -> None:
        # A library that has given up may return nothing, or NaN, very quickly.
        if points is None or not np.isfinite(points).all():
            raise FloatingPointError("the points are not finite")

    def start() -> Step:
        check()
        ask, tell = create()
        values = random_values(work)

        def step() -> None:
            nonlocal points
            points = ask()
            tell(next(values))

        return step

    seconds = best_time(start)
    check()
    return Timing(seconds)


def generations_per_call(work: Work) -> int:
    """For a library with no ask and tell: enough generations to hide the cost of starting."""
    return max(1, min(MAX_GENERATIONS, 200_000 // (work.d * (work.d + work.popsize))))


def random_values(work: Work) -> Iterator[NDArray[np.float64]]:
    table = np.random.default_rng(0).random((MAX_GENERATIONS + 3, work.popsize))
    return itertools.cycle(list(table))


def random_objective() -> Callable[[Any], float]:
    values = itertools.cycle(np.random.default_rng(0).random(10_007).tolist())
    return lambda x: next(values)


def objective_time() -> float:
    """What one call of `random_objective` costs."""
    objective, calls = random_objective(), [None] * 1000
    return call_time(lambda: list(map(objective, calls))) / len(calls)


def evaluation_time(run: Callable[[Callable[[Any], float], int], int]) -> Timing:
    """Cost per evaluation beyond the objective; `run(objective, budget)` returns its count."""
    objective, times = random_objective(), []
    deadline = time.perf_counter() + MEASURING_SECONDS
    while len(times) < 3 or time.perf_counter() < deadline:
        started = time.perf_counter()
        count = run(objective, TRIVIAL_RUN_EVALUATIONS)
        times.append((time.perf_counter() - started) / count)
    return Timing(min(times) - objective_time())


def random_scores(work: Work) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    rng = np.random.default_rng(0)
    return rng.standard_normal((work.popsize, parameter_count(work.d))), rng.random(work.popsize)


def random_gaussian(work: Work) -> tuple[NDArray[np.float64], ...]:
    """A mean, a dense covariance and points to score."""
    rng = np.random.default_rng(0)
    A = rng.standard_normal((work.d, 2 * work.d))
    return rng.random(work.d), A @ A.T / work.d, rng.standard_normal((work.popsize, work.d))
