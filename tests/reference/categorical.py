"""The natural gradient for independent choices, with the step rule of ASNG (Akimoto et al., 2019).

It works in the free parameters (all probabilities but the last of each choice) with an explicit
Fisher matrix, where the library uses a closed form over all of them.
"""

import numpy as np

from .population import by_rank, utilities


class Categorical:
    def __init__(self, counts, popsize):
        self.p = [np.full(count, 1 / count) for count in counts]
        self.u = utilities(popsize)
        self.free = sum(counts) - len(counts)
        self.delta, self.path, self.path_weight = 1.0, np.zeros(sum(counts)), 0.0

    def tell(self, picks, values):
        """`picks` has a row of indices for each sample."""
        u = by_rank(self.u, values)
        steps, length2 = [], 0.0
        for p, picked in zip(self.p, picks.T, strict=True):
            one_hot = np.eye(len(p))
            scores = one_hot[:, :-1] / p[:-1] - one_hot[:, -1:] / p[-1]
            fisher = scores.T @ (p[:, None] * scores)
            step = np.linalg.solve(fisher, u @ scores[picked])
            length2 += step @ fisher @ step
            steps.append(np.append(step, -step.sum()))
        length = np.sqrt(length2)
        if length < 1e-9:
            return

        beta = self.delta / np.sqrt(self.free)
        direction = np.concatenate(steps) / np.sqrt(np.concatenate(self.p)) / length
        rate = min(self.delta / length, 0.25)
        self.path = (1 - beta) * self.path + np.sqrt(beta * (2 - beta)) * direction
        self.path_weight = (1 - beta) ** 2 * self.path_weight + beta * (2 - beta)
        self.delta *= np.exp(beta * (self.path @ self.path / 1.5 - self.path_weight))
        self.delta = min(self.delta, np.sqrt(self.free))
        self.p = [self._with_margin(p + rate * s) for p, s in zip(self.p, steps, strict=True)]

    def _with_margin(self, p):
        least = (1 - 0.73 ** (1 / len(self.p))) / (len(p) - 1)
        p = np.maximum(p, least)
        return p - (p.sum() - 1) * (p - least) / (p - least).sum()
