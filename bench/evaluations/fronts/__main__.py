"""natevo.pareto beside the stored results of NSGA-II, SMS-EMOA and COMO-CMA-ES."""

import argparse
import faulthandler
import json
import warnings
from itertools import zip_longest

from .. import measure, store
from ..report import table
from . import biobj, cpu, designs
from .solvers import PEERS, with_natevo

SUITE = "bbob-biobj"
DIMENSIONS = (5, 10)
PACKAGES = ["pymoo", "comocma", "cma", "moocore", "coco-experiment", "numpy"]
PEER_TIMEOUT_SECONDS = 900


def record(peer: str) -> None:
    runs = store.load(SUITE, peer)
    for case in biobj.cases(6, DIMENSIONS):
        if case not in runs:
            faulthandler.dump_traceback_later(PEER_TIMEOUT_SECONDS, exit=True)
            runs[case] = biobj.run(PEERS[peer], case)
            faulthandler.cancel_dump_traceback_later()
            store.save(SUITE, peer, runs, PACKAGES)


def record_designs() -> None:
    faulthandler.dump_traceback_later(PEER_TIMEOUT_SECONDS, exit=True)
    problems = {name: designs.record(name) for name in designs.NAMES}
    stored = {"versions": store.versions(PACKAGES), "problems": problems}
    designs.STORED.write_text(json.dumps(stored, indent=1) + "\n")


def _earlier(one: measure.Runs, other: measure.Runs) -> measure.Runs:
    """For each target, whichever reached it first."""
    never = float("inf")
    return {
        case: run._replace(
            hits=[min(pair) for pair in zip_longest(run.hits, other[case].hits, fillvalue=never)]
        )
        for case, run in one.items()
    }


def report_biobj() -> None:
    ours = {case: biobj.run(with_natevo, case) for case in biobj.cases(6, DIMENSIONS)}
    peers = {peer: store.load(SUITE, peer) for peer in PEERS}
    peers["the better of the last two"] = _earlier(peers["sms-emoa"], peers["como-cma"])
    rows = []
    for name, theirs in peers.items():
        for d in DIMENSIONS:
            cases = biobj.cases(6, [d])
            reached = " / ".join(f"{measure.share_reached(r, cases):.1%}" for r in (ours, theirs))
            lost = [f"f{c.function}" for c in cases if measure.ratio(ours, theirs, [c]) < 1]
            ratio = f"{measure.ratio(ours, theirs, cases):.2f}"
            rows.append([name, str(d), ratio, reached, " ".join(lost)])
    print(table(["Peer", "d", "Ratio", "Targets reached, natevo / peer", "Ratio under 1"], rows))


def report_designs() -> None:
    volumes = designs.compare(designs.SEEDS)
    rows = [[name, f"{ours:.4f}", f"{theirs:.4f}"] for name, (ours, theirs) in volumes.items()]
    print(table(["Problem", "natevo, 500 evaluations", "NSGA-II, 1,500"], rows))
    wins = sum(ours >= theirs for ours, theirs in volumes.values())
    print(f"natevo has at least NSGA-II's hypervolume on {wins} of {len(volumes)}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.evaluations.fronts", description=__doc__)
    parser.add_argument("suite", choices=[SUITE, "designs", "cpu"])
    parser.add_argument("--record", choices=PEERS, help="run this peer, and store its results")
    arguments = parser.parse_args()
    if not arguments.record:
        return {SUITE: report_biobj, "designs": report_designs, "cpu": cpu.report}[
            arguments.suite
        ]()
    if arguments.suite != SUITE and (arguments.suite, arguments.record) != ("designs", "nsga-ii"):
        parser.error(f"{arguments.record} is not a peer on {arguments.suite}")
    with warnings.catch_warnings(action="ignore"):
        return record(arguments.record) if arguments.suite == SUITE else record_designs()


if __name__ == "__main__":
    main()
