"""modcma's compiled strategies, with their fast sampler."""

from typing import Any

import modcma
import numpy as np

from ..cases import Work
from ..timing import Timing, ask_tell_time


def create(preset: str, x0: Any, **settings: Any) -> Any:
    settings |= {"x0": x0, "sigma0": 1.0, "seed": 1, "fast_sampling": True}
    return modcma.ModularCMAES(modcma.preset(preset, len(x0), **settings))


def generation(work: Work, preset: str = "xnes") -> Timing:
    def ask_and_tell() -> Any:
        peer = create(preset, np.zeros(work.d), lambda0=work.popsize, budget=10**9)
        return peer.ask, peer.tell

    return ask_tell_time(work, ask_and_tell)
