"""What FM-NES and CR-FM-NES share: mirrored pairs, search phases and distance weights."""

import math

import numpy as np
from scipy.optimize import brentq

from .population import expected_norm, utilities, weights

MOVE, STAGNATE, CONVERGE = range(3)


class DistanceWeighted:
    def __init__(self, mean, sigma, popsize):
        self.mean = np.array(mean, dtype=float)
        d = len(self.mean)
        self.sigma = np.full(d, sigma, dtype=float)
        self.noise_shape = (popsize // 2, d)
        self.w, self.u = weights(popsize), utilities(popsize)
        self.mueff = mueff = 1 / float(self.w @ self.w)
        self.H = brentq(
            lambda H: (1 + H * H) * math.exp(H * H / 2) - 0.24 * (10 + d), 0, 10, xtol=1e-15
        )
        self.chi = expected_norm(d)
        self.c_s = (mueff + 2) / (d + mueff + 5)
        self.c_c = (4 + mueff / d) / (d + 4 + 2 * mueff / d)
        self.c_1 = 2 / ((d + 1.3) ** 2 + mueff)
        self.p_s, self.p_c = np.zeros(d), np.zeros(d)

    def advance(self, path, c, step):
        path *= 1 - c
        path += math.sqrt(c * (2 - c) * self.mueff) * step

    def weigh(self, values, squared_norms):
        """Advance p_s; return the samples' weights, the phase, eta_s and the feasible count."""
        lam, d = len(self.u), len(self.mean)
        norms = np.sqrt(squared_norms).repeat(2)
        values = np.fmin(values, np.inf)  # NaN counts as infeasible
        lam_f = np.count_nonzero(values < np.inf)
        if lam_f == lam:
            order = values.argsort()
        else:
            order = np.lexsort((np.where(values < np.inf, 0, norms), values))
        a = np.empty(lam)
        a[order] = self.u

        self.advance(self.p_s, self.c_s, (a[0::2] - a[1::2]) @ self.z)
        length = math.sqrt(self.p_s @ self.p_s)
        if length >= self.chi:
            exponent = self.H * min(1, math.sqrt(lam / d)) * math.sqrt(lam_f / lam) * norms[order]
            o = self.w * np.exp(exponent - exponent.max())
            a[order] = o / o.sum() - 1 / lam
            return a, MOVE, 1.0, lam_f
        if length >= 0.1 * self.chi:
            return a, STAGNATE, math.tanh((0.024 * lam_f + 0.7 * d + 20) / (d + 12)), lam_f
        return a, CONVERGE, 2 * math.tanh((0.025 * lam_f + 0.75 * d + 10) / (d + 4)), lam_f
