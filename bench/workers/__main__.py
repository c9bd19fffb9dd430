"""Sets natevo's time to target against the stored times of natevo 0.1.0 and pycma."""

import argparse
import csv
from contextlib import suppress
from itertools import product
from pathlib import Path

import natevo
import numpy as np

from ..evaluations import coco
from ..evaluations.problem import GAPS, Case
from ..evaluations.report import table
from .cluster import TIME_PER_VARIABLE, Cluster, Finished
from .solvers import SOLVERS

FOLDER = Path(__file__).parent / "peers"
HANGING = 0.02
MISS_IN_LIMITS = 2
GROUPS = {
    "all": range(1, 25),
    "unimodal": [1, 2, *range(5, 15)],
    "multimodal": [3, 4, *range(15, 25)],
}

Runs = dict[tuple[Case, int], list[float]]


def run(solver: str, keys: list[tuple[Case, int]], hanging: float) -> Runs:
    runs = {}
    for case, workers in keys:
        with coco.plain(case) as problem, suppress(Finished):
            cluster = Cluster(problem, case, workers, hanging)
            runs[case, workers] = cluster.hits
            SOLVERS[solver](cluster, problem, case)
    return runs


def load(name: str) -> Runs:
    with (FOLDER / f"{name}.csv").open() as file:
        _columns, *rows = csv.reader(file)
    return {
        (Case(*map(int, case)), int(workers)): list(map(float, hits.split()))
        for *case, workers, hits in rows
    }


def save(name: str, runs: Runs) -> None:
    with (FOLDER / f"{name}.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow([*Case._fields, "workers", "hits"])
        for (case, workers), hits in sorted(runs.items()):
            writer.writerow([*case, workers, " ".join(f"{time:.1f}" for time in hits)])


def ratio(ours: Runs, theirs: Runs, keys: list[tuple[Case, int]]) -> str:
    """Our time over theirs: the geometric mean over the targets that either reaches."""
    logs = []
    for key in keys:
        miss = MISS_IN_LIMITS * TIME_PER_VARIABLE * key[0].dimension
        reached = max(len(ours[key]), len(theirs[key]))
        a, b = ((runs[key] + [miss] * len(GAPS))[:reached] for runs in (ours, theirs))
        logs += np.log(np.divide(a, b)).tolist()
    return f"{np.exp(np.mean(logs)):.2f}" if logs else "-"


def row(title: str, ours: Runs, theirs: Runs) -> list[str]:
    keys = [key for key in ours if key in theirs]
    settings = sorted({(case.dimension, workers) for case, workers in ours})
    parts = [[key for key in keys if key[0].function in group] for group in GROUPS.values()]
    parts += [[key for key in keys if (key[0].dimension, key[1]) == each] for each in settings]
    return [title, *(ratio(ours, theirs, part) for part in parts)]


def numbers(text: str) -> list[int]:
    return sorted(map(int, text.split(",")))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.workers", description=__doc__)
    parser.add_argument("--functions", type=numbers, default=GROUPS["all"])
    parser.add_argument("--dimensions", type=numbers, default=[5, 10])
    parser.add_argument("--workers", type=numbers, default=[16, 64])
    parser.add_argument("--instances", type=numbers, default=[6, 7], help="tune on 1 and 2")
    parser.add_argument("--record", choices=["popsize", "pycma"], help="run a peer and store it")
    options = parser.parse_args()
    cases = product(options.functions, options.dimensions, options.instances)
    keys = list(product([Case(*case) for case in cases], options.workers))

    if options.record == "pycma":
        save("pycma", run("pycma", keys, 0))
        return
    if options.record:
        name = f"natevo-{natevo.__version__}"
        save(name, run("popsize", keys, 0))
        save(f"{name}-hanging", run("popsize", keys, HANGING))
        return
    first, hanging, pycma = map(load, ["natevo-0.1.0", "natevo-0.1.0-hanging", "pycma"])
    asynchronous = run("asynchronous", keys, 0)
    stored = {key: first[key] for key in keys if key in first}
    rows = [
        row("asynchronous / 0.1.0", asynchronous, first),
        row("asynchronous / pycma", asynchronous, pycma),
        row("synchronous / 0.1.0", run("synchronous", keys, 0), first),
        row("0.1.0 / pycma", stored, pycma),
        row("asynchronous, hangs / none", run("asynchronous", keys, HANGING), asynchronous),
        row("0.1.0, hangs / none", {key: hanging[key] for key in stored}, first),
    ]
    settings = [f"d = {d}, {w} workers" for d, w in product(options.dimensions, options.workers)]
    print(table(["Time to target", *GROUPS, *settings], rows))


if __name__ == "__main__":
    main()
