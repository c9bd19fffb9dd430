"""archive-nes against its own rank step, on functions that no quadratic fits."""

from collections.abc import Callable

import natevo
import numpy as np

from . import report

SEEDS = range(10)
# Dimension and population size; None is the default.
SIZES = [(2, None), (5, None), (10, None), (20, None), (10, 100)]
GOAL = 1e-8

# Each maps q, a rotated quadratic, to what the optimiser sees.
DISGUISES: dict[str, Callable[[float, np.random.Generator], float]] = {
    "ln q": lambda q, _: np.log(q),
    "fourth root of q": lambda q, _: q**0.25,
    "staircase: floor(log2 q)": lambda q, _: np.floor(np.log2(q)),
    "staircase of growing steps: 1000^floor(log2 q)": lambda q, _: 1e3 ** np.floor(np.log2(q)),
    "two in five are outliers": lambda q, rng: (
        q * 10 ** rng.uniform(0, 12) if rng.random() < 0.4 else q
    ),
}


def evaluations(
    disguise: str, d: int, popsize: int | None, condition: float, seed: int, model: bool
) -> int:
    """The evaluations until q is below the goal. A run that misses it costs its whole budget."""
    rng = np.random.default_rng(seed)
    rotation = np.linalg.qr(rng.standard_normal((d, d)))[0]
    axes = np.geomspace(1, condition**0.5, d)[:, None] * rotation

    def fun(x: np.ndarray) -> float:
        y = axes @ x
        q = y @ y
        return DISGUISES[disguise](q, rng) if q > GOAL else -1e3

    method = natevo.ArchiveNES(model=model)
    x0 = rng.uniform(-4, 4, d)
    return natevo.minimize(
        fun, x0, 2, method=method, target=-1e3, max_evals=5000 * d, popsize=popsize, seed=seed
    ).nfev


def main() -> None:
    rows = []
    for disguise in DISGUISES:
        for condition in (1, 1e6):
            rows.append([disguise, f"{condition:g}"])
            for size in SIZES:
                full, alone = (
                    np.log([evaluations(disguise, *size, condition, seed, model) for seed in SEEDS])
                    for model in (True, False)
                )
                rows[-1].append(f"{np.exp((full - alone).mean()):.2f}")
    sizes = [f"d = {d}" + (f", popsize {popsize}" if popsize else "") for d, popsize in SIZES]
    print("Evaluations with the model over those without; above 1, the model costs.\n")
    print(report.table(["Function", "Condition", *sizes], rows))


if __name__ == "__main__":
    main()
