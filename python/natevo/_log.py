"""Every evaluation of a run."""

import math
import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._convert import Floats
from ._extras import needs
from ._outcome import Outcome
from ._printing import entries
from ._variables import Decoder

if TYPE_CHECKING:
    from pandas import DataFrame


class Points(Sequence[Any]):
    """Decodes only the rows that are read, so that a callback can look at the last one."""

    def __init__(self, rows: Floats, decoder: Decoder) -> None:
        self._rows, self._decoder = rows, decoder

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        rows = self._rows[index]
        return self._decoder(rows) if rows.ndim == 1 else Points(rows, self._decoder)

    def __repr__(self) -> str:
        return repr(list(self))


def table_of(points: Floats, decoder: Decoder | None, rest: dict[str, Any]) -> DataFrame:
    """The variables, and then the other columns, which give way where names are the same."""
    import pandas as pd

    if decoder and decoder.names:
        frame = pd.DataFrame(list(Points(points, decoder)), columns=list(decoder.names))
    elif decoder:
        labels = [label for label, _ in entries(decoder(np.zeros(points.shape[1])))]
        frame = pd.DataFrame(points, columns=labels, copy=True)
    else:
        frame = pd.DataFrame(points, copy=True).add_prefix("x")
    rest = {name + "_" * (name in frame.columns): column for name, column in rest.items()}
    return pd.concat([frame, pd.DataFrame(rest)], axis=1)


def _column(name: str, doc: str) -> Any:
    return property(lambda self: self._whole()[name], doc=doc)


