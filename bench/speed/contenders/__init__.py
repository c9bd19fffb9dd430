"""Who can do what. Each module has one function per task, from a `Work` to a `Timing`."""

from collections.abc import Callable
from typing import NamedTuple

from ..cases import LINEAR_COST, Work, parameter_count


class Contender(NamedTuple):
    package: str
    module: str
    can_do: Callable[[Work], bool]


def has_structured_form(work: Work) -> bool:
    limit = {"xnes": work.d, "nes": parameter_count(work.d)}.get(work.method, 0)
    return work.popsize < limit


def is_affordable(work: Work) -> bool:
    """Not if a full covariance, updated as published, would take many seconds a generation."""
    return work.task != "generation" or work.method in LINEAR_COST or work.d <= 1000


def peer(package: str, *methods: str) -> tuple[str, Contender]:
    def can_do(work: Work) -> bool:
        return work.method in methods and is_affordable(work)

    return package, Contender(package, f"with_{package}", can_do)


PEERS = dict(
    [
        peer("fcmaes", "crfmnes", "pgpe", "openai-es"),
        peer("pygmo", "xnes"),
        peer("modcma", "xnes"),
        # Not its DX-NES-IC, the nearest thing to fmnes, which fails from NumPy 2.4 on.
        peer("cmaes", "xnes"),
        peer("pypop7", "search-gradient", "nes", "xnes", "snes", "enes", "r1nes"),
        peer("evotorch", "xnes", "snes", "pgpe", "openai-es"),
        # Not its xNES, whose element-wise update never learns a full covariance.
        peer("evosax", "snes", "crfmnes", "pgpe", "openai-es"),
    ]
)
STRUCTURED = "numpy-structured"
CMA = "cma-es"
CONTENDERS = {
    "natevo": Contender("natevo", "with_natevo", lambda work: True),
    "numpy": Contender("numpy", "with_numpy", is_affordable),
    STRUCTURED: Contender("numpy", "with_numpy_structured", has_structured_form),
    CMA: Contender(
        "modcma", "with_modcma_cma", lambda work: bool(work.method) and is_affordable(work)
    ),
    "integration-peers": Contender("scipy", "with_integration_peers", lambda work: False),
    "option-peers": Contender("cma", "with_option_peers", lambda work: False),
    **PEERS,
}
