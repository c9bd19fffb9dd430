"""A pool at work on one objective."""

import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from .._evaluation import Evaluation, exactly, notes
from .failure import Failure
from .streams import Reseeding
from .tasks import Loss, Parcel, Reply, Task, objective_parcel

MOST_DEATHS = 3
Row = Callable[[int], NDArray[Any]]
"""Gives a point by its number."""


class Pool(ABC):
    """Carries tasks to workers."""

    width: int | None = None
    """How many tasks it runs at once, if that is known."""
    latency: float
    """Roughly the seconds that a task costs beyond its evaluations."""
    blocks = False
    """Its `receive` waits for all replies, however long that takes."""
    private = False
    """Its workers are processes that do nothing else, and it ends one that is late."""

    @abstractmethod
    def send(self, task: Task) -> None: ...

    @abstractmethod
    def receive(self) -> Iterable[Reply]:
        """Waits for replies. It may give up after a while."""

    @abstractmethod
    def drop(self) -> None:
        """Gives up the tasks that are out. None of them will have a reply."""

    def close(self) -> None:
        self.drop()


class Crew:
    """Knows what is out, numbers the workers, and decides what a lost task means."""

    def __init__(self, evaluation: Evaluation, pool: Pool, noisy: bool) -> None:
        self.evaluation, self.pool = evaluation, pool
        self.running: dict[int, tuple[int, float]] = {}
        """For the `first` of each task, its count of rows and when it was sent."""
        self._objective = objective_parcel(
            replace(evaluation, timeout=None) if pool.private else evaluation,
            Reseeding(pool.private) if noisy else None,
        )
        self._widest = 0
        self._deaths: Counter[int] = Counter()
        self._numbers: dict[tuple[Any, ...], int] = {}
        self._began, self._worked = time.time(), 0.0

    def send(self, first: int, seeds: Sequence[int | None], rows: NDArray[Any] | Parcel) -> None:
        self.running[first] = len(seeds), time.time()
        if isinstance(rows, Parcel):
            self.pool.send(Task(first, seeds, None, [self._objective, rows]))
        else:
            self.pool.send(Task(first, seeds, rows, [self._objective]))

    def receive(self, take: Callable[[Reply, int], None], row: Row) -> None:
        """Gives `take` each reply, and how many of its task's rows are left to do.

        The first exception from a worker is raised when the replies beside it have been given.
        """
        error = None
        for given in self.pool.receive():
            count, sent = self.running.pop(given.first)
            reply = self._judge(given, given.loss, count, sent, row) if given.loss else given
            done = len(reply.values)
            if done:
                del self._deaths[reply.first]
                number = self._numbers.setdefault(reply.worker, len(self._numbers))
                own = [(seconds, end, number, why) for seconds, end, _, why in reply.notes]
                reply = reply._replace(notes=own)
                self._worked += own[0][0] if self.evaluation.vectorized else sum(n[0] for n in own)
            if reply.failure and error is None:
                error = reply.failure.error
                if reply.worker and (count == 1 or not self.evaluation.vectorized):
                    vars(error)["failed_point"] = self.evaluation.point(row(reply.first + done))
            take(reply, count - done)
        if error is not None:
            raise error

    def _judge(self, reply: Reply, loss: Loss, count: int, sent: float, row: Row) -> Reply:
        """A death can have any cause, so only a point that keeps killing workers is blamed."""
        evaluation = self.evaluation
        if loss.verdict and not evaluation.tolerant and count == 1:
            return reply._replace(failure=Failure(loss.verdict))
        if loss.how:
            self._deaths[reply.first] += count == 1
            if self._deaths[reply.first] < (1 if loss.verdict else MOST_DEATHS):
                return reply
            if not evaluation.tolerant:
                error = BrokenExecutor(
                    f"{MOST_DEATHS} workers died on the same point, the last {loss.how}. The "
                    "objective may crash or run out of memory at x = "
                    f"{exactly(evaluation.point(row(reply.first)))}. With timeout or catch, that "
                    "would count as a failed evaluation"
                )
                return reply._replace(failure=Failure(error))
        values, constraints, why = (
            evaluation.failed(1, f"its worker died {loss.how}")
            if loss.how
            else evaluation.late(count)
        )
        return Reply(reply.first, values, constraints, notes(sent, why), reply.worker)

    def widest(self) -> int:
        """The most workers that the pool has had. A cluster often starts with none."""
        self._widest = max(self._widest, self.pool.width or 0)
        return self._widest

    def busy(self) -> float | None:
        """The share of the workers' time that has gone into evaluations."""
        if not self.pool.width:
            return None
        now = time.time()
        worked = self._worked + sum(now - sent for _, sent in self.running.values())
        return min(worked / (self.pool.width * max(now - self._began, 1e-9)), 1.0)

    def drop(self) -> None:
        self.pool.drop()
        self.running.clear()
        self._deaths.clear()

    def close(self) -> None:
        self._objective.withdrawn = True
        self.pool.close()
