"""Count evaluations with hundreds to thousands of variables, next to the stored counts of peers."""

import argparse
import faulthandler
import math
import warnings
from collections.abc import Callable, Sequence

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


class ManyCase(Case):
    """Functions 1-6 are the shapes, 7-12 start 20 times nearer, and 13-24 are 1-12 with noise."""

    budget = property(lambda self: 100 * self.dimension)
    shape = property(lambda self: SHAPES[(self.function - 1) % 6])
    near = property(lambda self: (self.function - 1) % 12 >= 6)
    noisy = property(lambda self: self.function > 12)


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
    optimum = x0 + rng.standard_normal(d) * SPREAD / (20 if case.near else 1)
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


def record(peer: str, cases: Sequence[ManyCase]) -> None:
    runs = store.load(SUITE, peer, installed_versions_only=True)
    for case in cases:
        if case not in runs and not (peer == "l-bfgs-b" and case.noisy):
            faulthandler.dump_traceback_later(PEER_TIMEOUT_SECONDS, exit=True)
            with warnings.catch_warnings(action="ignore"):  # pycma warns of long steps
                runs[case] = run(PEERS[peer], problem(case), case)
            faulthandler.cancel_dump_traceback_later()
            store.save(SUITE, peer, runs)


def better_of(first: measure.Runs, second: measure.Runs) -> measure.Runs:
    """For each run and target, the smaller count."""
    best = {}
    for case in first.keys() & second.keys():
        short, long = sorted([first[case].hits, second[case].hits], key=len)
        best[case] = Run(0, 0.0, [*map(min, short, long, strict=False), *long[len(short) :]])
    return best


def summary(ours: measure.Runs) -> str:
    peers = {peer: store.load(SUITE, peer) for peer in PEERS}
    peers = {"the better ES": better_of(peers["diagonal-cma"], peers["crfmnes"])} | peers
    rows = []
    for name, runs in peers.items():
        for d, noisy in sorted({(case.dimension, case.noisy) for case in ours if case in runs}):
            cases = [c for c in ours if c in runs and (c.dimension, c.noisy) == (d, noisy)]
            groups = [cases, *([c for c in cases if c.shape == shape] for shape in SHAPES)]
            ratios = [f"{measure.ratio(ours, runs, g):.2f}" if g else "-" for g in groups]
            rows.append([name, str(d), "noisy" if noisy else "clean", str(len(cases)), *ratios])
    return table(["Peer", "d", "Values", "Runs", "All", *SHAPES], rows)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.evaluations.many", description=__doc__)
    add = parser.add_argument
    add("--dimensions", type=numbers, default="200,1000", help="default: 200,1000; also 5000")
    add("--functions", type=numbers, default="1-24", help=ManyCase.__doc__)
    add("--instances", type=numbers, default="6", help="default: 6; tune on 1-5 only")
    add("--method", default="auto", help="the natevo method; default: auto")
    add("--sigma0", type=float, default=SPREAD, help="for natevo alone")
    add("--per-run", action="store_true", help="print the evaluations to each target")
    add("--record", choices=PEERS, help="run this peer where its counts are missing; store them")
    arguments = parser.parse_args()
    cases = [
        ManyCase(function, d, instance)
        for d in arguments.dimensions
        for instance in arguments.instances
        for function in arguments.functions
    ]
    if arguments.record:
        record(arguments.record, cases)
        return
    solver, ours = natevo_default(arguments.method), {}
    for case in cases:
        ours[case] = run(solver, problem(case, arguments.sigma0), case)
        if arguments.per_run:
            print(*case, case.shape, ours[case].hits, flush=True)
    print("The peer's evaluations over natevo's; above 1, the peer needs more.\n")
    print(summary(ours))


if __name__ == "__main__":
    main()
