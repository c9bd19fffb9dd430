"""The processes behind workers=N.

loky starts them, which needs neither a fork nor a `__main__` guard. Each has a pipe of its own, in
place of an executor's shared queue: a death then costs one task and not the pool, a worker ends
when its parent is killed, and no thread stands between the caller and the workers.
"""

import contextlib
import io
import os
import pickle
import signal
import sys
import time
from multiprocessing.connection import Connection, Pipe, wait

import psutil
from loky import cpu_count
from loky.backend import get_context
from loky.backend.utils import kill_process_tree

from .dispatch import Pool
from .tasks import Reply, Task, evaluate

# Idle BLAS and OpenMP threads would spin on the other workers' cores. Their number is left alone,
# since it changes how sums are rounded.
QUIET_THREADS = {"OPENBLAS_THREAD_TIMEOUT": "4", "OMP_WAIT_POLICY": "passive", "KMP_BLOCKTIME": "0"}


def serve(connection: Connection) -> None:
    # The parent deals with Ctrl-C. Unlike SIG_IGN, a handler does not pass to a program that the
    # objective starts.
    signal.signal(signal.SIGINT, lambda *_: None)
    # What the objective prints is not lost if the worker is killed.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    with contextlib.suppress(EOFError, OSError):
        while True:
            reply = evaluate(pickle.loads(connection.recv_bytes()))
            connection.send_bytes(pickle.dumps(reply))


class Worker:
    def __init__(self) -> None:
        self.connection, theirs = Pipe()
        settings = {name: value for name, value in QUIET_THREADS.items() if name not in os.environ}
        self.process = get_context("loky").Process(target=serve, args=(theirs,), env=settings)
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

    def __init__(self, count: int) -> None:
        self.width: int = cpu_count() if count == -1 else count
        self._workers: list[Worker] = []

    def send(self, task: Task) -> None:
        # They start side by side, but beyond one for each core only when there is work for them.
        if not self._workers:
            for _ in range(min(self.width, cpu_count())):
                self._workers.append(Worker())
        worker = next((worker for worker in self._workers if worker.task is None), None)
        if worker is None:
            self._workers.append(worker := Worker())
        worker.send(task)

    def receive(self) -> list[Reply]:
        busy = [(worker, worker.task) for worker in self._workers if worker.task]
        ready = wait([worker.connection for worker, _ in busy], timeout=0.5)
        replies = []
        for worker, task in busy:
            if worker.connection in ready:
                try:
                    message = worker.connection.recv_bytes()
                except (EOFError, OSError):
                    replies.append(self._bury(worker, task))
                    continue
                worker.task = None
                replies.append(pickle.loads(message))
                if replies[-1].missing:
                    worker.versions.clear()
            # A program that the objective started can hold a dead worker's pipe open.
            elif not ready and not worker.is_alive():
                replies.append(self._bury(worker, task))
        return replies

    def _bury(self, worker: Worker, task: Task) -> Reply:
        self._workers.remove(worker)
        return Reply(task.first, death=worker.end(1.0))

    def close(self) -> None:
        # Idle workers get a moment to flush their files and run their exit handlers.
        for worker in self._workers:
            worker.connection.close()
            if worker.task or not worker.used:
                worker.end(0.0)
        deadline = time.monotonic() + 5
        for worker in self._workers:
            worker.end(max(deadline - time.monotonic(), 0.0))
