"""The peers' side of the rows in options.py.

"crfmnes" meets the same method in fcmaes. The default method meets the peers' default, CMA-ES.
"""

import os
import pickle
import tempfile
from pathlib import Path
from typing import Any

import cma
import cmaes
import numpy as np

from tests.reference import fisher
from tests.reference.population import by_rank, utilities

from .. import options
from ..cases import Work
from ..timing import Timing, ask_tell_time, call_time
from . import with_modcma
from .with_integration_peers import fastest


def pycma_time(work: Work, settings: dict[str, Any], **given: Any) -> Timing:
    def run(objective: Any, budget: int) -> None:
        chosen = {"maxfevals": budget, "verbose": -9, "seed": 1, **settings}
        cma.fmin2(objective, np.full(work.d, 3.0), 1.0, chosen, **given)

    return options.run_time(work, run)


def cmaes_time(work: Work, create: Any, value: Any) -> Timing:
    def run(objective: Any, budget: int) -> None:
        peer = create()
        for _ in range(budget // peer.population_size):
            points = [peer.ask() for _ in range(peer.population_size)]
            peer.tell([(x, value(objective, x)) for x in points])

    return options.run_time(work, run)


def fcmaes_time(work: Work, **given: Any) -> Timing:
    from fcmaes import crfmnescpp

    def run(objective: Any, budget: int) -> None:
        start = {"x0": np.full(work.d, 3.0), "input_sigma": 1.0, "rg": np.random.default_rng(1)}
        crfmnescpp.minimize(
            objective, popsize=work.popsize, max_evaluations=budget, **start, **given
        )

    return options.run_time(work, run)


def bounded_run(work: Work) -> Timing:
    from scipy.optimize import Bounds

    box = np.tile([-options.BOUND, options.BOUND], (work.d, 1)).astype(float)
    if work.method == "crfmnes":
        return fastest({"fcmaes": lambda: fcmaes_time(work, bounds=Bounds(*box.T))})

    def create() -> Any:
        return cmaes.CMA(np.full(work.d, 3.0), 1.0, bounds=box, seed=1)

    def run_modcma(objective: Any, budget: int) -> None:
        limits = {"lb": box[:, 0], "ub": box[:, 1], "bound_correction": "MIRROR", "budget": budget}
        with_modcma.create("active-cma-es", np.full(work.d, 3.0), **limits).run(objective)

    return fastest(
        {
            "modcma": lambda: options.run_time(work, run_modcma),
            "pycma": lambda: pycma_time(work, {"bounds": list(box[0])}),
            "cmaes": lambda: cmaes_time(work, create, lambda objective, x: objective(x)),
        }
    )


def watched_run(work: Work) -> Timing:
    """fcmaes has no callback for a generation and no history, so it runs without."""
    return fastest({"fcmaes, without": lambda: fcmaes_time(work)})


def constrained_run(work: Work) -> Timing:
    def violation(x: Any) -> list[float]:
        return [-value for value in options.slack(x)]

    return fastest({"pycma": lambda: pycma_time(work, {}, constraints=violation)})


def noisy_run(work: Work) -> Timing:
    def run(objective: Any, budget: int) -> None:
        settings = {"maxfevals": budget, "verbose": -9, "seed": 1}
        noisy, handler = options.with_noise(objective), cma.NoiseHandler(work.d)
        cma.fmin2(noisy, np.full(work.d, 3.0), 1.0, settings, noise_handler=handler)

    def create() -> Any:
        return cmaes.CMA(np.full(work.d, 3.0), 1.0, seed=1, lr_adapt=True)

    noise = options.with_noise(float)
    return fastest(
        {
            "pycma": lambda: options.run_time(work, run),
            "cmaes": lambda: cmaes_time(work, create, lambda objective, x: noise(objective(x))),
        }
    )


def typed_run(work: Work) -> Timing:
    reals, integers, choices = options.kinds(work)

    def create() -> Any:
        return cmaes.CatCMAwM(
            x_space=[[-options.BOUND, options.BOUND]] * reals,
            z_space=[list(range(-options.BOUND, options.BOUND + 1))] * integers,
            c_space=[options.CHOICES] * choices,
            seed=1,
        )

    def value(objective: Any, point: Any) -> float:
        return objective(np.concatenate([point.x, point.z, point.c.argmax(axis=1)]))

    return fastest({"cmaes": lambda: cmaes_time(work, create, value)})


def fit(work: Work) -> Timing:
    from scipy.optimize import least_squares

    return options.fit_time(work, least_squares)


def checkpoint(work: Work) -> Timing:
    """Pickle, flushed to the disk and renamed as natevo's file is, but with no checksum."""
    peer = cmaes.XNES(np.zeros(work.d), 1.0, seed=1)
    with tempfile.TemporaryDirectory() as folder:
        draft, path = Path(folder, "draft"), Path(folder, "run")

        def save_and_load() -> None:
            with draft.open("wb") as file:
                pickle.dump(peer, file, protocol=5)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
            pickle.loads(path.read_bytes())

        return Timing(call_time(save_and_load), "cmaes, pickled")


def own_distribution(work: Work) -> Timing:
    """The damped step of natevo's defaults, with no stopping rules."""
    work = options.laplace_work(work)
    table = work.popsize * utilities(work.popsize)

    def create() -> Any:
        distribution, seeds, points = options.Laplace(work.d), iter(range(10**9)), None

        def ask() -> Any:
            nonlocal points
            points = distribution.sample(work.popsize, next(seeds))
            return points

        def tell(values: Any) -> None:
            S = distribution.score(points)
            S -= S.mean(axis=0)
            more = distribution.sample(8 * work.d + 32, next(seeds))
            true_F = fisher.fisher_matrix(distribution.score(more))
            gradient = fisher.search_gradient(S, by_rank(table, values))
            step = fisher.damped_solve(fisher.fisher_matrix(S) + 0.3 * true_F, gradient, 0)
            distribution.parameters += step * min(0.7, 1 / np.sqrt(step @ true_F @ step))

        return ask, tell

    return Timing(ask_tell_time(work, create).seconds, "NumPy")
