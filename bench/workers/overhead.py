"""Microseconds per point of suggest and observe, beside those of ask and tell."""

import time
from collections import deque
from collections.abc import Callable

import natevo
import numpy as np

from ..evaluations.report import table

POINTS = 4000
POPSIZE = 16
VALUES = np.random.default_rng(1).random(POINTS).tolist()


def by_generation(optimizer: natevo.Optimizer) -> None:
    for first in range(0, POINTS, POPSIZE):
        optimizer.ask()
        optimizer.tell(VALUES[first : first + POPSIZE])


def by_trial(optimizer: natevo.Optimizer) -> None:
    out = deque(optimizer.suggest() for _ in range(POPSIZE // 2))
    for value in VALUES:
        out.append(optimizer.suggest())
        optimizer.observe(out.popleft(), value)


def microseconds(loop: Callable[[natevo.Optimizer], None], method: str) -> float:
    times = []
    for seed in range(7):
        optimizer = natevo.Optimizer(np.ones(10), method=method, popsize=POPSIZE, seed=seed)
        start = time.perf_counter()
        loop(optimizer)
        times.append(time.perf_counter() - start)
    return min(times) / POINTS * 1e6


if __name__ == "__main__":
    rows = [
        [method, *(f"{microseconds(loop, method):.2f}" for loop in (by_generation, by_trial))]
        for method in ("snes", "xnes", "archive-nes")
    ]
    print(table(["d = 10", "ask and tell", "suggest and observe"], rows))
