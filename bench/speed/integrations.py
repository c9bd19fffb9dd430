"""The rows for the adapters, native objectives and cheap objectives on workers, and their work."""

import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from .cases import Feature, Work
from .timing import MEASURING_SECONDS, Timing

TRIALS = 300
NATIVE_EVALUATIONS = 3000
POOL_GENERATIONS = 100

INTEGRATIONS = [
    Feature(topic, label, work, work, "fastest peer", "integration-peers")
    for topic, task, label, methods, popsize in [
        ("scipy", "scipy_evaluation", "per evaluation through SciPy", ["auto", "crfmnes"], 0),
        ("optuna", "optuna_trial", "per trial, Optuna's own time included", ["auto", "fmnes"], 0),
        ("native", "native_evaluation", "per native evaluation", ["crfmnes", "xnes"], 16),
        ("chunks", "pool_evaluation", "per cheap evaluation on two workers", ["crfmnes"], 32),
    ]
    for method in methods
    for d in (3, 17, 61)
    for work in [Work(task, method, d, popsize)]
]


def time_per_evaluation(run: Callable[[], int]) -> Timing:
    """The best of several whole runs, set-up included. `run` returns its count."""
    times: list[float] = []
    deadline = time.perf_counter() + MEASURING_SECONDS
    while len(times) < 3 or time.perf_counter() < deadline:
        started = time.perf_counter()
        count = run()
        times.append((time.perf_counter() - started) / count)
    return Timing(min(times))


def trial_time(work: Work, make_sampler: Callable[[], Any]) -> Timing:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    names = [f"x{i}" for i in range(work.d)]

    def objective(trial: Any) -> float:
        return sum(abs(trial.suggest_float(name, -5, 5) - 1) for name in names)

    def run() -> int:
        optuna.create_study(sampler=make_sampler()).optimize(objective, n_trials=TRIALS)
        return TRIALS

    return time_per_evaluation(run)


def rosenbrock(n: int, x: Any) -> float:
    """For Numba to compile."""
    total = 0.0
    for i in range(n - 1):
        total += 100 * (x[i + 1] - x[i] * x[i]) ** 2 + (1 - x[i]) ** 2
    return total


def cheap_objective(x: Any) -> float:
    """Too rough for a search to converge on."""
    return math.sin(1e9 * x[0])


def pool_time(work: Work, run: Callable[[Callable[..., None]], Any]) -> Timing:
    """From the median generation, so without starting the workers. `run` takes a callback."""
    ends: list[float] = []
    run(lambda intermediate_result=None: ends.append(time.perf_counter()))
    return Timing(float(np.median(np.diff(ends))) / work.popsize)
