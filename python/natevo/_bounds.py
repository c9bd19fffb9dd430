"""Bounds in the layouts that people use, as one (low, high) row for each variable."""

from typing import Any

import numpy as np

from ._convert import MOST_VARIABLES, Floats, array, check_size, reject, vector

LAYOUTS = "a (low, high) pair for each variable, one pair, (lows, highs) or a scipy.optimize.Bounds"


def clean_bounds(given: Any, start: Any, clipped: bool = False) -> Floats:
    """`clipped`: the caller moves `start` into the bounds, so it may well lie outside them."""
    if hasattr(given, "lb") and hasattr(given, "ub"):
        return _side_by_side(vector("bounds.lb", given.lb), vector("bounds.ub", given.ub))
    check_size("bounds", given, 2 * MOST_VARIABLES)
    given = list(given) if hasattr(given, "__next__") else given
    if isinstance(given, (list, tuple)) and len(given) == 2:
        for side in given:
            check_size("bounds", side)
    try:
        return _read(given, start, clipped)
    except TypeError:
        reject("bounds", given, LAYOUTS, TypeError)


def _read(given: Any, start: Any, clipped: bool) -> Floats:
    table = np.asarray(given, dtype=None if isinstance(given, np.ndarray) else object)
    if table.ndim == 3 and table.shape[2] == 1:
        table = table[:, :, 0]
    if table.shape == (2, 2) and np.shape(start) == (2,):
        return _choose(given, _from_ends(*table.T), _from_ends(*table), start, clipped)
    if table.ndim == 2 and table.shape[1] == 2 and table.size:
        return _from_ends(*table.T)
    # In [(0, 1), None], the tuple is more likely one variable's pair than two lows.
    stray_pair = table.shape == (2,) and any(type(end) is tuple and len(end) == 2 for end in table)
    if table.ndim in (1, 2) and len(table) == 2 and table.size and not stray_pair:
        return _from_ends(*table)
    raise ValueError(
        f"bounds was read as an array of shape {table.shape}, but it must be {LAYOUTS}"
    )


def _from_ends(lows: Any, highs: Any) -> Floats:
    return _side_by_side(_numbers(lows, -np.inf), _numbers(highs, np.inf))


def _numbers(ends: Any, open_end: float) -> Floats:
    """One end or several, each a number, an array of one number, or None."""
    if not isinstance(ends, np.ndarray) or ends.dtype == object:
        ends = [
            open_end if end is None else end if isinstance(end, (float, int)) else np.squeeze(end)
            for end in np.asarray(ends, dtype=object).flat
        ]
    return array("bounds", ends).ravel()


def _side_by_side(lows: Floats, highs: Floats) -> Floats:
    if len(lows) != len(highs) and 1 not in (len(lows), len(highs)):
        raise ValueError(
            f"bounds was read as {len(lows)} lows and {len(highs)} highs, but it must be {LAYOUTS}"
        )
    return np.column_stack(np.broadcast_arrays(lows, highs))


def _choose(given: Any, pairs: Floats, sides: Floats, start: Floats, clipped: bool) -> Floats:
    """With two variables, two pairs and (lows, highs) have the same shape."""

    def has_room(box: Floats) -> bool:
        return bool(np.all(box[:, 0] <= box[:, 1]) and np.any(box[:, 0] < box[:, 1]))

    tuples = not isinstance(given, np.ndarray) and all(isinstance(row, tuple) for row in given)
    if tuples and (clipped or isinstance(given, list)) and has_room(pairs):
        return pairs
    fitting = [box for box in (pairs, sides) if np.all((box[:, 0] <= start) & (start <= box[:, 1]))]
    if clipped and not fitting:
        fitting = [box for box in (pairs, sides) if has_room(box)]
    # Few would pin a variable by (lows, highs), and pairs such as ((0, 1), (0, 5)) are common.
    plainly_pairs = tuples and (isinstance(given, list) or not np.all(sides[:, 0] < sides[:, 1]))
    if len(fitting) == 2 and not plainly_pairs and not np.array_equal(pairs, sides):
        first, second = (list(map(tuple, box.tolist())) for box in fitting)
        raise ValueError(
            f"bounds can be read as a pair for each variable, {first}, or as (lows, highs), which "
            f"gives {second}. Pass the list of tuples that you mean"
        )
    return fitting[0] if fitting else pairs
