"""Objectives from Cython, which may need the GIL and have two ways to raise."""

import importlib.util
import shlex
import subprocess
import sys
import sysconfig

import natevo
import pytest
from scipy import LowLevelCallable

SOURCE = """
cdef api double with_objects(int n, double *x) noexcept:
    return sum([(x[i] - 1) ** 2 for i in range(n)])

cdef api double silent(int n, double *x) noexcept nogil:
    if x[0] < 1:
        raise KeyError("too small")
    return 1 + x[0] * x[0]

cdef api double propagating(int n, double *x) nogil:
    if x[0] < 1:
        raise KeyError("too small")
    return 1 + x[0] * x[0]
"""
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="calls the compiler as on Linux")


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cython")
    (folder / "objectives.pyx").write_text(SOURCE)
    compiler = [*shlex.split(sysconfig.get_config_var("CC")), "-I", sysconfig.get_path("include")]
    for command in (
        [sys.executable, "-m", "cython", "-3", "objectives.pyx"],
        [*compiler, "-shared", "-fPIC", "objectives.c", "-o", "objectives.so"],
    ):
        subprocess.run(command, cwd=folder, check=True)
    spec = importlib.util.spec_from_file_location("objectives", folder / "objectives.so")
    loaded = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(loaded)
    return loaded


every_loop = pytest.mark.parametrize(
    "options", [{}, {"workers": 2}, {"constraints": {"type": "ineq", "fun": lambda x: x[1] + 9}}]
)


@every_loop
@pytest.mark.parametrize("name", ["silent", "propagating"])
def test_an_exception_is_raised_and_gives_no_value(module, name, options):
    with pytest.raises(KeyError, match="too small") as caught:
        natevo.minimize(LowLevelCallable.from_cython(module, name), [3, 4], seed=1, **options)
    assert caught.value.partial_result.fun >= 2


@every_loop
def test_a_function_that_needs_the_gil(module, options):
    fun = LowLevelCallable.from_cython(module, "with_objects")
    assert natevo.minimize(fun, [3, 4], seed=1, **options).x == pytest.approx([1, 1])
