"""Wall clock to 1e-8 on cheap functions called from Python, beside modcma's compiled CMA-ES."""

import argparse
import time
from collections.abc import Callable

import modcma
import natevo
import numpy as np

from . import coco, report
from .problem import Case, Problem

FUNCTIONS = [1, 2, 6, 8, 10, 11, 12, 14]
DIMENSIONS = [4, 9, 19, 37]
# Enough that both sides get there. A run that does not is charged what it took, and counted.
EVALUATIONS_PER_VARIABLE = 20_000

type Solver = Callable[[Problem, Case], float]


def with_natevo(problem: Problem, case: Case) -> float:
    return natevo.minimize(
        problem.fun,
        problem.x0,
        problem.sigma0,
        target=problem.targets[-1],
        max_evals=EVALUATIONS_PER_VARIABLE * case.dimension,
        seed=case.seed,
    ).fun


def with_modcma(problem: Problem, case: Case) -> float:
    return modcma.fmin(
        problem.fun,
        x0=problem.x0,
        sigma0=problem.sigma0,
        target=problem.targets[-1],
        budget=EVALUATIONS_PER_VARIABLE * case.dimension,
        seed=case.seed,
        active=True,
        restart_strategy="IPOP",
    )[1]


def seconds(solver: Solver, case: Case) -> tuple[float, bool]:
    with coco.plain(case) as problem:
        start = time.perf_counter()
        value = solver(problem, case)
        return time.perf_counter() - start, value <= problem.targets[-1]


def row(d: int, instances: range) -> list[str]:
    sides = (with_natevo, with_modcma)
    for solver in sides:
        seconds(solver, Case(1, d, 1))
    runs = np.array(
        [[[seconds(s, Case(f, d, i)) for s in sides] for i in instances] for f in FUNCTIONS]
    )
    logarithms = np.log(runs[..., 0])
    ours, theirs = 1e3 * np.exp(logarithms.mean(axis=(0, 1)))
    each = np.exp(np.diff(logarithms.mean(axis=1))[:, 0])
    missed = " / ".join(f"{count:.0f}" for count in (1 - runs[..., 1]).sum(axis=(0, 1)))
    return [str(d), *(f"{x:.2f}" for x in (ours, theirs, theirs / ours, *each)), missed]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dimensions", type=int, nargs="*", default=DIMENSIONS)
    parser.add_argument("--tune", action="store_true", help="instances 1-3 in place of 6-10")
    arguments = parser.parse_args()
    instances = range(1, 4) if arguments.tune else range(6, 11)
    header = ["d", "natevo, ms", "modcma, ms", "Ratio", *(f"f{f}" for f in FUNCTIONS), "Unsolved"]
    print(report.table(header, [row(d, instances) for d in arguments.dimensions]))


if __name__ == "__main__":
    main()