class Evaluations:
    """A row for each evaluation, in the order in which they came back, in the user's units.

    >>> import natevo
    >>> result = natevo.minimize(lambda x: x @ x, [3.0, 4.0], max_evals=20, seed=1)
    >>> len(result.evaluations), result.evaluations.x[0], float(result.evaluations.fun[0])
    (20, array([3., 4.]), 25.0)

    The arrays are read-only. Reading a log that lacks rows gives a warning.
    """

    points: Floats = _column("points", "The points as numbers. A Choice shows its index.")
    fun: Floats = _column("fun", "The values. With several objectives, a column for each.")
    violation: Floats = _column("violation", "The most by which each point breaks a constraint.")
    number: NDArray[np.int64] = _column("number", "Counted from 1, as `nfev` counts.")
    generation: NDArray[np.int64] = _column("generation", "Counted from 0.")
    seed: NDArray[np.int64] = _column("seed", "What `pass_seed` gave the objective, else 0.")
    start: Floats = _column("start", "In seconds of the run. NaN with ask and tell.")
    end: Floats = _column("end", "In seconds of the run.")
    worker: NDArray[np.int64] = _column("worker", "Counted from 0 in each part of a resumed run.")

    def __init__(self, log: _core.Evaluations, decoder: Decoder | None) -> None:
        self._log, self._decoder = log, decoder

    @cached_property
    def _columns(self) -> dict[str, Any]:
        return self._log.columns()

    def _whole(self) -> dict[str, Any]:
        if self.missing:
            warnings.warn(f"the log {self._lack()}", RuntimeWarning, stacklevel=3)
        return self._columns

    def _lack(self) -> str:
        remedy = "a larger keep_evaluations" if len(self) else "keep_evaluations=True"
        return f"lacks {self.missing} of {len(self) + self.missing} evaluations: use {remedy}"

    def __getstate__(self) -> dict[str, Any]:
        return {"_columns": self._columns, "_decoder": self._decoder}

    def __len__(self) -> int:
        return len(self._columns["fun"])

    def __repr__(self) -> str:
        lack = f"; it {self._lack()}" if self.missing else ""
        return f"Evaluations({len(self)} rows, {self._columns['failed'].sum()} failed{lack})"

    @property
    def missing(self) -> int:
        """The evaluations that have no row, because the log was off or full."""
        return int(self._columns["missing"])

    @property
    def dimension(self) -> int:
        """The numbers in a point."""
        return int(self._columns["points"].shape[1])

    @property
    def names(self) -> tuple[str, ...] | None:
        """The names of typed variables."""
        return (self._decoder.names or None) if self._decoder else None

    @property
    def x(self) -> Any:
        """The points as the objective received them."""
        points = self._whole()["points"]
        return Points(points, self._decoder) if self._decoder else points

    @property
    def failed(self) -> NDArray[np.bool_]:
        flags: NDArray[np.bool_] = self._whole()["failed"].view(bool)
        return flags

    @property
    def feasible(self) -> NDArray[np.bool_]:
        flags: NDArray[np.bool_] = self._whole()["feasible"].view(bool)
        return flags

    @property
    def failure(self) -> list[str]:
        """Why each evaluation failed; empty if it did not."""
        columns = self._whole()
        text, ends = columns["failure_text"].tobytes(), columns["failure_end"].tolist()
        return [text[a:b].decode(errors="replace") for a, b in zip([0, *ends], ends, strict=False)]

    @property
    def residuals(self) -> Floats | None:
        """Each row in the shape that the objective gave; NaN where it failed."""
        columns = self._whole()
        if columns["residuals_dropped"]:
            warnings.warn(
                "the log had no room for the residuals: use a larger keep_evaluations",
                RuntimeWarning,
                stacklevel=2,
            )
        table: Floats = columns["residuals"]
        shape = columns["residual_shape"] or table.shape[1:]
        return table.reshape(len(table), *shape) if table.shape[1] else None

    def _constraints(self) -> list[Floats]:
        columns = self._columns
        equalities = columns["constraints"].shape[1] - columns["equality_count"]
        cuts = [equalities - columns["inequality_count"], equalities]
        return np.split(columns["constraints"], cuts, axis=1)

    @property
    def constraints(self) -> Floats:
        """The values of the `constraints` argument, a column for each."""
        self._whole()
        return self._constraints()[0]

    @property
    def inequalities(self) -> Floats:
        """Those of each `Outcome`."""
        self._whole()
        return self._constraints()[1]

    @property
    def equalities(self) -> Floats:
        self._whole()
        return self._constraints()[2]

    def outcome(self, row: int) -> float | Floats | Outcome:
        """A row as the objective gave it; with its value, if the residuals were dropped."""
        columns = self._columns
        value, residuals = columns["fun"][row], columns["residuals"][row]
        value = float(value) if value.ndim == 0 else value.copy() if value.size else math.nan
        _, inequalities, equalities = (table[row] for table in self._constraints())
        if len(residuals) and not columns["failed"][row]:
            residuals = residuals.reshape(columns["residual_shape"] or -1)
            return Outcome(residuals=residuals, inequalities=inequalities, equalities=equalities)
        if len(inequalities) or len(equalities):
            return Outcome(value, inequalities=inequalities, equalities=equalities)
        return cast("float | Floats", value)

    def to_pandas(self, *, residuals: bool = False) -> DataFrame:
        """A table indexed by `number`. `residuals` adds a column for each of them.

        Variables keep their names, or are called x0, x1 and so on, or x['w'][0] in a structure.
        Where a variable has the name of another column, that column gets a trailing underscore.
        """
        with needs("pandas", "Evaluations.to_pandas"):
            import pandas as pd

        columns = self._whole()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "the log lacks")
            rest: dict[str, Any] = {"fun": self.fun}
            if self.fun.ndim == 2:
                rest = {f"fun{k}": column for k, column in enumerate(self.fun.T)}
            rest |= {"failed": self.failed, "failure": self.failure}
            kinds = ("constraint", "inequality", "equality")
            tables = dict(zip(kinds, self._constraints(), strict=True))
            if columns["constraints"].shape[1]:
                rest |= {"feasible": self.feasible, "violation": self.violation}
            if residuals and self.residuals is not None:
                tables["residual"] = columns["residuals"]
        for kind, table in tables.items():
            rest |= {f"{kind}{k}": column for k, column in enumerate(table.T)}
        seed = ["seed"] if columns["seed"].any() else []
        rest |= {name: columns[name] for name in ("generation", *seed, "start", "end", "worker")}
        frame = table_of(columns["points"], self._decoder, rest)
        return frame.set_axis(pd.Index(columns["number"], name="number"))
