"""What each system does its own way: file names, locks, and ending a program that hangs."""

import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import natevo
import psutil
import pytest

from .parallel_support import X0, sphere

ROOT = Path(__file__).parents[1]


def test_a_name_may_have_any_letters(tmp_path):
    path = tmp_path / "été 实验 🧪"
    natevo.minimize(sphere, X0, max_evals=20, seed=1, checkpoint=path)
    assert list(tmp_path.iterdir()) == [path]
    assert natevo.Optimizer.load(path).result.nfev == 20
    with pytest.raises(natevo.CheckpointError, match=path.name):
        natevo.minimize(sphere, [1, 2], checkpoint=path)
    with pytest.raises(FileNotFoundError) as caught:
        natevo.Optimizer.load(missing := tmp_path / "実験")
    assert caught.value.filename == str(missing)


def test_a_folder_is_not_taken_for_a_file(tmp_path):
    for action in (natevo.Optimizer.load, natevo.Optimizer(X0).save):
        with pytest.raises(IsADirectoryError):
            action(tmp_path)


def test_a_save_outlasts_a_reader(tmp_path):
    """Windows does not replace a file that is open."""
    natevo.Optimizer(X0).save(path := tmp_path / "run")
    with path.open("rb") as reader:
        timer = threading.Timer(0.1, reader.close)
        timer.start()
        natevo.Optimizer([1, 2]).save(path)
        timer.join()
    assert natevo.Optimizer.load(path).ask().shape[1] == 2


HOLDER = """
import natevo, sys
def hold(x):
    print(flush=True)
    sys.stdin.read()
natevo.minimize(hold, [1, 2], seed=1, checkpoint=sys.argv[1])
"""


def test_a_lock_lasts_as_long_as_its_process(tmp_path):
    options = {"seed": 1, "max_evals": 9, "checkpoint": tmp_path / "run"}
    command = [sys.executable, "-c", HOLDER, tmp_path / "run"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(natevo.CheckpointError, match="is using it"):
            natevo.minimize(sphere, [1, 2], **options)
        holder.kill()
    assert natevo.minimize(sphere, [1, 2], **options).nfev == 9
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


@pytest.mark.parametrize("limit", ["max_time", "timeout"])
def test_a_run_stops_waiting_for_a_program(limit, monkeypatch):
    """It was started by another thread, so only the waiting shows whose it is."""
    monkeypatch.setattr("natevo._workers.GRACE", 0.01)
    orders = []
    before = signal.signal(signal.SIGTERM, lambda *order: orders.append(order))
    command = [sys.executable, "-c", "import time; time.sleep(9999)"]
    with subprocess.Popen(command) as program:
        process = psutil.Process(program.pid)
        try:
            result = natevo.minimize(lambda x: program.wait(), X0, max_evals=1, **{limit: 0.1})
            if limit == "timeout":
                process.wait(60)
        finally:
            program.kill()
            signal.signal(signal.SIGTERM, before)
    assert (result.nfev, result.failed_evals) == ((1, 1) if limit == "timeout" else (0, 0))
    assert not orders


def test_msvc_is_given_each_extension_that_the_library_uses():
    """No check builds with MSVC itself. Its `long`, which lround gives, has 32 bits."""
    given = (ROOT / "cpp/src/platform/windows/msvc.hpp").read_text()
    known = {"__builtin_bit_cast", *re.findall(r"#define (\w+)", given)}
    for path in (ROOT / "cpp").rglob("*.?pp"):
        if "platform" not in path.relative_to(ROOT).parts:
            extensions = (
                r"\b(?:__builtin_\w+|__attribute__|__int128|__restrict__|asm|M_PI|lround)\b"
            )
            assert set(re.findall(extensions, path.read_text("utf-8"))) <= known, path
