"""The rows for the options of `minimize`, at sizes that nobody tuned to, and their work."""

import itertools
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .cases import Feature, Work
from .timing import MEASURING_SECONDS, Timing, call_time, elapsed

BOUND = 5
CHOICES = 4

OPTIONS = [
    Feature("options", label, work, work, "fastest peer", "option-peers")
    for task, label, methods, sizes in [
        ("bounded_run", "per evaluation, with bounds", ["crfmnes"], (3, 17, 61, 333)),
        ("bounded_run", "per evaluation, with bounds", ["auto"], (3, 17, 61)),
        ("watched_run", "per evaluation, with a callback and history", ["crfmnes"], (3, 61, 4097)),
        ("typed_run", "per evaluation, reals, integers and choices", ["auto"], (3, 17, 61)),
        ("constrained_run", "per evaluation, two constraints", ["auto"], (3, 17, 61)),
        ("noisy_run", "per evaluation, with noise", ["auto"], (3, 17, 61)),
        ("checkpoint", "saving to disk and loading", ["xnes"], (3, 61, 333)),
        ("own_distribution", "per generation, a distribution in Python", ["nes"], (3, 17, 61)),
    ]
    for method in methods
    for d in sizes
    for work in [Work(task, method, d, 16 if method == "crfmnes" else 0)]
] + [
    Feature("fit", f"a whole fit to {count:,} residuals", work, work, "SciPy", "option-peers")
    for d, count in [(3, 12), (40, 500), (12, 20_000)]
    for work in [Work("fit", "auto", d, options={"residuals": count})]
]


def budget(work: Work) -> int:
    """Too few evaluations for any contender to converge."""
    return min(100 * work.d, 3000)


def bumpy(x: Any) -> float:
    """Cheap, and no quadratic, which a model would solve at once."""
    return float(np.abs(x).sum())


def run_time(work: Work, run: Callable[[Callable[[Any], float], int], Any]) -> Timing:
    """Per evaluation, beyond the objective. `run(objective, budget)` is a whole run."""
    times: list[float] = []
    calls = 0

    def objective(x: Any) -> float:
        nonlocal calls
        calls += 1
        return bumpy(x)

    deadline = time.perf_counter() + MEASURING_SECONDS
    while len(times) < 2 or time.perf_counter() < deadline:
        calls = 0
        times.append(elapsed(lambda: run(objective, budget(work))) / calls)
    point = np.ones(work.d)
    own = min(elapsed(lambda: list(map(objective, [point] * 200))) for _ in range(20)) / 200
    return Timing(min(times) - own)


def fit_time(work: Work, solve: Callable[..., Any]) -> Timing:
    """A noisy regression, the objective included. `solve(residuals, x0)` gives a result."""
    rng, count = np.random.default_rng(0), work.options["residuals"]
    A = rng.standard_normal((count, work.d)) / np.sqrt(work.d)
    y = np.tanh(A @ rng.normal(0, 0.5, work.d)) + rng.normal(0, 0.01, count)

    def run() -> None:
        if not solve(lambda x: np.tanh(A @ x) - y, np.zeros(work.d)).success:
            raise RuntimeError("the fit did not converge")

    return Timing(call_time(run))


def with_noise(objective: Callable[[Any], float]) -> Callable[[Any], float]:
    noise = itertools.cycle(np.random.default_rng(0).standard_normal(10_007).tolist())
    return lambda x: objective(x) + next(noise)


def kinds(work: Work) -> tuple[int, int, int]:
    """How many of the variables are reals, integers and choices."""
    return work.d - 2 * (work.d // 3), work.d // 3, work.d // 3


def slack(x: NDArray[np.float64]) -> list[float]:
    """Feasible where both are at least 0."""
    return [x[0] - 1, x[1] + x[2] - 1]


class Laplace:
    """Centres, then the logarithms of the widths."""

    def __init__(self, d: int) -> None:
        self.d, self.parameters = d, np.zeros(2 * d)

    def sample(self, n: int, seed: int) -> NDArray[np.float64]:
        noise = np.random.default_rng(seed).laplace(size=(n, self.d))
        return self.parameters[: self.d] + np.exp(self.parameters[self.d :]) * noise

    def score(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        precision = np.exp(-self.parameters[self.d :])
        z = (points - self.parameters[: self.d]) * precision
        return np.hstack([np.sign(z) * precision, np.abs(z) - 1])


def laplace_work(work: Work) -> Work:
    return Work(work.task, work.method, work.d, 2 * (2 * work.d + 1))
