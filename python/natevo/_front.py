"""What a run with several objectives reports."""

import textwrap
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from ._convert import Floats
from ._extras import needs
from ._log import Evaluations, Points, table_of
from ._printing import entries
from ._result import Status
from ._variables import Decoder

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

MOST_ROWS = 9
MOST_VARIABLES = 6


@dataclass(eq=False, repr=False, slots=True)
class Front:
    """The feasible points that no other evaluation dominates, in the user's units and signs."""

    points: Floats
    """The points as numbers, from the best of the first objective to its worst."""
    fun: Floats
    """Their values: a row for each point, and a column for each objective."""
    nfev: int
    failed_evals: int
    success: bool
    """There is a point, and the run was not cut short. It does not say that none is better."""
    status: Status
    message: str
    seed: int
    """Repeats the run, also if no seed was given."""
    evaluations: Evaluations
    """Every point and its outcome."""
    _decoder: Decoder | None = field(default=None)

    @property
    def x(self) -> Any:
        """The points as the objective received them."""
        return Points(self.points, self._decoder) if self._decoder else self.points

    def __len__(self) -> int:
        return len(self.fun)

    def to_pandas(self) -> DataFrame:
        """A row for each point: its variables, and then its values as fun0, fun1 and so on."""
        with needs("pandas", "Front.to_pandas"):
            columns = {f"fun{k}": column for k, column in enumerate(self.fun.T)}
            return table_of(self.points, self._decoder, columns)

    def plot(self) -> Figure:
        """Draws each pair of objectives in a new pyplot figure, over the other evaluations."""
        from ._plot_front import plot

        return plot(self)

    def __repr__(self) -> str:
        count = f"{len(self):,} point{'s' * (len(self) != 1)}"
        failed = f", {self.failed_evals:,} failed" * (self.failed_evals > 0)
        heading = f"Front of {count} (nfev {self.nfev:,}{failed}, seed {self.seed})"
        return "\n".join([heading, *textwrap.wrap(self.message, 100), *self._table()])

    def _spread_rows(self) -> list[int]:
        """Each is as far as can be from those before it, starting with the ends."""
        halves = self.fun / 2  # whose differences cannot overflow
        ranges = np.ptp(halves, axis=0)
        scaled = (halves - halves.min(axis=0)) / np.where(ranges > 0, ranges, 1)
        rows = [0]
        distances = np.full(len(self), np.inf)
        while len(rows) < min(len(self), MOST_ROWS):
            distances = np.minimum(distances, np.linalg.norm(scaled - scaled[rows[-1]], axis=1))
            rows.append(int(distances.argmax()))
        return sorted(set(rows))

    def _table(self) -> list[str]:
        if not len(self):
            return []
        typed = bool(self.evaluations.names)
        more = ["..."] * (self.points.shape[1] > MOST_VARIABLES)
        names = self.evaluations.names or (label for label, _ in entries(self.x[0]))
        objectives = [f"fun{k}" for k in range(self.fun.shape[1])]
        table = [["row", *objectives, *islice(names, MOST_VARIABLES), *more]]
        for row in self._spread_rows():
            variables = [value for _, value in islice(entries(self.x[row], typed), MOST_VARIABLES)]
            table.append([*map(_cell, [row, *self.fun[row], *variables]), *more])
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        return ["  ".join(map(str.rjust, line, widths, strict=True)) for line in table]


def _cell(value: Any) -> str:
    return f"{value:.6g}" if isinstance(value, float) else repr(value)


def make_front(fields: dict[str, Any], decoder: Decoder | None) -> Front:
    """From the fields that the extension reports, which it takes over."""
    fields["evaluations"] = Evaluations(fields["evaluations"], decoder)
    fields["status"] = Status(fields["status"])
    return Front(**fields, _decoder=decoder)
