"""The processes behind workers=N.

loky starts them, which needs neither a fork nor a `__main__` guard. Each has a pipe of its own, in
place of an executor's shared queue: a death then costs one task and not the pool, a worker ends
when its parent is killed, and no thread stands between the caller and the workers.
"""

import contextlib
import io
import math
import os
import pickle
import signal
import sys
import time
from functools import partial
from multiprocessing.connection import Connection, Pipe, wait

import psutil
from loky import cpu_count
from loky.backend import get_context
from loky.backend.utils import kill_process_tree

from .crew import Pool
from .tasks import Loss, Reply, Task, evaluate

# Idle BLAS and OpenMP threads would spin on the other workers' cores. Their number is left alone,
# since it changes how sums are rounded.
QUIET_THREADS = {"OPENBLAS_THREAD_TIMEOUT": "4", "OMP_WAIT_POLICY": "passive", "KMP_BLOCKTIME": "0"}


def serve(connection: Connection, timed: bool) -> None:
    """If it is `timed`, it sends an empty message whenever the objective's time starts."""
    # The parent deals with Ctrl-C. Unlike SIG_IGN, a handler does not pass to a program that the
    # objective starts.
    signal.signal(signal.SIGINT, lambda *_: None)
    # What the objective prints is not lost if the worker is killed.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    begin = partial(connection.send_bytes, b"") if timed else bool
    with contextlib.suppress(EOFError, OSError):
        while True:
            reply = evaluate(pickle.loads(connection.recv_bytes()), begin)
            connection.send_bytes(pickle.dumps(reply))


class Worker:
    def __init__(self, place: int, timed: bool) -> None:
        """One that replaces another takes over its `place`."""
        self.place = place
        self.deadline = math.inf
        self.connection, theirs = Pipe()
        settings = {name: value for name, value in QUIET_THREADS.items() if name not in os.environ}
        self.process = get_context("loky").Process(target=serve, args=(theirs, timed), env=settings)
        with theirs:
            self.process.start()
        self.task: Task | None = None
        self.used = False
        self.versions: dict[str, int] = {}

    def send(self, task: Task) -> None:
        task.carried = [p.name for p in task.parcels if self.versions.get(p.name) != p.version]
        message = pickle.dumps(task, protocol=5)
        self.versions.update((parcel.name, parcel.version) for parcel in task.parcels)
        self.task, self.used = task, True
        # If the worker is dead, waiting for its reply will show that.
        with contextlib.suppress(OSError):
            self.connection.send_bytes(message)

    def is_alive(self) -> bool:
        # With SIGCHLD ignored, a process ends without a status, and loky waits for one for ever.
        return bool(self.process.is_alive() and psutil.pid_exists(self.process.pid))

    def end(self, patience: float) -> str:
        """Says how it ended."""
        self.connection.close()
        self.process.join(patience)
        if self.is_alive():
            kill_process_tree(self.process)
        code = self.process.exitcode
        if code is None:
            return "without an exit code"
        return f"by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"with code {code}"


class Processes(Pool):
    latency = 5e-5
    private = True

    def __init__(self, count: int, timeout: float | None) -> None:
        self._timeout = timeout
        self._next_pulse = 0.0
        self.width: int = cpu_count() if count == -1 else count
        self._workers: list[Worker] = []

    def send(self, task: Task) -> None:
        # They start side by side, but beyond one for each core only when there is work for them.
        if not self._workers:
            for _ in range(min(self.width, cpu_count())):
                self._hire()
        worker = next((worker for worker in self._workers if worker.task is None), None)
        if worker is None:
            worker = self._hire()
        worker.send(task)

    def _hire(self) -> Worker:
        place = min(set(range(len(self._workers) + 1)) - {each.place for each in self._workers})
        self._workers.append(Worker(place, self._timeout is not None))
        return self._workers[-1]

    def receive(self) -> list[Reply]:
        busy = [(worker, worker.task) for worker in self._workers if worker.task]
        now = time.monotonic()
        patience = min([0.2, *(worker.deadline - now for worker, _ in busy)])
        ready = wait([worker.connection for worker, _ in busy], timeout=patience)
        if check_pulse := now >= self._next_pulse:
            self._next_pulse = now + 0.5
        replies = []
        for worker, task in busy:
            if worker.connection in ready:
                try:
                    message = worker.connection.recv_bytes()
                except EOFError, OSError:
                    replies.append(self._bury(worker, task))
                    continue
                if self._timeout and not message:
                    worker.deadline = time.monotonic() + self._timeout
                    continue
                worker.task, worker.deadline = None, math.inf
                reply: Reply = pickle.loads(message)
                replies.append(reply._replace(worker=reply.worker and (worker.place,)))
                if reply.missing:
                    worker.versions.clear()
            elif now >= worker.deadline:
                replies.append(self._bury(worker, task, late=True))
            # A program that the objective started can hold a dead worker's pipe open.
            elif check_pulse and not worker.is_alive():
                replies.append(self._bury(worker, task))
        return replies

    def _bury(self, worker: Worker, task: Task, late: bool = False) -> Reply:
        self._workers.remove(worker)
        how = worker.end(0.0 if late else 1.0)
        return Reply(task.first, worker=(worker.place,), loss=Loss("" if late else how))

    def drop(self) -> None:
        for worker in list(self._workers):
            if worker.task:
                self._bury(worker, worker.task, late=True)

    def close(self) -> None:
        # Idle workers get a moment to flush their files and run their exit handlers.
        for worker in self._workers:
            worker.connection.close()
            if worker.task or not worker.used:
                worker.end(0.0)
        deadline = time.monotonic() + 5
        for worker in self._workers:
            worker.end(max(deadline - time.monotonic(), 0.0))
