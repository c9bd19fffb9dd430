"""archive-nes against crfmnes, around the dimension at which "auto" changes over."""

import time

import natevo
import numpy as np

from . import report

BUDGET = 300_000


def cell(method: str, axes: np.ndarray) -> str:
    x0 = np.random.default_rng(1).uniform(-4, 4, len(axes))
    start = time.process_time()
    result = natevo.minimize(
        lambda X: np.square(X @ axes).sum(axis=1),
        x0,
        2,
        method=method,
        target=1e-8,
        max_evals=BUDGET,
        vectorized=True,
        seed=1,
    )
    microseconds = 1e6 * (time.process_time() - start) / result.nfev
    return f"{'' if result.success else 'over '}{result.nfev:,} at {microseconds:.0f} µs"


def main() -> None:
    methods, rows = ["archive-nes", "crfmnes"], []
    for d in (50, 100, 150):
        separable = np.diag(np.geomspace(1, 1e3**0.5, d))
        rotation = np.linalg.qr(np.random.default_rng(d).standard_normal((d, d)))[0]
        for name, axes in {"separable": separable, "rotated": rotation @ separable}.items():
            rows.append([str(d), name, *(cell(method, axes) for method in methods)])
    print(report.table(["d", "Ellipsoid", *methods], rows))


if __name__ == "__main__":
    main()
