"""Wall clock to 1e-8 on cheap functions called from Python, beside modcma's compiled CMA-ES."""

import argparse
import time
from collections.abc import Callable
from typing import NamedTuple

import modcma
import natevo
import numpy as np

from . import coco, report
from .problem import Case, Problem

FUNCTIONS = [1, 2, 6, 8, 10, 11, 12, 14]
DIMENSIONS = [4, 9, 19, 37]
# Enough that both sides get there. A run that does not is charged what it took, and counted.
EVALUATIONS_PER_VARIABLE = 20_000


class Finish(NamedTuple):
    value: float
    evaluations: int


type Solver = Callable[[Problem, Case], Finish]


def with_natevo(problem: Problem, case: Case) -> Finish:
    result = natevo.minimize(
        problem.fun,
        problem.x0,
        problem.sigma0,
        target=problem.targets[-1],
        max_evals=EVALUATIONS_PER_VARIABLE * case.dimension,
        seed=case.seed,
    )
    return Finish(result.fun, result.nfev)


def with_modcma(problem: Problem, case: Case) -> Finish:
    _, value, evaluations, _ = modcma.fmin(
        problem.fun,
        x0=problem.x0,
        sigma0=problem.sigma0,
        target=problem.targets[-1],
        budget=EVALUATIONS_PER_VARIABLE * case.dimension,
        seed=case.seed,
        active=True,
        restart_strategy="IPOP",
    )
    return Finish(value, evaluations)


def timed(solver: Solver, case: Case) -> tuple[float, int, bool]:
    """The seconds, the evaluations, and whether the target was missed."""
    with coco.plain(case) as problem:
        start = time.perf_counter()
        value, evaluations = solver(problem, case)
        return time.perf_counter() - start, evaluations, value > problem.targets[-1]


def row(d: int, instances: range) -> list[str]:
    sides = (with_natevo, with_modcma)
    for solver in sides:
        timed(solver, Case(1, d, 1))
    runs = np.array(
        [[[timed(s, Case(f, d, i)) for s in sides] for i in instances] for f in FUNCTIONS]
    )
    logarithms = np.log(runs[..., :2]).mean(axis=1)
    seconds, evaluations = np.exp(logarithms.mean(axis=0)).T
    each = np.exp(np.diff(logarithms[..., 0]))[:, 0]
    return [
        str(d),
        "{:.1f} / {:.1f}".format(*1e3 * seconds),
        "{:.0f} / {:.0f}".format(*evaluations),
        "{:.0f} / {:.0f}".format(*runs[..., 2].sum(axis=(0, 1))),
        *(f"{ratio:.2f}" for ratio in (seconds[1] / seconds[0], *each)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dimensions", type=int, nargs="*", default=DIMENSIONS)
    parser.add_argument("--tune", action="store_true", help="instances 1-3 in place of 6-10")
    arguments = parser.parse_args()
    instances = range(1, 4) if arguments.tune else range(6, 11)
    header = ["d", "ms, natevo / modcma", "Evaluations", "Unsolved", "Ratio"]
    header += [f"f{f}" for f in FUNCTIONS]
    print(report.table(header, [row(d, instances) for d in arguments.dimensions]))


if __name__ == "__main__":
    main()
