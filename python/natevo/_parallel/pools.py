"""Pools that belong to the user. natevo never shuts one down."""

import multiprocessing.pool
import queue
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future
from typing import Any

from .._convert import reject
from .crew import Pool
from .tasks import Loss, Reply, Task, evaluate

RECOUNT_SECONDS = 1
# What Dask and Ray raise for a task that has killed its worker too often.
CLUSTER_VERDICTS = ("KilledWorker", "WorkerCrashedError", "OutOfMemoryError")


class SharedQueue(Pool):
    """A pool that picks the worker itself. One that lacks a parcel says so, and is sent it."""

    latency = 1e-3

    def __init__(self) -> None:
        self._versions: dict[str, int] = {}
        self._owed: Counter[str] = Counter()

    def load(self, task: Task) -> Task:
        for parcel in task.parcels:
            if self._versions.get(parcel.name) != parcel.version:
                self._versions[parcel.name] = parcel.version
                # All workers are idle when a generation begins, so each is likely to get one copy.
                self._owed[parcel.name] = 1 if parcel is task.parcels[0] else self.width or 2**62
        task.carried = [parcel.name for parcel in task.parcels if self._owed[parcel.name] > 0]
        self._owed.subtract(task.carried)
        return task

    def noted(self, reply: Any) -> Reply:
        if not isinstance(reply, Reply):
            reject("a result from workers", reply, "what the mapped function returned", TypeError)
        self._owed.update(reply.missing)
        return reply


class Executor(SharedQueue):
    """Anything with the `submit` of concurrent.futures."""

    def __init__(self, submit: Callable[..., Any], count_workers: Callable[[], int | None]) -> None:
        super().__init__()
        self._submit, self._count_workers = submit, count_workers
        self._running: dict[Future[Reply], int] = {}
        self._done: queue.SimpleQueue[Future[Reply]] = queue.SimpleQueue()
        self._next_count = 0.0
        self._recount()

    def _recount(self) -> None:
        # A cluster can grow and shrink.
        if time.monotonic() >= self._next_count:
            self.width = self._count_workers()
            self._next_count = time.monotonic() + RECOUNT_SECONDS

    def send(self, task: Task) -> None:
        future = self._submit(evaluate, self.load(task))
        self._running[future] = task.first
        future.add_done_callback(self._done.put)

    def receive(self) -> Iterator[Reply]:
        try:
            done = [self._done.get(timeout=0.2)]
        except queue.Empty:
            done = []
        while not self._done.empty():
            done.append(self._done.get())
        done = [future for future in done if future in self._running]
        # Values are reported before a broken pool raises.
        done.sort(key=lambda future: future.cancelled() or future.exception() is not None)
        for future in done:
            first = self._running.pop(future)
            error = None if future.cancelled() else future.exception()
            if type(error).__name__ in CLUSTER_VERDICTS:
                yield Reply(first, worker=("lost",), loss=Loss(f"({type(error).__name__})", error))
            else:
                yield self.noted(future.result())
        self._recount()

    def drop(self) -> None:
        for future in self._running:
            future.cancel()
        self._running.clear()


class MultiprocessingPool:
    """Gives a multiprocessing.Pool futures. By itself it waits for ever if a worker dies."""

    def __init__(self, pool: Any) -> None:
        self._pool = pool
        self._seen = set(pool._pool)

    def submit(self, function: Callable[[Task], Reply], task: Task) -> Future[Reply]:
        future: Future[Reply] = Future()
        future.set_running_or_notify_cancel()
        self._seen.update(self._pool._pool)
        self._pool.apply_async(function, (task,), {}, future.set_result, future.set_exception)
        return future

    def count_workers(self) -> int:
        ended = {process for process in self._seen if process.exitcode is not None}
        for process in ended:
            if process.exitcode != 0 or self._pool._maxtasksperchild is None:
                raise BrokenExecutor(
                    f"a worker of the multiprocessing.Pool ended with code {process.exitcode}. "
                    "With a number as workers, natevo replaces a worker that dies"
                )
        self._seen = (self._seen - ended) | set(self._pool._pool)
        return int(self._pool._processes)


class Map(SharedQueue):
    """A function that is called like `map`. It gets all tasks at once."""

    blocks = True

    def __init__(self, function: Callable[..., Iterable[Any]]) -> None:
        super().__init__()
        self._function = function
        self._tasks: list[Task] = []

    def send(self, task: Task) -> None:
        self._tasks.append(self.load(task))

    def receive(self) -> Iterator[Reply]:
        tasks, self._tasks = self._tasks, []
        replies = self._function(evaluate, tasks)
        if not isinstance(replies, Iterable):
            reject("the result of workers(function, tasks)", replies, "an iterable", TypeError)
        count = 0
        for reply in replies:
            count += 1
            yield self.noted(reply)
            # A lazy map would go on to evaluate the rest.
            if reply.failure and isinstance(replies, Iterator):
                return
        if count != len(tasks):
            raise ValueError(f"workers gave {count} results, but it was given {len(tasks)} tasks")

    def drop(self) -> None:
        self._tasks.clear()


def adopt(workers: Any) -> Pool:
    if hasattr(workers, "get_executor") and hasattr(workers, "nthreads"):
        # Dask would merge equal calls, such as the repeats of a noisy point.
        dask = Executor(
            workers.get_executor(pure=False).submit, lambda: sum(workers.nthreads().values())
        )
        dask.latency = 5e-3
        return dask
    if isinstance(workers, multiprocessing.pool.Pool):
        pool = MultiprocessingPool(workers)
        return Executor(pool.submit, pool.count_workers)
    if hasattr(workers, "submit"):
        # The standard library's executors and loky's have no public name for their size.
        return Executor(workers.submit, lambda: getattr(workers, "_max_workers", None))
    return Map(getattr(workers, "map", workers))
