"""Search distributions: the Gaussian, and the contract for a user's own."""

import copy
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._convert import Floats, array, seed_number, vector, whole


class Distribution(Protocol):
    """What `minimize` needs of a search distribution. No base class is required.

    Every real parameter vector should be valid: store logarithms of scales, logits of weights.
    """

    parameters: Floats

    def sample(self, n: int, seed: int, /) -> Floats:
        """An (n, d) array of points that depend on nothing but the parameters and the seed."""

    def score(self, points: Floats, /) -> Floats:
        """For each point, the gradient of its log density with respect to the parameters."""


class Gaussian:
    """The multivariate normal distribution.

    >>> dist = Gaussian([0.0, 1.0], [[4.0, 0.0], [0.0, 1.0]])
    >>> dist.parameters
    array([0., 1., 2., 0., 1.])
    >>> dist.score(dist.sample(100, seed=1)).shape
    (100, 5)
    """

    def __init__(self, mean: ArrayLike, cov: ArrayLike) -> None:
        self._last = _core.Gaussian(vector("mean", mean), np.atleast_2d(array("cov", cov)))
        self._parameters = self._last.parameters()

    @property
    def _native(self) -> _core.Gaussian:
        # The user may have changed entries of the array in place.
        self._last.set_parameters(self._parameters)
        return self._last

    @property
    def parameters(self) -> Floats:
        """The mean, then the rows of the lower Cholesky factor."""
        return self._parameters

    @parameters.setter
    def parameters(self, values: ArrayLike) -> None:
        self._last.set_parameters(vector("parameters", values))
        self._parameters = self._last.parameters()

    @property
    def mean(self) -> Floats:
        return self._native.mean()

    @property
    def cov(self) -> Floats:
        return self._native.cov()

    def sample(self, n: int, seed: int | None = None) -> Floats:
        """An (n, d) array of points."""
        return self._native.sample(whole("n", n, 0), seed_number(seed))

    def score(self, points: ArrayLike) -> Floats:
        """For each row, the gradient of `log_pdf` with respect to the parameters."""
        return self._native.score(array("points", points))

    def log_pdf(self, points: ArrayLike) -> Floats:
        """The log density of each row."""
        return self._native.log_pdf(array("points", points))

    def __reduce__(self) -> tuple[Any, ...]:
        # The factor itself travels, since the covariance would lose half of its digits.
        mean = self.mean
        return type(self), (mean, np.eye(len(mean))), (None, {"parameters": self.parameters})

    def __repr__(self) -> str:
        return f"Gaussian(mean={self.mean!r}, cov={self.cov!r})"


def is_distribution(candidate: object) -> bool:
    # A pandas Series has a `sample` too.
    return hasattr(candidate, "score") or hasattr(candidate, "parameters")


class Adapter:
    """The face that a Python distribution shows to the extension."""

    def __init__(self, wrapped: Distribution) -> None:
        for needed in ("parameters", "sample", "score"):
            if not hasattr(wrapped, needed):
                raise TypeError(f"x0 looks like a distribution, but it has no `{needed}`")
        self.wrapped = wrapped

    def clone(self) -> Adapter:
        return Adapter(copy.deepcopy(self.wrapped))

    def parameters(self) -> Floats:
        return vector("the distribution's parameters", self.wrapped.parameters)

    def set_parameters(self, values: Floats) -> None:
        self.wrapped.parameters = values

    def sample(self, n: int, seed: int) -> Floats:
        return array("the distribution's sample", self.wrapped.sample(n, seed))

    def score(self, points: Floats) -> Floats:
        return array("the distribution's score", self.wrapped.score(points))
