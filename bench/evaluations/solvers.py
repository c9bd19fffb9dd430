"""natevo and its peers. Each restarts until the runner ends it; peers double their population."""

from collections import deque
from collections.abc import Callable, Iterator

import cma
import cmaes
import numpy as np
from scipy.optimize import NonlinearConstraint

from .problem import Case, Problem
from .runner import Solver

RESTARTS = 20  # more doublings than any budget allows


def natevo_method(method: str) -> Solver:
    import natevo  # recording a peer needs no natevo

    def solve(problem: Problem, case: Case) -> None:
        options = {"method": method, "max_evals": case.budget, "seed": case.seed}
        if problem.integers:
            variables = {
                f"x{i}": natevo.Integer(int(low), int(high), start=int(problem.x0[i]))
                if i < problem.integers
                else natevo.Real(low, high, start=problem.x0[i])
                for i, (low, high) in enumerate(problem.bounds)
            }
            natevo.minimize(lambda x: problem.fun(list(x.values())), variables, **options)
            return
        if problem.bounds is not None:
            options["bounds"] = problem.bounds.tolist()
        if problem.constraint:
            options["constraints"] = NonlinearConstraint(problem.constraint, -np.inf, 0)
        if problem.noise_free_best:
            options["noisy"] = True
        natevo.minimize(problem.fun, problem.x0, problem.sigma0, **options)

    return solve


def _starts(problem: Problem) -> Iterator[np.ndarray]:
    yield problem.x0
    while True:
        yield problem.restart_point()


def _scales(problem: Problem) -> np.ndarray:
    """A fifth of each range, as sigma0 = 2 is of [-5, 5]; without bounds, of [-|x0|, |x0|]."""
    if problem.bounds is None:
        return 2 * np.abs(problem.x0) / 5
    ranges = np.ptp(problem.bounds, axis=1)
    ranges[: problem.integers] += 1  # rounding adds half a step at each end
    return ranges / 5


def _pycma(fmin: Callable[..., object], problem: Problem, case: Case, **keywords: object) -> None:
    # Seeded once: given a seed option, lq-CMA-ES would draw the same numbers at every restart.
    np.random.seed(case.seed)  # noqa: NPY002, pycma draws from the global generator
    options = {"verbose": -9, "seed": np.nan}
    if problem.sigma0 is None:
        options["CMA_stds"] = _scales(problem)
    if problem.bounds is not None:
        options["bounds"] = problem.bounds.T.tolist()
    if problem.integers:
        options["integer_variables"] = list(range(problem.integers))
    starts = _starts(problem)
    sigma0 = problem.sigma0 or 1.0
    fmin(problem.fun, lambda: next(starts), sigma0, options, restarts=RESTARTS, **keywords)


def ipop_cma(problem: Problem, case: Case) -> None:
    _pycma(cma.fmin2, problem, case)


def lq_cma(problem: Problem, case: Case) -> None:
    """IPOP-CMA-ES on a linear or quadratic surrogate."""
    _pycma(cma.fmin_lq_surr2, problem, case)


def uh_cma(problem: Problem, case: Case) -> None:
    """IPOP-CMA-ES with uncertainty handling."""
    _pycma(cma.fmin2, problem, case, noise_handler=cma.NoiseHandler(case.dimension))


def al_cma(problem: Problem, case: Case) -> None:
    """IPOP-CMA-ES on an augmented Lagrangian; stronger in this form than as cma.fmin_con2."""
    cma.constraints_handler._Logger = cma.logger.LoggerDummy  # its switch for the log files
    _pycma(cma.fmin2, problem, case, constraints=problem.constraint)


def catcmawm(problem: Problem, case: Case) -> None:
    """CatCMA with Margin, which orders its variables continuous first."""
    integers, popsize = problem.integers, None
    levels = [list(range(int(low), int(high) + 1)) for low, high in problem.bounds[:integers]]
    seeds = np.random.default_rng(case.seed)
    for x0 in _starts(problem):
        strategy = cmaes.CatCMAwM(
            x_space=problem.bounds[integers:],
            z_space=levels,
            population_size=popsize,
            mean=np.roll(x0, -integers),
            sigma=1.0,
            cov=np.diag(np.roll(_scales(problem), -integers) ** 2),
            seed=seeds.integers(2**32),
        )
        # The margin keeps the worst values apart, so should_stop misses most convergence.
        # pycma's test on the best value of each generation stands in.
        minima = deque(maxlen=10 + 30 * case.dimension // strategy.population_size)
        while not strategy.should_stop():
            batch = [strategy.ask() for _ in range(strategy.population_size)]
            values = [problem.fun(np.concatenate([s.z, s.x])) for s in batch]
            strategy.tell(list(zip(batch, values, strict=True)))
            minima.append(min(values))
            if len(minima) == minima.maxlen and max(minima) - min(minima) < 1e-12:
                break
        popsize = 2 * strategy.population_size


PEERS: dict[str, Solver] = {
    "ipop-cma": ipop_cma,
    "lq-cma": lq_cma,
    "uh-cma": uh_cma,
    "al-cma": al_cma,
    "catcmawm": catcmawm,
}
