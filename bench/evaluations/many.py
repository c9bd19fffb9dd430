"""Count evaluations with hundreds to thousands of variables, next to the stored counts of peers."""

import argparse
import faulthandler
import math
import warnings
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext

import cma
import numpy as np
import scipy.fft
import scipy.optimize

from . import measure, store
from .__main__ import PEER_TIMEOUT_SECONDS, numbers
from .problem import Case, Problem
from .report import table
from .runner import Run, Solver, run
from .solvers import natevo_method

SUITE = "many"
SHAPES = ["sphere", "scaled axes", "rotated ellipsoid", "few directions", "Rosenbrock", "L1 norm"]
SPREAD = 0.5
NOISE = 1e-4

type Opener = Callable[[Case], AbstractContextManager[Problem]]


class ManyCase(Case):
    """Functions 1-6 are the shapes, 7-12 start 20 times nearer, and 13-24 are 1-12 with noise."""

    budget = property(lambda self: 100 * self.dimension)
    shape = property(lambda self: SHAPES[(self.function - 1) % 6])
    near = property(lambda self: (self.function - 1) % 12 >= 6)
    noisy = property(lambda self: self.function > 12)
    nearness = property(lambda self: 20 if self.near else 1)


def landscape(shape: str, d: int, rng: np.random.Generator) -> Callable[[np.ndarray], float]:
    """A function of the offset from its minimum, where it is 0."""
    signs, order = rng.choice([-1.0, 1.0], d), rng.permutation(d)
    curvatures = np.logspace(0, 6, d)[order]
    important = 100 * np.linalg.qr(rng.standard_normal((d, 10)))[0].T.copy()

    def rotated(z: np.ndarray) -> np.ndarray:
        return scipy.fft.dct(signs * z, norm="ortho")

    def squares(z: np.ndarray) -> float:
        return z @ z

    return {
        "sphere": squares,
        "scaled axes": lambda z: curvatures @ z**2,
        "rotated ellipsoid": lambda z: curvatures @ rotated(z) ** 2,
        "few directions": lambda z: squares(important @ z) + squares(z),
        "Rosenbrock": lambda z: 100 * squares(z[1:] - z[:-1] * (z[:-1] + 2)) + squares(z[:-1]),
        "L1 norm": lambda z: np.abs(rotated(z)).sum(),
    }[shape]


def problem(case: ManyCase, sigma0: float = SPREAD) -> Problem:
    """The start has entries of 1 or -1, so SPREAD is also what natevo would choose by itself."""
    rng, d = np.random.default_rng(case.seed), case.dimension
    shape = landscape(case.shape, d, rng)
    x0 = rng.choice([-1.0, 1.0], d)
    optimum = x0 + rng.standard_normal(d) * SPREAD / case.nearness
    best = math.inf

    def fun(x: np.ndarray) -> float:
        nonlocal best
        value = float(shape(x - optimum))
        best = min(best, value)
        return value * (1 + NOISE * rng.standard_normal()) if case.noisy else value

    targets = [shape(x0 - optimum) * 10.0**-digits for digits in range(1, 7)]
    return Problem(fun, targets, x0, x0.copy, sigma0, noise_free_best=lambda: best)


def natevo_default(method: str) -> Solver:
    """It is not told of the noise, and neither are the peers."""
    solve = natevo_method(method)
    return lambda p, case: solve(Problem(p.fun, p.targets, p.x0, p.restart_point, p.sigma0), case)


def diagonal_cma(problem: Problem, case: Case) -> None:
    options = {"CMA_diagonal": True, "AdaptSigma": cma.sigma_adaptation.CMAAdaptSigmaTPA}
    options |= {"verbose": -9, "seed": case.seed % 2**32}
    strategy = cma.CMAEvolutionStrategy(problem.x0, problem.sigma0, options)
    while True:
        points = strategy.ask()
        strategy.tell(points, [problem.fun(x) for x in points])


def lbfgsb(problem: Problem, case: Case) -> None:
    options = {"maxfun": case.budget, "ftol": 0, "gtol": 0}
    scipy.optimize.minimize(problem.fun, problem.x0, method="L-BFGS-B", options=options)


# Named methods do not change, so "crfmnes" stands for the default of natevo 0.1.0.
PEERS = {"diagonal-cma": diagonal_cma, "crfmnes": natevo_default("crfmnes"), "l-bfgs-b": lbfgsb}


def record(suite: str, peer: str, cases: Sequence[Case], open_problem: Opener) -> None:
    runs = store.load(suite, peer, installed_versions_only=True)
    for case in cases:
        if case not in runs:
            faulthandler.dump_traceback_later(PEER_TIMEOUT_SECONDS, exit=True)
            # pycma warns of long steps.
            with open_problem(case) as opened, warnings.catch_warnings(action="ignore"):
                runs[case] = run(PEERS[peer], opened, case)
            faulthandler.cancel_dump_traceback_later()
            store.save(suite, peer, runs)


