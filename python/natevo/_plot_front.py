"""The picture of a front."""

import warnings
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from ._extras import needs

with needs("matplotlib", "Front.plot"):
    import matplotlib.pyplot as plt
    from matplotlib.figure import Figure

    from ._plot_style import drawable

if TYPE_CHECKING:
    from ._front import Front

# Of the front's range, so that poor evaluations do not squeeze it into a corner.
MARGIN = 0.15


def plot(front: Front) -> Figure:
    if not len(front):
        raise ValueError("there is nothing to plot: the run has found no feasible point")
    values = drawable(front.fun)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the log lacks")
        log = front.evaluations
        others = drawable(log.fun[log.feasible & ~log.failed]) if len(log) else values[:0]
    pairs = list(combinations(range(values.shape[1]), 2))
    columns, rows = min(len(pairs), 3), 1 + (len(pairs) > 3)
    size = (max(4 * columns, 6), 0.5 + 4 * rows)
    figure, grid = plt.subplots(rows, columns, figsize=size, squeeze=False, layout="constrained")
    for axes, pair in zip(grid.flat, pairs, strict=True):
        axes.plot(*values[:, pair].T, ".", markersize=5, label="front", zorder=3)
        axes.margins(MARGIN)
        axes.set(xlim=axes.get_xlim(), ylim=axes.get_ylim())
        if np.size(others):
            axes.plot(*others[:, pair].T, ".", markersize=3, color="0.75", label="other feasible")
        axes.set(xlabel=f"fun{pair[0]}", ylabel=f"fun{pair[1]}")
    grid[0, 0].legend(loc="upper right")
    figure.suptitle(f"{len(front):,} points from {front.nfev:,} evaluations")
    return figure
