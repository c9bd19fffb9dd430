"""The Gaussian N(mean, L L') in theta = (mean, rows of the lower Cholesky factor L)."""

import math

import numpy as np
from scipy.linalg import solve_triangular


def pack(mean, L):
    return np.concatenate([mean, L[np.tril_indices(len(mean))]])


def unpack(theta):
    d = (math.isqrt(9 + 8 * len(theta)) - 3) // 2
    L = np.zeros((d, d))
    L[np.tril_indices(d)] = theta[d:]
    return theta[:d].copy(), L


def log_pdf(mean, L, X):
    Zt = solve_triangular(L, (X - mean).T, lower=True, check_finite=False)
    log_det = np.log(np.abs(L.diagonal())).sum()
    return -0.5 * (Zt * Zt).sum(axis=0) - log_det - 0.5 * len(mean) * math.log(2 * math.pi)


def scores(mean, L, X):
    """One row per point: the gradient of its log density with respect to theta."""
    Zt = solve_triangular(L, (X - mean).T, lower=True, check_finite=False)
    return scores_of_noise(L, Zt.T)


def scores_of_noise(L, z):
    """The scores of the points mean + L z: s_m = L'^-1 z, s_L = tril(s_m z') - diag(1 / L_ii)."""
    n, d = z.shape
    Zt = np.ascontiguousarray(z.T)
    St = np.empty((d + d * (d + 1) // 2, n))
    St[:d] = solve_triangular(L, Zt, lower=True, trans="T", check_finite=False)
    start = d
    for i in range(d):
        np.multiply(St[i], Zt[: i + 1], out=St[start : start + i + 1])
        St[start + i] -= 1 / L[i, i]
        start += i + 1
    return St.T


class CholeskyMethod:
    """The state and sampling of the methods that move theta itself."""

    def __init__(self, mean, sigma, popsize):
        self.mean = np.array(mean, dtype=float)
        d = len(self.mean)
        self.L = np.eye(d) * sigma
        self.noise_shape = (popsize, d)

    @property
    def std(self):
        return np.linalg.norm(self.L, axis=1)

    def ask(self, z):
        self.z = z
        X = z @ self.L.T
        X += self.mean
        return X
