"""Compiled objectives give the run that the same function in Python gives."""

import _thread
import ctypes
import itertools
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from ctypes import CFUNCTYPE, POINTER, c_double, c_float, c_int, c_size_t, c_void_p

import natevo
import numpy as np
import pytest
from scipy import LowLevelCallable

from .methods import every_method
from .parallel_support import Wire, assert_same_run

X0 = [3.0, -1.0, 0.5]
DOUBLES = POINTER(c_double)


def bowl(n, x):
    total = 0.0
    for i in range(n):
        total += (i + 1) * (x[i] - 1) * (x[i] - 1)
    return total


def in_python(x):
    return bowl(len(x), x.tolist())


@pytest.fixture(scope="module")
def numba():
    return pytest.importorskip("numba")


@pytest.fixture(scope="module")
def compiled(numba):
    return numba.cfunc("float64(intc, CPointer(float64))")(bowl)


@every_method
def test_each_method_and_any_thread_count(compiled, method):
    options = {"popsize": 8, "method": method, "seed": 1, "max_evals": 301, "bounds": (-4, 4)}
    expected = natevo.minimize(in_python, X0, **options)
    for workers in (1, 2, -1):
        assert_same_run(natevo.minimize(compiled, X0, workers=workers, **options), expected)


def test_each_form(compiled):
    array = np.ctypeslib.ndpointer(np.float64)
    for fun in (
        compiled.ctypes,
        LowLevelCallable(compiled.ctypes),
        LowLevelCallable(tuple.__getitem__(LowLevelCallable(compiled.ctypes), 0)),  # a capsule
        CFUNCTYPE(c_double, c_int, array)(compiled.address),
        CFUNCTYPE(c_double, c_size_t, DOUBLES)(bowl),
        CFUNCTYPE(c_double, c_int, DOUBLES, c_void_p)(lambda n, x, data: bowl(n, x)),
    ):
        assert_same_run(natevo.minimize(fun, X0, seed=1), natevo.minimize(in_python, X0, seed=1))


def test_user_data():
    centre = c_double(2.5)
    fun = CFUNCTYPE(c_double, c_int, DOUBLES, c_void_p)(
        lambda n, x, data: (x[0] - ctypes.cast(data, DOUBLES)[0]) ** 2
    )
    data = ctypes.cast(ctypes.pointer(centre), c_void_p)
    assert natevo.minimize(LowLevelCallable(fun, data), [0.0], seed=1).x == pytest.approx([2.5])


def test_no_python_runs_in_the_loop(compiled):
    def calls(budget):
        events = []
        sys.setprofile(lambda *event: events.append(1))
        try:
            natevo.minimize(compiled, X0, method="snes", seed=1, max_evals=budget)
        finally:
            sys.setprofile(None)
        return len(events)

    calls(10)
    assert calls(20_000) == calls(1000)


@pytest.mark.parametrize("workers", [1, 2])
def test_with_constraints(compiled, workers):
    options = {"constraints": {"type": "ineq", "fun": lambda x: x[0] - 2}, "max_evals": 200}
    options["popsize"] = 7 if workers > 1 else None
    found = natevo.minimize(compiled, X0, seed=1, workers=workers, **options)
    assert_same_run(found, natevo.minimize(in_python, X0, seed=1, **options))


def test_typed_variables_arrive_as_numbers(compiled):
    space = {
        "a": natevo.Real(-3, 3),
        "b": natevo.Integer(-4, 4),
        "c": natevo.Choice(["x", "y", "z"]),
    }
    result = natevo.minimize(compiled, space, seed=1, target=1e-10, max_evals=5000)
    assert result.x == {"a": pytest.approx(1, abs=1e-4), "b": 1, "c": "y"}


