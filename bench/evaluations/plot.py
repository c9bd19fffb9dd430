"""Targets reached against evaluations: a panel for each suite and dimension."""

import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from . import measure
from .problem import EVALUATIONS_PER_VARIABLE
from .report import Comparison

MAX_COLUMNS = 3


def draw(comparisons: list[Comparison], path: Path) -> None:
    panels = [(c, d, cases) for c in comparisons for d, cases in c.by_dimension().items()]
    columns = min(len(panels), MAX_COLUMNS)
    rows = math.ceil(len(panels) / columns)
    figure = Figure(figsize=(3.2 * columns + 0.4, 2.8 * rows + 0.4), layout="constrained")
    per_variable = np.geomspace(1, EVALUATIONS_PER_VARIABLE, 200)
    colours: dict[str, str] = {}  # a solver keeps its colour in every panel
    for index, (comparison, dimension, cases) in enumerate(panels, start=1):
        axes = figure.add_subplot(rows, columns, index, xscale="log")
        for name, runs in {comparison.name: comparison.ours, **comparison.peers}.items():
            # Curves over different cases could not be compared.
            if all(case in runs for case in cases):
                colour = colours.setdefault(name, f"C{len(colours)}")
                shares = measure.share_within(runs, cases, per_variable)
                axes.plot(per_variable, shares, label=name, color=colour)
        axes.set(title=f"{comparison.suite}, d = {dimension}", ylim=(0, 1), xmargin=0)
        axes.grid(alpha=0.3)
        axes.legend(loc="upper left", frameon=False)
    figure.supxlabel("Evaluations / d")
    figure.supylabel("Share of targets reached")
    figure.savefig(path, dpi=130)
