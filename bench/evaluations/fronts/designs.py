"""pymoo's problems: natevo's hypervolume after 500 evaluations, and NSGA-II's after 1,500."""

import json
from collections.abc import Iterable
from pathlib import Path

import moocore
import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.problems import get_problem
from pymoo.problems.multi import SRN

from .solvers import evolve

STORED = Path(__file__).parents[1] / "peers" / "designs.nsga-ii.json"
NAMES = [
    *("bnh", "osy", "srn", "tnk", "truss2d", "welded_beam", "carside"),
    *(f"zdt{number}" for number in (1, 2, 3, 4, 6)),
    *(f"dtlz{number}" for number in range(1, 8)),
]
OUR_BUDGET, PEER_BUDGET = 500, 1500
POPULATIONS = (20, 50, 100)
SEEDS = range(6, 11)


def _problem(name: str):
    return SRN() if name == "srn" else get_problem(name)


def _median_volume(runs: Iterable[np.ndarray], ideal, nadir) -> float:
    scaled = [(values - ideal) / np.subtract(nadir, ideal) for values in runs]
    return float(np.median([moocore.hypervolume(values, ref=1.1) for values in scaled]))


def record(name: str) -> dict:
    """The box is that of the front of all the peer's runs, so natevo has no say in it."""
    runs = {
        size: [evolve(NSGA2(pop_size=size), _problem(name), PEER_BUDGET, seed) for seed in SEEDS]
        for size in POPULATIONS
    }
    runs = {size: [v[np.isfinite(v).all(axis=1)] for v in each] for size, each in runs.items()}
    front = moocore.filter_dominated(np.concatenate([v for each in runs.values() for v in each]))
    box = {"ideal": front.min(axis=0).tolist(), "nadir": front.max(axis=0).tolist()}
    return box | {"volumes": {size: _median_volume(each, **box) for size, each in runs.items()}}


def _front(name: str, seed: int) -> np.ndarray:
    import natevo

    problem = _problem(name)

    def simulate(x):
        values, excess = problem.evaluate(x, return_values_of=["F", "G"])
        return natevo.Outcome(values, inequalities=-excess)

    # The middle of the box solves most of DTLZ.
    x0 = np.random.default_rng(seed).uniform(problem.xl, problem.xu)
    bounds = np.column_stack([problem.xl, problem.xu])
    return natevo.pareto(simulate, x0, bounds=bounds, max_evals=OUR_BUDGET, seed=seed).fun


def compare(seeds: Iterable[int]) -> dict[str, tuple[float, float]]:
    """The median hypervolume of natevo, and of the peer at its best population."""
    stored = json.loads(STORED.read_text())["problems"]
    return {
        name: (
            _median_volume([_front(name, seed) for seed in seeds], peer["ideal"], peer["nadir"]),
            max(peer["volumes"].values()),
        )
        for name, peer in stored.items()
    }
