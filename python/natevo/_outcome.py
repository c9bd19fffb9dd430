"""All that one simulation gives."""

import reprlib
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._convert import Floats, array, constraint_values, plain

_NONE = np.empty(0)


class Outcome:
    """A value or residuals, together with the constraints that the same simulation gave.

    >>> import natevo
    >>> def design(x):
    ...     return Outcome(x @ x, inequalities=[x[0] - 1], equalities=[x[1] - 2])
    >>> natevo.minimize(design, [3.0, 3.0], seed=1).x.round(5)
    array([1., 2.])

    A point is feasible where `inequalities` are >= 0 and `equalities` are 0. The value of
    `residuals` is their sum of squares. The first outcome of a run fixes the sizes. A number that
    is not finite marks a failed evaluation, and a plain NaN may stand for a whole outcome.
    For `pareto`, `value` has the values of all objectives. For a vectorised objective or `tell`,
    each part has a row for each point.
    """

    __slots__ = ("equalities", "inequalities", "residuals", "value")

    def __init__(
        self,
        value: ArrayLike | None = None,
        *,
        residuals: ArrayLike | None = None,
        inequalities: ArrayLike = (),
        equalities: ArrayLike = (),
    ) -> None:
        if (value is None) == (residuals is None):
            raise ValueError("an Outcome must have either a value or residuals, and not both")
        # Copies, since a simulation may use its arrays again before these are read.
        self.value: Any = (
            value if value is None or isinstance(value, float) else _copy("value", value)
        )
        self.residuals = None if residuals is None else _copy("residuals", residuals)
        self.inequalities = _constraints("inequalities", inequalities)
        self.equalities = _constraints("equalities", equalities)

    def __repr__(self) -> str:
        parts = {name: getattr(self, name) for name in reversed(self.__slots__)}
        shown = [
            f"{name}={part!r}" for name, part in parts.items() if part is not None and np.size(part)
        ]
        return f"Outcome({', '.join(shown)})"


def _copy(name: str, given: Any) -> Floats:
    return array(name, plain(given)).copy()


def _constraints(name: str, given: Any) -> Floats:
    return _NONE if type(given) is tuple and not given else constraint_values(name, given).copy()


def split(outcome: Outcome, count: int) -> list[Outcome]:
    """The outcomes of `count` points, from one whose parts have a row for each."""
    parts = {name: getattr(outcome, name) for name in Outcome.__slots__}
    parts = {name: part for name, part in parts.items() if part is not None and np.size(part)}
    for name, part in parts.items():
        if np.shape(part)[:1] != (count,):
            raise ValueError(
                f"the outcome has {name} of shape {np.shape(part)}, but it must have a row for "
                f"each of the {count} points"
            )
    return [Outcome(**{name: part[row] for name, part in parts.items()}) for row in range(count)]


class Residuals:
    """The function of `least_squares` as an objective."""

    def __init__(self, fun: Callable[..., Any]) -> None:
        self._fun = fun

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        given = self._fun(*args, **keywords)
        if isinstance(given, list) and any(isinstance(item, Outcome) for item in given):
            return [_with_residuals(item) for item in given]
        return _with_residuals(given)


def as_residual_rows(given: Any) -> Any:
    """Earlier evaluations of a fit: an array of residuals stands for an outcome with them."""
    if isinstance(given, (list, tuple)):
        return [row if isinstance(row, Outcome) else Outcome(residuals=row) for row in given]
    return given if isinstance(given, Outcome) else Outcome(residuals=given)


def _with_residuals(given: Any) -> Outcome:
    if given is None:
        raise TypeError("the objective gave None, but it must give residuals (NaN for a failure)")
    if not isinstance(given, Outcome):
        return Outcome(residuals=given)
    if given.residuals is None and np.isfinite(given.value).any():
        raise ValueError(f"least_squares got {reprlib.repr(given)}, but it must have residuals")
    return given
