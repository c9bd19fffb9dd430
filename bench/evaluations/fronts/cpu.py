"""CPU time per evaluation of pareto and of minimize, through runs of 100,000 evaluations."""

import time
from collections.abc import Callable

import cocoex
import natevo
import numpy as np

from ..report import table

DIMENSION = 10
MARKS = (1_000, 10_000, 50_000, 100_000)
# Of bbob: a sphere, Rosenbrock, an ellipsoid and Rastrigin.
PROBLEMS = [(1, 8), (10, 15), (1, 8, 10), (1, 8, 10, 15)]


def _microseconds(solve: Callable, fun: Callable) -> np.ndarray:
    """For each stretch between two marks, less the function's own time."""
    stamps, calls = [time.process_time()], 0

    def counted(x):
        nonlocal calls
        calls += 1
        if calls in MARKS:
            stamps.append(time.process_time())
        return fun(x)

    x0 = np.full(DIMENSION, 2.0)
    solve(counted, x0, bounds=(-5, 5), max_evals=MARKS[-1], seed=1)
    start = time.process_time()
    for _ in range(5000):
        counted(x0)
    own = (time.process_time() - start) / 5000
    return 1e6 * (np.diff(stamps) / np.diff([0, *MARKS]) - own)


def report() -> None:
    rows, lengths = [], np.diff([0, *MARKS])
    functions = {f: cocoex.BareProblem("bbob", f, DIMENSION, 6) for f in PROBLEMS[-1]}
    single = {f: _microseconds(natevo.minimize, function) for f, function in functions.items()}
    for numbers in PROBLEMS:
        parts = [functions[f] for f in numbers]
        ours = _microseconds(natevo.pareto, lambda x, parts=parts: [f(x) for f in parts])
        alone = np.mean([single[f] for f in numbers], axis=0)
        whole = [np.average(times, weights=lengths) for times in (ours, alone)]
        pairs = [f"{a:.1f} / {b:.1f}" for a, b in [*zip(ours, alone, strict=True), whole]]
        rows.append([", ".join(f"f{f}" for f in numbers), *pairs, f"{whole[0] / whole[1]:.2f}"])
    print("In µs: pareto / the mean of minimize on each of its objectives")
    print(table(["Objectives", *(f"To {mark:,}" for mark in MARKS), "All", "Ratio"], rows))
