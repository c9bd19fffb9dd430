"""The interfaces for a caller who runs the loop: ask and tell, or suggest and observe."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._arguments import Spread, Start, clean_path, clean_problem, clean_start
from ._constraints import Constraints, listed
from ._convert import Floats, constraint_values, whole
from ._distribution import Adapter
from ._front import Front, make_front
from ._known import clean_known, clean_point
from ._layout import Layout
from ._methods import Method
from ._result import Result, make_result
from ._trial import Trial
from ._variables import Decoder, Variable

MOST_OBJECTIVES = 4


class Optimizer(_core.Optimizer):
    """A search driven by its caller.

    >>> opt = Optimizer([3.0, -1.0], 0.5, seed=1)
    >>> while not opt.stop:
    ...     points = opt.ask()
    ...     opt.tell([x @ x for x in points])
    >>> opt.result.fun < 1e-12
    True

    Or one point at a time, with any number out and their outcomes in any order:

    >>> opt = Optimizer([3.0, -1.0], 0.5, seed=1)
    >>> while not opt.stop:
    ...     trial = opt.suggest()
    ...     opt.observe(trial, trial.x @ trial.x)
    >>> opt.result.fun < 1e-12
    True

    The arguments are those of `minimize`. `constraints` are evaluated inside `tell`; if their
    values come with the objective's, give their numbers as `inequalities` and `equalities` and pass
    the values to `tell`. With `max_evals`, `stop` is set when the next whole generation would not
    fit. Ask and tell go on working after that. `pass_seed` says that the objective takes
    `trial.seed`. With 2 to 4 `objectives` it searches as `pareto` does, and the answer is `front`.
    """

    _decoder: Decoder | None
    _constraints: Constraints | None
    _family: Adapter | None

    def __init__(
        self,
        x0: Start,
        sigma0: Spread = None,
        *,
        method: str | Method = "auto",
        maximize: bool | Sequence[bool] = False,
        objectives: int = 1,
        bounds: Any = None,
        constraints: Any = (),
        inequalities: int = 0,
        equalities: int = 0,
        constraint_tolerance: float | None = None,
        known: Any = None,
        max_evals: float | None = None,
        max_time: float | None = None,
        target: float | None = None,
        tol: float | None = None,
        popsize: int | None = None,
        restarts: int | Literal["auto"] = "auto",
        noisy: bool = False,
        pass_seed: bool = False,
        seed: int | None = None,
        threads: int = 1,
        dtype: DTypeLike = float,
        keep_evaluations: bool | float | None = None,
    ) -> None:
        problem = clean_problem(
            x0,
            constraints,
            dtype,
            sigma0=sigma0,
            method=method,
            maximize=maximize,
            objectives=whole("objectives", objectives, 1, MOST_OBJECTIVES),
            bounds=bounds,
            constraint_tolerance=constraint_tolerance,
            known=known,
            max_evals=max_evals,
            max_time=max_time,
            target=target,
            tol=tol,
            popsize=popsize,
            restarts=restarts,
            noisy=noisy,
            pass_seed=pass_seed,
            seed=seed,
            threads=threads,
            keep_evaluations=keep_evaluations,
        )
        if inequalities or equalities:
            if problem.constraints:
                raise ValueError(
                    "give either constraints, or inequalities and equalities, not both"
                )
            counts = (
                whole("inequalities", inequalities, 0, 10**6),
                whole("equalities", equalities, 0, 10**6),
            )
            problem.options["constraints"] = np.repeat([[0.0, np.inf], [0.0, 0.0]], counts, axis=0)
        super().__init__(problem.start, problem.options)
        self._decoder, self._constraints = problem.decoder, problem.constraints
        self._decoded = self._decoder is not None
        self._family = problem.start.clone() if isinstance(problem.start, Adapter) else None

    @property
    def result(self) -> Result:
        """The best point so far, and how the run stands."""
        if self._has_front:
            raise AttributeError("with several objectives there is no best point: use front")
        return make_result(self._result(), self._decoder)

    @property
    def front(self) -> Front:
        """With several objectives: the front so far, and how the run stands."""
        if not self._has_front:
            raise AttributeError("with one objective there is no front: use result")
        return make_front(self._front(), self._decoder)

    @property
    def mean(self) -> Any:
        """The centre of the search distribution: an array, or a dict for typed variables."""
        return self._decoder(self._mean()) if self._decoder else self._mean()

    @property
    def std(self) -> Any:
        """The standard deviation of each variable; for a Choice, the chance of another pick."""
        return self._decoder.spreads(self._std()) if self._decoder else self._std()

    def suggest(self) -> Trial:
        """One more point, however many are out. Threads may share the optimiser."""
        number, row, seed, mark = self._suggest()
        return Trial(number, self._decoder(row) if self._decoder else row, seed, mark)

    def observe(
        self,
        trial: Trial | int,
        outcome: Any,
        *,
        x: Any = None,
        inequalities: ArrayLike | None = None,
        equalities: ArrayLike | None = None,
    ) -> None:
        """Takes the number or `Outcome` of a trial, or of its id: once, at any time, and also after
        `save` and `load`. NaN or +inf marks a failed evaluation.

        `x` is where the trial was really evaluated, if that was elsewhere. `inequalities` and
        `equalities` are as for `tell`.
        """
        number, mark = _identity(trial)
        row = None if x is None else clean_point("x", x, self._decoder)
        values = None
        if inequalities is not None or equalities is not None:
            parts = [None if part is None else [part] for part in (inequalities, equalities)]
            values = self._table(1, *parts)[0]
        elif self._constraints and (row is None or self._holds(row[None])[0]):
            values = self._constraints(self._point(number) if row is None else row.copy())
        self._observe(number, mark, outcome, row, values)

    def cancel(self, trial: Trial | int) -> None:
        """The trial will have no outcome. It does not count as an evaluation."""
        self._cancel(*_identity(trial))

    @property
    def pending(self) -> list[Trial]:
        """The trials that have been neither observed nor cancelled, oldest first."""
        return [
            Trial(number, self._decoder(row) if self._decoder else row, seed, mark)
            for number, row, seed, mark in self._pending()
        ]

    def add(
        self,
        X: Any,
        outcomes: Any,
        *,
        inequalities: ArrayLike | None = None,
        equalities: ArrayLike | None = None,
    ) -> None:
        """Takes points that were not asked for, one per row, and their numbers or `Outcome`s.

        They do not count in `nfev`. Failed ones and those outside the bounds are left out. Before
        the first evaluation they act as `known` does.
        """
        rows, outcomes, table = clean_known(X, outcomes, self._decoder, self._constraints, self)
        if inequalities is not None or equalities is not None:
            table = self._table(len(rows), inequalities, equalities)
        self._add((rows, outcomes, table))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the whole state, replacing the file atomically."""
        self._save(clean_path(path))

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        x0: Mapping[str, Variable] | Start | None = None,
        *,
        constraints: Any = (),
    ) -> Optimizer:
        """Reads what `save` or `minimize(checkpoint=...)` wrote.

        A checkpoint holds no code. Pass `x0` again if it was a distribution, was not flat, or
        had choices that are not literals, and `constraints` if `tell` is to evaluate them.
        """
        start, decoder = clean_start([] if x0 is None else x0)
        self = cls.__new__(cls)
        self._family = start.clone() if isinstance(start, Adapter) else None
        _core.Optimizer.__init__(self, path=clean_path(path), family=self._family)
        saved = self._variables()
        if isinstance(decoder, Layout):
            if saved or decoder.size != len(self._mean()):
                raise _core.CheckpointError(f"cannot load {path}: its size is not that of x0")
            given, first = np.asarray(start), self._x0()
            if np.any(given != first) and np.array_equal(np.sort(given), np.sort(first)):
                raise _core.CheckpointError(
                    f"cannot load {path}: x0 had its parts in another order"
                )
        elif decoder and saved != [
            (name, rest[0] if kind == "choice" else kind) for name, kind, *rest in start
        ]:
            raise _core.CheckpointError(f"cannot load {path}: its variables are not those of x0")
        self._decoder = decoder or (Decoder.of_checkpoint(saved) if saved else None)
        self._decoded = self._decoder is not None
        parts = listed(constraints)
        self._constraints = Constraints(parts, self._decoder, self._mean()) if parts else None
        if self._constraints and not np.array_equal(self._constraints.limits, self._limits()):
            raise _core.CheckpointError(f"cannot load {path}: it has other constraints")
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (type(self), self._serialize(), self._family, self._decoded), vars(self)

    def __repr__(self) -> str:
        return f"Optimizer(method={self.method!r}, popsize={self.popsize}, stop={self.stop})"

    # The extension's ask and tell handle the plain forms themselves, and call these for the rest.

    def _ask_any(
        self, start: int | None = None, stop: int | None = None, *, out: NDArray[Any] | None = None
    ) -> Any:
        first = 0 if start is None else whole("start", start, 0, self.popsize)
        end = self.popsize if stop is None else whole("stop", stop, first, self.popsize)
        rows = self._ask(first, end, out)
        return [self._decoder(row) for row in rows] if self._decoder and out is None else rows

    def _tell_any(
        self,
        values: Any,
        *extra: Any,
        inequalities: ArrayLike | None = None,
        equalities: ArrayLike | None = None,
    ) -> None:
        if extra:
            raise TypeError(
                "tell takes only the values, in the order of the rows from ask: "
                "tell(values), not tell(X, values)"
            )
        table = np.empty((0, 0))
        if inequalities is not None or equalities is not None:
            table = self._table(self.popsize, inequalities, equalities)
        elif self._constraints and (rows := self._awaited()) is not None:
            table = np.array([self._constraints(row) for row in rows])
        self._tell(values, table)

    def _table(self, rows: int, inequalities: Any, equalities: Any) -> Floats:
        """The extension takes the columns in the order of the constraints."""
        equal = np.array([low == high for low, high in self._limits()], dtype=bool)
        table = np.empty((rows, len(equal)))
        table[:, ~equal] = _columns("inequalities", inequalities, rows, np.sum(~equal))
        table[:, equal] = _columns("equalities", equalities, rows, np.sum(equal))
        return table


def _columns(name: str, given: Any, rows: int, count: np.integer[Any]) -> Floats:
    found = np.empty((rows, 0)) if given is None else constraint_values(name, given)
    if found.ndim not in (1, 2) or len(found) != rows:
        raise ValueError(
            f"{name} has shape {found.shape}, but it must have one row for each of the "
            f"{rows} points"
        )
    found = found.reshape(rows, -1)
    if found.shape[1] != count:
        raise ValueError(
            f"there are {found.shape[1]} columns of {name}, but the optimiser has {count}: "
            f"they must have shape ({rows}, {count})"
        )
    return found


def _identity(trial: Trial | int) -> tuple[int, int | None]:
    if isinstance(trial, Trial):
        return trial.id, trial._mark
    return whole("trial", trial, -(2**63), 2**63 - 1), None


def _restore(
    cls: type[Optimizer], state: bytes, family: Adapter | None, decoded: bool = False
) -> Optimizer:
    self = cls.__new__(cls)
    _core.Optimizer.__init__(self, state=state, family=family)
    self._decoded = decoded
    return self
