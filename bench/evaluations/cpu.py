"""CPU time per evaluation of natevo and its peers, measured side by side on bbob."""

import warnings

from . import coco, measure, report
from .problem import Case
from .runner import Solver, run
from .solvers import PEERS, natevo_method

DIMENSIONS = {"ipop-cma": [2, 3, 5, 10, 20, 40], "lq-cma": [5, 10]}


class Opening(Case):
    """The start of a run, where natevo's populations are smallest and it fits most often."""

    @property
    def budget(self) -> int:
        return 100 * self.dimension


def _runs(solver: Solver, cases: list[Case]) -> measure.Runs:
    runs = {}
    for case in [cases[0], *cases]:  # the first run warms up
        with coco.plain(case) as problem, warnings.catch_warnings(action="ignore"):
            runs[case] = run(solver, problem, case)
    return runs


def main() -> None:
    rows = []
    for peer, dimensions in DIMENSIONS.items():
        for d in dimensions:
            cases: list[Case] = [Opening(function, d, 6) for function in range(1, 25)]
            both = [_runs(solver, cases) for solver in (natevo_method("auto"), PEERS[peer])]
            ours, theirs = (1e6 * measure.cpu_per_evaluation(runs, cases) for runs in both)
            valley = [1e6 * measure.cpu_per_evaluation(runs, [cases[7]]) for runs in both]
            figures = [ours, theirs, theirs / ours, valley[1] / valley[0]]
            rows.append([peer, str(d), *(f"{figure:.1f}" for figure in figures)])
    header = ["Peer", "d", "natevo, µs", "Peer, µs", "Ratio", "Ratio on Rosenbrock"]
    print(report.table(header, rows))


if __name__ == "__main__":
    main()
