"""COCO's bbob-biobj: evaluations until the hypervolume of all points so far reaches a target."""

import re
import time
from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import cocoex
import moocore
import numpy as np

from ..coco import SIGMA0, START_RANGE
from ..problem import Case
from ..runner import Run
from .solvers import Task

GAPS = [10 ** (-k / 2) for k in range(10)]
BOUNDS = (-5.0, 5.0)
FUNCTIONS = range(1, 56)


def cases(first_instance: int, dimensions: Iterable[int]) -> list[Case]:
    """Each function once for each dimension, with five instances in turn."""
    return [Case(f, d, first_instance + f % 5) for d in dimensions for f in FUNCTIONS]


def _open(case: Case) -> cocoex.Problem:
    cocoex.log_level("warning")
    options = f"dimensions: {case.dimension} function_indices: {case.function}"
    return cocoex.Suite("bbob-biobj", f"instances: {case.instance}", options).get_problem(0)


@cache
def _reference(case: Case) -> tuple[np.ndarray, float]:
    """The ideal point and the best known hypervolume, which only COCO's log reveals."""
    with TemporaryDirectory() as folder, _open(case) as function:
        function.observe_with(cocoex.Observer("bbob-biobj", f"outer_folder: {folder}"))
        function(function.initial_solution)
        function.free()
        log = next(Path(folder).rglob("*_hyp.dat")).read_text()
    parts = [map(int, part) for part in re.findall(r"bbob_f(\d+)_i(\d+)", log)]
    ideal = [cocoex.BareProblem("bbob", f, case.dimension, i).best_value() for f, i in parts]
    return np.array(ideal), float(re.findall(r"reference value = (\S+)", log)[0])


def hits(scaled: np.ndarray, best: float) -> list[int]:
    """The ideal point is 0 and the nadir 1. Until a point beats that, COCO counts the distance."""
    distances = np.minimum.accumulate(np.linalg.norm(np.maximum(scaled - 1, 0), axis=1))

    @cache
    def indicator(count: int) -> float:
        return moocore.hypervolume(scaled[:count], ref=[1, 1]) - distances[count - 1]

    counts = range(1, len(scaled) + 1)
    found = [1 + bisect_left(counts, best - gap, key=indicator) for gap in GAPS]
    return [count for count in found if count <= len(scaled)]


def run(solver: Callable[[Task], np.ndarray], case: Case) -> Run:
    ideal, best = _reference(case)
    x0 = np.random.default_rng(case.seed).uniform(-START_RANGE, START_RANGE, case.dimension)
    with _open(case) as function:
        nadir = function.largest_fvalues_of_interest
        start = time.process_time()
        values = solver(Task(function, x0, SIGMA0, BOUNDS, nadir, case.budget, case.seed))
        seconds = time.process_time() - start
    return Run(len(values), seconds, hits((values - ideal) / (nadir - ideal), best))
