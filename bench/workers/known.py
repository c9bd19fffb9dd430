"""The new evaluations that 300 known points save on BBOB's unimodal functions, against x0=best."""

import argparse
from itertools import product

import natevo
import numpy as np

from ..evaluations import coco
from ..evaluations.problem import GAPS, Case
from ..evaluations.report import table
from .__main__ import GROUPS, numbers

KNOWN = 300
GAP = 1e-3


def counts(case: Case) -> tuple[int, int]:
    """With the known points, and with their best as x0. A miss costs twice the budget."""
    with coco.plain(case) as problem:
        points = np.random.default_rng(case.seed).uniform(-5, 5, (KNOWN, case.dimension))
        values = [problem.fun(x) for x in points]
        options = {"sigma0": problem.sigma0, "max_evals": case.budget, "seed": case.seed}
        options["target"] = problem.targets[GAPS.index(GAP)]
        results = (
            natevo.minimize(problem.fun, problem.x0, known=(points, values), **options),
            natevo.minimize(problem.fun, points[np.argmin(values)], **options),
        )
    first, second = (result.nfev if result.success else 2 * case.budget for result in results)
    return max(first, 1), second


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.workers.known", description=__doc__)
    parser.add_argument("--instances", type=numbers, default=[6, 7, 8, 9, 10], help="tune on 1-5")
    instances, functions = parser.parse_args().instances, GROUPS["unimodal"]
    rows = []
    for d in (5, 10):
        found = np.array([counts(Case(f, d, i)) for f, i in product(functions, instances)])
        logs = np.log(found[:, 0] / found[:, 1]).reshape(len(functions), -1).mean(axis=1)
        rows.append([str(d), *(f"{share:.2f}" for share in np.exp([logs.mean(), *logs]))])
    print(table(["d", "all", *(f"f{f}" for f in functions)], rows))


if __name__ == "__main__":
    main()
