"""Optuna's distributions as typed variables."""

import random
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from .._variables import Choice, Integer, Real, Variable


class _Axis(NamedTuple):
    variable: Variable
    to_parameter: Callable[[Any], Any]
    from_parameter: Callable[[Any], Any]


def _axis(kind: BaseDistribution, share: float) -> _Axis:
    if isinstance(kind, CategoricalDistribution):
        choice = Choice(range(len(kind.choices)))
        return _Axis(choice, kind.choices.__getitem__, lambda p: int(kind.to_internal_repr(p)))
    if not isinstance(kind, (FloatDistribution, IntDistribution)):
        raise TypeError(f"NESSampler cannot search a {type(kind).__name__}")
    low, high, step = kind.low, kind.high, kind.step
    if step is None:
        start = low ** (1 - share) * high**share if kind.log else low * (1 - share) + high * share
        return _Axis(Real(low, high, kind.log, min(max(start, low), high)), float, float)
    if isinstance(kind, IntDistribution) and kind.log:
        return _Axis(_integer(kind.low, kind.high, True), lambda k: min(round(k), high), float)
    return _Axis(
        _integer(0, round((high - low) / step), False),
        lambda k: min(low + round(k) * step, high),
        lambda p: float(round((p - low) / step)),
    )


def _integer(low: int, high: int, log: bool) -> Variable:
    """A Real if there are more values than an Integer can have."""
    return Real(low, high, log) if high > 2**50 else Integer(low, high, log)


class Space:
    def __init__(self, kinds: Mapping[str, BaseDistribution], seed: int) -> None:
        # The start is evaluated, so searches that begin side by side must not share it.
        chance = random.Random(seed)
        self._axes = {name: _axis(kind, chance.uniform(0.49, 0.51)) for name, kind in kinds.items()}
        self.variables = {name: axis.variable for name, axis in self._axes.items()}

    def parameters(self, point: Mapping[str, Any]) -> dict[str, Any]:
        return {name: axis.to_parameter(point[name]) for name, axis in self._axes.items()}

    def point(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        return {name: axis.from_parameter(parameters[name]) for name, axis in self._axes.items()}
