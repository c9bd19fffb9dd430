"""The `workers` argument. What it takes to use one is imported only when it is used."""

import numbers
import os
from collections.abc import Callable
from contextlib import ExitStack, closing
from typing import Any

from . import _core
from ._convert import reject, whole
from ._evaluation import Evaluation

FORMS = "a number of processes, -1 for all cores, an Executor, a Dask client or a function like map"
MOST_WORKERS = 1024


def clean_workers(workers: Any) -> Any:
    """An int, or the user's pool."""
    if workers is None:
        return 1
    if isinstance(workers, numbers.Real) and not isinstance(workers, bool):
        count = whole("workers", workers)
        if count != -1 and not 1 <= count <= MOST_WORKERS:
            reject("workers", workers, f"from 1 to {MOST_WORKERS}, or -1 for all cores")
        return count
    if isinstance(workers, type) and workers is not map:
        reject("workers", workers, f"an instance, such as {workers.__name__}()", TypeError)
    if not (callable(workers) or hasattr(workers, "submit") or hasattr(workers, "map")):
        reject("workers", workers, FORMS, TypeError)
    return workers


def evaluator(
    evaluation: Evaluation, workers: Any, portable_state: bool, stack: ExitStack
) -> Callable[[_core.Batch], None]:
    """Evaluates batches on the workers. Closing `stack` leaves nothing running."""
    if workers == 1:
        return evaluation.run_here
    from concurrent.futures import ThreadPoolExecutor

    from ._parallel.dispatch import Dispatcher, Pool
    from ._parallel.pools import adopt

    pool: Pool
    if not isinstance(workers, int):
        pool = adopt(workers)
    elif isinstance(evaluation.fun, _core.NativeObjective):
        count = os.cpu_count() if workers == -1 else workers
        pool = adopt(stack.enter_context(ThreadPoolExecutor(count)))
    else:
        from ._parallel.processes import Processes

        pool = Processes(workers)
    return stack.enter_context(closing(Dispatcher(evaluation, pool, portable_state)))
