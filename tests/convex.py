"""Seeded convex problems with known minima, on which no method may claim a wrong point.

`python -m tests.convex FIRST LAST [METHOD]` solves those seeds, and lists each false success and
each right answer that was called a failure.
"""

import sys
import zlib
from collections import Counter
from typing import NamedTuple

import natevo
import numpy as np
from scipy.optimize import LinearConstraint

from tests.methods import ALL, LINEAR

NORMS = {
    "squares": lambda Z: (Z * Z).sum(axis=1),
    "l1": lambda Z: np.abs(Z).sum(axis=1),
    "l2": lambda Z: np.sqrt((Z * Z).sum(axis=1)),
    "max": lambda Z: np.abs(Z).max(axis=1),
    "quartic": lambda Z: (Z**4).sum(axis=1),
    "huber": lambda Z: np.where(np.abs(Z) < 1, Z * Z / 2, np.abs(Z) - 0.5).sum(axis=1),
    "hinge": lambda Z: np.maximum(np.abs(Z) - 0.1, 0).sum(axis=1),
}
LIMITS = ["none", "wide box", "box", "linear", "ball", "equality", "failures", "penalty", "typed"]
FLAWS = ["none", "decimals", "digits", "float32 values", "noise", "float32"]


class Problem:
    """weight * (offset + norm(A u) + slope . u), for u = (x - centre) / scales.

    The slope presses against the limits that pass through u = 0, so the minimum lies there. The
    singular values of A start at 1: an excess of 1 means an error of about one scale.
    """

    def __init__(self, seed, method=None, largest=300):
        rng = self.rng = np.random.default_rng([seed, 1])

        def pick(options, weights=None):
            return options[rng.choice(len(options), p=weights and np.divide(weights, sum(weights)))]

        self.seed, drawn = seed, pick(["auto", *ALL], [11] + [1] * len(ALL))
        self.method = method or drawn
        d = pick([1, 2, 3, 5, 8, 12, 20, 40, 101, 300], [10, 26, 26, 20, 9, 5, 2.5, 0.8, 0.5, 0.2])
        d = min(d, largest, 300 if self.method in ("auto", *LINEAR) else 20)
        self.d = d = max(d, 2 if self.method in ("fmnes", "r1nes", "crfmnes", "lm-nes") else 1)
        self.norm = pick(list(NORMS), [8, 3, 1, 1, 1, 1, 1])
        self.limit = pick(LIMITS, [6, 1, 3, 2, 1, 1, 1, 1, 2])
        self.flaw = pick(FLAWS, [10, 1, 1, 1, 1, 2])
        if self.flaw == "float32" and (self.limit == "typed" or self.method not in LINEAR):
            self.flaw = "none"
        self.stretch = pick([1, 3, 10, 100, 1e3, 1e4], [2, 3, 3, 3, 2, 1 if d < 20 else 0])
        self.rotated = d > 1 and rng.random() < 0.7
        turn = np.linalg.qr(rng.standard_normal((d, d)))[0] if self.rotated else np.eye(d)
        self.axes = turn * np.geomspace(1, self.stretch, d)
        self.offset, self.weight = pick([0, 1, -1000], [2, 2, 1]), 10 ** pick([0, 0, -9, 9])
        self.scales = 10 ** pick(
            [np.zeros(d), np.full(d, rng.uniform(-6, 6)), rng.uniform(-6, 6, d)]
        )
        self.digits = pick([4, 6, 9])
        self.noise = pick([1e-12, 1e-9, 1e-6])
        self.centre = self.scales * rng.uniform(-3, 3, d) * pick([1, 0], [5, 1])
        self.start = rng.uniform(0.5, 3, d) * rng.choice([-1, 1], d)
        self.slope, self.wall, self.options = np.zeros(d), None, {}
        self.x0 = self.centre + self.scales * self.start
        self.add_limits(rng, pick([0.1, 1, 10]))
        if self.limit == "none" and rng.random() < 0.2:
            self.x0[rng.random(d) < 0.5] *= pick([0, 1e-20])
        if self.flaw == "float32":
            self.options["dtype"] = "float32"

    def add_limits(self, rng, pressure):
        d, centre, scales, sides = self.d, self.centre, self.scales, np.sign(self.start)
        normals = rng.standard_normal((rng.integers(1, min(d, 5) + 1), d))
        normals *= np.sign(normals @ self.start)[:, None]
        if self.limit == "wide box":
            self.options["bounds"] = (-1e30, 1e30)
        elif self.limit == "box":
            active = rng.random(d) < 0.4
            ends = centre + scales * sides * np.array([np.where(active, 0, -2), np.full(d, 4)])
            self.options["bounds"] = [tuple(pair) for pair in np.sort(ends.T)]
            self.slope = pressure * active * sides * rng.random(d)
        elif self.limit in ("linear", "equality"):
            limits = normals / scales @ centre
            high = limits if self.limit == "equality" else np.inf
            self.options["constraints"] = LinearConstraint(normals / scales, limits, high)
            self.slope = pressure * rng.random(len(normals)) @ normals
        elif self.limit == "ball":
            inside = {"type": "ineq", "fun": lambda x: self.in_ball((x - centre) / scales)}
            self.options["constraints"] = inside
            self.slope = pressure * self.start
        elif self.limit in ("failures", "penalty"):
            self.wall = normals[0]
            self.slope = pressure * self.wall * rng.integers(2)
        elif self.limit == "typed":
            self.add_types(rng)

    def in_ball(self, u):
        return 2 * u @ self.start - u @ u

    def add_types(self, rng):
        """The discrete variables add separate terms, so that single changes lead to the minimum."""
        ranges = zip(self.centre - 5 * self.scales, self.centre + 4 * self.scales, strict=True)
        self.x0 = {f"x{j}": natevo.Real(*ends) for j, ends in enumerate(ranges)}
        self.tables = {}
        for k in range(rng.choice([1, 3, 10])):
            count = rng.choice([2, 5, 30])
            integer = rng.random() < 0.5
            steps = np.abs(np.arange(count) - rng.integers(count))
            self.tables[f"n{k}"] = (steps if integer else rng.permutation(steps)) * rng.uniform(
                0.02, 1
            )
            self.x0[f"n{k}"] = (
                natevo.Integer(0, count - 1) if integer else natevo.Choice(range(count))
            )

    def excess(self, X, walled=True):
        """The exact height of each point above the minimum, before the weight."""
        steps = 0
        if self.limit == "typed":
            steps = np.array(
                [sum(table[x[name]] for name, table in self.tables.items()) for x in X]
            )
            X = np.array([list(x.values())[: self.d] for x in X])
        U = (X - self.centre) / self.scales
        heights = NORMS[self.norm](U @ self.axes) + U @ self.slope + steps
        if self.wall is None or not walled:
            return heights
        return np.where(U @ self.wall < 0, np.nan if self.limit == "failures" else 1e20, heights)

    def __call__(self, X):
        with np.errstate(all="ignore"):
            values = self.offset + self.excess(X)
            if self.flaw == "decimals":
                values = values.round(self.digits)
            elif self.flaw == "digits":
                values = np.array([float(f"{value:.{self.digits}g}") for value in values])
            elif self.flaw == "float32 values":
                values = values.astype(np.float32).astype(float)
            elif self.flaw == "noise":
                values = values + self.noise * self.rng.standard_normal(len(values))
        return self.weight * values

    def resolution(self):
        """The least difference of the excess that the values can show near the minimum."""
        size = abs(self.offset)
        if self.flaw == "float32":
            step = 1e-7 * np.maximum(np.abs(self.centre / self.scales), 1)
            return NORMS[self.norm](step[None] @ np.abs(self.axes))[0] + step @ np.abs(self.slope)
        return {
            "decimals": 10.0**-self.digits,
            "digits": size * 10.0 ** (1 - self.digits),
            "float32 values": size * 1.2e-7,
            "noise": 3 * self.noise,
        }.get(self.flaw, 0)

    def __str__(self):
        return (
            f"seed {self.seed}: {self.method}, d = {self.d}, {self.norm}, stretch {self.stretch:g}"
            f"{', rotated' * self.rotated}, offset {self.offset}, limit {self.limit}, "
            f"flaw {self.flaw}"
        )


