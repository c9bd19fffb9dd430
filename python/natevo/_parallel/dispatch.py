"""Cuts each batch into tasks, and reports the replies."""

import math
import time
from collections import deque

from loky import cpu_count

from .. import _core
from .._deadlines import GRACE
from .crew import Crew
from .tasks import TIME_SLICE, Generation, Parcel, Reply

MOST_UNTIMED_TASKS = 1024


class Dispatcher:
    """An evaluator for Minimizer.run_batches."""

    def __init__(self, crew: Crew, portable_state: bool) -> None:
        """`portable_state`: the optimiser's state is all it takes to draw its points."""
        self._crew, self._evaluation, self._pool = crew, crew.evaluation, crew.pool
        self._generation: Parcel | None = None
        self._state_bytes = 4096.0 if portable_state else math.inf
        self._timed_rows = self._timed_seconds = 0.0
        self._cores = cpu_count()

    def __call__(self, batch: _core.Batch) -> None:
        crew, size, most_rows = self._crew, batch.size, batch.chunk_size
        # Earlier batches fade, since the cost can change as the search moves.
        self._timed_rows /= 2
        self._timed_seconds /= 2
        generation = self._share_generation(batch)
        waiting = deque([(0, size)])
        unsent, give_up = size, math.inf

        def has_room() -> bool:
            running = crew.running
            if self._pool.width:
                return len(running) < self._pool.width
            return len(running) < self._cores or sum(n for n, _ in running.values()) < 4 * most_rows

        def take(reply: Reply, left: int) -> None:
            nonlocal generation, unsent
            first, done = reply.first, len(reply.values)
            if done:
                batch.report(first, done, reply.values, reply.constraints, reply.notes)
                self._timed_rows += done
                self._timed_seconds += sum(note[0] for note in reply.notes)
            if reply.needs_rows:
                generation, self._state_bytes = None, math.inf
            unsent += left
            # Halving closes in on a point that kills every worker it meets.
            half = left // 2 if reply.loss else 0
            parts = [(first + done + half, left - half), (first + done, half)]
            waiting.extendleft(part for part in parts if part[1])

        while crew.running or (waiting and give_up == math.inf):
            while waiting and give_up == math.inf and has_room():
                first, available = waiting.popleft()
                count = min(available, most_rows, self._task_size(size, unsent))
                seeds = self._evaluation.seeds(batch, first, count)
                if self._evaluation.vectorized:
                    count = self._evaluation.call_size(seeds)
                if count < available:
                    waiting.appendleft((first + count, available - count))
                crew.send(first, seeds[:count], generation or batch.points(first, count))
                unsent -= count

            crew.receive(take, lambda row: batch.points(row, 1)[0])
            if not batch.in_time:
                give_up = min(give_up, time.monotonic() + GRACE)
                if time.monotonic() >= give_up:
                    crew.drop()
        if crew.widest() and not self._evaluation.vectorized:
            batch.expect_workers(crew.widest())

    def _task_size(self, size: int, unsent: int) -> int:
        width = self._pool.width
        if self._evaluation.vectorized:
            # Not by the clock, since a matrix product can round differently for another shape.
            return math.ceil(size / (width or self._cores))
        if self._evaluation.timeout and self._pool.private:
            return 1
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
