"""Count evaluations on COCO's bbob-largescale, with the budget, targets and peers of `many`."""

import argparse

from . import coco, many, measure
from .problem import Case
from .report import table
from .runner import run

SUITE = "bbob-largescale"
GROUPS = {"All": range(1, 25), "f1-14": range(1, 15), "f15-24": range(15, 25)}


class LargeCase(Case):
    budget = many.ManyCase.budget


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.evaluations.largescale", description=__doc__)
    parser.add_argument("--record", choices=many.PEERS, help="store this peer's missing counts")
    arguments = parser.parse_args()
    cases = [LargeCase(function, 160, 6) for function in GROUPS["All"]]
    if arguments.record:
        many.record(SUITE, arguments.record, cases, coco.large_scale)
        return
    ours = {}
    for case in cases:
        with coco.large_scale(case) as problem:
            ours[case] = run(many.natevo_default("auto"), problem, case)
    groups = [[case for case in cases if case.function in group] for group in GROUPS.values()]
    rows = [
        [name, *(f"{measure.ratio(ours, runs, group):.2f}" for group in groups)]
        for name, runs in many.stored_peers(SUITE).items()
    ]
    print("The peer's evaluations over natevo's; above 1, the peer needs more.\n")
    print(table(["Peer", *GROUPS], rows))


if __name__ == "__main__":
    main()
