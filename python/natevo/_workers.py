"""The `workers` argument. What it takes to use one is imported only when it is used."""

import inspect
import numbers
import warnings
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import Any

from . import _core
from ._convert import reject, whole
from ._evaluation import Evaluation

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


def evaluator(
    evaluation: Evaluation, workers: Any, portable_state: bool, noisy: bool, stack: ExitStack
) -> Callable[[_core.Batch], None]:
    """Evaluates batches on the workers. Closing `stack` leaves nothing running."""
    if workers == 1:
        return evaluation.run_here
    from concurrent.futures import ThreadPoolExecutor
    from multiprocessing import current_process

    from loky import cpu_count

    from ._parallel.dispatch import Dispatcher, Pool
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
        return evaluation.run_here
    else:
        from ._parallel.processes import Processes

        pool = Processes(workers)
    return stack.enter_context(closing(Dispatcher(evaluation, pool, portable_state, noisy)))
