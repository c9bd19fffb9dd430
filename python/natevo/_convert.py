"""Arguments as people type them, turned into plain numbers and arrays."""

import math
import numbers
import os
import reprlib
from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats = NDArray[np.float64]
MOST_VARIABLES = 200_000_000


def reject(name: str, value: object, rule: str, kind: type[Exception] = ValueError) -> NoReturn:
    raise kind(f"{name} is {reprlib.repr(value)}, but it must be {rule}") from None


def real(name: str, value: Any) -> float:
    if type(value) is float:
        return value
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        reject(name, value, "a number", TypeError)
    return float(value)


def whole(name: str, value: Any, low: int = -(2**63), high: int = 2**63 - 1) -> int:
    """An int, also from a float such as 1e4."""
    if type(value) is int and low <= value <= high:
        return value
    if isinstance(value, bool) or not isinstance(value, (int, np.integer)):
        number = real(name, value)
        if not math.isfinite(number) or number != int(number):
            reject(name, value, "a whole number")
    if not low <= int(value) <= high:
        reject(name, value, f"from {low} to {high}")
    return int(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, (int, np.bool_)) or value not in (0, 1):
        reject(name, value, "True or False", TypeError)
    return bool(value)


def seed_number(value: Any) -> int:
    """A fresh one for None."""
    return (
        int.from_bytes(os.urandom(8), "little")
        if value is None
        else whole("seed", value, 0, 2**64 - 1)
    )


def is_float32(dtype: DTypeLike) -> bool:
    if dtype is float:
        return False
    try:
        chosen = np.dtype(dtype)
    except TypeError:
        chosen = np.dtype(object)
    if chosen not in (np.float32, np.float64):
        reject("dtype", dtype, "float64 or float32")
    return bool(chosen == np.float32)


def array(name: str, value: Any) -> Floats:
    """Real numbers of any shape. NumPy alone would also take text, None and complex numbers."""
    if type(value) is np.ndarray and value.dtype == np.float64:
        return value
    try:
        found = np.asarray(value)
        kinds = (
            {np.asarray(item).dtype.kind for item in found.flat}
            if found.dtype == object
            else {found.dtype.kind}
        )
        if kinds <= set("fiubO") and not (
            found.dtype == object and any(item is None for item in found.flat)
        ):
            found = found.astype(np.float64, copy=False)
            hidden = getattr(value, "mask", None) if isinstance(value, np.ndarray) else None
            return found if hidden is None else np.where(hidden, np.nan, found)
    except TypeError, ValueError:
        pass
    reject(name, value, "an array of real numbers", TypeError)


def plain(value: Any) -> Any:
    """A tensor that records gradients, or lives on another device, refuses to become an array."""
    is_tensor = hasattr(value, "tolist") and not isinstance(value, (np.ndarray, np.generic))
    return value.tolist() if is_tensor else value


def constraint_values(name: str, given: Any) -> Floats:
    found = array(name, given := plain(given))
    # False would count as 0, which meets both an equality and an inequality.
    items = given if isinstance(given, (list, tuple)) else [given]
    if any(not isinstance(item, float) and np.asarray(item).dtype == bool for item in items):
        reject(name, given, "a number, not True or False", TypeError)
    return found


def check_size(name: str, value: Any, most: int = MOST_VARIABLES) -> None:
    """A view or a range takes no memory until it is converted, so this has to come first."""
    size = len(value) if isinstance(value, Sequence) else math.prod(getattr(value, "shape", ()))
    if size > most:
        reject(f"the length of {name}", size, f"at most {most}")


def vector(name: str, value: Any) -> Floats:
    """One dimension; a single number counts as a vector of one."""
    if type(value) is np.ndarray and value.ndim == 1 and len(value) <= MOST_VARIABLES:
        return array(name, value)
    check_size(name, value)
    found = array(name, value)
    if found.ndim > 1:
        raise ValueError(f"{name} has shape {found.shape}, but it must have one dimension")
    return found.reshape(-1)
