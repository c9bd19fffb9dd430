"""Constraints in SciPy's forms, as one function with limits. SciPy itself is not needed."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._convert import Floats, array, reject
from ._variables import Decoder

FORMS = 'a LinearConstraint, a NonlinearConstraint, a Bounds or a dict with "type" and "fun"'


class _Part(NamedTuple):
    """low <= function(x, *args) <= high, low <= matrix @ x <= high, or low <= x <= high."""

    name: str
    low: Any
    high: Any
    function: Callable[..., Any] | None = None
    args: tuple[Any, ...] = ()
    matrix: Any = None


def _dict_part(name: str, given: Mapping[str, Any]) -> _Part:
    kind = str(given.get("type")).lower()
    if kind not in ("eq", "ineq") or not callable(given.get("fun")):
        reject(name, given, 'a dict with "type" set to "eq" or "ineq" and a function as "fun"')
    args = given.get("args", ())
    # SciPy unpacks any sequence.
    args = tuple(args) if isinstance(args, Iterable) and not isinstance(args, str) else (args,)
    return _Part(name, 0.0, 0.0 if kind == "eq" else np.inf, given["fun"], args)


def _part(name: str, given: Any) -> _Part:
    if isinstance(given, Mapping):
        return _dict_part(name, given)
    if not (hasattr(given, "lb") and hasattr(given, "ub")):
        reject(name, given, FORMS, TypeError)
    # As in SciPy, it has no effect on an equality.
    if np.any(np.logical_and(getattr(given, "keep_feasible", False), np.less(given.lb, given.ub))):
        reject(
            f"{name}.keep_feasible", given.keep_feasible, "False: only bounds hold at every point"
        )
    return _Part(
        name, given.lb, given.ub, getattr(given, "fun", None), matrix=getattr(given, "A", None)
    )


def _check_linear(part: _Part, limits: Floats, decoder: Decoder) -> None:
    """The position of a choice in its list is not a quantity."""
    if part.matrix is None:
        what, used = "has a limit", np.isfinite(limits).any(axis=1)
    else:
        what, used = "has an entry in A", abs(part.matrix).T @ np.ones(part.matrix.shape[0])
    for name, weight in zip(decoder.names, np.ravel(used), strict=True):
        if weight and decoder.is_choice(name):
            raise ValueError(
                f"{part.name} {what} for {name!r}, but the column of a Choice must be left unused"
            )


def listed(constraints: Any) -> list[Any]:
    if constraints is None:
        return []
    several = isinstance(constraints, Iterable) and not isinstance(constraints, (Mapping, str))
    return list(constraints) if several else [constraints]


class Constraints:
    """Gives the values of all constraints at a point. `limits` has a (low, high) row for each."""

    def __init__(self, given: list[Any], decoder: Decoder | None, start: NDArray[Any]) -> None:
        """Calls each function once at `start`, to learn how many values it gives."""
        self._parts = [_part(f"constraints[{k}]", part) for k, part in enumerate(given)]
        self._decoder = decoder
        self._counts = []
        limits = []
        for part in self._parts:
            if part.matrix is not None and part.matrix.shape[1] != len(start):
                raise ValueError(
                    f"{part.name}.A has shape {part.matrix.shape}, but it must have a column for "
                    f"each of the {len(start)} variables"
                )
            count = len(self._values(part, start))
            ends = [array(f"a limit of {part.name}", end).ravel() for end in (part.low, part.high)]
            if any(len(end) not in (1, count) for end in ends):
                raise ValueError(
                    f"{part.name} gives {count} values, but its limits have {len(ends[0])} and "
                    f"{len(ends[1])} entries"
                )
            self._counts.append(count)
            limits.append(np.column_stack([np.broadcast_to(end, count) for end in ends]))
            if decoder and part.function is None:
                _check_linear(part, limits[-1], decoder)
        self.limits: Floats = np.vstack(limits)

    def _values(self, part: _Part, row: NDArray[Any]) -> list[float]:
        if part.function is None:
            given = row if part.matrix is None else part.matrix @ row
        else:
            given = part.function(self._decoder(row) if self._decoder else row.copy(), *part.args)
        if isinstance(given, float):
            return [given]
        values: list[float]
        if type(given) is np.ndarray and given.dtype == np.float64:
            values = given.ravel().tolist()
            return values
        if type(given) in (list, tuple) and all(isinstance(value, float) for value in given):
            return list(given)
        name = f"the value of {part.name}"
        values = array(name, given).ravel().tolist()
        # False would count as 0, which meets both "eq" and "ineq".
        items = given if isinstance(given, (list, tuple)) else [given]
        if any(np.asarray(item).dtype == bool for item in items):
            reject(name, given, "a number, not True or False", TypeError)
        return values

    def __call__(self, row: NDArray[Any]) -> Floats:
        found: list[float] = []
        for part, count in zip(self._parts, self._counts, strict=True):
            values = self._values(part, row)
            if len(values) != count:
                raise ValueError(
                    f"{part.name} gave {len(values)} values, but it must give {count}, as at the "
                    "start"
                )
            found += values
        return np.array(found)
