"""The picture of a run."""

import math
import warnings
from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from ._convert import Floats
from ._extras import needs
from ._printing import entries

with needs("matplotlib", "Result.plot"):
    import matplotlib.pyplot as plt
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure, SubFigure
    from matplotlib.layout_engine import ConstrainedLayoutEngine
    from matplotlib.ticker import MaxNLocator

    from . import _plot_log as from_log
    from ._plot_style import AS_TEXT, WIDE, drawable, is_wide, label_choices, shorten

if TYPE_CHECKING:
    from ._result import History, Result


def plot(result: Result) -> Figure:
    if len(result.history) == 0:
        raise ValueError("there is nothing to plot: the run has not finished a generation")
    with warnings.catch_warnings():
        # The title says so.
        warnings.filterwarnings("ignore", "the log lacks")
        return _plot(result)


def _plot(result: Result) -> Figure:
    history, log = result.history, result.evaluations
    traced = history.mean.shape[1]
    # Named variables have units of their own, so each gets a strip.
    strips = traced if history.names else 1
    columns = math.ceil(strips / 8)
    widths = [4.5, 4.5 * columns, *([2.2 * from_log.columns_for(traced)] if len(log) else [])]
    has_timeline = len(log) > 0 and log.worker.max() > 0
    heights = [max(5.5, math.ceil(strips / columns)), *([2.2] if has_timeline else [])]
    # The layout's own margin is too narrow for a legend beside the axes, and would cut it off.
    layout = ConstrainedLayoutEngine(rect=(0, 0, 0.98, 1))
    figure = plt.figure(figsize=(sum(widths), sum(heights)), layout=layout)
    grid = figure.add_gridspec(
        len(heights), len(widths), width_ratios=widths, height_ratios=heights
    )

    values = _draw_course(figure.add_subfigure(grid[0, 0]), result)
    names = history.names or [label for label, _ in islice(entries(result.mean), traced)]
    _draw_paths(figure.add_subfigure(grid[0, 1]), history, names, columns, log.dimension)
    if len(log):
        from_log.draw_slices(figure.add_subfigure(grid[0, 2]), log, history, names, values)
    if has_timeline:
        from_log.draw_timeline(figure.add_subfigure(grid[1, :]).subplots(), log)
    title = (
        f"{result.method}: {result.fun:.10g} after {result.nfev:,} evaluations ({result.status})"
    )
    if len(log) and log.missing:
        title += f"; the log has {len(log):,} of them"
    figure.suptitle(title)
    return figure


def _draw_course(figure: SubFigure, result: Result) -> Axes:
    """Gives the axes of the values."""
    history, log = result.history, result.evaluations
    found = history.best[np.isfinite(drawable(history.best))]
    seen = np.concatenate(
        [history.best, drawable(log.fun[log.feasible] if len(log) else history.median)]
    )
    logarithmic = is_wide(seen) and not np.any(seen < 0)
    # Convergence to anything but 0 shows only in the distance that is left.
    distances = np.abs(found - found[-1:])
    has_distance = not logarithmic and is_wide(distances, WIDE**2)
    panels: list[Axes] = list(figure.subplots(2 + has_distance, sharex=True))
    values, *middle, steps = panels

    if len(log):
        from_log.draw_outcomes(values, log.number, log)
    else:
        _draw(values, history, history.median, label="median", color="C1", linewidth=1)
    _draw(values, history, history.best, label="best", color="k", drawstyle="steps-post")
    values.set(title="Values", ylabel="value")
    if logarithmic:
        values.set_yscale("log", nonpositive="mask")
    elif len(found):
        _leave_out_the_worst(values, seen, found)
    values.legend(fontsize="small")
    for axes in middle:
        _draw(axes, history, np.abs(history.best - found[-1]), color="k", drawstyle="steps-post")
        axes.set(title="Distance from the last best value")
        axes.set_yscale("log", nonpositive="mask")

    if log.missing or not from_log.draw_step_size(steps, log, history):
        _draw(steps, history, history.step_size, color="C2")
        steps.set(ylabel="mean deviation")
        if np.any(history.step_size > 0):
            steps.set_yscale("log", nonpositive="mask")
    steps.set(title="Step size")
    _count_evaluations(steps)
    return values


def _leave_out_the_worst(axes: Axes, values: Floats, best: Floats) -> None:
    """A few wild values would flatten all others."""
    values = drawable(values)
    values = values[np.isfinite(values)]
    if len(values) == 0:
        return
    distances = np.abs(values - best[-1])
    near = values[distances <= max(3 * np.quantile(distances, 0.9), abs(best[0] - best[-1]))]
    low, high = near.min(), near.max()
    if high - low > 1e-9 * max(abs(low), abs(high)):
        axes.set_ylim(low - (high - low) / 10, high + (high - low) / 10)


def _draw_paths(
    figure: SubFigure, history: History, names: Sequence[str], columns: int, total: int
) -> None:
    traced = history.mean.shape[1]
    strips = traced if history.names else 1
    rows = math.ceil(strips / columns)
    paths = figure.subplots(rows, columns, sharex=True, squeeze=False).T.ravel()
    if history.names:
        for axes, name, path in zip(paths, history.names, history.mean.T, strict=False):
            _draw_named(axes, history, name, path)
    else:
        _draw_vector(paths[0], history, names)
    paths[0].set_title(
        "Mean of each variable" if traced == total else f"Mean of the first {traced} of {total:,}"
    )
    for axes in paths[strips:]:
        axes.remove()
    for axes in {paths[rows - 1], paths[strips - 1]}:
        _count_evaluations(axes)


def _count_evaluations(axes: Axes) -> None:
    axes.set_xlabel("evaluations")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.tick_params(labelbottom=True)


def _draw(axes: Axes, history: History, values: Floats, **style: Any) -> None:
    shown = drawable(values)
    marker = "." if np.isfinite(shown).sum() < 20 else None
    axes.plot(history.evaluations, shown, marker=marker, **style)
    axes.grid(alpha=0.25)


def _draw_vector(axes: Axes, history: History, names: Sequence[str]) -> None:
    colors = plt.get_cmap("tab20")
    for i, path in enumerate(history.mean.T):
        # The dark shades come first.
        _draw(
            axes,
            history,
            path,
            label=shorten(names[i]).replace("$", r"\$"),
            color=colors(2 * i % 20 + i // 10),
            linewidth=1,
        )
    sizes = np.abs(history.mean).max(axis=0)
    if is_wide(sizes):
        axes.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(sizes[sizes > 0].min())))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small", frameon=False)


def _draw_named(axes: Axes, history: History, name: str, path: Floats) -> None:
    whole = np.all(path == np.round(path))
    _draw(axes, history, path, drawstyle="steps-post" if whole else "default")
    axes.set_ylabel(shorten(name), rotation=0, ha="right", va="center", **AS_TEXT)
    if labels := history.choices.get(name):
        label_choices(axes.yaxis, labels, path, 5)
        axes.set_ylim(-0.5, len(labels) - 0.5)
    elif np.all(path > 0) and is_wide(path, 100):
        axes.set_yscale("log")
    elif whole:
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
