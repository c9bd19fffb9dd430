"""Constraints in SciPy's forms, as one function with limits. SciPy itself is not needed."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._convert import Floats, array, constraint_values, reject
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


def _terms(part: _Part, size: int) -> tuple[int, Floats]:
    """The rows of a linear constraint, and a (row, variable, coefficient) for each of its terms."""
    if part.matrix is None:
        count, rows = size, np.arange(size)
        ends = [array(f"a limit of {part.name}", end).ravel() for end in (part.low, part.high)]
        # The position of a choice in its list is not a quantity, so an open row has no term.
        limited = np.resize(np.isfinite(ends[0]), size) | np.resize(np.isfinite(ends[1]), size)
        terms = np.column_stack([rows, rows, limited])
    elif part.matrix.shape[1] != size:
        raise ValueError(
            f"{part.name}.A has shape {part.matrix.shape}, but it must have a column for "
            f"each of the {size} variables"
        )
    elif hasattr(part.matrix, "tocoo"):
        count, sparse = part.matrix.shape[0], part.matrix.tocoo()
        terms = np.column_stack([sparse.row, sparse.col, sparse.data])
    else:
        matrix = array(f"{part.name}.A", part.matrix)
        count, terms = len(matrix), np.column_stack([*matrix.nonzero(), matrix[matrix != 0]])
    # A row without any term would pass for a function.
    empty = np.setdiff1d(np.arange(count), terms[:, 0])
    return count, np.vstack([terms, np.outer(empty, [1.0, 0.0, 0.0])])


def listed(constraints: Any) -> list[Any]:
    if constraints is None:
        return []
    several = isinstance(constraints, Iterable) and not isinstance(constraints, (Mapping, str))
    return list(constraints) if several else [constraints]


class Constraints:
    """Gives the values of all constraints at a point, with 0 for the linear ones, which the library
    computes from `coefficients`. `limits` has a (low, high) row for each."""

    def __init__(self, given: list[Any], decoder: Decoder | None, start: NDArray[Any]) -> None:
        """Calls each function once at `start`, to learn how many values it gives."""
        self._parts = [_part(f"constraints[{k}]", part) for k, part in enumerate(given)]
        self._decoder = decoder
        self._counts: list[int] = []
        limits, coefficients = [], [np.empty((0, 3))]
        for part in self._parts:
            if part.function is None:
                count, terms = _terms(part, len(start))
                coefficients.append(terms + np.array([sum(self._counts), 0, 0]))
            else:
                count = len(self._values(part.function, part, start))
            ends = [array(f"a limit of {part.name}", end).ravel() for end in (part.low, part.high)]
            if any(len(end) not in (1, count) for end in ends):
                raise ValueError(
                    f"{part.name} gives {count} values, but its limits have {len(ends[0])} and "
                    f"{len(ends[1])} entries"
                )
            self._counts.append(count)
            limits.append(np.column_stack([np.broadcast_to(end, count) for end in ends]))
        self.limits: Floats = np.vstack(limits)
        self.coefficients: Floats = np.vstack(coefficients)

    def _values(self, function: Callable[..., Any], part: _Part, row: NDArray[Any]) -> list[float]:
        given = function(self._decoder(row.copy()) if self._decoder else row.copy(), *part.args)
        if isinstance(given, float):
            return [given]
        if type(given) in (list, tuple) and all(isinstance(value, float) for value in given):
            return list(given)
        if type(given) is not np.ndarray or given.dtype != np.float64:
            given = constraint_values(f"the value of {part.name}", given)
        values: list[float] = given.ravel().tolist()
        return values

    def __call__(self, row: NDArray[Any]) -> Floats:
        found: list[float] = []
        for part, count in zip(self._parts, self._counts, strict=True):
            values = (
                self._values(part.function, part, row)
                if part.function is not None
                else [0.0] * count
            )
            if len(values) != count:
                raise ValueError(
                    f"{part.name} gave {len(values)} values, but it must give {count}, as at the "
                    "start"
                )
            found += values
        return np.array(found)
