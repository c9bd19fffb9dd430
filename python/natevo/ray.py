"""Evaluation on a Ray cluster: `minimize(..., workers=natevo.ray.Executor())`."""

import concurrent.futures
from collections.abc import Callable
from typing import Any

from ._extras import needs

with needs("ray", "natevo.ray"):
    import ray

__all__ = ["Executor"]


def _call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    return function(*args, **kwargs)


class Executor(concurrent.futures.Executor):
    """Runs calls as Ray tasks, on the cluster of `ray.init`. Ray repeats one whose worker dies.

    `options` are those of `ray.remote`, such as `num_cpus=4` or `num_gpus=1`.
    """

    def __init__(self, **options: Any) -> None:
        if not ray.is_initialized():
            raise RuntimeError("Ray is not running: call ray.init() first")
        # By default Ray ends a GPU task's worker after each call, and the objective with it.
        self._remote = ray.remote(**{"max_calls": 0, **options})(_call)
        self._needs = {
            "CPU": options.get("num_cpus", 1),
            "GPU": options.get("num_gpus", 0),
            **options.get("resources", {}),
        }

    @property
    def _max_workers(self) -> int | None:
        """The calls that the cluster has room for, under the name that other executors use."""
        total = ray.cluster_resources()
        room = [int(total.get(name, 0) / need) for name, need in self._needs.items() if need]
        return min(room, default=None)

    def submit(
        self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any
    ) -> concurrent.futures.Future[Any]:
        task = self._remote.remote(fn, *args, **kwargs)
        future: concurrent.futures.Future[Any] = task.future()

        def pass_on_cancellation(done: concurrent.futures.Future[Any]) -> None:
            if done.cancelled():
                ray.cancel(task)

        future.add_done_callback(pass_on_cancellation)
        return future
