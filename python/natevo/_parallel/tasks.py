"""What a worker is sent, what it does, and what it sends back."""

import io
import pickle
import threading
import time
import uuid
import zlib
from collections.abc import Callable, Collection, Sequence
from types import CodeType
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._convert import Floats
from .._evaluation import Evaluation, Note, Readings, join
from .._values import Value
from .failure import Failure
from .streams import GENERATORS, Reseeding, this_process

# After this many seconds a worker hands back the rest of its rows. That bounds what is lost with
# a worker, and how long a stop has to wait.
TIME_SLICE = 0.25


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Keeps the file names of code, which cloudpickle drops and a traceback needs."""

    reseeding: Reseeding | None

    def reducer_override(self, value: Any) -> Any:
        if self.reseeding and isinstance(value, GENERATORS):
            self.reseeding.captured.append(value)
        if type(value) is CodeType:
            return _code, (*self.dispatch_table[CodeType](value), value.co_filename)
        return super().reducer_override(value)


def _code(make: Callable[..., CodeType], args: tuple[Any, ...], file_name: str) -> CodeType:
    return make(*args).replace(co_filename=file_name)


def _dumps(value: object, reseeding: Reseeding | None) -> bytes:
    file = io.BytesIO()
    pickler = _Pickler(file)
    pickler.reseeding = reseeding
    pickler.dump((value, reseeding))
    return file.getvalue()


class Parcel:
    """Something that a worker receives once and keeps. Threads share it, unpickled.

    A later version of a parcel takes the place of an earlier one.
    """

    def __init__(
        self, value: Any, earlier: Parcel | None = None, reseeding: Reseeding | None = None
    ) -> None:
        self.value = value
        self._reseeding = reseeding
        self.name: str = earlier.name if earlier else uuid.uuid4().hex
        self.version: int = earlier.version + 1 if earlier else 0
        self.withdrawn = False
        self._data: bytes | None = None

    def data(self) -> bytes:
        if self._data is None:
            try:
                self._data = _dumps(self.value, self._reseeding)
            except Exception as error:
                raise TypeError(
                    "fun, args and constraints must be picklable to reach other processes, but "
                    f"they are not: {error}. Create that object inside the function, or use "
                    "workers=ThreadPoolExecutor()"
                ) from error
        return self._data


class _Delivery(NamedTuple):
    """A parcel as another process sees it. It has no data if the worker should have it by now."""

    name: str
    version: int
    data: bytes | None


# A pool that outlives a run is never told that it is over, so it keeps only the latest parcels.
_MOST_KEPT = 4
_kept: dict[str, tuple[int, Any]] = {}
_keeping = threading.Lock()


def _open(parcel: Parcel | _Delivery) -> Any:
    """The contents, or None if this worker has yet to receive them."""
    if isinstance(parcel, Parcel):
        return parcel.value
    with _keeping:
        version, value = _kept.pop(parcel.name, (None, None))
        if version != parcel.version:
            if parcel.data is None:
                return None
            value, _ = pickle.loads(parcel.data)
        _kept[parcel.name] = parcel.version, value
        if len(_kept) > _MOST_KEPT:
            del _kept[next(iter(_kept))]
        return value


def objective_parcel(evaluation: Evaluation, reseeding: Reseeding | None) -> Parcel:
    """Under numpy.seterr an objective may raise, so a worker needs the caller's setting too."""
    # The other modes would need the caller's handler.
    modes = {kind: mode for kind, mode in np.geterr().items() if mode not in ("call", "log")}
    return Parcel((evaluation, modes), reseeding=reseeding)


class Generation:
    """An optimiser's state, from which a worker draws its own rows."""

    def __init__(self, batch: _core.Batch, offset: int) -> None:
        self.state = batch.state()
        self._offset = offset
        self._fingerprint = _fingerprint(batch.points(0, 1))
        self._optimizer: _core.Optimizer | None = None

    def rows(self, first: int, count: int) -> NDArray[Any] | None:
        """None if they might not be the caller's to the last bit, as on another kind of CPU."""
        start = self._offset
        if self._optimizer is None:
            try:
                optimizer = _core.Optimizer(state=self.state, family=None)
            except _core.CheckpointError:
                return None
            if _fingerprint(optimizer._ask(start, start + 1, None)) != self._fingerprint:
                return None
            self._optimizer = optimizer
        return self._optimizer._ask(start + first, start + first + count, None)


