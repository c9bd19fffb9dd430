"""What the panels of the plot share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axis import Axis

from ._convert import Floats

# Values that span more than this factor are drawn on a logarithmic axis.
WIDE = 1e3
LONGEST_LABEL = 24
# matplotlib's ticks overflow near the largest floats.
LARGEST_DRAWN = 1e150
# Otherwise "$" would start a formula.
AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


def drawable(values: Floats) -> Floats:
    return np.where(np.abs(values) < LARGEST_DRAWN, values, np.nan)


def is_wide(values: Floats, factor: float = WIDE) -> bool:
    positive = values[(values > 0) & (values < LARGEST_DRAWN)]
    return len(positive) > 0 and bool(positive.max() / factor > positive.min())


def label_choices(axis: Axis, labels: Sequence[str], picks: Floats, room: int) -> None:
    """The last pick, then the commonest ones, as far as the axis has room for their labels."""
    counts = np.bincount(picks.astype(int), minlength=len(labels))
    ticks: list[int] = []
    for index in [int(picks[-1]), *np.argsort(-counts).tolist()]:
        if all(abs(index - tick) >= len(labels) / room for tick in ticks):
            ticks.append(index)
    ticks.sort()
    axis.set_ticks(ticks, [shorten(labels[i]) for i in ticks], **AS_TEXT)


def shorten(text: str) -> str:
    """Keeps both ends, since long names tend to differ at either."""
    half = LONGEST_LABEL // 2
    text = "".join(letter if letter.isprintable() else " " for letter in text)
    return text if len(text) <= LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"
