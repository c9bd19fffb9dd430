"""natevo's side of the rows in options.py."""

import tempfile
from pathlib import Path
from typing import Any

import natevo
import numpy as np

from .. import options
from ..cases import Work
from ..timing import Timing, ask_tell_time, call_time

__all__ = [
    "bounded_run",
    "checkpoint",
    "constrained_run",
    "fit",
    "noisy_run",
    "own_distribution",
    "typed_run",
    "watched_run",
]


def run_time(work: Work, **given: Any) -> Timing:
    given |= {"method": work.method, "popsize": work.popsize or None, "seed": 1}
    x0 = np.full(work.d, 3.0)
    return options.run_time(work, lambda f, n: natevo.minimize(f, x0, 1.0, max_evals=n, **given))


def bounded_run(work: Work) -> Timing:
    return run_time(work, bounds=(-options.BOUND, options.BOUND))


def watched_run(work: Work) -> Timing:
    return run_time(work, callback=lambda result: False)


def constrained_run(work: Work) -> Timing:
    return run_time(work, constraints={"type": "ineq", "fun": options.slack})


def noisy_run(work: Work) -> Timing:
    def run(objective: Any, budget: int) -> None:
        noisy = options.with_noise(objective)
        natevo.minimize(noisy, np.full(work.d, 3.0), 1.0, noisy=True, max_evals=budget, seed=1)

    return options.run_time(work, run)


def typed_run(work: Work) -> Timing:
    reals, integers, choices = options.kinds(work)
    variables = [
        *[natevo.Real(-options.BOUND, options.BOUND)] * reals,
        *[natevo.Integer(-options.BOUND, options.BOUND)] * integers,
        *[natevo.Choice(range(options.CHOICES))] * choices,
    ]
    space = {f"x{i}": variable for i, variable in enumerate(variables)}

    def run(objective: Any, budget: int) -> None:
        natevo.minimize(
            lambda x: objective(np.fromiter(x.values(), float)), space, max_evals=budget, seed=1
        )

    return options.run_time(work, run)


def fit(work: Work) -> Timing:
    return options.fit_time(work, lambda f, x0: natevo.least_squares(f, x0, seed=1))


def checkpoint(work: Work) -> Timing:
    optimizer = natevo.Optimizer(np.zeros(work.d), 1.0, method=work.method, seed=1)
    for _ in range(10):
        optimizer.tell([options.bumpy(x) for x in optimizer.ask()])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run")
        return Timing(call_time(lambda: (optimizer.save(path), natevo.Optimizer.load(path))))


def own_distribution(work: Work) -> Timing:
    work = options.laplace_work(work)

    def create() -> Any:
        optimizer = natevo.Optimizer(options.Laplace(work.d), popsize=work.popsize, seed=1)
        return optimizer.ask, optimizer.tell

    return ask_tell_time(work, create)
