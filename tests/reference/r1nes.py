"""Rank-one NES (Sun et al., GECCO 2013): x = mean + sigma .* (z + t v), t the last draw."""

import math

import numpy as np

from .population import by_rank, points, weights


class R1NES:
    def __init__(self, mean, sigma, popsize, v, learning_rate=0.1):
        self.mean = np.array(mean, dtype=float)
        d = len(self.mean)
        self.sigma = np.full(d, sigma, dtype=float)
        self.v = np.array(v, dtype=float)
        self.eta = learning_rate
        self.noise_shape = (popsize, d + 1)
        self.w = weights(popsize)
        self.y = np.empty((popsize, d))

    @property
    def std(self):
        return self.sigma * np.sqrt(1 + self.v * self.v)

    def ask(self, z):
        np.multiply(z[:, -1:], self.v, out=self.y)
        self.y += z[:, :-1]
        return points(self.mean, self.sigma * self.y, mirrored=False)

    def tell(self, values):
        y, d = self.y, len(self.v)
        w = by_rank(self.w, values)
        r = math.sqrt(self.v @ self.v)
        e = self.v / r
        k = y @ e
        wk = w * k
        kk, yy = float(wk @ k), float(w @ np.einsum("ij,ij->i", y, y))

        g_a = (yy - kk - (d - 1)) / (2 * (d - 1))
        g_v = ((r * r - d + 2) * kk - (r * r + 1) * yy) / (2 * r * (d - 1)) * e + wk @ y / r
        g_c = e @ g_v / r
        eps = min(self.eta, 2 * r / math.sqrt(g_v @ g_v))

        self.mean = self.mean + self.sigma * (w @ y)
        self.sigma *= math.exp(self.eta * g_a)
        if g_c > 0:
            self.v += eps * g_v
        else:
            # Shrinking on a log scale keeps v from passing through zero.
            e += eps * (g_v / r - g_c * e)
            self.v = r * math.exp(eps * g_c) / math.sqrt(e @ e) * e
