"""pygmo has no ask and tell. Its native Rosenbrock, a few ns per variable, stays in the time."""

import pygmo

from ..cases import Work
from ..timing import Timing, call_time, generations_per_call


def generation(work: Work) -> Timing:
    generations = generations_per_call(work)
    population = pygmo.population(pygmo.rosenbrock(work.d), work.popsize, seed=1)
    peer = pygmo.xnes(gen=generations, sigma0=0.1, ftol=0, xtol=0, seed=1)
    algorithm = pygmo.algorithm(peer)

    def run() -> None:
        evaluations = algorithm.evolve(population).problem.get_fevals()
        if evaluations < (generations + 1) * work.popsize:
            raise RuntimeError(f"stopped after {evaluations} evaluations")

    return Timing(call_time(run) / generations)
