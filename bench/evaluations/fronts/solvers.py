"""natevo and its peers. Each gives the values of all the feasible points that it evaluated."""

from collections.abc import Callable
from contextlib import chdir
from dataclasses import dataclass
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.sms import SMSEMOA
from pymoo.core.problem import Problem
from pymoo.optimize import minimize

KERNELS = 5
POPULATION = 50


@dataclass(frozen=True)
class Task:
    fun: Callable[[np.ndarray], np.ndarray]
    x0: np.ndarray
    sigma0: float
    bounds: tuple[float, float]
    nadir: np.ndarray  # only COMO-CMA-ES, which needs a reference point, is told
    budget: int
    seed: int


def with_natevo(task: Task) -> np.ndarray:
    import natevo  # recording a peer needs no natevo

    options = {"bounds": task.bounds, "max_evals": task.budget, "seed": task.seed}
    return natevo.pareto(task.fun, task.x0, task.sigma0, **options).evaluations.fun


class _Rows(Problem):
    def __init__(self, task: Task) -> None:
        super().__init__(n_var=len(task.x0), n_obj=2, xl=task.bounds[0], xu=task.bounds[1])
        self.fun = task.fun

    def _evaluate(self, X, out):
        out["F"] = np.array([self.fun(x) for x in X])


def evolve(algorithm, problem: Problem, budget: int, seed: int) -> np.ndarray:
    """Infeasible points get infinite values."""
    rows = []

    def note(_, out):
        rows.append(np.where((out["G"] <= 0).all(axis=1)[:, None], out["F"], np.inf))

    problem.callback = lambda X, out: note(X, {"G": np.zeros((len(X), 0))} | out)
    minimize(problem, algorithm, ("n_eval", budget), seed=seed)
    problem.callback = None
    return np.concatenate(rows)[:budget]


def _with_pymoo(kind: type, task: Task) -> np.ndarray:
    return evolve(kind(pop_size=POPULATION), _Rows(task), task.budget, task.seed)


def _with_como(task: Task) -> np.ndarray:
    import comocma

    rows = []
    with TemporaryDirectory() as folder, chdir(folder):  # it makes folders for its logs
        options = {"verbose": -9, "seed": task.seed}
        kernels = comocma.get_cmas(KERNELS * [list(task.x0)], task.sigma0, options)
        settings = {"archive": False, "restart": comocma.como.get_kernel_best_chv_restart}
        search = comocma.Sofomore(kernels, list(task.nadir), settings)
        while len(rows) < task.budget and not search.stop():
            points = search.ask()
            values = [list(task.fun(x)) for x in points]
            search.tell(points, values)
            rows += values
    return np.array(rows[: task.budget])


PEERS = {
    "nsga-ii": partial(_with_pymoo, NSGA2),
    "sms-emoa": partial(_with_pymoo, SMSEMOA),
    "como-cma": _with_como,
}