def test_callback_maximize_and_float32(compiled):
    result = natevo.maximize(
        compiled, X0, bounds=(-4, 4), dtype="float32", seed=1, callback=lambda r: r.nit == 5
    )
    assert (result.status, result.nit) == ("callback", 5)
    assert result.fun == in_python(result.x) > in_python(np.array(X0))


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c(numba, workers):
    @numba.cfunc("float64(intc, CPointer(float64), voidptr)")
    def flagging(n, x, flag):
        numba.carray(flag, 1, np.float64)[0] = 1
        return x[0] ** 2

    def interrupt_once_running():
        while not called.value:
            time.sleep(0.01)
        _thread.interrupt_main()

    called = c_double(0)
    fun = LowLevelCallable(flagging.ctypes, c_void_p(ctypes.addressof(called)))
    user = threading.Thread(target=interrupt_once_running, daemon=True)
    user.start()
    with pytest.raises(KeyboardInterrupt) as caught:
        natevo.minimize(fun, np.zeros(500), method="snes", max_time=200, workers=workers)
    user.join()
    assert caught.value.partial_result.status == "running"


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("wrapper", ["ctypes", "numba"])
def test_an_exception_inside_is_raised_and_gives_no_value(request, wrapper, workers):
    def fragile(n, x):
        return (1 + x[0] * x[0]) / (x[0] > 1)

    if wrapper == "ctypes":
        fun = CFUNCTYPE(c_double, c_int, DOUBLES)(fragile)
    else:
        fun = request.getfixturevalue("numba").cfunc("float64(intp, CPointer(float64))")(fragile)
    hook = sys.unraisablehook
    with pytest.raises(ZeroDivisionError) as caught:
        natevo.minimize(fun, X0, seed=1, workers=workers)
    assert caught.value.partial_result.fun > 2
    assert sys.unraisablehook is hook


@pytest.mark.parametrize(
    ("types", "shown"),
    [
        ((c_double, c_double), r"double \(double\)"),
        ((c_double, DOUBLES, c_int), r"double \(double \*, int\)"),
        ((c_float, c_int, DOUBLES), r"float \(int, double \*\)"),
        ((None, c_int, DOUBLES), r"void \(int, double \*\)"),
        ((c_double, c_int, POINTER(c_float)), r"double \(int, float \*\)"),
        ((c_double, ctypes.c_short, DOUBLES), r"double \(short, double \*\)"),
        ((c_double, c_int, DOUBLES, c_int), r"double \(int, double \*, int\)"),
    ],
)
def test_a_wrong_signature(types, shown):
    fun = CFUNCTYPE(*types)(lambda *_: 0)
    for form in (fun, LowLevelCallable(fun)):
        with pytest.raises(TypeError, match=rf"{shown}, but it must have double \(int n"):
            natevo.minimize(form, X0)


def test_other_mistakes():
    kind = CFUNCTYPE(c_double, c_int, DOUBLES)
    fun = kind(bowl)
    with pytest.raises(ValueError, match="user_data"):
        natevo.minimize(fun, X0, args=(1,))
    with pytest.raises(ValueError, match="vectorized"):
        natevo.minimize(fun, X0, vectorized=True)
    with pytest.raises(ValueError, match="null pointer"):
        natevo.minimize(kind(), X0)
    with pytest.raises(TypeError, match="no void"):
        natevo.minimize(LowLevelCallable(fun, c_void_p(8)), X0)
    if sys.platform != "win32":
        with pytest.raises(TypeError, match="no argtypes"):
            natevo.minimize(ctypes.CDLL(None).strlen, X0)
    with pytest.raises(TypeError, match="address in this process"):
        natevo.minimize(fun, X0, workers=Wire(2))


def test_threads_take_over_when_points_become_costly():
    calls, caller, helped = itertools.count(1), threading.get_ident(), threading.Event()

    def objective(n, x):
        call = next(calls)
        if call > 50:
            # The caller waits, so that it cannot finish a generation before a helper has started.
            if threading.get_ident() != caller:
                helped.set()
            helped.wait(timeout=10)
        elif call > 40:
            time.sleep(0.002)
        return bowl(n, x)

    fun = CFUNCTYPE(c_double, c_int, DOUBLES)(objective)
    natevo.minimize(fun, X0, method="snes", popsize=4, seed=1, max_evals=64, workers=2)
    assert helped.is_set()


def test_a_thread_pool_of_the_users(compiled):
    with ThreadPoolExecutor(2) as threads:
        found = natevo.minimize(compiled, X0, popsize=4, seed=1, workers=threads)
    assert_same_run(found, natevo.minimize(in_python, X0, popsize=4, seed=1))
