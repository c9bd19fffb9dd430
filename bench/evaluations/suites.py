"""The suites: their functions, groups, dimensions and peers."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from . import coco, regressions
from .problem import Case, Problem


@dataclass(frozen=True)
class Suite:
    open: Callable[[Case], AbstractContextManager[Problem]]
    groups: dict[str, range]
    peers: list[str]
    dimensions: list[int] | None  # None where each function has its own
    names: dict[int, str] = field(default_factory=dict)

    def cases(
        self,
        functions: Sequence[int] | None,
        dimensions: Sequence[int] | None,
        instances: Sequence[int],
    ) -> list[Case]:
        """List the chosen runs; None chooses the suite's default."""
        known = [f for group in self.groups.values() for f in group]
        chosen = [f for f in known if functions is None or f in functions]
        if self.dimensions is None:
            return [Case(f, regressions.dimension(f), i) for i in instances for f in chosen]
        dimensions = dimensions or self.dimensions
        return [Case(f, d, i) for d in dimensions for i in instances for f in chosen]


def _groups(*spans: tuple[int, int]) -> dict[str, range]:
    return {f"f{first}-{last}": range(first, last + 1) for first, last in spans}


_BBOB = _groups((1, 5), (6, 9), (10, 14), (15, 19), (20, 24))
_CONSTRAINED = _groups((1, 18), (19, 42), (43, 54))
_NOISY = _groups((101, 106), (107, 121), (122, 130))
_NIST = {"Lower": range(1, 5), "Average": range(5, 8), "Higher": range(8, 13)}

SUITES = {
    "bbob": Suite(coco.plain, _BBOB, ["ipop-cma", "lq-cma"], [5, 10, 20, 40]),
    "bbob-boxed": Suite(coco.boxed, _BBOB, ["ipop-cma"], [10]),
    "bbob-constrained": Suite(coco.constrained, _CONSTRAINED, ["al-cma"], [5, 10]),
    "bbob-noisy": Suite(coco.noisy, _NOISY, ["ipop-cma", "uh-cma"], [5, 10]),
    "bbob-mixint": Suite(coco.mixed_integer, _BBOB, ["ipop-cma", "catcmawm"], [5, 10]),
    "nist": Suite(regressions.problem, _NIST, ["ipop-cma"], None, regressions.NAMES),
}
