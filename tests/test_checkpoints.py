"""Saving, resuming, and damage to the file."""

import copy
import os
import pickle
import signal
import struct
import subprocess
import sys
import time
import zlib

import natevo
import numpy as np
import pytest

from tests.methods import ALL, LINEAR, Recorder, advance, every_method
from tests.reference.problems import rastrigin, sphere

X0 = [3.0, -2.0, 1.0]


def assert_same(found, expected):
    for name in (
        "x",
        "fun",
        "nfev",
        "nit",
        "restarts",
        "failed_evals",
        "status",
        "success",
        "mean",
    ):
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name), name)
    for name in ("evaluations", "best", "median", "step_size", "mean"):
        np.testing.assert_array_equal(getattr(found.history, name), getattr(expected.history, name))


def rough(X):
    """Has kinks, local minima and failures, so that a run goes through all its stages."""
    return np.where(X[..., 0] > 3.2, np.nan, np.abs(X).sum(axis=-1) + rastrigin(X) / 10)[()]


@pytest.mark.parametrize(
    ("method", "dtype"),
    [
        *((name, float) for name in [*ALL, natevo.XNES(adapt_learning_rate=True)]),
        *((name, np.float32) for name in [*LINEAR, natevo.PGPE(optimizer="adam")]),
    ],
)
def test_a_run_restored_at_every_generation_is_the_same_run(method, dtype):
    options = {"method": method, "dtype": dtype, "bounds": (-4, 5), "restarts": 2, "seed": 1}
    steady, restored = (natevo.Optimizer(X0, **options) for _ in range(2))
    for generation in range(500):
        X = restored.ask()
        restored = copy.deepcopy(restored) if generation % 2 else restored
        restored.tell(rough(X))
        restored = restored if generation % 2 else pickle.loads(pickle.dumps(restored))
        np.testing.assert_array_equal(X, advance(steady, rough, 1))
    assert_same(restored.result, steady.result)


CONTINUE = """
import sys, natevo
for path in sys.argv[1:]:
    optimizer = natevo.Optimizer.load(path)
    for _ in range(20):
        optimizer.tell((optimizer.ask() ** 2).sum(axis=1))
    optimizer.save(path)
"""


def test_a_new_process_continues_exactly(tmp_path):
    optimizers = {tmp_path / name: natevo.Optimizer(X0, method=name, seed=1) for name in ALL}
    for path, optimizer in optimizers.items():
        advance(optimizer, sphere, 20)
        optimizer.save(path)
    subprocess.run([sys.executable, "-c", CONTINUE, *optimizers], check=True)
    for path, optimizer in optimizers.items():
        advance(optimizer, sphere, 20)
        assert_same(natevo.Optimizer.load(path).result, optimizer.result)


@every_method
def test_a_finished_run_is_extended_and_repeats_no_evaluation(method, tmp_path):
    whole, parts = Recorder(rough), Recorder(rough)
    expected = natevo.minimize(whole, X0, method=method, max_evals=3000, seed=1)
    found = None
    for budget in (1, 2, 17, 17, 1234, 3000):
        start = len(parts.points)
        earlier, found = (
            found,
            natevo.minimize(
                parts, X0, method=method, max_evals=budget, seed=1, checkpoint=tmp_path / "run"
            ),
        )
        if earlier:  # its best point is verified
            np.testing.assert_array_equal(parts.points.pop(start), earlier.x)
    np.testing.assert_array_equal(parts.points, whole.points)
    assert_same(found, expected)


@every_method
@pytest.mark.parametrize("interruption", [KeyboardInterrupt, OSError])
def test_an_interrupted_run_is_saved_and_keeps_its_unstated_seed(method, interruption, tmp_path):
    def failing(x):
        if len(objective.values) == 57:
            raise interruption
        return rough(x)

    objective, rest = Recorder(failing), Recorder(rough)
    options = {"method": method, "max_evals": 200}
    with pytest.raises(interruption) as error:
        natevo.minimize(objective, X0, checkpoint=tmp_path / "run", **options)
    found = natevo.minimize(rest, X0, checkpoint=tmp_path / "run", **options)
    assert len(rest.values) == 200 - 57 + 1  # one verifies the best point
    seed = error.value.partial_result.seed
    assert_same(found, natevo.minimize(rough, X0, seed=seed, **options))


