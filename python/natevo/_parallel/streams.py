"""Gives each worker's copy of a random generator a stream of its own.

Copies would draw the same noise, and its average would pass for the objective's value.
"""

import gc
import os
import random
import sys
import uuid
from typing import Any

import numpy as np

GENERATORS = (np.random.Generator, np.random.RandomState, np.random.BitGenerator, random.Random)
_IMPORT = uuid.uuid4().int


def this_process() -> tuple[int, int]:
    # A fork shares the first, and another machine may share the second.
    return _IMPORT, os.getpid()


class Reseeding:
    """Is pickled after the objective, and reseeds when it is unpickled."""

    def __init__(self, private_process: bool) -> None:
        self.captured: list[Any] = []
        self._private_process = private_process

    def __reduce__(self) -> tuple[Any, ...]:
        return _reseed, (tuple(self.captured), this_process(), self._private_process)


def _reseed(captured: tuple[Any, ...], caller: tuple[int, int], private: bool) -> None:
    # An import or a fork copies generators too. A pool of the user's may be running other work,
    # so there only those at the top level of a module count, NumPy's global one among them.
    found = list(captured)
    if private:
        found += gc.get_objects()
    elif caller != this_process():
        found += gc.get_referents(*gc.get_referents(*sys.modules.values()))
    for generator in found:
        kind = type(generator)
        if issubclass(kind, random.Random):
            generator.seed()
        elif issubclass(kind, GENERATORS):
            bits = getattr(generator, "_bit_generator", generator)
            # Unlike a new state, this also renews what `spawn` derives its children from.
            type(bits).__init__(bits)
