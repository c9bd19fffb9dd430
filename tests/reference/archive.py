"""archive-nes without bounds: x = mean + sigma .* B z, with det B = 1 (docs/archive-nes.md).

It is written for clarity: the model is solved as one bordered system, each leave-one-out error
comes from a fit without that point, and the derivatives are taken numerically.
"""

import math

import numpy as np
from scipy.linalg import expm

from .population import by_rank, expected_norm

# Increasing functions of the values, each with its derivative.
TARGETS = [
    (lambda y: y, np.ones_like),
    (lambda y: np.sqrt(y + 0.15), lambda y: 0.5 / np.sqrt(y + 0.15)),
    (lambda y: (y + 1.25) ** 2, lambda y: 2 * (y + 1.25)),
    (lambda y: np.log(y + 0.15), lambda y: 1 / (y + 0.15)),
]


def ramp(value, low, high):
    return min(max((value - low) / (high - low), 0), 1)


def orthogonal_in_blocks(z):
    d = z.shape[1]
    factors = [np.linalg.qr(z[first : first + d].T) for first in range(0, len(z), d)]
    directions = np.vstack([(Q * np.sign(R.diagonal())).T for Q, R in factors])
    return directions * np.linalg.norm(z, axis=1)[:, None]


def trust_region_step(g, H, radius):
    """Newton's method on the damping, until the step is at most 2% too long."""
    damping = 1e-12 * (np.linalg.norm(H, 2) + np.linalg.norm(g))
    while True:
        damped = H + damping * np.eye(len(g))
        step = -np.linalg.solve(damped, g)
        length = np.linalg.norm(step)
        if length <= 1.02 * radius:
            return step
        damping += (length / radius - 1) * length**2 / (step @ np.linalg.solve(damped, step))


class Factor:
    """The frame and the weights, which many points keep until a fifth more have come."""

    def __init__(self, mean, axes, B, weights):
        self.mean, self.axes, self.B, self.weights = mean, axes, B, weights
        self.first = len(weights)

    def has_room(self, added):
        return self.first >= 200 and 0 < added <= self.first + self.first // 5 - len(self.weights)

    def locate(self, points):
        return np.linalg.solve(self.axes, (points - self.mean).T).T


class Model:
    """Kernel regression of the values, in a frame whose `B z` is in the caller's coordinates."""

    def __init__(self, factor, points, y, recent):
        n, d = points.shape
        self.Z, w = factor.locate(points), factor.weights
        self.B = factor.B * math.sqrt(d) / np.linalg.norm(factor.B)
        self.axis_prior = 10 if factor.first < (d + 1) * (d + 2) // 2 else 0

        self.K = self.kernel(self.Z)
        self.K += np.diag(1e-12 * (self.K.diagonal() + 4000 * d**2) + 0.002 * d / w**2)
        self.X = self.columns(self.Z)
        targets = np.column_stack([transform(y) for transform, _ in TARGETS])
        graded = np.arange(n)[-max(recent, 30) :]
        predicted = np.array([self.predict_left_out(i, targets) for i in graded])
        errors = np.abs(predicted - targets[graded]) * w[graded, None]
        losses = [(errors[:, k] / slope(y[graded])).sum() for k, (_, slope) in enumerate(TARGETS)]
        best = np.argmin(losses)

        a, b = y[-recent:], predicted[-recent:, best]
        self.tau = (np.sign(a[:, None] - a) * np.sign(b[:, None] - b)).sum() / (recent**2 - recent)
        self.coefficients = self.solve(np.arange(n), targets[:, best])

    def kernel(self, P):
        d = P.shape[1]
        P_axes, Z_axes = ((M @ self.B.T) ** 2 / (self.B**2).sum(axis=1) for M in (P, self.Z))
        distances = ((P[:, None] - self.Z) ** 2).sum(axis=2)
        # Less its constant part, which a free column absorbs and which would cost digits.
        bumps = -4 * d * distances / (1 + 0.001 * distances / d)
        return (P @ self.Z.T) ** 2 / 2 + self.axis_prior * P_axes @ Z_axes.T + bumps

    def columns(self, P):
        bowls = [(P**2).sum(axis=1), ((P @ self.B.T) ** 2).sum(axis=1)]
        return np.column_stack([np.ones(len(P)), P, *bowls])

    def solve(self, rows, targets):
        X = self.X[rows]
        prior = np.diag([0] * (X.shape[1] - 1) + [1e-9])
        system = np.block([[self.K[np.ix_(rows, rows)], X], [X.T, -prior]])
        padding = np.zeros((X.shape[1], *targets.shape[1:]))
        return np.linalg.solve(system, np.concatenate([targets[rows], padding]))

    def predict_left_out(self, i, targets):
        rows = np.delete(np.arange(len(targets)), i)
        return np.concatenate([self.K[i, rows], self.X[i]]) @ self.solve(rows, targets)

    def gradient(self, z):
        """By complex steps, which are exact."""
        P = z + 1e-30j * np.eye(len(z))
        return (np.hstack([self.kernel(P), self.columns(P)]) @ self.coefficients).imag * 1e30

    def hessian(self, z):
        steps = 1e-3 * np.eye(len(z))
        H = np.array([self.gradient(z + e) - self.gradient(z - e) for e in steps]) / 2e-3
        return (H + H.T) / 2