def better_of(first: measure.Runs, second: measure.Runs) -> measure.Runs:
    """For each run and target, the smaller count."""
    best = {}
    for case in first.keys() & second.keys():
        short, long = sorted([first[case].hits, second[case].hits], key=len)
        best[case] = Run(0, 0.0, [*map(min, short, long, strict=False), *long[len(short) :]])
    return best


def stored_peers(suite: str) -> dict[str, measure.Runs]:
    peers = {peer: store.load(suite, peer) for peer in PEERS}
    return {"the better ES": better_of(peers["diagonal-cma"], peers["crfmnes"])} | peers


def summary(ours: measure.Runs, peers: dict[str, measure.Runs]) -> str:
    rows = []
    for name, runs in peers.items():
        for d, noisy in sorted({(case.dimension, case.noisy) for case in ours if case in runs}):
            cases = [c for c in ours if c in runs and (c.dimension, c.noisy) == (d, noisy)]
            groups = [cases, *([c for c in cases if c.shape == shape] for shape in SHAPES)]
            ratios = [f"{measure.ratio(ours, runs, g):.2f}" if g else "-" for g in groups]
            rows.append([name, str(d), "noisy" if noisy else "clean", str(len(cases)), *ratios])
    return table(["Peer", "d", "Values", "Runs", "All", *SHAPES], rows)


def wrong_spreads(solver: Solver, cases: Sequence[ManyCase]) -> str:
    """The evaluations from each sigma0, over those from the best of the three."""
    rows = []
    for case in cases:
        runs = [
            {case: run(solver, problem(case, k * SPREAD / case.nearness), case)}
            for k in (0.01, 1, 100)
        ]
        # A target that neither run of a pair reaches is left out, so compare pair by pair.
        costs = [np.nanmax([measure.ratio(best, each, [case]) for best in runs]) for each in runs]
        rows.append([str(case.function), case.shape, *(f"{cost:.2f}" for cost in costs)])
    return table(["Function", "Shape", "sigma0 / 100", "sigma0", "sigma0 * 100"], rows)


def times(method: str, cases: Sequence[ManyCase]) -> str:
    """Microseconds of CPU per evaluation beyond the objective, as the best of three short runs."""

    class ShortCase(ManyCase):
        budget = 3000

    def once(name: str, case: ShortCase) -> float:
        done = run(natevo_default(name), problem(case), case)
        return 1e6 * done.cpu_seconds / done.evaluations

    rows = []
    for case in map(ShortCase._make, cases):
        best = np.min([[once(method, case), once("crfmnes", case)] for _ in range(3)], axis=0)
        rows.append([str(case.dimension), case.shape, *(f"{time:.1f}" for time in best)])
    return table(["d", "Shape", f"{method}, µs", "crfmnes, µs"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.evaluations.many", description=__doc__)
    add = parser.add_argument
    add("--dimensions", type=numbers, default="200,1000", help="default: 200,1000")
    add("--functions", type=numbers, default="1-24", help=ManyCase.__doc__)
    add("--instances", type=numbers, default="6", help="default: 6; tune on 1-5 only")
    add("--method", default="auto", help="the natevo method; default: auto")
    add("--per-run", action="store_true", help="print the evaluations to each target")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--wrong-sigma0", action="store_true", help="start 100 times too narrow, and too wide")
    add("--time", action="store_true", help="CPU time per evaluation, beside crfmnes")
    add("--against", metavar="METHOD", help="run this natevo method as the peer")
    add("--record", choices=PEERS, help="run this peer where its counts are missing; store them")
    arguments = parser.parse_args()
    cases = [
        ManyCase(function, d, instance)
        for d in arguments.dimensions
        for instance in arguments.instances
        for function in arguments.functions
    ]
    if arguments.record:
        # Finite differences make no sense under noise.
        cases = [case for case in cases if not (arguments.record == "l-bfgs-b" and case.noisy)]
        record(SUITE, arguments.record, cases, lambda case: nullcontext(problem(case)))
        return
    if arguments.time:
        print(times(arguments.method, cases))
        return
    if arguments.wrong_sigma0:
        print(wrong_spreads(natevo_default(arguments.method), cases))
        return

    def runs_of(method: str) -> measure.Runs:
        runs = {}
        for case in cases:
            runs[case] = run(natevo_default(method), problem(case), case)
            if arguments.per_run:
                print(method, *case, case.shape, runs[case].hits, flush=True)
        return runs

    ours, other = runs_of(arguments.method), arguments.against
    print("The peer's evaluations over natevo's; above 1, the peer needs more.\n")
    print(summary(ours, {other: runs_of(other)} if other else stored_peers(SUITE)))


if __name__ == "__main__":
    main()
