"""Cuts each batch into tasks, and reports the replies."""

import math
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Iterable
from concurrent.futures import BrokenExecutor

import numpy as np
from loky import cpu_count

from .. import _core
from .._evaluation import Evaluation
from .streams import Reseeding
from .tasks import TIME_SLICE, Generation, Parcel, Reply, Task, objective_parcel

MOST_DEATHS = 3
MOST_UNTIMED_TASKS = 1024


class Pool(ABC):
    """Carries tasks to workers."""

    width: int | None = None
    """How many tasks it runs at once, if that is known."""
    latency: float
    """Roughly the seconds that a task costs beyond its evaluations."""
    private = False
    """Its workers are processes that do nothing else."""

    @abstractmethod
    def send(self, task: Task) -> None: ...

    @abstractmethod
    def receive(self) -> Iterable[Reply]:
        """Waits for replies. It may give up after a while."""

    @abstractmethod
    def close(self) -> None:
        """Drops the tasks that are left."""


class Dispatcher:
    """An evaluator for Minimizer.run_batches."""

    def __init__(
        self, evaluation: Evaluation, pool: Pool, portable_state: bool, noisy: bool
    ) -> None:
        """`portable_state`: the optimiser's state is all it takes to draw its points."""
        self._evaluation = evaluation
        self._pool = pool
        self._objective = objective_parcel(evaluation, Reseeding(pool.private) if noisy else None)
        self._generation: Parcel | None = None
        self._state_bytes = 4096.0 if portable_state else math.inf
        self._timed_rows = self._timed_seconds = 0.0
        self._cores = cpu_count()

    def close(self) -> None:
        self._objective.withdrawn = True
        self._pool.close()

    def __call__(self, batch: _core.Batch) -> None:
        pool, size, most_rows = self._pool, batch.size, batch.chunk_size
        # Earlier batches fade, since the cost can change as the search moves.
        self._timed_rows /= 2
        self._timed_seconds /= 2
        generation = self._share_generation(batch)
        waiting = deque([(0, size)])
        running: dict[int, int] = {}
        deaths: Counter[int] = Counter()
        unsent, in_time = size, True

        def has_room() -> bool:
            if pool.width:
                return len(running) < pool.width
            return len(running) < self._cores or sum(running.values()) < 4 * most_rows

        while running or (waiting and in_time):
            while waiting and in_time and has_room():
                first, available = waiting.popleft()
                count = min(available, most_rows, self._task_size(size, unsent))
                if count < available:
                    waiting.appendleft((first + count, available - count))
                seeds = self._evaluation.seeds(batch, first, count)
                if generation:
                    pool.send(Task(first, seeds, None, [self._objective, generation]))
                else:
                    pool.send(Task(first, seeds, batch.points(first, count), [self._objective]))
                running[first] = count
                unsent -= count

            error = None
            for reply in pool.receive():
                first, done = reply.first, len(reply.values)
                left = running.pop(first) - done
                if done:
                    in_time = batch.report(first, done, reply.values, reply.constraints)
                    self._timed_rows += done
                    self._timed_seconds += reply.seconds
                if reply.failure:
                    error = error or reply.failure.error
                if reply.needs_rows:
                    generation, self._state_bytes = None, math.inf
                if reply.death and left == 1:
                    deaths[first] += 1
                    if deaths[first] == MOST_DEATHS:
                        error = error or self._fatal_point(batch, reply)
                unsent += left
                # Halving closes in on a point that kills every worker it meets.
                half = left // 2 if reply.death else 0
                parts = [(first + done + half, left - half), (first + done, half)]
                waiting.extendleft(part for part in parts if part[1])
            if error is not None:
                raise error

    def _task_size(self, size: int, unsent: int) -> int:
        width = self._pool.width
        if self._evaluation.vectorized:
            # Not by the clock, since a matrix product can round differently for another shape.
            return math.ceil(size / (width or self._cores))
        if self._timed_rows < 2:
            # A pool of unknown width gets its tasks all at once, before any has been timed.
            return 1 if width else math.ceil(size / MOST_UNTIMED_TASKS)
        seconds_per_row = max(self._timed_seconds / self._timed_rows, 1e-9)
        wanted = worthwhile = self._pool.latency / seconds_per_row
        if width:
            # Tasks shrink towards the end of a batch, so that the workers finish together.
            wanted = max(worthwhile, min(10 * worthwhile, size / width), unsent / (2 * width))
        # A few quick calls, as at x0 or where the objective gives up early, say little about the
        # rest, and a long task of slow rows would leave the other workers idle.
        return math.ceil(min(wanted, TIME_SLICE / seconds_per_row, self._timed_rows))

    def _share_generation(self, batch: _core.Batch) -> Parcel | None:
        """The optimiser's state, if a copy for each worker is less to send than the rows are."""
        size, row_bytes = batch.size, batch.row_bytes
        copies = self._pool.width or math.ceil(size / self._task_size(size, size))

        def is_less() -> bool:
            # Any state has a start, a mean, a spread and a best point.
            return copies * max(self._state_bytes, 4 * row_bytes) < size * row_bytes

        if not is_less() or (offset := batch.generation_row) is None:
            return None
        generation = Generation(batch, offset)
        self._state_bytes = len(generation.state)
        if not is_less():
            return None
        self._generation = Parcel(generation, self._generation)
        return self._generation

    def _fatal_point(self, batch: _core.Batch, reply: Reply) -> BaseException:
        row, decoder = batch.points(reply.first, 1)[0], self._evaluation.decoder
        shown = decoder(row) if decoder else np.array2string(row, separator=", ", precision=17)
        return BrokenExecutor(
            f"{MOST_DEATHS} workers died on the same point, the last {reply.death}. The objective "
            f"may crash or run out of memory at x = {shown}"
        )
