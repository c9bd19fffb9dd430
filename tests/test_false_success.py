"""A method may miss the minimum of a problem that does not suit it, but must not claim success."""

import natevo
import numpy as np
import pytest

from tests.reference.problems import sphere


class Valley:
    """A rotated quadratic whose least value, 0, lies on `wall`. x0 is on its allowed side."""

    def __init__(self, d, condition, seed):
        self.seed, self.rng = seed, np.random.default_rng([seed, d])
        rotation = np.linalg.qr(self.rng.standard_normal((d, d)))[0]
        self.axes = rotation * np.geomspace(1, condition**0.5, d)
        self.centre, self.x0 = self.rng.uniform(-3, 3, d), self.rng.uniform(-4, 4, d)
        self.normal = self.rng.standard_normal(d)
        self.normal *= np.sign(self.wall(self.x0))
        self.generations = []

    def __call__(self, X):
        return sphere((X - self.centre) @ self.axes)

    def wall(self, X):
        return (X - self.centre) @ self.normal

    def with_penalty(self, X):
        return np.where(self.wall(X) >= 0, self(X) + 5 * self.wall(X), 1e10)

    def solve(self, fun, method, max_evals=200_000, **options):
        options |= {"method": method, "max_evals": max_evals, "restarts": 0, "seed": self.seed}

        def recorded(X):
            self.generations.append(fun(X))
            return self.generations[-1]

        return natevo.minimize(recorded, self.x0, vectorized=True, **options)

    def closest_agreement(self, least):
        """The trap is a generation whose values agree although they are far above the least.

        Gives the smallest ratio of the spread of the best three to their height above `least`.
        """
        bests = np.array([np.sort(values)[:3] for values in self.generations if len(values) > 2])
        high = bests[(bests[:, 0] > least + 1e-3) & (bests[:, 2] < 1e10)]
        return np.min((high[:, 2] - high[:, 0]) / (high[:, 0] - least))


def test_a_round_bowl_is_no_trap():
    valley = Valley(6, 1, 0)
    assert valley.solve(valley, "snes").success
    assert valley.closest_agreement(0) > 1e-4


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("method", "d", "condition"),
    [("snes", 2, 1e8), ("snes", 6, 1e4), ("pgpe", 2, 1e8), ("search-gradient", 6, 1e4)],
)
def test_creeping_along_a_valley(method, d, condition, seed):
    valley = Valley(d, condition, seed)
    result = valley.solve(lambda X: valley(X) - 1000, method, 800_000)
    assert valley.closest_agreement(-1000) < 1e-6
    assert not result.success or result.fun < -999.999


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("method", ["snes", "r1nes", "search-gradient"])
def test_shrinking_against_a_constant_penalty(method, seed):
    valley = Valley(8, 900, seed)
    result = valley.solve(lambda X: valley.with_penalty(X) + 1, method)
    assert valley.closest_agreement(1) < 1e-6
    assert not result.success or result.fun < 1.001


@pytest.mark.parametrize("seed", range(4))
def test_the_default_method_succeeds_at_a_constant_penalty(seed):
    valley = Valley(3, 900, seed)
    result = valley.solve(lambda X: valley.with_penalty(X) + 1, "auto")
    assert result.success
    assert result.fun < 1 + 1e-7


@pytest.mark.parametrize("seed", range(6))
def test_a_shape_that_a_bad_start_has_spoiled(seed):
    valley = Valley(8, 900, seed)
    result = valley.solve(
        lambda X: valley(X) + 1, "xnes", sigma0=10 ** valley.rng.uniform(-5, 1, 8)
    )
    assert valley.closest_agreement(1) < 1e-6
    assert not result.success or result.fun < 1.001


def test_values_with_six_decimals_converge():
    valley = Valley(5, 900, 0)
    result = valley.solve(lambda X: valley(X).round(6), "auto")
    assert (result.success, result.fun) == (True, 0)
