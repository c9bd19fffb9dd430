"""The user's objective and constraints, as one function of rows of numbers."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._constraints import Constraints
from ._convert import Floats, reject
from ._deadlines import within
from ._values import Value, as_value, as_values
from ._variables import Decoder

Note = tuple[float, float, int, str]
"""For the log: the seconds that it took, when it ended by time.time(), the worker, the failure."""
Readings = tuple[Floats | list[Value], Floats | None, list[str]]
"""The values, the constraint values, and the failure of each row or one for all."""


def clean_catch(given: Any) -> tuple[type[BaseException], ...]:
    kinds = tuple(given) if isinstance(given, (tuple, list, set)) else (given,)
    kinds = () if given is None else kinds
    if not all(isinstance(k, type) and issubclass(k, (Exception, SystemExit)) for k in kinds):
        reject("catch", given, "a subclass of Exception or SystemExit, or several", TypeError)
    return kinds


def name_the_point(error: BaseException) -> None:
    """Makes the traceback show the exception's `failed_point`, if it has one."""
    if "failed_point" in vars(error):
        note = f"natevo: the evaluation was at x = {exactly(vars(error)['failed_point'])}"
        # Not by add_note, which a frozen dataclass refuses.
        vars(error).setdefault("__notes__", []).append(note)


def exactly(point: Any) -> str:
    with np.printoptions(floatmode="unique", precision=None, linewidth=10_000):
        return np.array2string(point, separator=", ") if type(point) is np.ndarray else repr(point)


def _described(error: BaseException) -> str:
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    return text.encode(errors="replace").decode()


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
    timeout: float | None
    catch: tuple[type[BaseException], ...]
    several: bool = False
    """There are several objectives."""

    @property
    def plain(self) -> bool:
        """The extension can call `fun` by itself."""
        extras = self.decoder or self.constraints or self.pass_seed or self.tolerant
        return not (self.vectorized or extras)

    @property
    def tolerant(self) -> bool:
        """The user expects some evaluations to go wrong, and wants the run to go on."""
        return bool(self.timeout or self.catch)

    def point(self, row: NDArray[Any]) -> Any:
        return self.decoder(row) if self.decoder else row

    def seeds(self, batch: _core.Batch, first: int, count: int) -> Sequence[int | None]:
        return batch.seeds(first, count) if self.pass_seed else [None] * count

    def call(
        self, rows: NDArray[Any], seed: int | None, called_off: Callable[[], bool] = bool
    ) -> Readings:
        """Of one row, or with a vectorised objective of any number that share a seed."""
        if self.timeout is None:
            return self._attempt(rows, seed)
        readings = within(self.timeout, lambda: self._attempt(rows, seed), called_off)
        return readings or self.late(len(rows))

    def late(self, count: int) -> Readings:
        return self.failed(count, f"timed out after {self.timeout:g} s")

    def failed(self, count: int, why: str, constraints: Floats | None = None) -> Readings:
        if self.constraints and constraints is None:
            constraints = np.full((count, len(self.constraints.limits)), math.nan)
        return [math.nan] * count, constraints, [why]

    def _attempt(self, rows: NDArray[Any], seed: int | None) -> Readings:
        count, constraints = len(rows), None
        try:
            if self.constraints:
                constraints = np.array([self.constraints(row) for row in rows])
            if not self.vectorized:
                x = self.point(rows[0])
            else:
                x = rows.copy() if self.catch else rows
                x = self.decoder.many(x) if self.decoder else x
            given = self.fun(x, *self.args) if seed is None else self.fun(x, *self.args, seed=seed)
        except self.catch as error:
            if count == 1:
                return self.failed(1, _described(error), constraints)
            # One bad point must not make the others fail.
            return join([self._attempt(rows[i : i + 1], seed) for i in range(count)])
        if self.vectorized:
            return (
                as_values(given, count, "the objective's result", self.several),
                constraints,
                [""],
            )
        return [as_value(given, self.several)], constraints, [""]

    def call_size(self, seeds: Sequence[int | None]) -> int:
        """How many of these rows go into a call. They share a seed, or each has its own."""
        return len(seeds) if self.vectorized and seeds[0] == seeds[-1] else 1

    def run_here(self, batch: _core.Batch) -> None:
        """Reports each call as it returns, so that an exception loses nothing."""
        count = batch.chunk_size
        rows, seeds = batch.points(0, count), self.seeds(batch, 0, count)
        size = self.call_size(seeds)
        for first in range(0, count, size):
            started = time.time()
            try:
                values, constraints, failures = self.call(rows[first : first + size], seeds[first])
            except BaseException as error:
                if size == 1:
                    vars(error)["failed_point"] = self.point(batch.points(first, 1)[0])
                raise
            if not batch.report(first, size, values, constraints, notes(started, failures)):
                return


def notes(started: float, failures: list[str]) -> list[Note]:
    """Of a call that has just ended."""
    now = time.time()
    return [(now - started, now, 0, failure) for failure in failures]


def join(singles: list[Readings]) -> Readings:
    """From those of one row each."""
    tables = [table for _, table, _ in singles if table is not None]
    return (
        [values[0] for values, _, _ in singles],
        np.concatenate(tables) if tables else None,
        [failures[0] for _, _, failures in singles],
    )
