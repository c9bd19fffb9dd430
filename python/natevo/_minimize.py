"""Optimisation in one call."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, Literal, NamedTuple, cast

from numpy.typing import DTypeLike

from . import _core
from ._arguments import Spread, Start, clean_problem, clean_timeout
from ._convert import flag, reject
from ._distribution import Adapter
from ._evaluation import Evaluation, clean_catch, name_the_point
from ._front import Front, make_front
from ._known import as_pair
from ._methods import Method
from ._native import as_native
from ._outcome import Residuals, as_residual_rows
from ._progress import progress_bar
from ._result import Result, make_result
from ._workers import clean_workers, drive, hire

SEVERAL = 0


class _Objectives(NamedTuple):
    """The function of `pareto`."""

    fun: Any


def minimize(
    fun: Any,
    x0: Start,
    sigma0: Spread = None,
    *,
    method: str | Method = "auto",
    args: Any = (),
    bounds: Any = None,
    constraints: Any = (),
    constraint_tolerance: float | None = None,
    known: Any = None,
    max_evals: float | None = None,
    max_time: float | None = None,
    target: float | None = None,
    tol: float | None = None,
    popsize: int | None = None,
    restarts: int | Literal["auto"] = "auto",
    noisy: bool = False,
    pass_seed: bool = False,
    seed: int | None = None,
    vectorized: bool = False,
    workers: Any = 1,
    asynchronous: bool = False,
    timeout: float | None = None,
    catch: type[BaseException] | Sequence[type[BaseException]] = (),
    threads: int = 1,
    dtype: DTypeLike = float,
    keep_evaluations: bool | float | None = None,
    callback: Callable[[Result], Any] | None = None,
    progress: bool = False,
    checkpoint: str | os.PathLike[str] | None = None,
    checkpoint_interval: float | None = None,
    verify: bool = True,
    maximize: bool = False,
) -> Result:
    """Finds the point where `fun` is least.

    >>> def rosenbrock(x):
    ...     return 100 * (x[1] - x[0] ** 2) ** 2 + (1 - x[0]) ** 2
    >>> result = minimize(rosenbrock, [-1.0, 2.0], bounds=(-5, 5), seed=1)
    >>> result.success, result.x.round(6)
    (True, array([1., 1.]))

    An exception from `fun`, Ctrl-C included, passes through with the result so far on it as
    `partial_result`, and the point as `failed_point`.

    Args:
        fun: `fun(x, *args)` gives one number or an `Outcome`. NaN or +inf marks a failed
            evaluation. It may be compiled: a ctypes function, Numba `cfunc` or `LowLevelCallable`
            with the signature `double (int n, double *x)`.
        x0: An array of any shape; dicts, lists and tuples of arrays and numbers; a dict of `Real`,
            `Integer` and `Choice`; or a distribution. `fun` receives the same form.
        sigma0: The first standard deviation, for all variables, for each, or for each part of
            `x0`. Left out, it is a quarter of a bounded variable's range, else half the size of its
            start, else 1. Over 100 random draws around 0, as in a network, share one scale.
        method: A name such as "xnes", or settings such as `XNES(mirrored=True)`.
        args: Further arguments for `fun`.
        bounds: A (low, high) pair for each variable, one pair for all, (lows, highs) or a SciPy
            `Bounds`. None or an infinity is an open end. `fun` sees no point outside them.
        constraints: SciPy's `LinearConstraint`, `NonlinearConstraint` or dicts; one, or a list.
        constraint_tolerance: The violation that still counts as feasible. Left out, it is 1e-8, or
            a millionth of the constraint's size if that is less.
        known: Earlier evaluations to start from, as (X, values) or a result's `evaluations`. They
            do not count in `nfev`. Failed ones and those outside the bounds are left out.
        max_evals: The most calls of `fun`, counted by points.
        max_time: The most seconds.
        target: Stop at a value at least this good.
        tol: The accuracy that is enough, as a share of each variable's scale: 1e-3 asks for about
            three digits. Left out, the search goes on to the limit of its precision.
        popsize: The points per generation, before any restart.
        restarts: The most restarts, which grow the population. "auto" restarts while
            `max_evals` or `max_time` lasts; with neither, the run ends when it converges.
        noisy: `fun` gives different values for the same point. The answer is then the
            distribution's mean, with an estimate of its value.
        pass_seed: Calls `fun(x, *args, seed=...)` with a seed for its own random numbers. A
            generation shares one, and each final repeat has a fresh one. It implies `noisy`.
        seed: Repeats a run. Left out, one is drawn, and reported as `result.seed`.
        vectorized: `fun` takes an (n, d) array, a list of dicts of typed variables, or `x0`'s form
            with a leading axis on each array, and gives n numbers.
        workers: A number of processes (-1: all cores), an `Executor`, a Dask client or a map-like
            callable. A compiled objective gets threads in place of processes.
        asynchronous: A free worker gets a new point at once, and waits for no other. The result
            then depends on the order in which evaluations finish.
        timeout: The most seconds for one call of `fun`. A late one is a failed evaluation.
        catch: Exceptions that make a failed evaluation, and do not end the run. With this or
            `timeout`, so does a point that keeps killing its workers.
        threads: Threads for natevo's own arithmetic. The result does not depend on them.
        dtype: float64, or float32 for the linear-cost methods.
        keep_evaluations: The most bytes for `result.evaluations`, or True for 64 MiB, or False.
            Left out, it is True with archive-nes and False with the other methods.
        callback: Gets the `Result` after each generation. Returning true or raising
            `StopIteration` ends the run.
        progress: Shows a tqdm bar with the best value.
        checkpoint: A file that the run is saved to, and resumed from if it exists.
        checkpoint_interval: Seconds between saves; by default 1, or more if saving is slow.
        verify: Resuming evaluates the saved best point again, outside `nfev`, and refuses the
            file if `fun` or the constraints have changed there.
        maximize: Finds the greatest value instead, as `natevo.maximize` does.
    """
    args = args if isinstance(args, tuple) else (args,)
    vectorized, progress = flag("vectorized", vectorized), flag("progress", progress)
    workers = clean_workers(workers)
    several = isinstance(fun, _Objectives)
    fun = fun.fun if several else fun
    native = as_native(fun)
    if native and args:
        reject("args", args, "empty for a native objective: use a LowLevelCallable's user_data")
    if native and vectorized:
        reject("vectorized", vectorized, "False for a native objective, which takes one point")
    if native and pass_seed:
        reject("pass_seed", pass_seed, "False for a native objective, which takes only the point")
    if not native and not callable(fun):
        reject("fun", fun, "a function", TypeError)
    if callback is not None and not callable(callback):
        reject("callback", callback, "a function", TypeError)
    problem = clean_problem(
        x0,
        constraints,
        dtype,
        sigma0=sigma0,
        method=method,
        maximize=maximize,
        bounds=bounds,
        constraint_tolerance=constraint_tolerance,
        known=known,
        max_evals=max_evals,
        max_time=max_time,
        target=target,
        tol=tol,
        popsize=popsize,
        restarts=restarts,
        noisy=noisy,
        pass_seed=pass_seed,
        seed=seed,
        threads=threads,
        keep_evaluations=keep_evaluations,
        checkpoint=checkpoint,
        checkpoint_interval=checkpoint_interval,
        verify=verify,
        asynchronous=asynchronous,
        objectives=SEVERAL if several else 1,
    )
    # A native objective takes typed variables as numbers.
    decoder = None if native else problem.decoder
    evaluation = Evaluation(
        native or fun,
        args,
        vectorized,
        decoder,
        problem.constraints,
        bool(pass_seed),
        clean_timeout(timeout),
        clean_catch(catch),
        several,
    )
    all_native = native and evaluation.plain and isinstance(workers, int)
    if all_native:
        problem.options["workers"] = workers
    minimizer = _core.Minimizer(problem.start, problem.options)

    def result() -> Any:
        if several:
            return make_front(minimizer.front(), problem.decoder)
        return make_result(minimizer.result(), problem.decoder)

    def call_back() -> bool:
        try:
            return bool(callback and callback(result()))
        except StopIteration:
            return True

    hook = call_back if callback else None
    try:
        with ExitStack() as stack:
            crew = (
                None if all_native else hire(evaluation, workers, bool(noisy or pass_seed), stack)
            )
            show = progress_bar(minimizer, problem.options, crew, stack) if progress else None
            if native:
                native.watch(stack)
            if native and all_native:
                minimizer.run_native(native, hook, show)
            else:
                portable_state = not (several or isinstance(problem.start, Adapter))
                drive(
                    minimizer,
                    evaluation,
                    crew,
                    hook,
                    show,
                    asynchronous=bool(asynchronous),
                    portable_state=portable_state,
                )
    except BaseException as error:
        name_the_point(error)
        vars(error)["partial_result"] = result()
        raise
    return cast(Result, result())


def maximize(fun: Any, x0: Start, sigma0: Spread = None, **options: Any) -> Result:
    """Finds the point where `fun` is greatest. It takes the arguments of `minimize`.

    Every reported value keeps the sign of `fun`, and NaN or -inf marks a failed evaluation.

    >>> round(maximize(lambda x: 3 - (x[0] - 1) ** 2, [0.0], seed=1).fun, 9)
    3.0
    """
    return minimize(fun, x0, sigma0, maximize=True, **options)


def least_squares(fun: Any, x0: Start, sigma0: Spread = None, **options: Any) -> Result:
    """Finds the point where the sum of the squares of `fun` is least. It takes the arguments of
    `minimize`, and needs far fewer evaluations than that would with the sum alone.

    `fun` gives residuals in an array of any shape, or an `Outcome` that has them. One that is not
    finite marks a failed evaluation. `result.fun` is the sum of squares, not halved. A compiled
    `fun` has the signature `int (int n, double *x, int room, double *residuals)`, and returns their
    number.

    >>> result = least_squares(lambda p: [p[0] - 1, p[0] + p[1] - 5, p[1] - 1], [0.0, 0.0], seed=1)
    >>> result.x.round(6), round(result.fun, 9)
    (array([2., 2.]), 3.0)
    """
    native = as_native(fun)
    if not (native.gives_residuals if native else callable(fun)):
        reject("fun", fun, "a function that gives residuals", TypeError)
    if isinstance(options.get("known"), (tuple, list)):
        points, rows = as_pair(options["known"])
        options["known"] = points, as_residual_rows(rows)
    return minimize(fun if native else Residuals(fun), x0, sigma0, **options)


def pareto(fun: Any, x0: Start, sigma0: Spread = None, **options: Any) -> Front:
    """Finds the trade-offs between 2 to 4 objectives, which need no common scale.

    `fun` gives their values, or an `Outcome` that has them. It takes the arguments of `minimize`,
    but for `target`, `tol`, `restarts`, `noisy` and `pass_seed`, and it needs `max_evals` or
    `max_time`. `maximize` may be a flag for each objective. `callback` gets the `Front` so far.

    >>> front = pareto(lambda x: (x @ x, (x - 1) @ (x - 1)), [3.0, 2.0], max_evals=200, seed=1)
    >>> front.fun[[0, -1]].round(1)
    array([[0., 2.],
           [2., 0.]])
    """
    if as_native(fun) or not callable(fun):
        reject("fun", fun, "a Python function that gives several values", TypeError)
    return cast(Front, minimize(_Objectives(fun), x0, sigma0, **options))
