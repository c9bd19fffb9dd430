"""Least-squares fits from NIST's Statistical Reference Datasets (see nist/README.md)."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from .problem import GAPS, Case, Problem

FOLDER = Path(__file__).parent / "nist"

# The formula in each file's header, with b counted from 0; in NIST's order of difficulty.
MODELS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "Misra1a": lambda b, x: b[0] * (1 - np.exp(-b[1] * x)),
    "Chwirut2": lambda b, x: np.exp(-b[0] * x) / (b[1] + b[2] * x),
    "Gauss1": lambda b, x: (
        b[0] * np.exp(-b[1] * x)
        + b[2] * np.exp(-(((x - b[3]) / b[4]) ** 2))
        + b[5] * np.exp(-(((x - b[6]) / b[7]) ** 2))
    ),
    "DanWood": lambda b, x: b[0] * x ** b[1],
    "Kirby2": lambda b, x: (b[0] + b[1] * x + b[2] * x**2) / (1 + b[3] * x + b[4] * x**2),
    "MGH17": lambda b, x: b[0] + b[1] * np.exp(-x * b[3]) + b[2] * np.exp(-x * b[4]),
    "Roszman1": lambda b, x: b[0] - b[1] * x - np.arctan(b[2] / (x - b[3])) / np.pi,
    "MGH09": lambda b, x: b[0] * (x**2 + x * b[1]) / (x**2 + x * b[2] + b[3]),
    "Thurber": lambda b, x: (
        (b[0] + b[1] * x + b[2] * x**2 + b[3] * x**3) / (1 + b[4] * x + b[5] * x**2 + b[6] * x**3)
    ),
    "BoxBOD": lambda b, x: b[0] * (1 - np.exp(-b[1] * x)),
    "Eckerle4": lambda b, x: b[0] / b[1] * np.exp(-0.5 * ((x - b[2]) / b[1]) ** 2),
    "Rat43": lambda b, x: b[0] / (1 + np.exp(b[1] - b[2] * x)) ** (1 / b[3]),
}
NAMES = dict(enumerate(MODELS, start=1))


class Regression:
    """One data set. Every NIST file has its parameters from line 41 and its data from line 61."""

    def __init__(self, name: str) -> None:
        lines = (FOLDER / f"{name}.dat").read_text().splitlines()
        table = np.loadtxt([line.split("=")[1] for line in lines[40:60] if "=" in line])
        self.starts, self.certified, self.certified_errors = table[:, :2].T, *table[:, 2:].T
        summary = next(line for line in lines if line.startswith("Residual Sum of Squares"))
        self.certified_sum = float(summary.split(":")[1])
        self.y, self.x = np.loadtxt(lines[60:], unpack=True)
        self.model = MODELS[name]

    def residuals(self, b: np.ndarray) -> np.ndarray:
        return self.y - self.model(b, self.x)

    def __call__(self, b: np.ndarray) -> float:
        residuals = self.residuals(b)
        total = float(residuals @ residuals)
        return math.inf if math.isnan(total) else total


def dimension(function: int) -> int:
    return len(Regression(NAMES[function]).certified)


@contextmanager
def problem(case: Case) -> Iterator[Problem]:
    """Odd instances begin at NIST's far start, even ones at its near start."""
    fit = Regression(NAMES[case.function])
    if not math.isclose(fit(fit.certified), fit.certified_sum, rel_tol=GAPS[-1] / 10):
        raise ValueError(f"{NAMES[case.function]}: the model misses NIST's certified residual sum")
    x0 = fit.starts[(case.instance - 1) % 2].copy()
    with np.errstate(all="ignore"):  # far from the fit, the models overflow
        yield Problem(fit, [fit.certified_sum * (1 + gap) for gap in GAPS], x0, x0.copy)
