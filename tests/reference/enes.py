"""Efficient NES (Sun et al., GECCO 2009) in closed form: x = mean + sigma .* L z.

The natural gradient of one sample is y = L z for the mean, and for column k of L it is
v_k = z_k w_k + h_k L[:, k], where w_k = sum over j > k of z_j L[:, j] and h_k = (z_k^2 - 1) / 2.
Each of these d + 1 blocks has its own baseline, b = sum a |v|^2 / sum |v|^2.
"""

import numpy as np
from scipy.linalg.blas import dtrmm

from .population import by_rank, points, utilities


class ENES:
    def __init__(self, mean, sigma, popsize, learning_rate=1.0):
        self.mean = np.array(mean, dtype=float)
        d = len(self.mean)
        self.sigma = np.full(d, sigma, dtype=float)
        self.L = np.eye(d)
        self.noise_shape = (popsize, d)
        self.table = learning_rate * utilities(popsize)  # eta a / lam, with a = lam u
        self.below = np.tri(d, k=-1)

    @property
    def std(self):
        return self.sigma * np.linalg.norm(self.L, axis=1)

    def ask(self, z):
        self.z, self.y = z, z @ self.L.T
        return points(self.mean, self.sigma * self.y, mirrored=False)

    def tell(self, values):
        z, L = self.z, self.L
        a = by_rank(self.table, values)

        # The norms follow from L'L, with no lam x d x d array of gradients.
        G = L.T @ L
        ll = G.diagonal().copy()  # |L[:, k]|^2
        G *= self.below
        lw = z @ G  # L[:, k] . w_k
        terms = z * (z * ll + 2 * lw)
        suffix = terms[:, ::-1].cumsum(axis=1)[:, ::-1]
        yy, ww = suffix[:, 0], suffix - terms
        zz = z * z
        h = (zz - 1) / 2
        vv = zz * ww + h * (2 * z * lw + h * ll)

        self.mean = self.mean + self.sigma * ((a - a @ yy / yy.sum()) @ self.y)
        A = a[:, None] - a @ vv / vv.sum(axis=0)
        T = z.T @ (A * z)
        np.fill_diagonal(T, 1 + np.einsum("ik,ik->k", A, h))
        self.L = dtrmm(1, T.T, L.T, overwrite_b=1).T  # L tril(T)
