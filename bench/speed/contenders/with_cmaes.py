"""The xNES of the cmaes package."""

from typing import Any

import cmaes
import numpy as np

from ..cases import Work
from ..timing import Timing, ask_tell_time


def generation(work: Work) -> Timing:
    def create() -> Any:
        peer = cmaes.XNES(np.zeros(work.d), 1.0, population_size=work.popsize, seed=1)
        points: list[Any] = []

        def ask() -> list[Any]:
            points[:] = [peer.ask() for _ in range(work.popsize)]
            return points

        return ask, lambda values: peer.tell(list(zip(points, values, strict=True)))

    return ask_tell_time(work, create)
