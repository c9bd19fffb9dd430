"""natevo's side of the rows in integrations.py."""

import natevo
import numpy as np

from .. import integrations
from ..cases import Work
from ..timing import Timing, evaluation_time

__all__ = ["native_evaluation", "optuna_trial", "pool_evaluation", "scipy_evaluation"]


def scipy_evaluation(work: Work) -> Timing:
    from scipy.optimize import minimize

    def run(objective, budget):
        options = {"method": work.method, "seed": 1, "max_evals": budget}
        bounds = [(-5, 5)] * work.d
        x0 = np.zeros(work.d)
        return minimize(
            objective, x0, method=natevo.scipy.method, bounds=bounds, options=options
        ).nfev

    return evaluation_time(run)


def optuna_trial(work: Work) -> Timing:
    return integrations.trial_time(work, lambda: natevo.optuna.NESSampler(work.method, seed=1))


def native_evaluation(work: Work) -> Timing:
    import numba

    fun = numba.cfunc("float64(intc, CPointer(float64))")(integrations.rosenbrock)
    options = {"method": work.method, "popsize": work.popsize, "seed": 1}
    options["max_evals"] = integrations.NATIVE_EVALUATIONS
    return integrations.time_per_evaluation(
        lambda: natevo.minimize(fun, np.zeros(work.d), 1.0, **options).nfev
    )


def pool_evaluation(work: Work) -> Timing:
    options = {"method": work.method, "popsize": work.popsize, "seed": 1, "workers": 2}
    options |= {"max_evals": integrations.POOL_GENERATIONS * work.popsize, "restarts": 0}
    fun = integrations.cheap_objective
    return integrations.pool_time(
        work, lambda tick: natevo.minimize(fun, np.zeros(work.d), 1.0, callback=tick, **options)
    )
