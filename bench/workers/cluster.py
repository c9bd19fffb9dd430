"""Workers on a simulated clock. Run times are log-uniform from 1 to 10."""

import heapq
import math
from itertools import count
from typing import Any

import numpy as np

from ..evaluations.problem import Case, Problem

TIME_PER_VARIABLE = 400
TIMEOUT = 30.0


class Finished(Exception):
    """Ends a solver at the last target, or when the time is up."""


class Cluster:
    """A share `hanging` of the evaluations runs until the timeout, and fails."""

    def __init__(self, problem: Problem, case: Case, workers: int, hanging: float) -> None:
        self.workers = workers
        self.hits: list[float] = []
        """The time at which each target was reached."""
        self._fun, self._targets = problem.fun, problem.targets[::-1]
        self._hanging, self._limit = hanging, TIME_PER_VARIABLE * case.dimension
        self._rng, self._order = np.random.default_rng([case.seed, workers]), count()
        self._now = 0.0
        self._running: list[tuple[float, int, Any, float]] = []

    @property
    def has_room(self) -> bool:
        return len(self._running) < self.workers

    def start(self, key: Any, x: np.ndarray) -> None:
        length, luck = self._rng.random(2).tolist()
        time, value = (TIMEOUT, math.nan) if luck < self._hanging else (10**length, self._fun(x))
        heapq.heappush(self._running, (self._now + time, next(self._order), key, value))

    def finish_one(self) -> tuple[Any, float]:
        self._now, _, key, value = heapq.heappop(self._running)
        if self._now > self._limit:
            raise Finished
        while value <= self._targets[-1]:
            self.hits.append(self._now)
            self._targets.pop()
            if not self._targets:
                raise Finished
        return key, value

    def evaluate(self, points: np.ndarray) -> list[float]:
        """Waits for all of them."""
        values = {}
        for row, x in enumerate(points):
            if not self.has_room:
                values.update([self.finish_one()])
            self.start(row, x)
        while self._running:
            values.update([self.finish_one()])
        return [values[row] for row in range(len(points))]
