"""PGPE (Sehnke et al., 2010) with ClipUp or Adam, and OpenAI-ES (Salimans et al., 2017).

learning_rate and max_speed are in the units of x.
"""

import math

import numpy as np

from .population import by_rank, centred_ranks, fold, points


class PGPE:
    def __init__(
        self,
        mean,
        sigma,
        popsize,
        optimizer="clipup",
        learning_rate=0.075,
        max_speed=0.15,
        sigma_learning_rate=0.1,
    ):
        self.mean = np.array(mean, dtype=float)
        d = len(self.mean)
        self.std = np.full(d, sigma, dtype=float)
        self.noise_shape = (popsize // 2, d)
        self.c = centred_ranks(popsize) / popsize
        self.step = {"clipup": self.clipup, "adam": self.adam}[optimizer]
        self.eta, self.max_speed, self.eta_s = learning_rate, max_speed, sigma_learning_rate
        self.V, self.Q, self.t = np.zeros(d), np.zeros(d), 0
        self.work = np.empty(self.noise_shape)

    def ask(self, z):
        self.z = z
        return points(self.mean, np.multiply(z, self.std, out=self.work), mirrored=True)

    def tell(self, values):
        odd, even = fold(by_rank(self.c, values), mirrored=True)
        self.mean = self.mean + self.step(self.gradient(odd @ self.z))
        if self.eta_s:
            # g_s / s; the ranks sum to 0, so the -1 of z^2 - 1 drops out.
            g = even @ np.square(self.z, out=self.work)
            self.std = self.std * (1 + self.eta_s * g).clip(0.8, 1.2)

    def gradient(self, g):
        return self.std * g

    def clipup(self, g):
        V = self.V
        V *= 0.9
        if (norm := math.sqrt(g @ g)) > 0:
            V += self.eta / norm * g
        if (speed := math.sqrt(V @ V)) > self.max_speed:
            V *= self.max_speed / speed
        return V

    def adam(self, g):
        self.t += 1
        self.V = 0.9 * self.V + 0.1 * g
        self.Q = 0.999 * self.Q + 0.001 * g * g
        rate = self.eta * math.sqrt(1 - 0.999**self.t) / (1 - 0.9**self.t)
        return rate * self.V / (np.sqrt(self.Q) + 1e-8)


class OpenAIES(PGPE):
    """Adam at a fixed sigma, on the gradient in z less the weight decay."""

    def __init__(self, mean, sigma, popsize, learning_rate=0.01, weight_decay=0.0):
        super().__init__(mean, sigma, popsize, "adam", learning_rate, sigma_learning_rate=0)
        self.weight_decay = weight_decay

    def gradient(self, g):
        return g - self.weight_decay * self.mean if self.weight_decay else g
