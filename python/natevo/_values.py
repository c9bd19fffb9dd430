"""What an objective may return. The extension reads plain floats, and calls these for the rest."""

import reprlib
from typing import Any

import numpy as np

from ._convert import Floats, array, plain
from ._outcome import Outcome, split

Value = float | Outcome


def _as_number(value: Any) -> float:
    if isinstance(value, (float, int, np.floating)):
        return float(value)
    try:
        return float(array("value", plain(value)).item())
    except TypeError, ValueError:
        raise TypeError(
            f"the objective gave {reprlib.repr(value)}, but it must give one real number "
            "for each point (NaN for a failed evaluation); for residuals, use least_squares"
        ) from None


def as_value(value: Any) -> Value:
    if not isinstance(value, Outcome):
        return _as_number(value)
    if value.value is not None:
        value.value = _as_number(value.value)
    return value


def as_values(values: Any, count: int, source: str) -> Floats | list[Value]:
    values = split(values, count) if isinstance(values, Outcome) else plain(values)
    if hasattr(values, "__next__"):
        values = list(values)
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
