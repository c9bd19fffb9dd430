"""How busy 32 threads are kept by an objective that sleeps: `python -m bench.busy`."""

import time
from concurrent.futures import ThreadPoolExecutor

import natevo
import numpy as np

WORKERS, EVALUATIONS = 32, 3200


def busy_share(dimension: int, varied: bool, asynchronous: bool) -> float:
    """The time asleep over the time that all workers had, from the call to its return."""
    rng = np.random.default_rng(1)
    slept: list[float] = []

    def rosenbrock(x: np.ndarray) -> float:
        seconds = 0.02 * 10 ** rng.random() if varied else 0.05
        time.sleep(seconds)
        slept.append(seconds)
        return float(np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2))

    with ThreadPoolExecutor(WORKERS) as pool:
        started = time.perf_counter()
        natevo.minimize(
            rosenbrock,
            np.zeros(dimension),
            workers=pool,
            asynchronous=asynchronous,
            max_evals=EVALUATIONS,
            seed=1,
        )
        return sum(slept) / (WORKERS * (time.perf_counter() - started))


if __name__ == "__main__":
    print("| Sleeps | `asynchronous` | d = 5 | d = 20 |\n| --- | --- | --- | --- |")
    for varied, asynchronous in [(False, False), (True, False), (True, True)]:
        shares = " | ".join(f"{busy_share(d, varied, asynchronous):.0%}" for d in (5, 20))
        print(f"| {'20 to 200 ms' if varied else '50 ms'} | {asynchronous} | {shares} |")
