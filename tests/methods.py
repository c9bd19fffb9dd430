"""The methods, for tests that run over all of them."""

import pytest

DENSE = ["search-gradient", "nes", "enes", "xnes", "fmnes", "archive-nes"]
LINEAR = ["snes", "r1nes", "crfmnes", "pgpe", "openai-es", "lm-nes"]
ALL = DENSE + LINEAR

every_method = pytest.mark.parametrize("method", ALL)
every_linear_method = pytest.mark.parametrize("method", LINEAR)


def advance(optimizer, function, generations):
    """Runs ask and tell, and returns the last points."""
    for _ in range(generations):
        points = optimizer.ask()
        optimizer.tell(function(points))
    return points


class Recorder:
    """An objective that keeps a copy of every point and value."""

    def __init__(self, function):
        self.function, self.points, self.values = function, [], []

    def __call__(self, x):
        self.points.append(x.copy())
        self.values.append(self.function(x))
        return self.values[-1]
