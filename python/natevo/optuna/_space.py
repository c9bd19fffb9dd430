"""Optuna's distributions as typed variables."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)
from optuna.trial import FrozenTrial

from .._variables import Choice, Integer, Real, Variable

Point = dict[str, Any]


def _variable(kind: BaseDistribution, start: Any) -> tuple[Variable, Callable[[Any], Any] | None]:
    """The variable, and the function from its values to the parameter's unless they are equal."""
    number = None if start is None else kind.to_internal_repr(start[0])
    if isinstance(kind, CategoricalDistribution):
        indices = range(len(kind.choices))
        choice = Choice(indices) if number is None else Choice(indices, int(number))
        return choice, kind.choices.__getitem__
    if not isinstance(kind, (FloatDistribution, IntDistribution)):
        raise TypeError(f"NESSampler cannot search a {type(kind).__name__}")
    low, high, step = kind.low, kind.high, kind.step
    if number is not None:
        # Optuna lets an enqueued value lie outside its range.
        number = min(max(number, low), high)
    if step is None:
        return Real(low, high, kind.log, number), None
    if isinstance(kind, IntDistribution) and kind.log:
        return _integer(kind.low, kind.high, True, number), lambda k: min(round(k), high)
    first = None if number is None else (number - low) / step
    steps = round((high - low) / step)
    return _integer(0, steps, False, first), lambda k: min(low + round(k) * step, high)


def _integer(low: int, high: int, log: bool, start: float | None) -> Variable:
    """A Real if there are more values than an Integer can have."""
    if high > 2**50:
        return Real(low, high, log, start)
    return Integer(low, high, log, None if start is None else round(start))


class Space:
    def __init__(self, kinds: Mapping[str, BaseDistribution], start: Mapping[str, Any]) -> None:
        self._kinds = kinds
        self.variables: dict[str, Variable] = {}
        self._converters: dict[str, Callable[[Any], Any]] = {}
        for name, kind in kinds.items():
            # In a list, since None can be a choice.
            self.variables[name], convert = _variable(kind, [start[name]] if start else None)
            if convert:
                self._converters[name] = convert

    def parameters(self, point: Point) -> dict[str, Any]:
        return point | {name: convert(point[name]) for name, convert in self._converters.items()}

    def were_run(self, points: Sequence[Point], trials: Sequence[FrozenTrial]) -> bool:
        """Whether the trials had these points, to within a thousandth of the points' spread."""
        if len(points) != len(trials):
            return False
        meant = [self.parameters(point) for point in points]
        for name, kind in self._kinds.items():
            numbers = [kind.to_internal_repr(parameters[name]) for parameters in meant]
            room = 1e-3 * (max(numbers) - min(numbers))
            if any(
                abs(kind.to_internal_repr(trial.params[name]) - number) > room
                for number, trial in zip(numbers, trials, strict=True)
                if trial.distributions.get(name) == kind
            ):
                return False
        return True

    def spread(self, trials: Sequence[FrozenTrial]) -> dict[str, float]:
        """A sigma0 that reaches from the start to the trials."""
        sigma0 = dict.fromkeys(self.variables, 1.0)
        for name, variable in self.variables.items():
            if isinstance(variable, Choice):
                continue
            kind, scale = self._kinds[name], math.log if variable.log else float
            had = [trial.params[name] for trial in trials if trial.distributions.get(name) == kind]
            numbers: list[Any] = [_variable(kind, [value])[0].start for value in had]
            values = [scale(number) for number in numbers]
            width = scale(variable.high) - scale(variable.low)
            if variable.start is None or not values:
                sigma0[name] = width / 4
            else:
                distance = math.dist(values, [scale(variable.start)] * len(values))
                sigma0[name] = max(distance / math.sqrt(len(values)), 1e-12 * width)
        return sigma0

    def between(self, one: Point, other: Point, weight: float) -> Point:
        point = dict(one if weight < 0.5 else other)
        for name, variable in self.variables.items():
            if not isinstance(variable, Choice):
                value = (1 - weight) * one[name] + weight * other[name]
                value = min(max(value, variable.low), variable.high)
                point[name] = round(value) if isinstance(variable, Integer) else value
        return point
