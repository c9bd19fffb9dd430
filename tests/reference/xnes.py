"""Exponential NES (Glasmachers et al., GECCO 2010): x = mean + sigma .* B z, with det B = 1."""

import math

import numpy as np
from scipy.linalg import eigh, expm
from scipy.linalg.blas import dgemm

from .population import by_rank, expected_norm, fold, noise_shape, points, utilities


def default_rate(d):
    return 3 * (3 + math.log(d)) / (5 * d * math.sqrt(d))


class XNES:
    def __init__(self, mean, sigma, popsize, mirrored=False):
        self.mean = np.array(mean, dtype=float)
        d = len(self.mean)
        self.sigma = np.full(d, sigma, dtype=float)
        self.B = np.eye(d)
        self.mirrored = mirrored
        self.noise_shape = noise_shape(popsize, d, mirrored)
        self.u = utilities(popsize)
        self.eta_m = 1.0
        self.eta_s = self.eta_B = default_rate(d)

    @property
    def std(self):
        return self.sigma * np.linalg.norm(self.B, axis=1)

    def ask(self, z):
        self.z, self.y = z, z @ self.B.T
        return points(self.mean, self.sigma * self.y, self.mirrored)

    def tell(self, values):
        odd, even = fold(by_rank(self.u, values), self.mirrored)
        self.mean = self.mean + self.sigma * (self.eta_m * odd @ self.y)
        g_s = self.update_shape(even)
        self.sigma *= math.exp(self.eta_s * g_s / 2)

    def update_shape(self, u):
        """B = B expm(eta_B (G - g_s I) / 2) with G = sum u z z'. Returns g_s = tr(G) / d."""
        z = self.z
        d = z.shape[1]
        G = (z.T * u) @ z
        g_s = G.trace() / d
        G.flat[:: d + 1] -= g_s
        G *= self.eta_B / 2
        self.B = self.B @ expm(G)
        return g_s


class XNESLowRank(XNES):
    """The same update in O(lam d^2), which applies when fewer than d vectors are drawn."""

    def update_shape(self, u):
        z = self.z
        n, d = z.shape
        if n >= d:
            return super().update_shape(u)
        # G = Q diag(w) Q' with orthonormal Q = z'W, and B Q = y'W is known from sampling.
        K = z @ z.T
        w, W = eigh((K * u) @ K, K, check_finite=False)
        g_s = u @ K.diagonal() / d
        k = self.eta_B / 2
        E = (W * np.expm1(k * w)) @ W.T
        c = math.exp(-k * g_s)
        # B = c (B + y'E z), in one pass over B.
        self.B = dgemm(c, z.T, (E @ self.y).T, c, self.B.T, trans_b=1, overwrite_c=1).T
        return g_s


class XNESAdaptive(XNES):
    """Learning-rate adaptation, S3-LRA-xNES (Ujihara, Nomura and Ono, GECCO 2026)."""

    def __init__(self, mean, sigma, popsize, mirrored=False):
        super().__init__(mean, sigma, popsize, mirrored)
        d = len(self.mean)
        self.P, self.p = np.zeros((d, d)), np.zeros(d)
        self.ell = self.q = 0.0

    def tell(self, values):
        z, d = self.z, len(self.mean)
        odd, even = fold(by_rank(self.u, values), self.mirrored)
        g, g_s = odd @ z, even @ (z * z).sum(axis=1) / d
        eigenvalues, V = eigh(self.B @ self.B.T, check_finite=False)
        super().tell(values)

        A = (V / np.sqrt(eigenvalues)) @ V.T @ self.B
        E = A @ A.T - np.eye(d)
        b = 0.01
        c, mu_u = b * (2 - b), 1 / (self.u @ self.u)
        eta_m, eta_s, eta_B, eta_x = self.eta_m, self.eta_s, self.eta_B, default_rate(d)
        self.P = (1 - b) * self.P + math.sqrt(2 * c * mu_u / (d * d + d - 2)) / eta_B * E
        self.p = (1 - b) * self.p + math.sqrt(c * mu_u) / expected_norm(d) * g
        growth = math.expm1(eta_s * g_s) / eta_s
        self.ell = (1 - b) ** 2 * self.ell + c * d * mu_u / 2 * growth**2
        self.q = q = (1 - b) ** 2 * self.q + c

        eta_m *= math.exp(0.08 * (math.sqrt(self.p @ self.p) / 2 - math.sqrt(q)))
        t = self.ell / (3 * (d / 10) ** math.log(2.2, 8)) - q
        eta_s *= math.exp((0.02 if t > 0 else 0.1) * t)
        eta_B *= math.exp(0.1 * (np.vdot(self.P, self.P) / (2 * min(2, 1 + 16 / d)) - q))
        self.eta_m = min(max(eta_m, 0.01), 1)
        self.eta_s = min(max(eta_s, 0.1 * (d / 10) ** math.log(5.5, 8) * eta_x), 1)
        self.eta_B = min(max(eta_B, 0.2 * eta_x), 1.5 * eta_x)
