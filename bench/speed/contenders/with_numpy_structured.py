"""NumPy with natevo's low-rank and dual forms: what the algorithm gives without C++."""

from tests import reference

from ..cases import Work
from ..timing import Timing
from . import with_numpy


def generation(work: Work) -> Timing:
    return with_numpy.generation(work, {"xnes": reference.XNESLowRank, "nes": reference.NESDual})
