"""The bar of progress=True."""

import math
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from . import _core
from ._extras import needs

if TYPE_CHECKING:
    from ._parallel.crew import Crew


def progress_bar(
    minimizer: _core.Minimizer, options: dict[str, Any], crew: Crew | None, stack: ExitStack
) -> Callable[[], None]:
    """Gives the function that brings the bar up to date."""
    with needs("tqdm", "progress=True"):
        from tqdm import tqdm

    # A resumed run starts where it stood, and its earlier evaluations do not count for the rate.
    done = minimizer.progress()[0]
    total = options.get("max_evals")
    bar = stack.enter_context(
        tqdm(total=total and max(total, done), initial=done, unit=" evals", miniters=1)
    )

    def show() -> None:
        evaluations, best, violation, failed = minimizer.progress()
        text = "no finite value yet" if math.isnan(best) else f"best={best:.6g}"
        if options.get("objectives", 1) != 1:
            text = "front"
        if "constraints" in options or violation > 0:
            text += f", violation={violation:.2g}"
        if failed:
            text += f", failed={failed}"
        if crew and (busy := crew.busy()) is not None:
            text += f", {crew.pool.width} workers {busy:.0%} busy"
        bar.set_postfix_str(text, refresh=False)
        bar.update(evaluations - bar.n)

    stack.callback(show)
    return show
