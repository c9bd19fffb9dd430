"""The panels of the plot that show single evaluations."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import SubFigure
from matplotlib.ticker import MaxNLocator, NullFormatter
from numpy.typing import NDArray

from ._convert import Floats
from ._log import Evaluations
from ._plot_style import AS_TEXT, drawable, is_wide, label_choices, shorten

if TYPE_CHECKING:
    from ._result import History

MOST_DOTS = 5000
STEP_SIZE_WINDOWS = 60


def columns_for(variables: int) -> int:
    return max(math.ceil(variables / 4), min(variables, 2))


def _is_logarithmic(column: Floats) -> bool:
    return bool(np.all(column > 0)) and is_wide(column, 100)


def draw_outcomes(axes: Axes, places: NDArray[Any], log: Evaluations) -> None:
    """A dot for each value. Failures have none, and are marked along the top."""
    values, works = drawable(log.fun), ~log.failed
    kinds = [
        ("infeasible", works & ~log.feasible, "C1"),
        ("evaluation" if log.feasible[works].all() else "feasible", works & log.feasible, "C0"),
        ("failed", log.failed, "C3"),
    ]
    for label, chosen, color in kinds:
        rows = np.flatnonzero(chosen)[:: math.ceil(len(log) / MOST_DOTS)]
        if len(rows) and label == "failed":
            top = axes.get_xaxis_transform()
            heights = np.full(len(rows), 0.97)
            axes.plot(places[rows], heights, "|", label=label, color=color, transform=top)
        elif len(rows):
            axes.plot(places[rows], values[rows], ".", label=label, color=color, ms=3, alpha=0.6)


def draw_step_size(axes: Axes, log: Evaluations, history: History) -> bool:
    """How far apart successive points lie, as a share of all that each variable has covered.

    Returns False if the points give nothing to draw.
    """
    windows = min(STEP_SIZE_WINDOWS, len(log) // 5)
    names = history.names or [""] * log.points.shape[1]
    columns = [
        np.log(column) if history.names and _is_logarithmic(column) else column
        for name, column in zip(names, drawable(log.points).T, strict=True)
        if name not in history.choices and np.ptp(column) > 0
    ]
    if windows < 2 or not columns:
        return False
    table = np.transpose(columns)
    table = (table - table[-1]) / np.ptp(table, axis=0)
    parts = np.array_split(np.arange(len(log)), windows)
    spreads = np.array([table[rows].std(axis=0) for rows in parts])
    # An integer that rests has no step.
    moving = [row[row > 1e-15] for row in spreads]
    places = [log.number[rows].mean() for rows in parts]
    least, median, most = np.transpose(
        [np.quantile(row, [0, 0.5, 1]) if len(row) else [np.nan] * 3 for row in moving]
    )
    axes.fill_between(places, least, most, color="C2", alpha=0.25, lw=0, label="least to most")
    axes.plot(places, median, color="C2", label="median variable")
    axes.set(ylabel="share of the range", yscale="log")
    axes.grid(alpha=0.25)
    axes.legend(fontsize="small")
    return True


def draw_slices(
    figure: SubFigure, log: Evaluations, history: History, names: Sequence[str], values: Axes
) -> None:
    """The values against each variable, on the scale that they have in `values`."""
    count = history.mean.shape[1]
    columns = columns_for(count)
    rows = math.ceil(count / columns)
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for axes, name, column in zip(
        panels[:count], names, drawable(log.points[:, :count]).T, strict=False
    ):
        draw_outcomes(axes, column, log)
        axes.set_xlabel(shorten(name), **AS_TEXT)
        if labels := history.choices.get(name):
            label_choices(axes.xaxis, labels, column, 3)
            axes.set_xlim(-0.5, len(labels) - 0.5)
        elif history.names and _is_logarithmic(column):
            axes.set_xscale("log")
            axes.xaxis.set_minor_formatter(NullFormatter())
        else:
            axes.xaxis.set_major_locator(MaxNLocator(3, integer=bool(np.all(column % 1 == 0))))
        axes.grid(alpha=0.25)
    panels[0].set(yscale=values.get_yscale(), ylim=values.get_ylim())
    for axes in panels[count:]:
        axes.remove()
    figure.suptitle("Value against each variable")


def draw_timeline(axes: Axes, log: Evaluations) -> None:
    timed = np.isfinite(log.start)
    start, end, worker = log.start[timed], log.end[timed], log.worker[timed]
    low, high = worker - 0.4, worker + 0.4
    corners = np.transpose([[start, low], [start, high], [end, high], [end, low]], (2, 0, 1))
    # Two shades tell one generation from the next.
    colors = np.where(log.failed, "C3", np.where(log.generation % 2, "C0", "C9"))[timed]
    axes.add_collection(PolyCollection(list(corners), facecolors=colors.tolist(), rasterized=True))
    axes.autoscale_view()
    count = worker.max() + 1
    # The rows of one vectorised call overlap, so each counts from the end of the one before.
    worked = sum(
        np.minimum(end[own] - start[own], np.diff(end[own], prepend=-np.inf).clip(0)).sum()
        for own in (worker == each for each in range(count))
    )
    busy = worked / (count * (end.max() - start.min()))
    axes.set(title=f"{count} workers, {busy:.0%} busy", xlabel="seconds", ylabel="worker")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
