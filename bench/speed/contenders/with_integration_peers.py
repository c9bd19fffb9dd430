"""The peers' side of the rows in integrations.py. Each task gives the fastest of its peers."""

from collections.abc import Callable

import numpy as np
from scipy import optimize

from .. import integrations
from ..cases import Work
from ..timing import Timing, evaluation_time


def fastest(peers: dict[str, Callable[[], Timing]]) -> Timing:
    return min(Timing(measure().seconds, name) for name, measure in peers.items())


def evolve(work, objective, popsize, generations, **options):
    """SciPy's differential evolution in its vectorised form, with no early stop."""
    return optimize.differential_evolution(
        objective,
        [(-5, 5)] * work.d,
        init=np.random.default_rng(1).uniform(-5, 5, (popsize, work.d)),
        maxiter=generations,
        updating="deferred",
        tol=0,
        polish=False,
        seed=1,
        **options,
    )


def scipy_evaluation(work: Work) -> Timing:
    def local(method):
        return lambda objective, budget: (
            optimize.minimize(
                objective,
                np.ones(work.d),
                method=method,
                bounds=[(-5, 5)] * work.d,
                options={"maxfev": budget},
            ).nfev
        )

    popsize = 15 * work.d  # its default
    runs = {
        "differential_evolution": lambda f, n: evolve(work, f, popsize, n // popsize).nfev,
        "Nelder-Mead": local("Nelder-Mead"),
        "Powell": local("Powell"),
    }
    return fastest({name: lambda run=run: evaluation_time(run) for name, run in runs.items()})


def optuna_trial(work: Work) -> Timing:
    from optuna.samplers import CmaEsSampler

    timing = integrations.trial_time(work, lambda: CmaEsSampler(seed=1))
    return Timing(timing.seconds, "CmaEsSampler")


def native_evaluation(work: Work) -> Timing:
    """The same method in the library that runs it fastest, on a compiled objective."""
    budget = integrations.NATIVE_EVALUATIONS
    if work.method == "xnes":
        import pygmo

        peer = pygmo.xnes(gen=budget // work.popsize, sigma0=0.1, ftol=0, xtol=0, seed=1)

        def run() -> int:
            population = pygmo.population(pygmo.rosenbrock(work.d), work.popsize, seed=1)
            return pygmo.algorithm(peer).evolve(population).problem.get_fevals()

        return fastest({"pygmo": lambda: integrations.time_per_evaluation(run)})

    import numba
    from fcmaes import crfmnescpp

    from .with_fcmaes import settings

    inner = numba.njit(integrations.rosenbrock)
    fun = numba.njit(lambda x: inner(len(x), x))

    def run() -> int:
        return crfmnescpp.minimize(fun, max_evaluations=budget, **settings(work)).nfev

    return fastest({"fcmaes": lambda: integrations.time_per_evaluation(run)})


def pool_evaluation(work: Work) -> Timing:
    from fcmaes import crfmnescpp, evaluator

    from .with_fcmaes import settings

    fun, generations = integrations.cheap_objective, integrations.POOL_GENERATIONS

    def with_scipy(tick):
        evolve(work, fun, work.popsize, generations, workers=2, callback=tick)

    def with_fcmaes(tick):
        peer = crfmnescpp.CRFMNES_C(work.d, use_constraint_violation=False, **settings(work))
        pool = evaluator.parallel(fun, 2)
        try:
            for _ in range(generations):
                peer.tell(pool(peer.ask()))
                tick()
        finally:
            pool.stop()

    runs = {"differential_evolution": with_scipy, "fcmaes": with_fcmaes}
    return fastest(
        {name: lambda run=run: integrations.pool_time(work, run) for name, run in runs.items()}
    )
