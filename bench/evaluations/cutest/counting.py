"""One run of a solver: count its evaluations and note each improvement."""

import faulthandler
import warnings
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from .problems import Outputs, Problem

BUDGET = 200  # evaluations for each of d + 1
NOISE = 1e-3
TOLERANCE = 1e-6
MOST_REPEATS = 1000
TIMEOUT_SECONDS = 900


class Done(BaseException):
    """Ends a solver from inside its objective."""


class Counted:
    """Asking for the objective and the constraints at one point is one evaluation."""

    def __init__(self, problem: Problem, suite: str, stop_at: float) -> None:
        self.problem, self._stop_at = problem, stop_at
        self.noisy, self.squares = suite.endswith("noisy"), suite.startswith("squares")
        self.seed = zlib.crc32(problem.name.encode()) % 2**31
        self.budget = BUDGET * (len(problem.x0) + 1)
        self.evaluations = self._repeats = 0
        self._rng = np.random.default_rng(self.seed)
        self._best = np.inf
        self._log: list[tuple[int, float]] = []
        self._seen: dict[bytes, Outputs] = {}

    def __call__(self, x: Any) -> Outputs:
        x, p = np.asarray(x, float), self.problem
        if not self.noisy and x.tobytes() in self._seen:
            self._repeats += 1
            if self._repeats > MOST_REPEATS:
                raise Done
            return self._seen[x.tobytes()]
        if self.evaluations >= self.budget or self._best <= self._stop_at:
            raise Done
        self.evaluations, self._repeats = self.evaluations + 1, 0
        f, g, h, r = self._seen[x.tobytes()] = p(x)
        violation = np.max(np.concatenate([[0], -g, abs(h), p.low - x, x - p.high]))
        if violation <= TOLERANCE and f < self._best:
            self._best = f
            self._log.append((self.evaluations, f))
        if self.noisy:
            f = f * (1 + NOISE * self._rng.standard_normal())
            r = r * (1 + NOISE * self._rng.standard_normal(len(r)))
        return Outputs(f, g, h, r)

    def objective(self, x: Any) -> float:
        return self(x).value

    def residuals(self, x: Any) -> np.ndarray:
        return self(x).residuals.copy()

    def constraints(self) -> list[dict[str, Any]]:
        kinds = [("ineq", 1, self.problem.inequalities), ("eq", 2, self.problem.equalities)]
        return [{"type": t, "fun": lambda x, k=k: self(x)[k].copy()} for t, k, n in kinds if n]

    def hits(self, targets: list[float]) -> list[int]:
        """The evaluations spent up to each target that was reached."""
        firsts = (next((n for n, f in self._log if f <= target), None) for target in targets)
        return [n for n in firsts if n]


Solver = Callable[[Counted], None]


def run(solve: Solver, problem: Problem, suite: str, stop_at: float, is_peer: bool) -> Counted:
    """A peer that gives up with an exception keeps what it has reached."""
    counted = Counted(problem, suite, stop_at)
    faulthandler.dump_traceback_later(TIMEOUT_SECONDS, exit=True)
    with warnings.catch_warnings(action="ignore"), suppress(Done, *[Exception] * is_peer):
        solve(counted)
    faulthandler.cancel_dump_traceback_later()
    return counted
