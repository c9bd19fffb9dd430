"""Limited-memory NES without bounds, failed evaluations or ties, up to its model's second try.

It is written as one generator that yields each generation and is sent its values. The inverse
Hessian is a dense matrix here, where the library has a recursion over pairs of vectors.
"""

import itertools
import math

import numpy as np

from .crfmnes import CRFMNES


def rms(numbers):
    return math.sqrt(np.mean(np.square(numbers)))


def parts(values):
    """The odd and even parts of the pairs that follow two centres."""
    plus, minus = values[2::2], values[3::2]
    return (plus - minus) / 2, (plus + minus) / 2 - values[:2].mean()


def inverse_hessian(unit, pairs):
    H = np.diag(unit**2)
    if pairs:
        s, y = pairs[-1]
        H *= (s @ y) / (y @ H @ y)
    for s, y in pairs:
        V = np.eye(len(s)) - np.outer(y, s) / (s @ y)
        H = V.T @ H @ V + np.outer(s, s) / (s @ y)
    return H


class LMNES:
    def __init__(self, mean, sigma, popsize, v):
        self.ranks = CRFMNES(mean, sigma, popsize, v)
        self.noise_shape = self.ranks.noise_shape
        self.lam, self.d = popsize, len(mean)
        leaps = itertools.count(1 + self.d * 618 // 1000)
        self.leap = next(leap for leap in leaps if math.gcd(leap, self.d) == 1)
        self.stages = []
        self.course = self.run()
        self.stage, self.draw = next(self.course)

    mean = property(lambda self: self.ranks.mean)
    std = property(lambda self: self.ranks.std)

    def ask(self, z):
        self.stages.append(self.stage)
        return self.draw(z)

    def tell(self, values):
        self.stage, self.draw = self.course.send(np.array(values, dtype=float))

    def run(self):
        odd, bend = yield from self.gauge()
        first_sigma = self.ranks.sigma.copy()
        self.gain = max(bend / 36, odd**2 / (16 * bend))
        self.unit = self.ranks.sigma * math.sqrt(self.d / (2 * bend))
        self.slopes = np.zeros(self.d)
        if (yield from self.trial()):
            yield from self.descend()
            yield from self.quasi_newton()
        self.ranks.sigma = np.sqrt(self.ranks.sigma * first_sigma)
        while True:
            self.ranks.tell((yield "ranks", self.ranks.ask))

    def gauge(self):
        def draw(z):
            return np.vstack([self.mean, self.mean, self.ranks.ask(z)[2:]])

        while True:
            odd, even = parts((yield "gauge", draw))
            ratio, ideal = even.mean() / rms(odd), self.lam / 8
            if rms(even) < rms(odd) / 5:
                self.ranks.sigma *= min(rms(odd) / (2 * rms(even)), 10)
            elif ratio > 2 * ideal:
                self.ranks.sigma *= max(ideal / ratio, 0.03)
            else:
                return rms(odd), rms(even)

    def probes(self, stage, first, rise):
        """One generation: the new coordinates, their widths, and the values."""
        signs = [1] if stage == "single" else [1, -1]
        numbers = np.arange(first, first + self.lam // len(signs) - 1)
        j = numbers * self.leap % self.d
        h = self.unit[j] * math.sqrt(2 * rise)
        steps = np.kron(np.eye(self.d)[j] * h[:, None], np.array(signs)[:, None])
        values = yield stage, lambda _: self.mean + np.vstack([0 * steps[: len(signs)], steps])
        return j[numbers < self.d], h[numbers < self.d], values

    def measure(self, j, h, values, rise):
        odd, even = (part[: len(j)] for part in parts(values))
        floor = np.maximum(abs(odd) * math.sqrt(rise / self.gain) / 20, 1e-4 * rise)
        self.slopes[j], self.unit[j] = odd / h, h / np.sqrt(2 * np.maximum(abs(even), floor))

    def trial(self):
        evens, rise = [], 0.03 * self.gain
        while len(evens) < min(16, self.d):
            _, _, values = yield from self.probes("trial", len(evens), rise)
            evens += list(parts(values)[1])
        return np.mean(np.array(evens) < -rise / 10) < 0.25

    def stands(self, centre):
        """Tests the last steps of the descent, and takes them back if they did harm."""
        if self.untested is None:
            return True
        (before, value, promise), self.untested = self.untested, None
        overshoot = max(2 - (value - centre) / promise, 0.1)
        self.damping = min(1, self.damping * np.clip(1.1 / math.sqrt(overshoot), 0.3, 1.5))
        if centre > value:
            self.ranks.mean = before
        return centre <= value

    def descend(self):
        self.damping, self.untested, rise = 1, None, 4 * self.gain
        for first in range(0, self.d, self.lam // 2 - 1):
            j, h, values = yield from self.probes("descent", first, rise)
            self.measure(j, h, values, rise)
            if self.stands(values[0]):
                newton = -self.slopes[j] * self.unit[j] ** 2
                promise = -self.damping * self.slopes[j] @ newton / 2
                self.untested = self.mean.copy(), values[0], promise
                self.ranks.mean[j] += self.damping * newton
        self.gain = rms(self.slopes * self.unit) ** 2 / 2

    def sweep(self, stage, rise):
        done = 0
        while done < self.d:
            j, h, values = yield from self.probes(stage, done, rise)
            if not self.stands(values[0]):
                continue
            if stage == "single":
                self.slopes[j] = (values[1 : 1 + len(j)] - values[0] - rise) / h
            else:
                self.measure(j, h, values, rise)
            done += len(j)
        self.gain = rms(self.slopes * self.unit) ** 2 / 2

    def line(self, direction):
        """The step, and whether it gained what the slopes promised."""
        ratio = min(4, 1e4 ** (1 / (self.lam - 2)))
        shares = ratio ** (np.arange(self.lam) - (self.lam - 1.0 - self.lam // 3))
        shares[0] = 0
        values = yield "line", lambda _: self.mean + np.outer(shares, direction)
        best = values.argmin()
        t = shares[best]
        if 0 < best < self.lam - 1:
            near = slice(best - 1, best + 2)
            a, b, _ = np.polyfit(shares[near] - t, values[near] - values[best], 2)
            t -= b / (2 * a)
        promise = -t * self.slopes @ direction / 2
        return t * direction, promise / 2 < values[0] - values[best] < 2 * promise

    def quasi_newton(self):
        for failures in range(3):
            pairs, last = [], None
            for streak in itertools.count():
                stage = "mirrored" if failures or (streak and streak % 10 == 0) else "single"
                yield from self.sweep(stage, self.gain * (30**failures if failures else 0.01))
                if last and last[0] @ (self.slopes - last[1]) > 0:
                    pairs = [*pairs, (last[0], self.slopes - last[1])][-16:]
                direction = -inverse_hessian(self.unit, pairs) @ self.slopes
                step, borne_out = yield from self.line(direction)
                self.ranks.mean = self.mean + step
                if not borne_out:
                    break
                self.ranks.sigma *= np.clip(rms(step / self.ranks.sigma), 0.01, 10)
                last = step, self.slopes.copy()
