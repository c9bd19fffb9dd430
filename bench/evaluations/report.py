"""Markdown tables that set one solver against the peers of a suite."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from . import measure
from .measure import Runs
from .problem import Case
from .suites import SUITES


@dataclass(frozen=True)
class Comparison:
    suite: str
    name: str
    ours: Runs
    peers: dict[str, Runs]

    def by_dimension(self) -> dict[str, list[Case]]:
        """Split our runs by dimension; a suite whose functions each have their own stays whole."""
        dimensions = sorted({case.dimension for case in self.ours})
        if SUITES[self.suite].dimensions is None:
            return {f"{dimensions[0]}-{dimensions[-1]}": list(self.ours)}
        return {str(d): [case for case in self.ours if case.dimension == d] for d in dimensions}

    def pairings(self) -> Iterator[tuple[str, Runs, str, list[Case]]]:
        """Yield each peer and dimension with the cases that both sides ran."""
        for name, runs in self.peers.items():
            for dimension, cases in self.by_dimension().items():
                if shared := [case for case in cases if case in runs]:
                    yield name, runs, dimension, shared


def table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _number(value: float, style: str) -> str:
    return format(value, style) if math.isfinite(value) else "-"


def _ratio(ours: Runs, peer: Runs, cases: list[Case]) -> str:
    return _number(measure.ratio(ours, peer, cases), ".2f")


def _both(values: list[float], style: str) -> str:
    return " / ".join(_number(value, style) for value in values)


def summary(comparison: Comparison) -> str:
    ours, groups = comparison.ours, SUITES[comparison.suite].groups
    rows = [
        [
            name,
            dimension,
            str(len(cases)),
            f"**{_ratio(ours, peer, cases)}**",
            *(_ratio(ours, peer, [c for c in cases if c.function in g]) for g in groups.values()),
            _both([measure.share_reached(runs, cases) for runs in (ours, peer)], ".3f"),
            _both([1e6 * measure.cpu_per_evaluation(runs, cases) for runs in (ours, peer)], ".1f"),
        ]
        for name, peer, dimension, cases in comparison.pairings()
    ]
    header = ["Peer", "d", "Runs", "All", *groups, "Targets reached", "CPU µs per evaluation"]
    return (
        f"## {comparison.suite}\n\n"
        f"The peer's evaluations over those of {comparison.name}; above 1, the peer needs more. "
        f"Pairs are {comparison.name} / peer.\n\n{table(header, rows)}\n"
    )


def per_function(comparison: Comparison) -> str:
    ours, names, rows = comparison.ours, SUITES[comparison.suite].names, []
    for name, peer, _, shared in comparison.pairings():
        for function in sorted({case.function for case in shared}):
            cases = [case for case in shared if case.function == function]
            reached = [measure.share_reached(runs, cases) for runs in (ours, peer)]
            medians = [measure.median_to_last_target(runs, cases) for runs in (ours, peer)]
            labels = [name, str(cases[0].dimension), names.get(function, f"f{function}")]
            rows.append(
                [*labels, _ratio(ours, peer, cases), _both(reached, ".2f"), _both(medians, ".0f")]
            )
    header = ["Peer", "d", "Function", "Ratio", "Targets reached", "Median evaluations to 1e-8"]
    return table(header, rows) + "\n"
