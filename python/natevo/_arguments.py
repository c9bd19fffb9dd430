"""The arguments of minimize and Optimizer, in the form that the extension takes.

Only types and shapes are checked here. The rules about values are the C++ library's.
"""

import datetime
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._bounds import clean_bounds
from ._constraints import Constraints, listed
from ._convert import flag, is_float32, real, reject, seed_number, vector, whole
from ._distribution import Adapter, Distribution, is_distribution
from ._known import as_pair, clean_known
from ._layout import Layout, has_layout
from ._methods import Method
from ._variables import Decoder, describe

Start = ArrayLike | Mapping[Any, Any] | Sequence[Any] | Distribution
Spread = ArrayLike | Mapping[Any, Any] | Sequence[Any] | None


def _method(given: Any) -> str | Method:
    if isinstance(given, type) and issubclass(given, Method):
        given = given()
    if not isinstance(given, str) and not (isinstance(given, Method) and hasattr(given, "name")):
        reject(
            "method", given, 'a name such as "xnes", or settings such as natevo.XNES()', TypeError
        )
    return given


def clean_path(given: Any) -> Path:
    """Absolute, since the user's functions may change the working directory."""
    try:
        return Path(given).expanduser().absolute()
    except TypeError:
        reject("the checkpoint's path", given, "a string or a Path", TypeError)


def _seconds(name: str, given: Any) -> float:
    return given.total_seconds() if isinstance(given, datetime.timedelta) else real(name, given)


def clean_timeout(given: Any) -> float | None:
    seconds = math.inf if given is None else _seconds("timeout", given)
    if not seconds > 0:
        reject("timeout", given, "a positive number of seconds")
    return seconds if seconds < math.inf else None


def _count(name: str, given: Any) -> int:
    return whole(name, given, -(2**31), 2**31 - 1)


def _log_bytes(name: str, given: Any) -> int:
    if isinstance(given, (bool, np.bool_)):
        return _core.default_log_bytes if given else 0
    count = 2**62 if isinstance(given, float) and given == math.inf else whole(name, given)
    if count != 0 and count < 100_000:
        reject(name, given, "True, False, or a number of bytes from 100,000")
    return count


_CLEANERS: dict[str, Callable[[str, Any], Any]] = {
    "method": lambda _, given: _method(given),
    "sigma0": vector,
    "constraint_tolerance": real,
    "maximize": flag,
    "maximize_each": lambda _, given: [flag("an entry of maximize", entry) for entry in given],
    "objectives": _count,
    "noisy": flag,
    "pass_seed": flag,
    "max_evals": whole,
    "max_time": _seconds,
    "target": real,
    "tol": real,
    "restarts": whole,
    "popsize": whole,
    "seed": lambda _, given: seed_number(given),
    "threads": _count,
    "workers": _count,
    "checkpoint": lambda _, given: clean_path(given),
    "checkpoint_interval": _seconds,
    "verify": flag,
    "asynchronous": flag,
    "keep_evaluations": _log_bytes,
}


class Problem(NamedTuple):
    """`start` and `options` go to the extension. The rest stays with the user's functions."""

    start: Any
    options: dict[str, Any]
    decoder: Decoder | None
    constraints: Constraints | None


def clean_start(x0: Any) -> tuple[Any, Decoder | None]:
    if not is_distribution(x0) and has_layout(x0):
        return Layout.read(x0)
    if isinstance(x0, Mapping):
        return describe(x0), Decoder.of(x0)
    return (Adapter(x0) if is_distribution(x0) else vector("x0", x0)), None


def clean_problem(
    x0: Any, constraints: Any, dtype: Any, bounds: Any, known: Any, **given: Any
) -> Problem:
    start, decoder = clean_start(x0)
    if isinstance(given["restarts"], str):
        if given["restarts"].lower() != "auto":
            reject("restarts", given["restarts"], '"auto" or a whole number')
        del given["restarts"]
    if isinstance(given["max_evals"], float) and given["max_evals"] == math.inf:
        # A front needs a budget, even one without end.
        given["max_evals"] = None if given.get("objectives", 1) == 1 else 2**62
    if not isinstance(given["maximize"], int) and np.ndim(given["maximize"]) == 1:
        given["maximize_each"] = given.pop("maximize")
        if len(given["maximize_each"]) < 2:
            reject("maximize", given["maximize_each"], "True, False, or a flag for each objective")
    layout = decoder if isinstance(decoder, Layout) else None
    if layout and given["sigma0"] is not None:
        given["sigma0"] = layout.sigma0(given["sigma0"])
    if decoder and isinstance(given["sigma0"], Mapping):
        if set(given["sigma0"]) != set(decoder.names):
            reject("sigma0", given["sigma0"], "a dict with the same keys as x0")
        given["sigma0"] = [given["sigma0"][name] for name in decoder.names]

    options = {"method": "auto"} | {
        name: _CLEANERS[name](name, value) for name, value in given.items() if value is not None
    }
    if layout and bounds is not None:
        options["bounds"] = layout.bounds(bounds, start)
    elif bounds is not None:
        options["bounds"] = clean_bounds(bounds, start if isinstance(start, np.ndarray) else None)
    if len(options.get("sigma0", [1])) == 0:
        reject("sigma0", given["sigma0"], "a number, or one for each variable")
    if is_float32(dtype):
        options["float32"] = True
    if layout and "sigma0" not in options:
        options |= layout.scale_of_zeros(start, options)
    functions = None
    if parts := listed(constraints):
        # A first optimiser checks the arguments, and gives a start that is within the bounds.
        functions = Constraints(parts, decoder, _core.Optimizer(start, options)._mean())
        options["constraints"], options["coefficients"] = functions.limits, functions.coefficients
    if known is not None:
        probe = _core.Optimizer(start, options)
        options["known"] = clean_known(*as_pair(known), decoder, functions, probe)
    return Problem(start, options, decoder, functions)