KILLED_RUN = """
import os, pickle, signal, sys, time, numpy as np, natevo

def run(**options):
    return natevo.minimize(lambda x: x @ x - np.cos(9 * x).sum(), [3, -2, 1], bounds=(-4, 5),
                           max_evals=40_000, seed=1, **options)

path, rng = sys.argv[1], np.random.default_rng(1)
for part, delay in enumerate(rng.uniform(0.002, 0.02, 50), 1):
    started, signal_start = os.pipe()
    if (child := os.fork()) == 0:
        def tick(result):
            os.write(signal_start, b".")
            if result.nfev > 700 * part:  # so that no part ends the run, however fast the disk
                signal.pause()
        run(checkpoint=path, checkpoint_interval=0, callback=tick)
        os._exit(0)
    os.close(signal_start)
    os.read(started, 1)  # so that each part makes progress, however slow the disk
    time.sleep(delay)
    os.kill(child, signal.SIGKILL)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
saved = natevo.Optimizer.load(path).result.nfev
pickle.dump((saved, run(checkpoint=path), run()), sys.stdout.buffer)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
def test_a_run_killed_fifty_times_ends_the_same(tmp_path):
    """It saves after every evaluation, so most kills land inside a save."""
    output = subprocess.check_output([sys.executable, "-c", KILLED_RUN, tmp_path / "run"])
    saved, found, expected = pickle.loads(output)
    assert 0 < saved < 40_000
    assert_same(found, expected)
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


def test_a_long_run_is_saved_on_its_way(tmp_path):
    def slow(x):
        time.sleep(0.02)
        return sphere(x)

    def saved_some(_):
        return natevo.Optimizer.load(tmp_path / "run").result.nfev > 0

    options = {"method": "xnes", "checkpoint": tmp_path / "run", "seed": 1}
    result = natevo.minimize(slow, X0, callback=saved_some, **options)
    assert result.status == "callback"


def resume(path, **changes):
    return natevo.minimize(
        sphere, **({"x0": X0, "max_evals": 50, "seed": 1} | changes), checkpoint=path
    )


def with_version(data, version):
    body = data[:8] + struct.pack("<I", version) + data[12:-4]
    return body + struct.pack("<I", zlib.crc32(body))


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda data: data[: len(data) // 2], "cut short"),
        (lambda data: data[:300] + bytes([data[300] ^ 1]) + data[301:], "altered"),
        (lambda data: data + b"\n", "altered"),
        (lambda data: b"", "empty"),
        (lambda data: with_version(data, 999), "version 999.*newer"),
        (lambda data: pickle.dumps(print), "not a natevo checkpoint"),
    ],
)
def test_a_damaged_file_is_an_error_and_is_left_alone(damage, said, tmp_path):
    path = tmp_path / "run"
    resume(path)
    path.write_bytes(damaged := damage(path.read_bytes()))
    for load in (resume, natevo.Optimizer.load):
        with pytest.raises(natevo.CheckpointError, match=said):
            load(path)
    assert path.read_bytes() == damaged


@pytest.mark.parametrize(
    "change",
    [{"x0": [1, 2, 3]}, {"bounds": (-9, 9)}, {"method": "snes"}, {"seed": 2}, {"maximize": True}],
    ids=lambda change: next(iter(change)),
)
def test_another_problems_file_is_an_error_and_is_left_alone(change, tmp_path):
    resume(tmp_path / "run")
    before = (tmp_path / "run").read_bytes()
    with pytest.raises(natevo.CheckpointError, match=f"another problem.*{next(iter(change))}"):
        resume(tmp_path / "run", **change)
    assert (tmp_path / "run").read_bytes() == before


def test_a_full_disk_leaves_the_last_good_file(tmp_path):
    resource = pytest.importorskip("resource")
    resume(tmp_path / "run")
    before = (tmp_path / "run").read_bytes()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        with pytest.raises(OSError, match="run") as error:
            resume(tmp_path / "run", max_evals=99)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert error.value.partial_result.nfev == 50
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"run": before}


def test_a_path_that_cannot_be_written_fails_before_any_evaluation(tmp_path):
    with pytest.raises(FileNotFoundError, match="missing"):
        natevo.minimize(pytest.fail, X0, checkpoint=tmp_path / "missing" / "run")
