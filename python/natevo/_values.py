"""What an objective may return. The extension reads plain floats, and calls these for the rest."""

import reprlib
from typing import Any

import numpy as np

from ._convert import Floats, array


def _plain(value: Any) -> Any:
    # A tensor that records gradients, or lives on another device, refuses to become an array.
    return (
        value.tolist()
        if hasattr(value, "tolist") and not isinstance(value, (np.ndarray, np.generic))
        else value
    )


def as_number(value: Any) -> float:
    if isinstance(value, (float, int, np.floating)):
        return float(value)
    try:
        return float(array("value", _plain(value)).item())
    except (TypeError, ValueError):
        raise TypeError(
            f"the objective gave {reprlib.repr(value)}, but it must give one real number "
            "for each point (NaN for a failed evaluation)"
        ) from None


def as_numbers(values: Any, count: int, source: str) -> Floats:
    values = _plain(values)
    if hasattr(values, "__next__"):
        values = list(values)
    if isinstance(values, (list, tuple)) and len(values) == count:
        return np.array([as_number(value) for value in values], dtype=np.float64)
    found = array(source, values)
    if found.size != count or (count > 1 and count not in found.shape):
        raise ValueError(
            f"{source} has shape {found.shape}, but it must have one number for each of the "
            f"{count} points"
        )
    return found.reshape(-1)
