import resource
import subprocess
import sys
import time
from typing import Any

import natevo
import numpy as np

from ..cases import Work
from ..timing import (
    Timing,
    ask_tell_time,
    call_time,
    evaluation_time,
    random_gaussian,
    random_objective,
    random_scores,
)
from .natevo_integrations import *  # noqa: F403 - more tasks
from .natevo_options import *  # noqa: F403


def settings(work: Work) -> dict[str, Any]:
    options = {"method": work.method, "popsize": work.popsize, "seed": 1, **work.options}
    if "dtype" in options:
        options["dtype"] = np.dtype(options["dtype"]).type
    return options


def sampling(work: Work) -> Timing:
    seconds = call_time(lambda: natevo.standard_normal((work.popsize, work.d), seed=1))
    return Timing(seconds / (work.popsize * work.d), "per draw")


def scores(work: Work) -> Timing:
    mean, covariance, points = random_gaussian(work)
    gaussian = natevo.Gaussian(mean, covariance)
    return Timing(call_time(lambda: gaussian.score(points)))


def search_gradient(work: Work) -> Timing:
    S, f = random_scores(work)
    return Timing(call_time(lambda: natevo.search_gradient(S, f)))


def fisher_matrix(work: Work) -> Timing:
    S, _ = random_scores(work)
    return Timing(call_time(lambda: natevo.fisher_matrix(S)))


def natural_gradient(work: Work) -> Timing:
    S, f = random_scores(work)
    return Timing(call_time(lambda: natevo.natural_gradient(S, f, damping=0.0)))


def generation(work: Work) -> Timing:
    def create() -> Any:
        optimizer = natevo.Optimizer(np.zeros(work.d), 1.0, **settings(work))
        return optimizer.ask, optimizer.tell

    return ask_tell_time(work, create)


def construction(work: Work) -> Timing:
    x0, options = np.zeros(work.d), settings(work)
    return Timing(call_time(lambda: natevo.Optimizer(x0, 1.0, **options)))


def evaluation(work: Work) -> Timing:
    x0, options = np.zeros(work.d), settings(work)
    return evaluation_time(lambda f, n: natevo.minimize(f, x0, 1.0, max_evals=n, **options).nfev)


def busy_sphere(x: Any) -> float:
    # CPU time, so that workers that share a core take longer.
    end = time.thread_time() + 0.005
    while time.thread_time() < end:
        pass
    return float(x @ x)


def busy_generation(work: Work) -> Timing:
    """The median generation, which leaves out starting the workers."""
    ends: list[float] = []
    natevo.minimize(
        busy_sphere,
        np.ones(work.d),
        1.0,
        max_evals=12 * work.popsize,
        callback=lambda result: ends.append(time.perf_counter()),
        **settings(work),
    )
    return Timing(float(np.median(np.diff(ends))))


def large_generation(work: Work) -> Timing:
    """A third of a run of three generations, its set-up included."""
    options, objective = settings(work), random_objective()
    x0 = np.ones(work.d, dtype=options["dtype"])
    budget = 3 * work.popsize + 1  # one more for x0
    seconds = call_time(lambda: natevo.minimize(objective, x0, 1.0, max_evals=budget, **options))
    seconds /= 3
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6  # Linux counts KiB
    per_element = 1e9 * seconds / (work.d * work.popsize)
    return Timing(seconds, f"{per_element:.2f} ns per element, peak {peak:.0f} MB")


def startup(work: Work) -> Timing:
    code = "import numpy, time; t = time.time(); import natevo; print(time.time() - t)"
    runs = (subprocess.check_output([sys.executable, "-c", code]) for _ in range(5))
    return Timing(min(map(float, runs)))
