"""The user's objective and constraints, as one function of rows of numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._constraints import Constraints
from ._convert import Floats
from ._values import Value, as_value, as_values
from ._variables import Decoder


@dataclass(frozen=True)
class Evaluation:
    """All that is needed to evaluate points, here or in a worker.

    The objective may change its argument, so the constraints always go first.
    """

    fun: Callable[..., Any]
    args: tuple[Any, ...]
    vectorized: bool
    decoder: Decoder | None
    constraints: Constraints | None

    @property
    def plain(self) -> bool:
        """The extension can call `fun` by itself."""
        return not (self.vectorized or self.decoder or self.constraints)

    def one(self, row: NDArray[Any]) -> tuple[Value, Floats | None]:
        """The value and the constraint values of a point."""
        constraints = self.constraints(row) if self.constraints else None
        value = self.fun(self.decoder(row) if self.decoder else row, *self.args)
        return as_value(value), constraints

    def many(self, rows: NDArray[Any]) -> tuple[Floats | list[Value], Floats | None]:
        """The same for each row, from one call of a vectorised objective."""
        constraints = (
            np.array([self.constraints(row) for row in rows]) if self.constraints else None
        )
        count = len(rows)
        values = self.fun([self.decoder(row) for row in rows] if self.decoder else rows, *self.args)
        return as_values(values, count, "the objective's result"), constraints

    def run_here(self, batch: _core.Batch) -> None:
        """Reports each call as it returns, so that an exception loses nothing."""
        count = batch.chunk_size
        rows = batch.points(0, count)
        if self.vectorized:
            batch.report(0, count, *self.many(rows))
            return
        for index, row in enumerate(rows):
            value, constraints = self.one(row)
            if not batch.report(
                index, 1, [value], None if constraints is None else constraints[None]
            ):
                return
