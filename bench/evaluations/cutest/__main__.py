"""Count a solver's evaluations on CUTEst, next to the stored counts of natevo's peers."""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import numpy as np

from . import problems
from .counting import BUDGET, Counted, run
from .solvers import PEERS, SOLVERS

Entries = dict[str, dict[str, Any]]
TIMED_PEERS = {"squares": "dfo-ls", "constrained": "cobyqa", "smooth": "cobyqa"}
# One problem in so many is timed, since the peers take milliseconds for each evaluation.
TIMED_STRIDE = 5


def run_entry(solver: str, suite: str, name: str, entry: dict[str, Any]) -> Counted:
    problem = problems.load(name)
    return run(SOLVERS[solver], problem, suite, entry["targets"][-1], is_peer=solver != "natevo")


def costs(hits: dict[str, list[int]], entries: Entries) -> np.ndarray:
    """Evaluations over d + 1, for each problem and target. A miss costs twice the budget."""
    table = np.full(np.shape([entry["targets"] for entry in entries.values()]), 2.0 * BUDGET)
    for row, (name, entry) in zip(table, entries.items(), strict=True):
        row[: len(hits[name])] = np.array(hits[name]) / (entry["d"] + 1)
    return table


def compare(solver: str, suite: str, entries: Entries) -> None:
    hits = {n: run_entry(solver, suite, n, e).hits(e["targets"]) for n, e in entries.items()}
    ours = costs(hits, entries)
    tables = {
        p: costs({n: e["hits"][p] for n, e in entries.items()}, entries) for p in PEERS[suite]
    }
    tables["best of these"] = np.min(list(tables.values()), axis=0)
    print(
        f"{suite}, {len(entries)} problems. Ratio, and targets reached in 5, 20, {BUDGET} (d + 1)"
    )
    for name, table in {solver: ours, **tables}.items():
        ratio = np.exp(np.log(table / ours)[np.minimum(ours, table) <= BUDGET].mean())
        shares = " ".join(f"{(table <= k).mean():6.1%}" for k in (5, 20, BUDGET))
        print(f"  {name:14} {ratio:5.2f} {shares}", flush=True)


def time_beside_peer(suite: str, entries: Entries) -> None:
    """Process time, with the 10 µs or so that counting an evaluation takes on both sides."""
    chosen = list(entries.items())[::TIMED_STRIDE]
    each = {}
    for solver in ("natevo", TIMED_PEERS[suite]):
        run_entry(solver, suite, *chosen[0])  # imports
        start = time.process_time()
        evaluations = sum(run_entry(solver, suite, *item).evaluations for item in chosen)
        each[solver] = 1e6 * (time.process_time() - start) / evaluations
    ours, theirs = each.values()
    shown = ", ".join(f"{solver} {cost:.0f} µs" for solver, cost in each.items())
    print(f"{suite}, {len(chosen)} problems: {shown} an evaluation; ratio {theirs / ours:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="suite", help=", ".join(PEERS))
    parser.add_argument("--part", choices=["tune", "report"], default="report")
    parser.add_argument("--solver", choices=SOLVERS, default="natevo")
    parser.add_argument("--cpu", action="store_true", help="time natevo beside a peer instead")
    arguments = parser.parse_args()
    known = TIMED_PEERS if arguments.cpu else PEERS
    if unknown := set(arguments.suites) - set(known):
        parser.error(f"suite {unknown.pop()!r} is not one of {', '.join(known)}")
    stored = json.loads(Path(__file__).with_name(f"{arguments.part}.json").read_text())
    for suite in arguments.suites or known:
        for name in stored[suite]:
            problems.load(name)
        if arguments.cpu:
            time_beside_peer(suite, stored[suite])
        else:
            compare(arguments.solver, suite, stored[suite])


if __name__ == "__main__":
    main()
