"""Calibrates a Lotka-Volterra model whose rates span nine orders of magnitude.

Algae, at about 1e9 cells a litre, are grazed by rotifers. The counts are simulated from known
rates, with 5% measurement error. The search is told only that each rate lies in 1e-10 to 10.

The counts cover 1.7 cycles, and a model that does not oscillate at all is a wide local optimum. So
the run has a budget, which it spends on searching further.
"""

import math

import natevo
import numpy as np
from numpy.typing import NDArray

TRUE_RATES = {"growth": 1.1, "grazing": 4e-5, "conversion": 5e-10, "death": 0.6}
FIRST_COUNTS = 2e9, 1e4
DAYS, STEPS_PER_DAY = 15, 4


def log_counts(rates: dict[str, float]) -> NDArray[np.float64]:
    """The logarithms of both counts on each day, by the classical Runge-Kutta method."""

    def slope(prey: float, predators: float) -> tuple[float, float]:
        return (
            rates["growth"] - rates["grazing"] * math.exp(predators),
            rates["conversion"] * math.exp(prey) - rates["death"],
        )

    u, v = map(math.log, FIRST_COUNTS)
    h, days = 1 / STEPS_PER_DAY, []
    for _ in range(DAYS):
        for _ in range(STEPS_PER_DAY):
            a = slope(u, v)
            b = slope(u + h / 2 * a[0], v + h / 2 * a[1])
            c = slope(u + h / 2 * b[0], v + h / 2 * b[1])
            d = slope(u + h * c[0], v + h * c[1])
            u += h / 6 * (a[0] + 2 * b[0] + 2 * c[0] + d[0])
            v += h / 6 * (a[1] + 2 * b[1] + 2 * c[1] + d[1])
        days.append((u, v))
    return np.array(days)


MEASURED = log_counts(TRUE_RATES) + np.random.default_rng(0).normal(0, 0.05, (DAYS, 2))


def misfits(rates: dict[str, float]) -> NDArray[np.float64] | float:
    try:
        return log_counts(rates) - MEASURED
    except OverflowError:
        return math.nan  # A failed evaluation, which ranks last.


def calibrate(seed: int = 1, target: float | None = None) -> natevo.Result:
    rates = {name: natevo.Real(1e-10, 10, log=True) for name in TRUE_RATES}
    return natevo.least_squares(misfits, rates, max_evals=4000, target=target, seed=seed)


if __name__ == "__main__":
    for seed in range(10):
        result = calibrate(seed)
        found = ", ".join(f"{name} {rate:.3g}" for name, rate in result.x.items())
        print(f"seed {seed}: sum of squares {result.fun:.5f}, {found}")
    print(f"the true rates: sum of squares {np.square(misfits(TRUE_RATES)).sum():.5f}")
