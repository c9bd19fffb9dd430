"""Draws the README's picture: python python/examples/plot_run.py docs/images/run.png"""

import sys

import natevo
import numpy as np
from numpy.typing import NDArray


def rosenbrock(x: NDArray[np.float64]) -> float:
    return float(np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2))


def draw(path: str) -> None:
    result = natevo.minimize(rosenbrock, np.zeros(8), 0.5, target=1e-12, seed=1)
    result.plot().savefig(path, dpi=80)


if __name__ == "__main__":
    draw(sys.argv[1] if len(sys.argv) > 1 else "run.png")
