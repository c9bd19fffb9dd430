"""The user's objective and constraints, as one function of rows of numbers."""

from collections.abc import Callable, Sequence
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
    pass_seed: bool

    @property
    def plain(self) -> bool:
        """The extension can call `fun` by itself."""
        return not (self.vectorized or self.decoder or self.constraints or self.pass_seed)

    def seeds(self, batch: _core.Batch, first: int, count: int) -> Sequence[int | None]:
        return batch.seeds(first, count) if self.pass_seed else [None] * count

    def _call(self, x: Any, seed: int | None) -> Any:
        return self.fun(x, *self.args) if seed is None else self.fun(x, *self.args, seed=seed)

    def one(self, row: NDArray[Any], seed: int | None) -> tuple[Value, Floats | None]:
        """The value and the constraint values of a point."""
        constraints = self.constraints(row) if self.constraints else None
        value = self._call(self.decoder(row) if self.decoder else row, seed)
        return as_value(value), constraints

    def many(
        self, rows: NDArray[Any], seeds: Sequence[int | None]
    ) -> tuple[Floats | list[Value], Floats | None]:
        """The same for each row, from one call of a vectorised objective for each seed."""
        constraints = (
            np.array([self.constraints(row) for row in rows]) if self.constraints else None
        )
        if seeds[0] == seeds[-1]:
            return self._together(rows, seeds[0]), constraints
        return [
            self._together(rows[i : i + 1], seed)[0] for i, seed in enumerate(seeds)
        ], constraints

    def _together(self, rows: NDArray[Any], seed: int | None) -> Floats | list[Value]:
        values = self._call([self.decoder(row) for row in rows] if self.decoder else rows, seed)
        return as_values(values, len(rows), "the objective's result")

    def run_here(self, batch: _core.Batch) -> None:
        """Reports each call as it returns, so that an exception loses nothing."""
        count = batch.chunk_size
        rows, seeds = batch.points(0, count), self.seeds(batch, 0, count)
        if self.vectorized:
            batch.report(0, count, *self.many(rows, seeds))
            return
        for index, row in enumerate(rows):
            value, constraints = self.one(row, seeds[index])
            if not batch.report(
                index, 1, [value], None if constraints is None else constraints[None]
            ):
                return
