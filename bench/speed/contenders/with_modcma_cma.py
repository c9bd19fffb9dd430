"""CMA-ES, for scale: the method that most people would run in place of natevo's."""

from ..cases import LINEAR_COST, Work
from ..timing import Timing
from . import with_modcma


def generation(work: Work) -> Timing:
    return with_modcma.generation(
        work, "sep-cma" if work.method in LINEAR_COST else "active-cma-es"
    )
