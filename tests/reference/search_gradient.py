"""The plain search gradient (Wierstra et al., JMLR 2014): theta += learning_rate S'a / lam."""

import numpy as np
from scipy.linalg import solve_triangular

from .gaussian import CholeskyMethod
from .population import by_rank, utilities


class SearchGradient(CholeskyMethod):
    def __init__(self, mean, sigma, popsize, learning_rate=0.01, shaping="rank", baseline=True):
        super().__init__(mean, sigma, popsize)
        self.learning_rate, self.baseline = learning_rate, baseline
        self.ranked = {"rank": True, "raw": False}[shaping]
        self.table = popsize * utilities(popsize)
        self.lower = np.tri(len(self.mean))

    def tell(self, values):
        z, L = self.z, self.L
        lam, d = z.shape
        a = by_rank(self.table, values) if self.ranked else -np.asarray(values, dtype=float)
        if self.baseline:
            a = a - a.mean()
        a = a * (self.learning_rate / lam)

        # The scores are linear in z and z z' - I, so S itself is never needed.
        s_m = solve_triangular(L, z.T * a, lower=True, trans="T", check_finite=False)
        step = s_m @ z
        step *= self.lower
        step.flat[:: d + 1] -= a.sum() / L.diagonal()
        self.mean = self.mean + s_m.sum(axis=1)
        L += step
