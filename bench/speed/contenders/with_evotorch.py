"""EvoTorch, with a vectorised objective that hands back a stored tensor."""

import itertools
import logging

import torch
from evotorch import Problem
from evotorch.algorithms import PGPE, SNES, XNES

from ..cases import Work
from ..timing import MAX_GENERATIONS, Step, Timing, best_time

logging.getLogger("evotorch").setLevel(logging.ERROR)

METHODS = {
    "xnes": (XNES, {}),
    "snes": (SNES, {}),
    "pgpe": (PGPE, {"center_learning_rate": 0.075, "stdev_learning_rate": 0.1}),
    "openai-es": (
        PGPE,
        {"center_learning_rate": 0.01, "stdev_learning_rate": 0.0, "optimizer": "adam"},
    ),
}


def generation(work: Work) -> Timing:
    torch.manual_seed(1)
    values = itertools.cycle(torch.rand(MAX_GENERATIONS, work.popsize, dtype=torch.float64))

    def start() -> Step:
        problem = Problem(
            "min",
            lambda points: next(values),
            solution_length=work.d,
            initial_bounds=(-1, 1),
            dtype=torch.float64,
            vectorized=True,
            store_solution_stats=False,
        )
        method, settings = METHODS[work.method]
        peer = method(problem, popsize=work.popsize, stdev_init=1.0, **settings)
        peer.step()  # the first step only samples
        return peer.step

    return Timing(best_time(start))
