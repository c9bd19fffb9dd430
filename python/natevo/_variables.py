"""Typed variables, and the dicts of values that stand for their points."""

import ast
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._convert import array, flag, real, reject, whole


@dataclass(frozen=True)
class Real:
    """A real number from `low` to `high`. It starts in the middle, unless `start` is given.

    `log=True` searches the logarithm: right for a positive value of unknown order of magnitude.
    An infinite end is open, and then `start` is needed.

    >>> rate = Real(1e-5, 1, log=True)
    """

    low: float
    high: float
    log: bool = False
    start: float | None = None


@dataclass(frozen=True)
class Integer:
    """A whole number from `low` to `high`, both included.

    >>> layers = Integer(1, 8, start=2)
    """

    low: int
    high: int
    log: bool = False
    start: int | None = None


class _First:
    def __repr__(self) -> str:
        return "<first>"

    def __reduce__(self) -> str:
        return "FIRST"


FIRST = _First()


@dataclass(frozen=True)
class Choice:
    """One of several objects that have no order. `start` is one of them.

    >>> kernel = Choice(["rbf", "poly"])
    """

    choices: Sequence[Any]
    start: Any = FIRST

    def __post_init__(self) -> None:
        # A set has a different order in each process, which no seed could repeat.
        given: Any = self.choices
        if isinstance(given, (str, bytes, set, frozenset)) or not isinstance(given, Iterable):
            reject("choices", given, "a list", TypeError)
        object.__setattr__(
            self, "choices", tuple(given.tolist() if isinstance(given, np.ndarray) else given)
        )


Variable = Real | Integer | Choice


def _label(choice: Any) -> str:
    """The name of a choice in a checkpoint: a literal if it is one, and never an address."""
    text = repr(choice.item() if isinstance(choice, np.generic) else choice)
    try:
        ast.literal_eval(text)
    except ValueError, SyntaxError:
        return f"<{getattr(choice, '__qualname__', type(choice).__qualname__)}>"
    return text


def _equal(a: Any, b: Any) -> bool:
    arrays = isinstance(a, np.ndarray) or isinstance(b, np.ndarray)
    return np.array_equal(a, b) if arrays else bool(a == b)


def _position(choices: Sequence[Any], wanted: Any) -> int | None:
    """The same object goes first, because arrays have no plain equality and 1 equals True."""
    rules: tuple[Callable[[Any], bool], ...] = (
        lambda choice: choice is wanted,
        lambda choice: type(choice) is type(wanted) and _equal(choice, wanted),
        lambda choice: _equal(choice, wanted),
    )
    for same in rules:
        for index, choice in enumerate(choices):
            if same(choice):
                return index
    return None


def _describe(name: str, variable: Any) -> tuple[Any, ...]:
    where = f"x0[{name!r}]"
    if isinstance(variable, Choice):
        start = None
        if variable.start is not FIRST:
            start = _position(variable.choices, variable.start)
            if start is None:
                reject(f"{where}.start", variable.start, "one of the choices")
        return name, "choice", [_label(choice) for choice in variable.choices], start
    if not isinstance(variable, (Real, Integer)):
        reject(where, variable, "a natevo.Real, natevo.Integer or natevo.Choice", TypeError)
    kind, number = ("real", real) if isinstance(variable, Real) else ("integer", whole)
    low: float | None = variable.low
    high: float | None = variable.high
    if isinstance(variable, Real):
        low, high = -math.inf if low is None else low, math.inf if high is None else high
    return (
        name,
        kind,
        number(f"{where}.low", low),
        number(f"{where}.high", high),
        flag(f"{where}.log", variable.log),
        None if variable.start is None else number(f"{where}.start", variable.start),
    )


def describe(variables: Mapping[Any, Any]) -> list[tuple[Any, ...]]:
    """The variables in the form that the extension takes."""
    for name in variables:
        if not isinstance(name, str):
            reject("a key of x0", name, "a string", TypeError)
    return [_describe(name, variable) for name, variable in variables.items()]


class Decoder:
    """Turns a row of numbers into the dict that the user's functions receive."""

    def __init__(self, kinds: Mapping[str, str | Sequence[Any]]) -> None:
        """Each kind is "real", "integer", or the choices."""
        self.names = tuple(kinds)
        self._integers = [name for name, kind in kinds.items() if kind == "integer"]
        self._choices = {name: kind for name, kind in kinds.items() if not isinstance(kind, str)}

    @classmethod
    def of(cls, variables: Mapping[str, Variable]) -> Decoder:
        return cls(
            {
                name: variable.choices
                if isinstance(variable, Choice)
                else "real"
                if isinstance(variable, Real)
                else "integer"
                for name, variable in variables.items()
            }
        )

    @classmethod
    def of_checkpoint(cls, described: Sequence[tuple[str, str | list[str]]]) -> Decoder:
        """From the names and labels in a checkpoint. Reading a literal runs no code."""
        kinds: dict[str, str | Sequence[Any]] = {}
        for name, kind in described:
            try:
                kinds[name] = (
                    kind if isinstance(kind, str) else [ast.literal_eval(label) for label in kind]
                )
            except ValueError, SyntaxError:
                raise ValueError(
                    f"the choices of {name!r} are objects, which a checkpoint cannot hold; "
                    "pass the variables again as x0"
                ) from None
        return cls(kinds)

    def many(self, rows: NDArray[Any]) -> Any:
        """What a vectorised objective receives."""
        return [self(row) for row in rows]

    def spreads(self, row: NDArray[Any]) -> Any:
        return dict(zip(self.names, row.tolist(), strict=True))

    def __call__(self, row: NDArray[Any]) -> Any:
        point = dict(zip(self.names, row.tolist(), strict=True))
        for name in self._integers:
            point[name] = int(point[name])
        for name, choices in self._choices.items():
            point[name] = choices[int(point[name])]
        return point

    def encode(self, name: str, point: Any) -> NDArray[Any]:
        """The row of a dict. A value that is not among the choices lies outside the bounds."""
        if not isinstance(point, Mapping) or not set(self.names) <= set(point):
            reject(name, point, f"a dict with the keys {', '.join(self.names)}")
        row = {key: point[key] for key in self.names}
        for key, choices in self._choices.items():
            position = _position(choices, row[key])
            # A table has NaN for None.
            if position is None and isinstance(row[key], float) and math.isnan(row[key]):
                position = _position(choices, None)
            row[key] = -1 if position is None else position
        return array(name, list(row.values()))
