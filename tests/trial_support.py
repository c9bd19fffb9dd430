"""Workers with uneven run times, on a clock of their own."""

import heapq

import numpy as np


def bowl(x):
    return float(np.sum(np.arange(1, len(x) + 1) * (x - 1) ** 2))


def run_on_workers(optimizer, fun, workers, count, *, lost=0.0, seed=0):
    """Until `count` outcomes are in or it stops. A share `lost` of the trials never comes back."""
    rng, running, now = np.random.default_rng(seed), [], 0.0
    for _ in range(count):
        while len(running) < workers:
            trial = optimizer.suggest()
            if rng.random() >= lost:
                heapq.heappush(running, (now + 10 ** rng.random(), trial.id, trial))
        now, _, trial = heapq.heappop(running)
        optimizer.observe(trial, fun(trial.x))
        if optimizer.stop:
            break
    return optimizer.result
