"""Trains a linear policy for Gymnasium's CartPole on two worker processes."""

from collections.abc import Iterable

import gymnasium
import natevo
import numpy as np
from numpy.typing import NDArray

LONGEST_EPISODE = 500


def mean_return(weights: NDArray[np.float64], seeds: Iterable[int]) -> float:
    """The episodes start from fixed seeds, so the same weights always get the same value."""
    returns = []
    with gymnasium.make("CartPole-v1") as environment:
        for seed in seeds:
            observation, _ = environment.reset(seed=seed)
            total, over = 0.0, False
            while not over:
                action = int(observation @ weights > 0)
                observation, reward, terminated, truncated, _ = environment.step(action)
                total += float(reward)
                over = terminated or truncated
            returns.append(total)
    return float(np.mean(returns))


def train(episodes: int = 20, progress: bool = False) -> natevo.Result:
    return natevo.maximize(
        mean_return,
        np.zeros(4),
        1.0,
        args=(range(episodes),),
        method="snes",
        target=LONGEST_EPISODE,
        max_evals=2000,
        seed=1,
        workers=2,
        progress=progress,
    )


if __name__ == "__main__":
    result = train(progress=True)
    print(result)
    print("mean return on 100 new episodes:", mean_return(result.x, range(1000, 1100)))
