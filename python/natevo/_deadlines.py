"""Two ways to get control back from a call that hangs in this process."""

import _thread
import contextlib
import contextvars
import ctypes
import inspect
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from itertools import takewhile
from pathlib import Path
from types import CodeType, FrameType

# The seconds after max_time in which evaluations that are under way may still finish.
GRACE = 1.0

if sys.platform == "win32":
    # Windows itself never sends this one.
    _RING = signal.SIGTERM
else:
    # SIGALRM is often in use, for a timeout of the objective's own.
    _RING = signal.SIGVTALRM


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
    started = _awaited(sys._current_frames().get(thread.ident or 0))
    # Only Linux tells which thread started a process. Elsewhere the awaited one has to do.
    with contextlib.suppress(OSError):
        started += map(
            int, Path(f"/proc/self/task/{thread.native_id}/children").read_text().split()
        )
    with _ending(started):
        raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
        if thread.is_alive():
            raise_in(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(TimeIsUp))


def _awaited(innermost: FrameType | None) -> list[int]:
    """The ids of the programs that a thread at this frame waits for, as in `subprocess.run`."""
    import subprocess

    waits = (subprocess.Popen.wait.__code__, subprocess.Popen.communicate.__code__)
    frames = _frames(innermost)
    programs = [frame.f_locals["self"] for frame in frames if frame.f_code in waits]
    return [program.pid for program in programs if program.returncode is None]


def _frames(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


@contextlib.contextmanager
def _ending(pids: list[int]) -> Iterator[None]:
    """Kills them and their descendants after the block, which may end the link between the two."""
    import psutil

    programs = []
    for pid in set(pids):
        with contextlib.suppress(psutil.Error):
            program = psutil.Process(pid)
            programs += [program, *program.children(recursive=True)]
    yield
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

    def is_due(innermost: FrameType | None) -> bool:
        outside_spared = takewhile(lambda frame: frame.f_code is not spared, _frames(innermost))
        return time.monotonic() >= deadline and any(frame is watched for frame in outside_spared)

    def ring(number: int, innermost: FrameType | None) -> None:
        if is_due(innermost):
            raise up
        # A run around this one has a handler too. A user's would take SIGTERM for an order to stop.
        ours = getattr(previous, "__module__", None) == __name__
        if callable(previous) and (ours or number != signal.SIGTERM):
            previous(number, innermost)

    def keep_ringing(main: int) -> None:
        while not over.wait(min(max(deadline - time.monotonic(), 0.2), 3600)):
            if sys.platform != "win32":
                if time.monotonic() >= deadline:
                    signal.pthread_kill(main, _RING)
            elif is_due(innermost := sys._current_frames()[main]):
                # No signal breaks a wait on Windows, but the end of the awaited program does.
                with _ending(_awaited(innermost)):
                    _thread.interrupt_main(_RING)

    previous = signal.signal(_RING, ring)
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
        signal.signal(_RING, previous or signal.SIG_DFL)
