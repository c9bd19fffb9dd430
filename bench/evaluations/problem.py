"""What a solver is given for one run, and how its points are judged."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

GAPS = [10.0**exponent for exponent in range(1, -9, -1)]
EVALUATIONS_PER_VARIABLE = 1000


class Case(NamedTuple):
    """Names one run of a suite."""

    function: int
    dimension: int
    instance: int

    @property
    def seed(self) -> int:
        return 1_000_000 * self.dimension + 1000 * self.function + self.instance

    @property
    def budget(self) -> int:
        return EVALUATIONS_PER_VARIABLE * self.dimension


@dataclass(frozen=True)
class Problem:
    fun: Callable[[np.ndarray], float]
    targets: list[float]  # easiest first
    x0: np.ndarray
    restart_point: Callable[[], np.ndarray]  # for the peers: natevo picks its own
    sigma0: float | None = None  # None leaves the scale of each variable to the solver
    bounds: np.ndarray | None = None  # one (low, high) row per variable
    integers: int = 0  # the number of leading variables that are integers
    constraint: Callable[[np.ndarray], np.ndarray] | None = None  # feasible where all are <= 0
    noise_free_best: Callable[[], float] | None = None  # hidden from solvers; None without noise
