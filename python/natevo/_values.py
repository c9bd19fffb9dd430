"""What an objective may return. The extension reads plain floats, and calls these for the rest."""

import reprlib
from typing import Any

import numpy as np

from ._convert import Floats, array, plain
from ._outcome import Outcome, split

Value = float | Floats | Outcome


def _as_number(value: Any) -> float:
    if isinstance(value, (float, int, np.floating)):
        return float(value)
    try:
        return float(array("value", plain(value)).item())
    except TypeError, ValueError:
        raise TypeError(
            f"the objective gave {reprlib.repr(value)}, but it must give one real number "
            "for each point (NaN for a failed evaluation); for residuals, use least_squares, "
            "and for several objectives, pareto"
        ) from None


def _as_numbers(values: Any) -> float | Floats:
    """Of several objectives. One number can only stand for a failure."""
    if isinstance(values, (list, tuple)):
        return np.array([_as_number(value) for value in values])
    if hasattr(values, "__next__"):
        return _as_numbers(list(values))
    found = array("the objective's result", plain(values)).squeeze()
    if found.ndim > 1:
        raise ValueError(f"the objective gave shape {found.shape}, but it must give 2 to 4 values")
    return found.copy() if found.ndim else float(found)


def as_value(value: Any, several: bool = False) -> Value:
    convert = _as_numbers if several else _as_number
    if not isinstance(value, Outcome):
        return convert(value)
    if value.value is not None:
        value.value = convert(value.value)
    return value


def _as_rows(values: Any, count: int, source: str) -> list[Value]:
    """Of several objectives."""
    rows = values if isinstance(values, (list, tuple)) else np.atleast_1d(array(source, values))
    rule = f"it must have a row of values for each of the {count} points, as column_stack gives"
    if len(rows) != count:
        raise ValueError(f"{source} has {len(rows)} rows, but {rule}")
    if isinstance(rows, tuple) and count > 1 and all(np.shape(row) == (count,) for row in rows):
        raise ValueError(f"{source} is a tuple that could hold rows or columns; {rule}")
    return [as_value(row, True) for row in rows]


def as_values(values: Any, count: int, source: str, several: bool = False) -> Floats | list[Value]:
    values = split(values, count) if isinstance(values, Outcome) else plain(values)
    if hasattr(values, "__next__"):
        values = list(values)
    if several:
        return _as_rows(values, count, source)
    if isinstance(values, (list, tuple)):
        if len(values) == count:
            return [as_value(value) for value in values]
        if any(isinstance(value, Outcome) for value in values):
            values = np.zeros(len(values))  # for the error below
    found = array(source, values)
    if found.size != count or (count > 1 and count not in found.shape):
        raise ValueError(
            f"{source} has shape {found.shape}, but it must have one number for each of the "
            f"{count} points"
        )
    return np.ascontiguousarray(found.reshape(-1))
