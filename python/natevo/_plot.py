"""The picture of a run."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from ._convert import Floats
from ._extras import needs

with needs("matplotlib", "Result.plot"):
    import matplotlib.pyplot as plt
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine
    from matplotlib.ticker import MaxNLocator

if TYPE_CHECKING:
    from ._result import History, Result

# Values that span more than this factor are drawn on a logarithmic axis.
WIDE = 1e3
# matplotlib's ticks overflow near the largest floats.
LARGEST_DRAWN = 1e150
LONGEST_LABEL = 24


def plot(result: "Result") -> Figure:
    history = result.history
    if len(history) == 0:
        raise ValueError("there is nothing to plot: the run has not finished a generation")
    traced = history.mean.shape[1]
    # Named variables have units of their own, so each gets a strip.
    strips = traced if history.names else 1
    rows = min(strips, 8)
    columns = math.ceil(strips / rows)
    rows = math.ceil(strips / columns)
    # The layout's own margin is too narrow for a legend beside the axes, and would cut it off.
    layout = ConstrainedLayoutEngine(rect=(0, 0, 0.98, 1))
    figure = plt.figure(figsize=(5 + 5 * columns, max(5, rows)), layout=layout)
    left, right = figure.subfigures(1, 2, squeeze=False, width_ratios=[1, columns])[0]
    values, steps = left.subplots(2, sharex=True)
    paths = right.subplots(rows, columns, sharex=True, squeeze=False).T.ravel()

    _draw_values(values, history)
    _draw(steps, history, history.step_size, color="C2")
    steps.set(title="Step size", ylabel="mean standard deviation")
    if np.any(history.step_size > 0):
        steps.set_yscale("log", nonpositive="mask")

    if history.names:
        for axes, name, path in zip(paths, history.names, history.mean.T, strict=False):
            _draw_named(axes, history, name, path)
    else:
        _draw_vector(paths[0], history)
    total = len(result.mean)
    paths[0].set_title(
        "Mean of each variable" if traced == total else f"Mean of the first {traced} of {total:,}"
    )
    for axes in paths[strips:]:
        axes.remove()
    for axes in {steps, paths[rows - 1], paths[strips - 1]}:
        axes.set_xlabel("evaluations")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.tick_params(labelbottom=True)
    figure.suptitle(
        f"{result.method}: {result.fun:.10g} after {result.nfev:,} evaluations ({result.status})"
    )
    return figure


def _draw(axes: Axes, history: "History", values: Floats, **style: Any) -> None:
    shown = np.where(np.abs(values) < LARGEST_DRAWN, values, np.nan)
    marker = "." if np.isfinite(shown).sum() < 20 else None
    axes.plot(history.evaluations, shown, marker=marker, **style)
    axes.grid(alpha=0.25)


def _is_wide(values: Floats, factor: float = WIDE) -> bool:
    positive = values[(values > 0) & (values < LARGEST_DRAWN)]
    return len(positive) > 0 and positive.max() / factor > positive.min()


def _draw_values(axes: Axes, history: "History") -> None:
    curves = np.array([history.median, history.best])
    finite = history.best[np.isfinite(history.best)]
    label = "value"
    logarithmic = _is_wide(curves) and not np.any(curves < 0)
    if not logarithmic and len(finite) > 0:
        # Convergence to anything but 0 shows only as the distance that is left.
        distances = np.abs(curves / 2 - finite[-1] / 2) * 2
        if _is_wide(distances, WIDE**2):
            curves, label, logarithmic = distances, "distance from the last best", True
    _draw(axes, history, curves[0], label="median", color="C1", linewidth=1)
    _draw(axes, history, curves[1], label="best", color="C0")
    axes.set(title="Convergence", ylabel=label)
    if logarithmic:
        axes.set_yscale("log", nonpositive="mask")
    axes.legend()


def _draw_vector(axes: Axes, history: "History") -> None:
    colors = plt.get_cmap("tab20")
    for i, path in enumerate(history.mean.T):
        # The dark shades come first.
        _draw(axes, history, path, label=f"x[{i}]", color=colors(2 * i % 20 + i // 10), linewidth=1)
    sizes = np.abs(history.mean).max(axis=0)
    if _is_wide(sizes):
        axes.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(sizes[sizes > 0].min())))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small", frameon=False)


def _draw_named(axes: Axes, history: "History", name: str, path: Floats) -> None:
    whole = np.all(path == np.round(path))
    _draw(axes, history, path, drawstyle="steps-post" if whole else "default")
    axes.set_ylabel(_shorten(name), rotation=0, ha="right", va="center", **_AS_TEXT)
    if labels := history.choices.get(name):
        # The last choice, then the commonest ones, as far as their labels do not overlap.
        counts = np.bincount(path.astype(int), minlength=len(labels))
        ticks: list[int] = []
        for index in [int(path[-1]), *np.argsort(-counts).tolist()]:
            if all(abs(index - tick) >= len(labels) / 5 for tick in ticks):
                ticks.append(index)
        ticks.sort()
        axes.set_yticks(ticks, [_shorten(labels[i]) for i in ticks], **_AS_TEXT)
        axes.set_ylim(-0.5, len(labels) - 0.5)
    elif np.all(path > 0) and _is_wide(path, 100):
        axes.set_yscale("log")
    elif whole:
        axes.yaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))


# Otherwise "$" would start a formula.
_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


def _shorten(text: str) -> str:
    """Keeps both ends, since long names tend to differ at either."""
    half = LONGEST_LABEL // 2
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"
