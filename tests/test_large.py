"""Rows on demand, threads, float32 and memory."""

import subprocess
import sys

import natevo
import numpy as np
import pytest

from tests.methods import DENSE, LINEAR, Recorder, advance, every_linear_method, every_method
from tests.reference.problems import ellipsoid, sphere


@every_method
@pytest.mark.parametrize("bounds", [None, (-1, 1.5)])
def test_any_rows_in_any_order(method, bounds):
    whole, pieces = (
        natevo.Optimizer(np.ones(37), 1, method=method, popsize=12, bounds=bounds, seed=1)
        for _ in range(2)
    )
    for _ in range(3):
        X = np.empty((12, 37))
        for start, stop in [(7, 12), (0, 1), (4, 7), (1, 4), (5, 5)]:
            pieces.ask(start, stop, out=X[start:stop])
        np.testing.assert_array_equal(pieces.ask(3, 6), X[3:6])
        np.testing.assert_array_equal(advance(whole, sphere, 1), X)
        pieces.tell(sphere(X))


@every_linear_method
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rows_made_again_are_the_same_rows(method, dtype):
    # The draws of the larger population are too many to keep.
    whole, pieces, unkept = (
        natevo.Optimizer(np.ones(70_001), method=method, popsize=n, dtype=dtype, seed=1)
        for n in (32, 32, 1000)
    )
    X = whole.ask()
    assert X.dtype == dtype
    for start, stop in [(31, 32), (0, 1), (1, 4), (12, 13), (3, 9), (8, 14)]:
        for optimizer in (whole, pieces, unkept):
            np.testing.assert_array_equal(optimizer.ask(start, stop), X[start:stop])
    for optimizer in (whole, pieces):
        optimizer.tell(sphere(X))
    np.testing.assert_array_equal(pieces.mean, whole.mean)


def test_large_points_stay_the_users_for_as_long_as_any_part_is_held():
    optimizer = natevo.Optimizer(np.ones(70_001), method="snes", popsize=8, seed=1)
    held = []
    for hold in (lambda X: X, lambda X: X[3, ::2], memoryview, lambda X: X.T.view("i8")) * 2:
        part = hold(optimizer.ask())
        held.append((part, np.array(part)))
        advance(optimizer, sphere, 2)
    for part, copy in held:
        np.testing.assert_array_equal(part, copy)


@pytest.mark.parametrize(
    "out",
    [
        np.empty((3, 4)),
        np.empty((8, 4), dtype=int),
        np.empty((4, 8)).T,
        np.broadcast_to(0.0, (8, 4)),
        [[0.0] * 4] * 8,
    ],
    ids=["shape", "type", "order", "read-only", "list"],
)
def test_an_unfit_out_is_an_error(out):
    with pytest.raises((TypeError, ValueError), match="out"):
        natevo.Optimizer(np.ones(4), popsize=8).ask(out=out)


@pytest.mark.parametrize("rows", [(-1, 2), (3, 2), (0, 9), (0.5, 2)])
def test_rows_outside_the_generation_are_an_error(rows):
    with pytest.raises(ValueError, match=r"start|stop"):
        natevo.Optimizer(np.ones(4), popsize=8).ask(*rows)


def test_minimize_hands_out_a_large_population_in_parts():
    objective = Recorder(sphere)
    options = {"method": "snes", "popsize": 16, "seed": 1}
    x0 = np.ones(600_000)
    result = natevo.minimize(objective, x0, 1, max_evals=17, vectorized=True, **options)
    assert result.nit == 1
    assert max(map(len, objective.points)) < 16
    whole = natevo.Optimizer(x0, 1, **options).ask()
    np.testing.assert_array_equal(np.vstack(objective.points[1:]), whole)


@pytest.mark.parametrize(
    ("method", "d"), [*((name, 300) for name in DENSE), *((name, 70_001) for name in LINEAR)]
)
def test_threads_change_no_bit(method, d):
    def last_points(threads):
        options = {"method": method, "popsize": 40, "threads": threads, "seed": 1}
        return advance(natevo.Optimizer(np.ones(d), 1, bounds=(-3, 3), **options), sphere, 3)

    alone = last_points(1)
    for threads in (2, 5):
        np.testing.assert_array_equal(last_points(threads), alone)


@pytest.mark.parametrize("method", ["snes", "crfmnes", "pgpe"])
def test_float32_needs_about_as_many_evaluations(method):
    def count(dtype):
        options = {"method": method, "dtype": dtype, "target": 1e-8, "seed": 1}
        result = natevo.minimize(ellipsoid, np.ones(30), 1, vectorized=True, **options)
        assert result.success
        assert result.x.dtype == dtype
        assert ellipsoid(result.x) == result.fun
        return result.nfev

    assert count(np.float32) == pytest.approx(count(np.float64), rel=0.2)


@pytest.mark.parametrize("method", DENSE)
def test_float32_with_a_full_covariance_names_methods_that_take_it(method):
    with pytest.raises(ValueError, match=r"float32.*snes"):
        natevo.Optimizer([1, 2], method=method, dtype="float32")


def test_auto_takes_a_linear_cost_method_for_many_variables():
    assert natevo.Optimizer(np.ones(5000)).method in LINEAR


PEAK_MEMORY = """
import re, numpy as np, natevo
def peak():
    with open("/proc/self/status") as status:
        print(int(re.search(r"VmHWM:\\s*(\\d+)", status.read())[1]) / 1024)
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def peak_megabytes(program):
    output = subprocess.check_output([sys.executable, "-c", PEAK_MEMORY + program], text=True)
    return [float(line) for line in output.split()]


@on_linux
def test_memory_is_flat_over_ten_million_evaluations():
    short, long = peak_megabytes("""
for budget in (200_000, 10_000_000):
    result = natevo.minimize(lambda X: (X * X - np.cos(9 * X)).sum(axis=1), [1, 2, 3, 4],
                             method="snes", max_evals=budget, vectorized=True, seed=1)
    assert result.nfev == budget and len(result.history) <= 1025
    peak()
""")
    assert long - short < 3


@on_linux
def test_ten_million_variables_fit_in_600_megabytes():
    (peak,) = peak_megabytes("""
result = natevo.minimize(lambda x: x @ x, np.ones(10**7, "f4"), 0.1, method="snes", popsize=64,
                         dtype="f4", max_evals=130, seed=1)
assert result.nit == 2
peak()
""")
    assert peak < 600e6 / 2**20
