"""CR-FM-NES (Nomura and Ono, CEC 2022): x = mean + sigma .* D .* y, y ~ N(0, I + v v').

Two safeguards go beyond the paper: c1 is never negative, and a step is shortened until D changes
by a factor between 0.1 and 2 and v by no more than the length of the long axis.
"""

import math

import numpy as np

from .distance_weighting import DistanceWeighted
from .population import fold, points


class CRFMNES(DistanceWeighted):
    def __init__(self, mean, sigma, popsize, v):
        super().__init__(mean, sigma, popsize)
        self.v = np.array(v, dtype=float)
        self.D = np.ones(len(self.mean))
        self.y, self.work = np.empty(self.noise_shape), np.empty(self.noise_shape)

    @property
    def std(self):
        return self.sigma * self.D * np.sqrt(1 + self.v * self.v)

    def ask(self, z):
        self.z = z
        self.r = r = float(self.v @ self.v)
        self.e = e = self.v / math.sqrt(r)
        np.multiply.outer((math.sqrt(1 + r) - 1) * (z @ e), e, out=self.y)
        self.y += z
        steps = np.multiply(self.y, self.sigma * self.D, out=self.work)
        return points(self.mean, steps, mirrored=True)

    def tell(self, values):
        y, e, r = self.y, self.e, self.r
        lam, d = len(self.u), len(e)
        squared_norms = np.einsum("ij,ij->i", self.z, self.z)
        a, _, eta_s, lam_f = self.weigh(values, squared_norms)
        odd, even = fold(a, mirrored=True)
        eta_B = math.tanh((min(0.02 * lam_f, 3 * math.log(d)) + 5) / (0.23 * d + 25))
        c1 = max(0, self.c_1 * (d - 5) / 6 * lam_f / lam)

        step = self.D * (odd @ y)
        self.advance(self.p_c, self.c_c, step)
        self.mean = self.mean + self.sigma * step

        # Sums over the samples and the path. The samples' weights sum to 0, which leaves c1.
        om, y_c = eta_B * even, self.p_c / self.D
        k, k_c = y @ e, float(y_c @ e)
        A = (om * k) @ y + c1 * k_c * y_c
        squares = om @ np.square(y, out=self.work) + c1 * y_c * y_c

        q, R = e * e, 1 + r
        al = min(1, math.sqrt(r * r + (2 * R - math.sqrt(R)) / q.max()) / (2 + r))
        b = 2 * al * al - (1 - al * al) * r * r / R
        N = 2 - (b + 2 * al * al) * q
        T = A - (om @ (k * k) + c1 * k_c * k_c + R * c1) / 2 * e
        S = squares - r / R * e * A - c1
        S -= al / R * (2 + r) * e * T - al / R * r * (e @ T) * q
        S /= N
        q_N = q / N
        S -= b * (q @ S) / (1 + b * (q @ q_N)) * q_N
        T -= al * ((2 + r) * S - q @ S) * e
        excess = max(1, -S.min() / 0.9, S.max(), math.sqrt(T @ T / (r * R)))
        S /= excess
        T /= excess

        self.v += T / math.sqrt(r)
        self.D *= 1 + S
        self.D /= math.exp((np.log(self.D).sum() + math.log1p(self.v @ self.v) / 2) / d)
        self.sigma *= math.exp(eta_s / 2 * (even @ squared_norms) / d)
