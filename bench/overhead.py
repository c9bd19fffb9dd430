"""Time per evaluation with typed variables, constraints or noise, beside cmaes and pycma.

Each contender solves the same 10-variable problem from the start, for a fixed number of
evaluations. The times include the objective, which takes about a microsecond.
"""

import time
from collections.abc import Callable
from functools import partial

import cma
import cmaes
import natevo
import numpy as np
from numpy.typing import NDArray

EVALUATIONS, ROUNDS = 1000, 7
X0 = np.full(10, 3.0)
QUIET = {"verbose": -9, "maxfevals": EVALUATIONS, "seed": 1}
METHODS = "auto", "fmnes"

Vector = NDArray[np.float64]
# Runs, and returns the evaluations that it made.
Contender = Callable[[], int]

rng = np.random.default_rng(0)


def sphere(x: Vector) -> float:
    return float(x @ x)


def noisy_sphere(x: Vector) -> float:
    return float(x @ x) + rng.standard_normal()


def walls(x: Vector) -> Vector:
    """Feasible where none is positive."""
    return 1 - x[:5]


def natevo_typed(method: str) -> int:
    variables: dict[str, natevo.Real | natevo.Integer | natevo.Choice] = {}
    variables |= {f"x{i}": natevo.Real(-5, 5) for i in range(4)}
    variables |= {f"n{i}": natevo.Integer(-5, 5) for i in range(3)}
    variables |= {f"c{i}": natevo.Choice(range(4)) for i in range(3)}

    def fun(x: dict[str, float]) -> float:
        return sum(value * value for value in x.values())

    return natevo.minimize(fun, variables, method=method, max_evals=EVALUATIONS, seed=1).nfev


def natevo_with(fun: Callable[[Vector], float], method: str, **options: object) -> int:
    return natevo.minimize(fun, X0, 2, method=method, max_evals=EVALUATIONS, seed=1, **options).nfev


def cmaes_typed() -> int:
    strategy = cmaes.CatCMAwM([[-5, 5]] * 4, [list(range(-5, 6))] * 3, [4] * 3, seed=1)
    while strategy.generation * strategy.population_size < EVALUATIONS:
        batch = [strategy.ask() for _ in range(strategy.population_size)]
        strategy.tell([(s, s.x @ s.x + s.z @ s.z - s.c[:, 0].sum()) for s in batch])
    return int(strategy.generation * strategy.population_size)


def cmaes_noisy() -> int:
    strategy = cmaes.CMA(X0.copy(), 2.0, seed=1, lr_adapt=True)
    while strategy.generation * strategy.population_size < EVALUATIONS:
        batch = [strategy.ask() for _ in range(strategy.population_size)]
        strategy.tell([(x, noisy_sphere(x)) for x in batch])
    return int(strategy.generation * strategy.population_size)


def pycma(fun: Callable[[Vector], float], options: dict[str, object], **keywords: object) -> int:
    return int(cma.fmin2(fun, X0, 2, QUIET | options, **keywords)[1].countevals)


def ours(run: Callable[[str], int]) -> dict[str, Contender]:
    return {f"natevo {method}": partial(run, method) for method in METHODS}


def main() -> None:
    cma.constraints_handler._Logger = cma.logger.LoggerDummy  # its switch for the log files
    constraint = {"type": "ineq", "fun": lambda x: x[:5] - 1}
    cases: dict[str, dict[str, Contender]] = {
        "typed variables": ours(natevo_typed)
        | {
            "cmaes CatCMAwM": cmaes_typed,
            "pycma, integers only": partial(
                pycma, sphere, {"integer_variables": list(range(6)), "bounds": [-5, 5]}
            ),
        },
        "5 constraints": ours(partial(natevo_with, sphere, constraints=constraint))
        | {"pycma": partial(pycma, sphere, {}, constraints=walls)},
        "noise": ours(partial(natevo_with, noisy_sphere, noisy=True))
        | {
            "cmaes with lr_adapt": cmaes_noisy,
            "pycma with NoiseHandler": lambda: pycma(
                noisy_sphere, {}, noise_handler=cma.NoiseHandler(len(X0))
            ),
        },
    }
    print("| Problem | Contender | µs per evaluation |\n| --- | --- | --- |")
    for case, contenders in cases.items():
        best = dict.fromkeys(contenders, float("inf"))
        for _ in range(ROUNDS):
            for name, run in contenders.items():
                start = time.perf_counter()
                count = run()
                best[name] = min(best[name], (time.perf_counter() - start) / count)
        for name, seconds in best.items():
            print(f"| {case} | {name} | {1e6 * seconds:.1f} |")


if __name__ == "__main__":
    main()
