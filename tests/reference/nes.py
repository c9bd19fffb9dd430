"""NES with a sampled Fisher matrix (Wierstra et al., JMLR 2014)."""

import math

import numpy as np

from .fisher import damped_solve, natural_gradient
from .gaussian import CholeskyMethod, scores_of_noise, unpack
from .population import by_rank, utilities


class LiteralNES(CholeskyMethod):
    """theta += learning_rate F^-1 S'a / lam, with a = -f and no safeguard."""

    def __init__(self, mean, sigma, popsize, learning_rate):
        super().__init__(mean, sigma, popsize)
        self.learning_rate = learning_rate

    def tell(self, values):
        S = scores_of_noise(self.L, self.z)
        v = natural_gradient(S, -np.asarray(values, dtype=float))
        step_mean, step_L = unpack(self.learning_rate * v)
        self.mean = self.mean + step_mean
        self.L += step_L


class NES(CholeskyMethod):
    """Rank utilities, and centred scores in the coordinates where the exact F is the identity."""

    def __init__(self, mean, sigma, popsize, learning_rate, damping, max_step):
        super().__init__(mean, sigma, popsize)
        self.learning_rate, self.damping, self.max_step = learning_rate, damping, max_step
        self.table = popsize * utilities(popsize)
        self.below = np.tril_indices(len(self.mean), -1)

    def tell(self, values):
        v = self.learning_rate * self.direction(by_rank(self.table, values))
        length = math.sqrt(v @ v)
        if length > self.max_step:
            v *= self.max_step / length

        d = len(self.mean)
        T = np.diag(v[-d:] / math.sqrt(2))
        T[self.below] = v[d:-d]
        self.mean = self.mean + self.L @ v[:d]
        self.L += self.L @ T

    def direction(self, a):
        """(S'S / lam + damping I)^-1 S'a / lam, S = [z, z_i z_j (i > j), (z_i^2 - 1) / sqrt 2]."""
        lam, d = self.z.shape
        St = np.empty((d + d * (d + 1) // 2, lam))
        Zt = St[:d]
        Zt[:] = self.z.T
        start = d
        for i in range(1, d):
            np.multiply(Zt[i], Zt[:i], out=St[start : start + i])
            start += i
        St[start:] = (Zt * Zt - 1) / math.sqrt(2)
        St -= St.mean(axis=1, keepdims=True)
        return natural_gradient(St.T, a, self.damping)


class NESDual(NES):
    """The same step from the lam x lam Gram matrix S S', for fewer samples than parameters."""

    def direction(self, a):
        z = self.z
        lam = len(z)
        # K_ij = z_i.z_j + ((z_i.z_j)^2 - |z_i|^2 - |z_j|^2 + d) / 2; centring removes the
        # terms that depend on one index only.
        K = z @ z.T
        K += 0.5 * K * K
        row_means = K.mean(axis=1)
        K -= row_means[:, None]
        # Centring makes K singular along the ones. As a sums to 0, adding 1 mends that for free.
        K -= row_means - row_means.mean() - 1
        alpha = damped_solve(K.T, a, lam * self.damping)
        alpha -= alpha.mean()
        M = (z.T * alpha) @ z
        return np.concatenate([alpha @ z, M[self.below], M.diagonal() / math.sqrt(2)])
