"""Separable NES (Schaul, Glasmachers and Schmidhuber, GECCO 2011): x = mean + std .* z."""

import math

import numpy as np

from .population import by_rank, fold, noise_shape, points, utilities


class SNES:
    def __init__(self, mean, sigma, popsize, mirrored=False):
        self.mean = np.array(mean, dtype=float)
        d = len(self.mean)
        self.std = np.full(d, sigma, dtype=float)
        self.mirrored = mirrored
        self.noise_shape = noise_shape(popsize, d, mirrored)
        self.u = utilities(popsize)
        self.eta_s = (3 + math.log(d)) / (5 * math.sqrt(d))
        self.squares = np.empty(self.noise_shape)

    def ask(self, z):
        self.z = z
        return points(self.mean, self.std * z, self.mirrored)

    def tell(self, values):
        odd, even = fold(by_rank(self.u, values), self.mirrored)
        self.mean = self.mean + self.std * (odd @ self.z)
        # The utilities sum to 0, so the -1 of z^2 - 1 drops out.
        g_s = even @ np.square(self.z, out=self.squares)
        self.std = self.std * np.exp(self.eta_s / 2 * g_s)
