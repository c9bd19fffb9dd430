"""Points and outcomes that the user brings, in the form that the extension takes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._constraints import Constraints
from ._convert import Floats, array, reject
from ._log import Evaluations
from ._variables import Decoder


def as_pair(known: Any) -> tuple[Any, Any]:
    if isinstance(known, Evaluations):
        if known._columns["residuals_dropped"]:
            raise ValueError(
                "known is a log that had no room for its residuals: that run needed a larger "
                "keep_evaluations"
            )
        return known.x, [known.outcome(row) for row in range(len(known))]
    if not isinstance(known, (tuple, list)) or len(known) != 2:
        reject("known", known, "a pair (X, values), or a result's evaluations", TypeError)
    return known[0], known[1]


def clean_point(name: str, given: Any, decoder: Decoder | None) -> Floats:
    if decoder:
        return decoder.encode(name, given)
    if (row := array(name, given).reshape(-1)).size == 0:
        reject(name, given, "a point")
    return row


def _rows(given: Any, decoder: Decoder | None, size: int) -> Floats:
    if decoder:
        if hasattr(given, "to_dict"):
            given = given.to_dict("records")
        if isinstance(given, Mapping):
            reject("X", given, "a list of dicts, one for each point", TypeError)
        rows = np.array([decoder.encode("a point of X", point) for point in given])
    else:
        rows = array("X", given)
    if rows.size == 0 or (rows.ndim == 1 and size in (1, len(rows))):
        rows = rows.reshape(-1, size)
    if rows.ndim != 2 or rows.shape[1] != size:
        raise ValueError(f"X has shape {rows.shape}, but it must have shape (n, {size})")
    return rows


def clean_known(
    points: Any,
    outcomes: Any,
    decoder: Decoder | None,
    constraints: Constraints | None,
    probe: Any,
) -> tuple[Floats, Any, Floats]:
    """The rows, their outcomes and their constraint values. `probe` knows the bounds."""
    rows = _rows(points, decoder, len(probe._mean()))
    table = np.empty((0, 0))
    if constraints and len(rows):
        # Like the objective, the constraints see no point outside the bounds.
        table = np.full((len(rows), len(constraints.limits)), np.nan)
        for index in np.flatnonzero(probe._holds(rows)):
            table[index] = constraints(rows[index].copy())
    return rows, outcomes, table