def _fingerprint(row: NDArray[Any]) -> tuple[Any, ...]:
    build = _core.build_info()
    return build["version"], build["compiler"], build["instruction_set"], zlib.crc32(row.data)


class Task:
    """Rows of a batch. The parcels are the objective and, in place of `rows`, the Generation."""

    def __init__(
        self, first: int, seeds: Sequence[int | None], rows: NDArray[Any] | None, parcels: list[Any]
    ) -> None:
        self.first, self.seeds, self.rows, self.parcels = first, seeds, rows, parcels
        self.carried: Collection[str] = ()
        """The names of the parcels whose data goes along."""

    def __reduce__(self) -> tuple[Any, ...]:
        parcels = [
            (parcel.name, parcel.version, self._data(parcel))
            if isinstance(parcel, Parcel)
            else tuple(parcel)  # Dask's scheduler unpickles tasks and pickles them again.
            for parcel in self.parcels
        ]
        return _arrive, (self.first, self.seeds, self.rows, parcels)

    def _data(self, parcel: Parcel) -> bytes | None:
        # Sending so little every time is cheaper than finding out who lacks it.
        data = parcel.data()
        return data if parcel.name in self.carried or len(data) < 2048 else None


def _arrive(
    first: int, seeds: Sequence[int | None], rows: NDArray[Any] | None, parcels: list[Any]
) -> Task:
    return Task(first, seeds, rows, [_Delivery(*parcel) for parcel in parcels])


class Reply(NamedTuple):
    """The values of a task's first rows, and why there are no more if there should be."""

    first: int
    values: list[Value] | Floats = []  # noqa: RUF012 - never changed
    constraints: Floats | None = None
    notes: list[Note] = []  # noqa: RUF012 - never changed
    """One for each value, or one for all."""
    worker: tuple[Any, ...] = ()
    """Tells the threads of all machines apart. Empty if none got as far as the objective."""
    failure: Failure | None = None
    missing: tuple[str, ...] = ()
    """The parcels to send again."""
    needs_rows: bool = False
    loss: Loss | None = None


class Loss(NamedTuple):
    """Why the worker gave no reply, so that the pool had to write one for it."""

    how: str = ""
    """How it died. Empty if it was ended for being late."""
    verdict: BaseException | None = None
    """The error of a cluster that has already tried the task on several workers."""


def evaluate(task: Task, begin: Callable[[], object] = bool) -> Reply:
    """Runs in a worker. It raises nothing, since each pool garbles exceptions its own way.

    `begin` is called when all is unpacked, and the objective's own time starts.
    """
    try:
        contents = [_open(parcel) for parcel in task.parcels]
        if None in contents:
            # A worker that lacks the objective is new, and the next may be too: it needs all.
            missing = tuple(parcel.name for parcel in task.parcels[contents.index(None) :])
            return Reply(task.first, missing=missing)
        rows = contents[1].rows(task.first, len(task.seeds)) if task.rows is None else task.rows
        if rows is None:
            return Reply(task.first, needs_rows=True)
        if not rows.flags.writeable:  # as from Ray's shared memory
            rows = rows.copy()
        evaluation, float_errors = contents[0]
        begin()
        with np.errstate(**float_errors):
            return _call_each(task, evaluation, rows)
    except BaseException as error:
        return Reply(task.first, failure=Failure(error))


def _call_each(task: Task, evaluation: Evaluation, rows: NDArray[Any]) -> Reply:
    def called_off() -> bool:
        return isinstance(task.parcels[0], Parcel) and task.parcels[0].withdrawn

    size = len(rows) if evaluation.vectorized else 1
    calls: list[Readings] = []
    noted: list[Note] = []
    failure = None
    began = started = time.time()
    try:
        for first in range(0, len(rows), size):
            if started - began > TIME_SLICE or called_off():
                break
            calls.append(evaluation.call(rows[first : first + size], task.seeds[first], called_off))
            now = time.time()
            noted += [(now - started, now, 0, why) for why in calls[-1][2]]
            started = now
    except BaseException as error:
        failure = Failure(error)
    values, constraints, _ = calls[0] if len(calls) == 1 else join(calls)
    worker = (*this_process(), threading.get_ident())
    return Reply(task.first, values, constraints, noted, worker, failure)