class ArchiveNES:
    def __init__(self, mean, sigma, popsize, model=True):
        self.mean = np.array(mean, dtype=float)
        d = len(self.mean)
        self.sigma, self.B = np.full(d, sigma, dtype=float), np.eye(d)
        # The first generation of each cycle draws for all of it.
        self.cycle = math.ceil(d / (popsize - 1))
        self.noise_shape = (self.cycle * popsize, d)
        self.chi, self.has_model = expected_norm(d), model

        raw = np.log((popsize + 1) / 2 / np.arange(1, popsize + 1))
        good, bad = raw.clip(min=0), raw.clip(max=0)
        self.good, bad = good / good.sum(), bad / -bad.sum()
        mu = 1 / (self.good @ self.good)
        self.c_1 = 1.5 / ((d + 1.3) ** 2 + mu)
        self.c_mu = min(1 - self.c_1, 2.6 * (mu - 1.75 + 1 / mu) / ((d + 2) ** 2 + mu))
        self.bad = bad * min(1 + self.c_1 / self.c_mu, 1 + 2 / (bad @ bad) / (mu + 2))
        self.c_s, self.c_c = (mu + 2) / (d + mu + 3), (4 + mu / d) / (d + 4 + 2 * mu / d)
        self.d_s = 1.3 * (1 + self.c_s + 2 * max(0, math.sqrt((mu - 1) / (d + 1)) - 1))
        self.p_s, self.p_c, self.generation = np.zeros(d), np.zeros(d), 0

        self.terms = (d + 1) * (d + 2) // 2
        self.capacity = min(max(2 * self.terms + 20, 3 * popsize // 2), max(300, 3 * d))
        self.points, self.values = np.empty((0, d)), np.empty(0)
        self.factor, self.added = None, 0
        self.newton, self.radius, self.credit = None, 4.0, 1.0
        self.doubt = self.rest = 0
        self.repeats_agreed = []
        self.last_failure = -math.inf

    @property
    def std(self):
        return self.sigma * np.linalg.norm(self.B, axis=1)

    def ask(self, z):
        phase, d = self.generation % self.cycle, len(self.mean)
        if phase == 0:
            self.draws = orthogonal_in_blocks(z)
        others = self.draws[: -self.cycle].reshape(self.cycle, -1, d)
        self.z = np.vstack([self.draws[phase - self.cycle], others[phase]])
        if self.newton is not None:
            self.z[0] = self.newton
        unsure = self.doubt >= 4 and all(self.repeats_agreed) and len(self.repeats_agreed) < 6
        self.repeating = unsure and self.newton is None
        if self.repeating:
            self.z[0] = np.linalg.solve(self.B, (self.points[-1] - self.mean) / self.sigma)
        self.X = self.mean + self.sigma * (self.z @ self.B.T)
        return self.X

    def tell(self, values):
        self.generation += 1
        finite = values < np.inf
        if not finite.all():
            self.last_failure = self.generation
        won, length = False, np.linalg.norm(self.z[0]) / self.chi
        if self.newton is not None:
            won = values.argmin() == 0 and values[0] < self.values.min()
            self.credit = 0.75 * self.credit + 0.25 * (values[0] < values.max())
            if not won:
                self.radius = max(0.6 * min(self.radius, 4), 0.75)
        if self.repeating:
            gap = np.sort(values)[finite.sum() // 2] - values.min()
            self.repeats_agreed.append(abs(values[0] - self.values[-1]) <= 1e-6 * gap)
        if self.repeating or self.newton is not None:
            self.z[0] /= max(1, length * self.chi / (self.chi + 1))
        self.newton = None
        fresh = finite & (np.arange(len(values)) >= self.repeating)
        self.points = np.vstack([self.points, self.X[fresh]])[-self.capacity - self.capacity // 5 :]
        self.values = np.append(self.values, values[fresh])[-self.capacity - self.capacity // 5 :]
        self.added += fresh.sum()

        self.rank_step(values)
        if won:
            self.mean = self.X[0]
        rugged = self.doubt >= 4 and self.repeats_agreed and all(self.repeats_agreed)
        if rugged and len(set(values)) == len(values):
            self.sigma = self.sigma * math.exp(-min(1.5 * (self.c_1 + self.c_mu), 0.15))
        if self.rest > 0:
            self.rest -= 1
        elif self.has_model and len(self.values) >= len(self.mean) + 2:
            self.model_step(won, length)

    def rank_step(self, values):
        z, d = self.z, len(self.mean)
        u, v = by_rank(self.good, values), by_rank(self.bad, values)
        failed = values == np.inf
        if failed.any():
            u[failed], v[failed] = 0, v[failed].mean()
            u /= u.sum()
        delta = u @ z
        whitened = delta / np.linalg.norm(u)
        self.p_s = (1 - self.c_s) * self.p_s + math.sqrt(self.c_s * (2 - self.c_s)) * whitened
        length = np.linalg.norm(self.p_s) / self.chi
        usual = math.sqrt(1 - (1 - self.c_s) ** (2 * self.generation))
        steady = length < (1.4 + 2 / (d + 1)) * usual
        self.p_c = (1 - self.c_c) * self.p_c
        self.p_c += steady * math.sqrt(self.c_c * (2 - self.c_c)) * whitened

        V = np.vstack([z, self.p_c])
        vv = (V**2).sum(axis=1) + 1e-9
        gains = np.append(self.c_mu * (u * vv[:-1] + v * d), self.c_1 * vv[-1])
        G = (V.T * np.where(gains > 0, np.log1p(np.abs(gains)), gains) / vv) @ V
        G -= (self.c_mu * (1 + self.bad.sum()) + self.c_1) * np.eye(d)
        growth = min(1, self.c_s / self.d_s * (length - 1))
        mean_rate = min(max(d / 25, 0.5), 1) if self.has_model and len(z) < 100 else 1
        self.move(mean_rate * delta, G / 2 + growth * np.eye(d))

    def move(self, delta, M):
        d = len(delta)
        self.mean = self.mean + self.sigma * (self.B @ delta)
        self.sigma = self.sigma * math.exp(M.trace() / d)
        self.B = self.B @ expm(M - M.trace() / d * np.eye(d))

    def fit(self):
        recent = min(len(self.values), self.capacity, max(15, len(self.z)))
        y = self.values - self.values.min()
        y = y / np.sort(y[-recent:])[2 * recent // 5]
        axes = self.sigma[:, None] * self.B
        zz = (np.linalg.solve(axes, (self.points - self.mean).T) ** 2).sum(axis=0)
        typical = np.sort(zz[-recent:])[recent // 2]
        w = 1 / (1 + y) / (1 + zz / typical) ** 0.25
        w /= math.sqrt((w[-recent:] ** 2).mean())
        if self.factor and self.factor.has_room(self.added):
            self.factor.weights = np.append(self.factor.weights, w[-self.added :])
        else:
            unit = math.sqrt(typical / len(axes))
            self.factor = Factor(self.mean, unit * axes, self.B, w[-self.capacity :])
        self.added, n = 0, len(self.factor.weights)
        return Model(self.factor, self.points[-n:], y[-n:], recent)

    def model_step(self, won, length):
        model = self.fit()
        n = len(model.Z)
        if won and length > 0.9 * self.radius:
            self.radius = min(2 * self.radius, 1000 if model.tau >= 0.99 else 4)
        useful = won or (model.tau > 0.3 and self.credit > 0.4)
        self.doubt = 0 if useful else self.doubt + 1
        self.rest = min(self.doubt // 4, 8)
        calm = self.generation - self.last_failure >= 10
        trust = calm * ramp(model.tau, 0.4, 0.9) * ramp(self.credit, 0.4, 0.8)

        centre = self.factor.locate(self.mean)
        to_frame = np.linalg.solve(self.factor.axes, self.sigma[:, None] * self.B)
        g = model.gradient(centre) @ to_frame
        h, axes = np.linalg.eigh(to_frame.T @ model.hessian(centre) @ to_frame)
        h = np.abs(h)
        H = (axes * h) @ axes.T
        delta = trust * trust_region_step(g, H, 0.7 * self.chi)
        share = min(1, n / self.terms)
        logs = np.log(h / (h.mean() + 0.002 * np.linalg.norm(g) / self.chi) + 1.015 - share)
        exponents = -0.3 * trust * share * (logs - logs.mean())
        if won:
            exponents += 0.3 * trust * math.log(min(max(length, 0.06), 1.4))
        M = (axes * exponents) @ axes.T
        self.move(delta, M)
        T = expm(M)
        self.newton = trust_region_step(T @ (g + H @ delta), T @ H @ T, self.radius * self.chi)
