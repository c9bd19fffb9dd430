"""Time natevo against NumPy and other libraries, and print Markdown tables.

python -m bench.speed                         every row
python -m bench.speed xnes snes 10 1000       generations of two methods at two sizes
python -m bench.speed threads snes            one topic for one method
python -m bench.speed --only natevo,numpy natural_gradient

NATEVO_INSTRUCTION_SET holds the other libraries to that set too.
"""

import argparse
from contextlib import closing

from . import report
from .cases import FEATURES, RACES, Feature, Race, sweep
from .contenders import CONTENDERS, STRUCTURED
from .integrations import INTEGRATIONS
from .options import OPTIONS
from .runner import Cell, Runner

ALL_FEATURES = [*FEATURES, *OPTIONS, *INTEGRATIONS]
TOPICS = list(dict.fromkeys(case.topic for case in [*RACES, *ALL_FEATURES]))
METHODS = list(dict.fromkeys(race.work.method for race in RACES if race.work.method))


def parse_arguments() -> argparse.Namespace:
    known = f"a size d, a method ({', '.join(METHODS)}) or a topic ({', '.join(TOPICS)})"
    parser = argparse.ArgumentParser(
        "python -m bench.speed", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("filters", nargs="*", metavar="filter", help=known)
    parser.add_argument("--only", default=",".join(CONTENDERS), help="default: %(default)s")
    parser.add_argument("--all-peers", action="store_true", help="one column per peer")
    parser.add_argument("--sweep", action="store_true", help="every method at six sizes")
    parser.add_argument("--timeout", type=float, default=20, help="seconds per cell (default: 20)")
    arguments = parser.parse_intermixed_args()
    for word in arguments.filters:
        if word not in TOPICS + METHODS and not word.isdigit():
            parser.error(f"filter {word!r} is not {known}")
    arguments.only = set(arguments.only.split(","))
    if unknown := arguments.only - set(CONTENDERS):
        parser.error(f"--only: {', '.join(unknown)} is not among {', '.join(CONTENDERS)}")
    if "numpy" in arguments.only:
        arguments.only.add(STRUCTURED)
    return arguments


def selected(case: Race | Feature, filters: list[str]) -> bool:
    """A case must match one filter of each kind given. A method alone means its generations."""
    methods = [word for word in filters if word in METHODS]
    topics = [word for word in filters if word in TOPICS] or (["generation"] if methods else [])
    sizes = [int(word) for word in filters if word.isdigit()]
    return (
        (not methods or case.work.method in methods)
        and (not topics or case.topic in topics)
        and (not sizes or case.work.d in sizes)
    )


def main() -> None:
    arguments = parse_arguments()
    races, features = (sweep(), []) if arguments.sweep else (RACES, ALL_FEATURES)
    races = [race for race in races if selected(race, arguments.filters)]
    features = [feature for feature in features if selected(feature, arguments.filters)]
    if not races and not features:
        raise SystemExit(f"no row matches {' '.join(arguments.filters)}")

    print(report.header())
    with closing(Runner(arguments.timeout)) as runner:
        if races:
            print(report.race_heading(arguments.all_peers))
        for race in races:
            cells = {
                name: runner.time(name, race.work)
                for name, contender in CONTENDERS.items()
                if name in arguments.only and contender.can_do(race.work)
            }
            print(report.race_row(race, cells, arguments.all_peers), flush=True)

        if features:
            print(report.feature_heading())
        for feature in features:
            ours: Cell | None = None
            baseline: Cell | None = None
            if "natevo" in arguments.only:
                ours = runner.time("natevo", feature.work)
            if feature.baseline and feature.baseline_contender in arguments.only:
                baseline = runner.time(feature.baseline_contender, feature.baseline)
            print(report.feature_row(feature, ours, baseline), flush=True)


if __name__ == "__main__":
    main()
