"""Trains a network of 1,217 weights to swing up Gymnasium's Pendulum, on two worker processes."""

import gymnasium
import natevo
import numpy as np
from numpy.typing import NDArray

Network = dict[str, dict[str, NDArray[np.float64]]]


def network(seed: int) -> Network:
    rng = np.random.default_rng(seed)
    shapes = {"input": (3, 32), "hidden": (32, 32), "output": (32, 1)}
    return {
        name: {"weights": rng.normal(0, inputs**-0.5, (inputs, outputs)), "bias": np.zeros(outputs)}
        for name, (inputs, outputs) in shapes.items()
    }


def episode(policy: Network, seed: int) -> float:
    """All policies of a generation get the same seed, so they meet the same start."""
    with gymnasium.make("Pendulum-v1") as environment:
        signal, _ = environment.reset(seed=seed)
        total, over = 0.0, False
        while not over:
            for layer in policy.values():
                signal = np.tanh(signal @ layer["weights"] + layer["bias"])
            signal, reward, terminated, truncated, _ = environment.step(np.float32(2 * signal))
            total += float(reward)
            over = terminated or truncated
    return total


def mean_return(policy: Network, episodes: int = 100) -> float:
    return float(np.mean([episode(policy, seed) for seed in range(episodes)]))


def train(episodes: int = 20_000, seed: int = 1, progress: bool = False) -> natevo.Result:
    return natevo.maximize(
        episode,
        network(seed),
        pass_seed=True,
        max_evals=episodes,
        seed=seed,
        workers=2,
        progress=progress,
    )


if __name__ == "__main__":
    print("mean return on 100 new episodes:", mean_return(train(progress=True).x))