class Attempt(NamedTuple):
    """Between `right` and `wrong` lies a band in which either verdict is fair."""

    problem: Problem
    result: natevo.Result
    excess: float
    right: bool
    wrong: bool


def attempt(problem):
    """Small problems go through each interface in turn, with a budget that keeps the test short."""
    options = problem.options | {"method": problem.method, "seed": problem.seed, "restarts": 0}
    options["max_evals"] = min(
        (15_000 if problem.method == "auto" else 5_000) * (problem.d + 1), 300_000
    )
    interface = zlib.crc32(b"%d" % problem.seed) % 4
    if interface == 0:
        optimizer = natevo.Optimizer(problem.x0, **options)
        while not optimizer.stop:
            optimizer.tell(problem(optimizer.ask()))
        result = optimizer.result
    elif interface > 1 and problem.method in ("auto", "archive-nes") and problem.d <= 20:
        result = natevo.minimize(lambda x: problem([x])[0], problem.x0, **options)
    else:
        result = natevo.minimize(problem, problem.x0, vectorized=True, **options)
    if result.x is None or "No feasible point" in result.message:
        return Attempt(problem, result, np.inf, right=False, wrong=True)
    # A point on the wall may be rounded to its other side when it comes alone.
    excess, resolution = problem.excess([result.x], walled=False)[0], problem.resolution()
    right, wrong = excess <= 1e-7 + resolution, excess > 1e-4 + 30 * resolution
    return Attempt(problem, result, excess, right, wrong)


def main(first, last, method=None):
    counts = Counter()
    for seed in range(int(first), int(last)):
        problem, result, excess, right, wrong = attempt(Problem(seed, method))
        verdict = "success" if result.success else "failure"
        answer = "right" if right else "wrong" if wrong else "near"
        counts["auto" if problem.method == "auto" else "named", answer, verdict] += 1
        if wrong if result.success else right and problem.method == "auto":
            said = f"{result.status}, excess {excess:.2g}, {result.nfev} evaluations"
            print(f"{verdict} at a {answer} point, {problem}: {said}", flush=True)
    for kind, count in sorted(counts.items()):
        print(*kind, count)


if __name__ == "__main__":
    main(*sys.argv[1:])
