"""FM-NES (Nomura and Ono, SSCI 2021): DX-NES-IC, expanding in every phase, plus a rank-one term.

The expansion acts along eigenvectors of B B'. They are arbitrary while eigenvalues repeat, so
another eigensolver gives the same statistics but not the same path.
"""

import math

import numpy as np
from scipy.linalg import expm

from .distance_weighting import CONVERGE, MOVE, STAGNATE, DistanceWeighted
from .population import fold, points

SHAPE_RATE = {MOVE: 180, STAGNATE: 168, CONVERGE: 12}


class FMNES(DistanceWeighted):
    def __init__(self, mean, sigma, popsize):
        super().__init__(mean, sigma, popsize)
        self.seen_infeasible = False
        self.reset()

    def reset(self):
        self.B = np.eye(len(self.mean))
        self.p_s[:] = self.p_c[:] = 0
        self.gamma = 1.0

    @property
    def std(self):
        return self.sigma * np.linalg.norm(self.B, axis=1)

    def ask(self, z):
        self.z = z
        return points(self.mean, self.sigma * (z @ self.B.T), mirrored=True)

    def tell(self, values):
        if not self.seen_infeasible and not np.max(values) < np.inf:
            self.seen_infeasible = True
            self.reset()
        z, B_old = self.z, self.B
        lam, d = len(self.u), len(self.mean)
        squared_norms = np.einsum("ij,ij->i", z, z)
        a, phase, eta_s, lam_f = self.weigh(values, squared_norms)
        odd, even = fold(a, mirrored=True)
        eta_B = SHAPE_RATE[phase] * d * math.tanh(0.02 * lam_f) / (47 * d * d + 6400)

        step = B_old @ (odd @ z)
        self.advance(self.p_c, self.c_c, step)
        self.mean = self.mean + self.sigma * step
        g_s = even @ squared_norms / d
        self.sigma *= math.exp(eta_s * g_s / 2)
        G = (z.T * (eta_B / 2 * even)) @ z
        G.flat[:: d + 1] -= eta_B / 2 * g_s
        B = B_old @ expm(G)

        # Expand along the old axes that have just grown.
        variances, E = np.linalg.eigh(B_old @ B_old.T)
        projected = E.T @ B
        tau = np.einsum("ij,ij->i", projected, projected) / variances - 1
        c_g, d_g = 1 / (3 * (d - 1)), min(1, d / lam)
        self.gamma = max(1, (1 - c_g) * self.gamma + c_g * math.sqrt(1 + d_g * tau.max()))
        grown = tau > 0
        B += (self.gamma - 1) * E[:, grown] @ projected[grown]
        volume = self.gamma ** (np.count_nonzero(grown) / d)
        self.sigma *= volume
        B /= volume

        if not self.seen_infeasible or math.sqrt(variances[-1] / variances[-2]) > 1.2:
            y = (E @ (self.p_c @ E / variances)) @ B_old  # B_old^-1 p_c
            if (r := y @ y) > 0:
                B += np.outer(math.expm1(self.c_1 / 2 * r) / r * (B @ y), y)
                B *= math.exp(-self.c_1 * r / (2 * d))
        self.B = B
