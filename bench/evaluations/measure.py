"""The figures that sum up a set of runs."""

import math
from collections.abc import Sequence

import numpy as np

from .problem import GAPS, Case
from .runner import Run

Runs = dict[Case, Run]

MISS_IN_BUDGETS = 2


def _costs(runs: Runs, cases: Sequence[Case]) -> np.ndarray:
    """Evaluations to each target: a row per case, infinite where the target was missed."""
    costs = np.full((len(cases), len(GAPS)), np.inf)
    for row, case in zip(costs, cases, strict=True):
        row[: len(runs[case].hits)] = runs[case].hits
    return costs


def ratio(ours: Runs, peer: Runs, cases: Sequence[Case]) -> float:
    """The peer's evaluations over ours: the geometric mean over targets that either reaches."""
    costs = np.array([_costs(peer, cases), _costs(ours, cases)])
    either = np.isfinite(costs).any(axis=0)
    if not either.any():
        return math.nan
    miss = np.array([[MISS_IN_BUDGETS * case.budget] for case in cases])
    theirs, our = np.minimum(costs, miss)
    return float(np.exp(np.log(theirs / our)[either].mean()))


def share_reached(runs: Runs, cases: Sequence[Case]) -> float:
    return float(np.isfinite(_costs(runs, cases)).mean())


def median_to_last_target(runs: Runs, cases: Sequence[Case]) -> float:
    return float(np.median(_costs(runs, cases)[:, -1]))


def cpu_per_evaluation(runs: Runs, cases: Sequence[Case]) -> float:
    return sum(runs[c].cpu_seconds for c in cases) / sum(runs[c].evaluations for c in cases)


def share_within(runs: Runs, cases: Sequence[Case], per_variable: np.ndarray) -> np.ndarray:
    """The share of targets reached within each number of evaluations per variable."""
    costs = _costs(runs, cases) / [[case.dimension] for case in cases]
    return np.searchsorted(np.sort(costs, axis=None), per_variable, side="right") / costs.size
