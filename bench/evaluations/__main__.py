"""Count natevo's evaluations on benchmark suites, next to the stored counts of its peers."""

import argparse
import faulthandler
import warnings
from pathlib import Path

from . import report, store
from .problem import Case
from .runner import Run, Solver, run
from .solvers import PEERS, natevo_method
from .suites import SUITES

PEER_TIMEOUT_SECONDS = 900


def numbers(text: str) -> list[int]:
    """Read a list such as 1,2,5-14."""
    spans = [part.split("-") for part in text.split(",")]
    return [n for span in spans for n in range(int(span[0]), int(span[-1]) + 1)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.evaluations", description=__doc__)
    add = parser.add_argument
    add("suites", nargs="*", default=["bbob"], metavar="suite", help=", ".join(SUITES))
    add("--dimensions", type=numbers, help="such as 5,10; default: those of the suite")
    add("--functions", type=numbers, help="such as 1,2,5-14; default: all")
    add("--instances", type=numbers, default="6-10", help="default: 6-10; tune on 1-5 only")
    add("--per-function", action="store_true", help="add a table with a row for each function")
    add("--plot", type=Path, metavar="FILE", help="draw targets reached against evaluations")
    add("--again", action="store_true", help="with --record, also repeat the stored runs")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--method", default="auto", help="the natevo method; default: auto")
    add("--stored", choices=PEERS, help="report on this peer's stored runs in place of natevo")
    add("--record", choices=PEERS, help="run this peer where its counts are missing; store them")
    arguments = parser.parse_args()

    peer = arguments.stored or arguments.record
    for suite in arguments.suites:
        if suite not in SUITES:
            parser.error(f"suite {suite!r} is not one of {', '.join(SUITES)}")
        if peer and peer not in SUITES[suite].peers:
            parser.error(f"{peer} is not a peer on {suite}: {', '.join(SUITES[suite].peers)}")
        if not chosen_cases(suite, arguments):
            parser.error(f"the options choose no run of {suite}: {', '.join(SUITES[suite].groups)}")
    return arguments


def chosen_cases(suite: str, arguments: argparse.Namespace) -> list[Case]:
    return SUITES[suite].cases(arguments.functions, arguments.dimensions, arguments.instances)


def run_case(solver: Solver, suite: str, case: Case) -> Run:
    with SUITES[suite].open(case) as problem:
        try:
            return run(solver, problem, case)
        except Exception as error:
            error.add_note(f"in {suite}, {case}")
            raise


def record(suite: str, peer: str, cases: list[Case], again: bool) -> None:
    runs = store.load(suite, peer, installed_versions_only=True)
    for case in cases:
        if again or case not in runs:
            faulthandler.dump_traceback_later(PEER_TIMEOUT_SECONDS, exit=True)
            with warnings.catch_warnings(action="ignore"):  # pycma warns of every flat batch
                runs[case] = run_case(PEERS[peer], suite, case)
            faulthandler.cancel_dump_traceback_later()
            store.save(suite, peer, runs)
            print(suite, peer, case, f"{len(runs[case].hits)} targets", flush=True)


def compare(suite: str, arguments: argparse.Namespace) -> report.Comparison:
    cases = chosen_cases(suite, arguments)
    peers = {peer: store.load(suite, peer) for peer in SUITES[suite].peers}
    if arguments.stored:
        stored = peers.pop(arguments.stored)
        cases = [case for case in cases if case in stored]
    if not any(case in runs for runs in peers.values() for case in cases):
        raise SystemExit(f"{suite}: no stored run to compare with; add some with --record")
    if arguments.stored:
        ours = {case: stored[case] for case in cases}
        return report.Comparison(suite, arguments.stored, ours, peers)
    solver = natevo_method(arguments.method)
    ours = {case: run_case(solver, suite, case) for case in cases}
    return report.Comparison(suite, f"natevo {arguments.method}", ours, peers)


def main() -> None:
    arguments = parse_arguments()
    if arguments.record:
        for suite in arguments.suites:
            record(suite, arguments.record, chosen_cases(suite, arguments), arguments.again)
        return
    comparisons = []
    for suite in arguments.suites:
        comparisons.append(compare(suite, arguments))
        print(report.summary(comparisons[-1]), flush=True)
        if arguments.per_function:
            print(report.per_function(comparisons[-1]), flush=True)
    if arguments.plot:
        from .plot import draw  # Matplotlib is slow to import

        draw(comparisons, arguments.plot)


if __name__ == "__main__":
    main()
