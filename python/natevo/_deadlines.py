"""Two ways to get control back from a call that hangs in this process."""

import contextlib
import contextvars
import ctypes
import inspect
import signal
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from types import CodeType, FrameType

# The seconds after max_time in which evaluations that are under way may still finish.
GRACE = 1.0


class TimeIsUp(BaseException):
    """Raised inside a call that is given up. `except Exception` does not stop it."""


def within[T](seconds: float, call: Callable[[], T], called_off: Callable[[], bool]) -> T | None:
    """Makes the call in a thread of its own. None if it takes too long, or is called off."""
    returned: list[T] = []
    raised: list[BaseException] = []
    done = threading.Event()

    def run() -> None:
        with contextlib.suppress(TimeIsUp):
            try:
                returned.append(call())
            except BaseException as error:
                raised.append(error)
            done.set()

    # NumPy keeps its error settings in the context. A daemon does not hold up the program's end.
    thread = threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True)
    deadline = time.monotonic() + seconds
    thread.start()
    try:
        while not done.wait(min(deadline - time.monotonic(), 0.1)):
            if time.monotonic() >= deadline or called_off():
                return None
    finally:
        if not done.is_set():
            _abandon(thread)
    if raised:
        raise raised.pop()
    return returned[0]


def _abandon(thread: threading.Thread) -> None:
    """Ends the programs that it started. The thread itself ends at its next line of Python."""
    import psutil

    programs = []
    # Only Linux tells which thread started a process.
    with contextlib.suppress(OSError, psutil.Error):
        for pid in Path(f"/proc/self/task/{thread.native_id}/children").read_text().split():
            program = psutil.Process(int(pid))
            programs += [program, *program.children(recursive=True)]
    raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
    if thread.is_alive():
        raise_in(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(TimeIsUp))
    for program in programs:
        with contextlib.suppress(psutil.Error):
            program.kill()


def until(seconds: float, run: Callable[[], None], spared: CodeType | None) -> None:
    """Interrupts `run` as Ctrl-C would once the seconds are over, but never within `spared`.

    Python takes signals in the main thread only. Any other just calls `run`.
    """
    if threading.current_thread() is not threading.main_thread():
        return run()
    deadline = time.monotonic() + seconds
    up, over = TimeIsUp(), threading.Event()
    watched: FrameType | None = None

    def watch() -> None:
        nonlocal watched
        watched = inspect.currentframe()
        run()

    def ring(number: int, innermost: FrameType | None) -> None:
        for frame, _ in traceback.walk_stack(innermost):
            if frame.f_code is spared:
                break
            if frame is watched and time.monotonic() >= deadline:
                raise up
        if callable(previous):  # as of a run around this one
            previous(number, innermost)

    def keep_ringing(main: int) -> None:
        while not over.wait(min(max(deadline - time.monotonic(), 0.2), 3600)):
            if time.monotonic() >= deadline:
                signal.pthread_kill(main, signal.SIGVTALRM)

    # SIGALRM is often in use, for a timeout of the objective's own.
    previous = signal.signal(signal.SIGVTALRM, ring)
    ringer = threading.Thread(target=keep_ringing, args=(threading.get_ident(),), daemon=True)
    ringer.start()
    try:
        watch()
    except TimeIsUp as error:
        if error is not up:
            raise
    finally:
        watched = None
        over.set()
        ringer.join()
        signal.signal(signal.SIGVTALRM, previous or signal.SIG_DFL)
