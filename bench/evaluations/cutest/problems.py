"""CUTEst problems that take a microsecond to evaluate.

S2MPJ (Gratton and Toint, BSD-3-Clause), which comes with optiprofiler, states the problems in
Python, at about a millisecond a call. `load` runs that code once on symbols, compiles the
recorded arithmetic with `cc`, and checks it against the original. Nothing of S2MPJ is stored.
"""

import builtins
import ctypes
import importlib.util
import json
import subprocess
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import numpy as np

from .symbols import Symbol, scalar, text

CACHE = Path(__file__).parents[3] / "build/cutest"
OPEN_END = 1e19


class Outputs(NamedTuple):
    value: float
    inequalities: np.ndarray  # feasible where >= 0
    equalities: np.ndarray
    residuals: np.ndarray  # empty unless the value is their sum of squares


class Problem:
    def __init__(self, name: str, x0: Any, low: Any, high: Any, counts: list[int]) -> None:
        """`counts`: the inequalities, equalities, residuals and CUTEst's own constraints."""
        self.name = name
        self.x0, self.low, self.high = np.array([x0, low, high], float)
        self.inequalities, self.equalities = counts[:2]
        self._ends = np.cumsum([1, *counts]).tolist()
        self._x, self._y = np.empty(len(x0)), np.empty(self._ends[-1])
        self._all = ctypes.CDLL(CACHE / f"{name}.so").all
        self._pointers = [ctypes.c_void_p(a.ctypes.data) for a in (self._x, self._y)]

    def raw(self, x: np.ndarray) -> np.ndarray:
        self._x[:] = x
        self._all(*self._pointers)
        return self._y.copy()

    def __call__(self, x: np.ndarray) -> Outputs:
        y, (a, b, c, d, _) = self.raw(x), self._ends
        return Outputs(float(y[0]), y[a:b], y[b:c], y[c:d])


def _source(name: str) -> tuple[Any, Callable[[], None]]:
    """The S2MPJ problem, and a switch that lets its arrays hold symbols."""
    folder = Path(importlib.util.find_spec("optiprofiler").origin).parent / "problem_libs/s2mpj/src"
    numpy, library = types.ModuleType("numpy"), types.ModuleType("s2mpjlib")
    vars(numpy).update(vars(np))
    own = {"numpy": numpy, "s2mpjlib": library}
    scope = {**vars(builtins), "__import__": lambda n, *a: own.get(n) or __import__(n, *a)}
    problem = {"__builtins__": scope}
    library.__builtins__ = scope
    exec((folder / "s2mpjlib.py").read_text(), vars(library))
    exec((folder / f"python_problems/{name}.py").read_text(), problem)

    def use_symbols() -> None:
        numpy.zeros = lambda shape: np.zeros(shape, object)
        library.to_scalar = problem["to_scalar"] = scalar

    return problem[name](), use_symbols


def _constraints(p: Any, values: Any) -> tuple[list[Any], list[Any]]:
    inequalities, equalities = [], []
    for i, value in enumerate(values):
        low, high = np.ravel(p.clower)[i], np.ravel(p.cupper)[i]
        if low == high:
            equalities.append(value - low)
        else:
            inequalities += [value - low] if low > -OPEN_END else []
            inequalities += [high - value] if high < OPEN_END else []
    return inequalities, equalities


def _residuals(p: Any, x: np.ndarray) -> list[Symbol]:
    """The last division in a group of the objective is by its scale, and shows a square."""
    if hasattr(p, "H"):
        return []
    scales, p.gscale, residuals = getattr(p, "gscale", ()), (), []
    for group in map(int, p.objgrps):
        scale = (scales[group] if group < len(scales) else None) or 1.0
        divide = Symbol.__truediv__
        with mock.patch.object(Symbol, "__truediv__", autospec=True, side_effect=divide) as spy:
            p.evalgrsum(True, [group], x, 1)
        if not spy.called or spy.call_args.args[0].root is None or scale < 0:
            return []
        residuals.append(spy.call_args.args[0].root / np.sqrt(scale))
    return residuals


def _compile(name: str) -> list[Any]:
    """Returns the arguments of Problem."""
    p, use_symbols = _source(name)
    x0, low, high = (np.ravel(v).astype(float) for v in (p.x0, p.xlower, p.xupper))
    low, high = np.where(low < -OPEN_END, -np.inf, low), np.where(high > OPEN_END, np.inf, high)
    x0, m = np.clip(x0, low, high), len(getattr(p, "congrps", ()))
    probe = np.clip(x0 + 0.01 * np.cos(np.arange(len(x0))), low, high)
    expected = [p.fx(probe), *(np.ravel(p.cx(probe)) if m else ())]

    use_symbols()
    if hasattr(p, "H"):
        p.H = p.H.toarray()
    tape: list[str] = []
    x = np.array([[Symbol(tape, f"x[{i}]")] for i in range(len(x0))])
    value, raw = p.fx(x), np.ravel(p.cx(x)) if m else ()
    parts = [*_constraints(p, raw), _residuals(p, x), raw]
    outputs = [value, *(output for part in parts for output in part)]
    body = "\n".join([*tape, *(f"y[{i}] = {text(v)};" for i, v in enumerate(outputs))])
    code = f"#include <math.h>\nvoid all(const double* x, double* y) {{\n{body}\n}}"
    command = ["cc", "-O0", "-shared", "-fPIC", "-xc", "-", "-o", CACHE / f"{name}.so", "-lm"]
    subprocess.run(command, input=code.encode(), check=True, capture_output=True)

    facts = [name, x0.tolist(), low.tolist(), high.tolist(), [len(part) for part in parts]]
    problem = Problem(*facts)
    found, residuals = problem.raw(probe), problem(probe).residuals
    np.testing.assert_allclose([found[0], *found[len(found) - m :]], expected, 1e-9, 1e-12)
    if len(residuals):
        np.testing.assert_allclose(residuals @ residuals, found[0], 1e-9, 1e-8)
    return facts


def load(name: str) -> Problem:
    CACHE.mkdir(parents=True, exist_ok=True)
    facts = CACHE / f"{name}.json"
    if not facts.exists():
        facts.write_text(json.dumps(_compile(name)))
    return Problem(*json.loads(facts.read_text()))
