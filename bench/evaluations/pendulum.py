"""Count the episodes until the network of examples/train_policy.py swings up the pendulum.

The dynamics are those of Gymnasium's Pendulum-v1, compiled with Numba. For speed, the hidden layers
use a rational approximation of tanh.
"""

import argparse
import runpy
from pathlib import Path

import natevo
import numba
import numpy as np

GOAL = -200
TEST_EVERY = 400
EXAMPLE = Path(__file__).parents[2] / "python/examples/train_policy.py"
# Evenly spread over the angles, so that 40 episodes stand for many.
TEST_STARTS = np.column_stack(
    [np.pi * np.linspace(-0.975, 0.975, 40), np.random.default_rng(0).uniform(-1, 1, 40)]
)


@numba.njit(fastmath=True, inline="always")
def squash(a):
    a = min(max(a, np.float32(-3)), np.float32(3))
    return a * (np.float32(27) + a * a) / (np.float32(27) + np.float32(9) * a * a)


@numba.njit(fastmath=True)
def episode(x, angle, speed):
    total, hidden = 0.0, x[128:1152].reshape(32, 32)
    first, second = np.empty(32, np.float32), np.empty(32, np.float32)
    for _ in range(200):
        cos, sin, seen = np.float32(np.cos(angle)), np.float32(np.sin(angle)), np.float32(speed)
        for i in range(32):
            first[i] = squash(x[i] * cos + x[32 + i] * sin + x[64 + i] * seen + x[96 + i])
            second[i] = x[1152 + i]
        for j in range(32):
            for i in range(32):
                second[i] += hidden[j, i] * first[j]
        output = x[1216]
        for i in range(32):
            output += x[1184 + i] * squash(second[i])
        torque = 2 * np.tanh(output)
        total -= ((angle + np.pi) % (2 * np.pi) - np.pi) ** 2 + 0.1 * speed**2 + 0.001 * torque**2
        speed = min(max(speed + 0.05 * (15 * sin + 3 * torque), -8), 8)
        angle += 0.05 * speed
    return total


def episodes_needed(network: dict, seed: int, budget: int, **options: object) -> float:
    search = natevo.Optimizer(network, maximize=True, pass_seed=True, seed=seed, **options)
    rng, rows = np.random.default_rng(seed), np.empty((search.popsize, 1217))
    for used in range(len(rows), budget + 1, len(rows)):
        start = rng.uniform(-np.pi, np.pi), rng.uniform(-1, 1)
        search.tell([episode(x, *start) for x in search.ask(out=rows).astype(np.float32)])
        if used % TEST_EVERY < len(rows):
            parts = [part for layer in search.mean.values() for part in layer.values()]
            mean = np.concatenate(parts, axis=None, dtype=np.float32)
            if np.mean([episode(mean, *start) for start in TEST_STARTS]) >= GOAL:
                return used
    return np.inf


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.evaluations.pendulum", description=__doc__)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--sigma0", type=float)
    parser.add_argument("--episodes", type=int, default=24_000)
    arguments = parser.parse_args()
    network = runpy.run_path(str(EXAMPLE))["network"]
    options = {"method": arguments.method, "sigma0": arguments.sigma0}
    counts = [episodes_needed(network(s), s, arguments.episodes, **options) for s in range(11, 21)]
    print(options, counts, "median", np.median(counts))


if __name__ == "__main__":
    main()
