"""Constraints in SciPy's forms, as one function with limits. SciPy itself is not needed."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._convert import Floats, array, reject
from ._variables import Decoder

FORMS = 'a LinearConstraint, a NonlinearConstraint or a dict with "type" and "fun"'


class _Part(NamedTuple):
    """low <= function(x, *args) <= high, or low <= matrix @ x <= high."""

    low: Any
    high: Any
    function: Callable[..., Any] | None = None
    args: tuple[Any, ...] = ()
    matrix: Any = None


def _part(name: str, given: Any) -> _Part:
    if isinstance(given, Mapping):
        kind = str(given.get("type")).lower()
        if kind not in ("eq", "ineq") or not callable(given.get("fun")):
            reject(name, given, 'a dict with "type" set to "eq" or "ineq" and a function as "fun"')
        return _Part(
            0.0, 0.0 if kind == "eq" else np.inf, given["fun"], tuple(given.get("args", ()))
        )
    if np.any(getattr(given, "keep_feasible", False)):
        reject(
            f"{name}.keep_feasible", given.keep_feasible, "False: only bounds hold at every point"
        )
    if hasattr(given, "A"):
        return _Part(given.lb, given.ub, matrix=given.A)
    if not hasattr(given, "fun"):
        reject(name, given, FORMS, TypeError)
    return _Part(given.lb, given.ub, given.fun)


def listed(constraints: Any) -> list[Any]:
    if constraints is None:
        return []
    return list(constraints) if isinstance(constraints, (list, tuple)) else [constraints]


class Constraints:
    """Gives the values of all constraints at a point. `limits` has a (low, high) row for each."""

    def __init__(self, given: list[Any], decoder: Decoder | None, start: NDArray[Any]) -> None:
        """Calls each function once at `start`, to learn how many values it gives."""
        self._parts = [_part(f"constraints[{k}]", part) for k, part in enumerate(given)]
        self._decoder = decoder
        limits = []
        for k, part in enumerate(self._parts):
            if part.matrix is not None and part.matrix.shape[1] != len(start):
                raise ValueError(
                    f"constraints[{k}].A has shape {part.matrix.shape}, but it must have a column for each of the {len(start)} variables"
                )
            count = len(self._values(k, start))
            ends = [
                array(f"a limit of constraints[{k}]", end).reshape(-1)
                for end in (part.low, part.high)
            ]
            if any(len(end) not in (1, count) for end in ends):
                raise ValueError(
                    f"constraints[{k}] gives {count} values, but its limits have {len(ends[0])} and {len(ends[1])} entries"
                )
            limits.append(np.column_stack([np.broadcast_to(end, count) for end in ends]))
        self.limits: Floats = np.vstack(limits)

    def _values(self, k: int, row: NDArray[Any]) -> Floats:
        part = self._parts[k]
        if part.function is None:
            values = part.matrix @ row
        else:
            values = part.function(self._decoder(row) if self._decoder else row.copy(), *part.args)
        return array(f"the value of constraints[{k}]", values).reshape(-1)

    def __call__(self, row: NDArray[Any]) -> Floats:
        values = np.concatenate([self._values(k, row) for k in range(len(self._parts))])
        if len(values) != len(self.limits):
            raise ValueError(
                f"the constraints gave {len(values)} values, but they must give {len(self.limits)}, as at the start"
            )
        return values
