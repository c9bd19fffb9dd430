"""The user's objective and constraints, as one function of rows of numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._constraints import Constraints
from ._convert import Floats
from ._values import as_number
from ._variables import Decoder


@dataclass(frozen=True)
class Evaluation:
    """All that is needed to evaluate points, here or in a worker."""

    fun: Callable[..., Any]
    args: tuple[Any, ...]
    vectorized: bool
    decoder: Decoder | None
    constraints: Constraints | None

    @property
    def plain(self) -> bool:
        """The extension can call `fun` by itself."""
        return not (self.vectorized or self.decoder or self.constraints)

    def __call__(self, rows: NDArray[Any]) -> tuple[Any, Floats | None]:
        """The values and the constraint values, as Batch.report takes them."""
        # The objective may change its argument, so the constraints go first.
        constraints = (
            np.array([self.constraints(row) for row in rows]) if self.constraints else None
        )
        points = [self.decoder(row) for row in rows] if self.decoder else rows
        if self.vectorized:
            return self.fun(points, *self.args), constraints
        return [as_number(self.fun(point, *self.args)) for point in points], constraints

    def run_here(self, batch: _core.Batch) -> None:
        """Reports each call as it returns, so that an exception loses nothing."""
        count = batch.chunk_size
        rows = batch.points(0, count)
        if self.vectorized:
            batch.report(0, count, *self(rows))
            return
        for row in range(count):
            if not batch.report(row, 1, *self(rows[row : row + 1])):
                return
