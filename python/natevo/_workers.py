"""The `workers` argument. What it takes to use one is imported only when it is used."""

import inspect
import math
import numbers
import warnings
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from typing import TYPE_CHECKING, Any

from . import _core
from ._convert import reject, whole
from ._deadlines import GRACE, until
from ._evaluation import Evaluation

if TYPE_CHECKING:
    from ._parallel.crew import Crew

FORMS = "a number of processes, -1 for all cores, an Executor, a Dask client or a function like map"
MOST_WORKERS = 1024
POOL_METHODS = ("map", "imap", "imap_unordered", "starmap", "map_async", "apply", "submit")


def clean_workers(workers: Any) -> Any:
    """An int, or the user's pool."""
    if workers is None:
        return 1
    if isinstance(workers, numbers.Real) and not isinstance(workers, bool):
        count = whole("workers", workers)
        if count != -1 and not 1 <= count <= MOST_WORKERS:
            reject("workers", workers, f"from 1 to {MOST_WORKERS}, or -1 for all cores")
        return count
    name = getattr(workers, "__name__", None)
    if (isinstance(workers, type) and workers is not map) or name == "Pool":
        reject("workers", workers, f"an instance, such as {name}()", TypeError)
    # The pool behind `pool.map` knows its size, and gives each value as it comes.
    owner = getattr(workers, "__self__", None)
    if name in POOL_METHODS and (hasattr(owner, "submit") or hasattr(owner, "apply_async")):
        return owner
    if hasattr(workers, "submit") or hasattr(workers, "map"):
        return workers
    try:
        inspect.signature(workers).bind(abs, [])
    except TypeError:
        reject("workers", workers, FORMS, TypeError)
    except ValueError:  # a built-in function, such as map
        pass
    return workers


def hire(evaluation: Evaluation, workers: Any, noisy: bool, stack: ExitStack) -> Crew | None:
    """None if the calling thread is to do the work. Closing `stack` leaves nothing running."""
    if workers == 1:
        return None
    from concurrent.futures import ThreadPoolExecutor
    from multiprocessing import current_process

    from loky import cpu_count

    from ._parallel.crew import Crew, Pool
    from ._parallel.pools import adopt

    pool: Pool
    if not isinstance(workers, int):
        pool = adopt(workers)
    elif isinstance(evaluation.fun, _core.NativeObjective):
        count = cpu_count() if workers == -1 else workers
        pool = adopt(stack.enter_context(ThreadPoolExecutor(count)))
    elif current_process().daemon:
        warnings.warn(
            f"workers={workers} runs serially here: a daemonic process, such as a worker of Dask "
            "or of a multiprocessing.Pool, cannot start processes",
            RuntimeWarning,
            stacklevel=3,
        )
        return None
    else:
        from ._parallel.processes import Processes

        pool = Processes(workers, evaluation.timeout)
    return stack.enter_context(closing(Crew(evaluation, pool, noisy)))


def drive(
    minimizer: _core.Minimizer,
    evaluation: Evaluation,
    crew: Crew | None,
    hook: Callable[[], bool] | None,
    show: Callable[[], None] | None,
    *,
    asynchronous: bool,
    portable_state: bool,
) -> None:
    """Runs the search to its end. `portable_state`: its state is all it takes to draw points."""
    if crew and asynchronous:
        from ._parallel.asynchronous import Feeder

        if crew.pool.blocks:
            raise TypeError(
                "asynchronous=True needs workers that give each result as it comes: a number of "
                "processes, an Executor or a Dask client, not a function like map"
            )
        feeder = Feeder(crew)
        return minimizer.run_trials(feeder, hook, show, feeder.width)
    if crew:
        from ._parallel.dispatch import Dispatcher

        evaluate: Callable[[_core.Batch], None] = Dispatcher(crew, portable_state)
        width = crew.widest() or None
    else:
        evaluate, width = evaluation.run_here, 1
    if evaluation.plain and not crew and not isinstance(evaluation.fun, _core.NativeObjective):
        run = partial(minimizer.run_function, evaluation.fun, evaluation.args, hook, show)
    else:
        width = None if evaluation.vectorized else width
        run = partial(minimizer.run_batches, evaluate, hook, show, width)
    seconds = minimizer.seconds_left()
    if math.isinf(seconds) or (crew and not crew.pool.blocks):
        return run()
    until(max(seconds, 0) + GRACE, run, hook and hook.__code__)
    minimizer.seconds_left()  # If the run was interrupted, it now learns why.
