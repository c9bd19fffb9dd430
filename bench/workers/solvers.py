"""The ways to use the workers. Each restarts until the cluster ends it."""

import math
from collections.abc import Callable
from itertools import count
from typing import Any

import natevo
import numpy as np

from ..evaluations.problem import Case, Problem
from .cluster import Cluster

ENDLESS = 10**9

Solver = Callable[[Cluster, Problem, Case], None]


def _minimizer(problem: Problem, case: Case) -> Any:
    """The loop behind `minimize`, which is given the simulated workers in place of a pool."""
    options = {"method": "auto", "sigma0": [problem.sigma0], "max_evals": ENDLESS}
    return natevo._core.Minimizer(problem.x0, options | {"seed": case.seed})


def asynchronous(cluster: Cluster, problem: Problem, case: Case) -> None:
    def dispatch(queue: Any) -> None:
        while not queue.over:
            while cluster.has_room and (trial := queue.take()):
                cluster.start(trial.id, trial.x)
            queue.report(*cluster.finish_one(), None)

    _minimizer(problem, case).run_trials(dispatch, None, None, cluster.workers)


def synchronous(cluster: Cluster, problem: Problem, case: Case) -> None:
    def evaluate(batch: Any) -> None:
        batch.report(0, batch.size, cluster.evaluate(batch.points(0, batch.size)), None)

    _minimizer(problem, case).run_batches(evaluate, None, None, cluster.workers)


def with_popsize(cluster: Cluster, problem: Problem, case: Case) -> None:
    options = {"popsize": cluster.workers, "max_evals": ENDLESS, "seed": case.seed}
    natevo.minimize(cluster.evaluate, problem.x0, problem.sigma0, vectorized=True, **options)


def pycma(cluster: Cluster, problem: Problem, case: Case) -> None:
    """IPOP-CMA-ES from a population of the workers. A failed evaluation ranks last."""
    import cma

    for restart in count():
        options = {"popsize": cluster.workers << restart, "seed": case.seed + restart}
        x0 = problem.restart_point() if restart else problem.x0
        search = cma.CMAEvolutionStrategy(x0, problem.sigma0, options | {"verbose": -9})
        while not search.stop():
            points = search.ask()
            values = np.array(cluster.evaluate(points))
            worst = np.nextafter(np.nanmax(values), math.inf)
            search.tell(points, np.nan_to_num(values, nan=worst).tolist())


SOLVERS: dict[str, Solver] = {
    "asynchronous": asynchronous,
    "synchronous": synchronous,
    "popsize": with_popsize,
    "pycma": pycma,
}
