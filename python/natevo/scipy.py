"""natevo as a method of `scipy.optimize.minimize`."""

import inspect
import math
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from ._bounds import clean_bounds
from ._convert import vector, whole
from ._extras import needs
from ._minimize import minimize
from ._result import Result, Status

with needs("scipy", "natevo.scipy"):
    from scipy.optimize import Bounds, OptimizeResult, OptimizeWarning

__all__ = ["method"]

_OPTIONS = set(inspect.signature(minimize).parameters)
_SYNONYMS = {"maxfev": "max_evals", "maxfun": "max_evals", "disp": "progress", "rng": "seed"}


def method(
    fun: Any,
    x0: Any,
    args: Any = (),
    *,
    jac: Any = None,
    hess: Any = None,
    hessp: Any = None,
    bounds: Any = None,
    callback: Callable[..., Any] | None = None,
    maxiter: float | None = None,
    **options: Any,
) -> OptimizeResult:
    """Pass it as `method`. The `options` are the arguments of `natevo.minimize`, and SciPy's below.

    >>> from scipy.optimize import minimize, rosen
    >>> minimize(rosen, [0, 0], method=method, options={"seed": 1}).x.round(6)
    array([1., 1.])

    Args:
        jac, hess, hessp: Not used.
        tol: The `tol` of `natevo.minimize`.
        maxiter: The most generations, where d + 1 single steps count as one. With 0, only `x0`
            is evaluated.
        maxfev: The most evaluations. Unlike `max_evals`, it is not spent on restarts.
        disp: Shows the progress.
    """
    x0 = vector("x0", x0)
    if bounds is not None:
        bounds = Bounds(*clean_bounds(bounds, x0, clipped=True).T)
        x0 = _within(x0, bounds.lb, bounds.ub)
    watch = _Watch(callback, maxiter, len(x0))
    hook = watch if callback or maxiter is not None else None
    ours = _translate(options)
    if maxiter == 0:
        ours["max_evals"], hook = 1, None
    result = minimize(fun, x0, args=args, bounds=bounds, callback=hook, **ours)

    status, message = (0 if result.success else 3), result.message
    if watch.ending and (result.status == Status.CALLBACK or watch.ending[0] == 99):
        status, message = watch.ending
    elif not result.success and maxiter == 0:
        status, message = 2, "maxiter = 0 is used up."
    elif not result.success and result.status == Status.MAX_EVALS:
        status = 1
        if "max_evals" not in options:
            message = message.replace("max_evals", "maxfev")
    return OptimizeResult(
        x=x0 if result.x is None else result.x,
        fun=result.fun,
        success=status == 0,
        status=status,
        message=message,
        nfev=result.nfev,
        nit=result.nit,
        maxcv=result.violation,
        seed=result.seed,
    )


def _within(x0: Any, low: Any, high: Any) -> Any:
    """SciPy's methods clip the start, and basinhopping counts on that."""
    if len(low) not in (1, len(x0)) or not np.all(low <= high):
        return x0  # for minimize to say what is wrong
    return np.clip(x0, low, high)


def _translate(given: dict[str, Any]) -> dict[str, Any]:
    options = {}
    for name, value in given.items():
        ours = _SYNONYMS.get(name, name)
        if value is None:
            continue
        if ours in options:
            raise TypeError(f"the options give {ours} twice, once as {name}")
        if ours == "seed" and isinstance(value, (np.random.Generator, np.random.RandomState)):
            value = int.from_bytes(value.bytes(8), "little")
        if ours in _OPTIONS:
            options[ours] = bool(value) if name == "disp" else value
        else:
            warnings.warn(f"Unknown solver options: {name}", OptimizeWarning, stacklevel=4)
    if "max_evals" not in given and "max_time" not in given:
        options.setdefault("restarts", 0)
    return options


class _Watch:
    """Calls SciPy's kind of callback after each generation, and applies SciPy's limits."""

    def __init__(self, callback: Callable[..., Any] | None, maxiter: Any, size: int) -> None:
        self._callback = callback
        # An iteration is a generation, or as many single steps as a gradient would cost.
        self._steps_per_iteration, self._steps, self._nfev = size + 1, 0, 1
        self._maxiter = math.inf if maxiter in (None, math.inf) else whole("maxiter", maxiter, 0)
        self.ending: tuple[int, str] | None = None
        try:
            names = set(inspect.signature(callback).parameters) if callback else set()
        except ValueError:  # a built-in function
            names = set()
        self._wants_result = names == {"intermediate_result"}

    def __call__(self, result: Result) -> bool:
        self._steps += 1 if result.nfev - self._nfev == 1 else self._steps_per_iteration
        self._nfev = result.nfev
        if self._stopped_by_callback(result):
            self.ending = 99, "`callback` raised `StopIteration`."
        elif self._steps >= self._maxiter * self._steps_per_iteration:
            self.ending = 2, f"maxiter = {self._maxiter} is used up."
        return self.ending is not None

    def _stopped_by_callback(self, result: Result) -> bool:
        x = result.mean if result.x is None else result.x
        try:
            if self._callback and self._wants_result:
                self._callback(
                    intermediate_result=OptimizeResult(
                        x=x, fun=result.fun, nfev=result.nfev, nit=result.nit
                    )
                )
            elif self._callback:
                self._callback(x)
        except StopIteration:
            return True
        return False
