"""pypop7 runs its own loop, so short runs are timed and the objective's cost is subtracted."""

import numpy as np
from pypop7.optimizers.nes import enes, ones, r1nes, sges, snes, xnes

from ..cases import Work
from ..timing import Timing, call_time, generations_per_call, objective_time, random_objective

METHODS = {
    "search-gradient": sges.SGES,
    "nes": ones.ONES,
    "xnes": xnes.XNES,
    "snes": snes.SNES,
    "enes": enes.ENES,
    "r1nes": r1nes.R1NES,
}


def generation(work: Work) -> Timing:
    # Longer runs of its undamped methods end in a singular matrix.
    generations = min(10, generations_per_call(work))
    problem = {"fitness_function": random_objective(), "ndim_problem": work.d}
    options = {
        # It updates only if an evaluation is left.
        "max_function_evaluations": generations * work.popsize + 1,
        "n_individuals": work.popsize,
        "mean": np.zeros(work.d),
        "sigma": 1.0,
        "seed_rng": 1,
        "is_restart": False,
        "verbose": 0,
    }

    def run() -> None:
        peer = METHODS[work.method](problem, dict(options))
        peer.n_individuals = work.popsize  # R1NES ignores the option
        peer.optimize()

    return Timing(call_time(run) / generations - work.popsize * objective_time())
