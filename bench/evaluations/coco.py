"""Problems from the COCO platform (https://coco-platform.org)."""

import math
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

import cocoex
import numpy as np

from .problem import GAPS, Case, Problem

SIGMA0 = 2.0
START_RANGE = 4.0


@contextmanager
def _open(suite: str, case: Case) -> Iterator[cocoex.Problem]:
    cocoex.log_level("warning")
    problems = cocoex.Suite(suite, f"instances: {case.instance}", f"dimensions: {case.dimension}")
    with problems.get_problem_by_function_dimension_instance(*case) as function:
        yield function


def _optimal_value(function: cocoex.Problem) -> float:
    # Outside plain bbob, COCO reveals the optimum only by writing it to the working directory.
    with TemporaryDirectory() as folder, chdir(folder):
        function._best_parameter("print")
        return float(function(np.loadtxt("._bbob_problem_best_parameter.txt")))


def _problem(function: Callable[[np.ndarray], float], case: Case, optimum: float) -> Problem:
    rng = np.random.default_rng(case.seed)

    def draw() -> np.ndarray:
        return rng.uniform(-START_RANGE, START_RANGE, case.dimension)

    return Problem(function, [optimum + gap for gap in GAPS], draw(), draw, SIGMA0)


def _bounds(function: cocoex.Problem) -> np.ndarray:
    return np.column_stack([function.lower_bounds, function.upper_bounds])


def _follow(log: TextIO) -> Callable[[], float]:
    """Read the best noise-free gap so far: the third column of the log's newest line."""
    gap = math.inf

    def newest() -> float:
        nonlocal gap
        for line in log:
            if line[0].isdigit():
                gap = float(line.split()[2])
        return gap

    return newest


@contextmanager
def plain(case: Case) -> Iterator[Problem]:
    function = cocoex.BareProblem("bbob", *case)
    yield _problem(function, case, function.best_value())


@contextmanager
def boxed(case: Case) -> Iterator[Problem]:
    with _open("bbob-boxed", case) as function:
        yield replace(_problem(function, case, _optimal_value(function)), bounds=_bounds(function))


@contextmanager
def large_scale(case: Case) -> Iterator[Problem]:
    """The targets are 1e-1 to 1e-6 of the start's gap, since few runs would reach fixed ones."""
    with _open("bbob-largescale", case) as function:
        optimum = _optimal_value(function)
        problem = _problem(function, case, optimum)
        gap = function(problem.x0) - optimum
        yield replace(problem, targets=[optimum + gap * 10.0**-digits for digits in range(1, 7)])


@contextmanager
def constrained(case: Case) -> Iterator[Problem]:
    with _open("bbob-constrained", case) as function:
        problem = _problem(function, case, _optimal_value(function))
        yield replace(problem, x0=function.initial_solution, constraint=function.constraint)


@contextmanager
def mixed_integer(case: Case) -> Iterator[Problem]:
    with _open("bbob-mixint", case) as function:
        problem = _problem(function, case, _optimal_value(function))
        bounds, integers = _bounds(function), function.number_of_integer_variables
        low, high = bounds[:integers].T
        rng = np.random.default_rng([case.seed, 1])

        def draw() -> np.ndarray:
            x = problem.restart_point()
            x[:integers] = rng.integers(low, high, endpoint=True)
            return x

        yield replace(
            problem, x0=draw(), restart_point=draw, sigma0=None, bounds=bounds, integers=integers
        )


@contextmanager
def noisy(case: Case) -> Iterator[Problem]:
    # Only COCO's log holds the noise-free values, as gaps: hence an optimum of 0.
    with TemporaryDirectory() as folder, _open("bbob-noisy", case) as function:
        function.observe_with(cocoex.Observer("bbob", f"outer_folder: {folder}"))
        # The log appears at the first evaluation. This far out, the point reaches no target.
        function(np.full(case.dimension, 1e3))
        with next(Path(folder).rglob("*.dat")).open() as log:
            yield replace(_problem(function, case, 0.0), noise_free_best=_follow(log))
