"""One point that waits for its outcome."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(slots=True, unsafe_hash=True)
class Trial:
    """What `Optimizer.suggest` gives. It can be pickled, and is equal to its copies.

    Attributes:
        id: Counts up from 0.
        x: The point, as `fun` would get it.
        seed: For the objective's own random numbers, from 1 to 2**31 - 1.
    """

    id: int
    x: Any = field(compare=False)
    seed: int
    _mark: int | None = field(default=None, repr=False)
