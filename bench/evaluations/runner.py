"""One run of a solver: count its evaluations and note when it reaches each target."""

import time
import timeit
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .problem import Case, Problem

FEASIBILITY_TOLERANCE = 1e-8

Solver = Callable[[Problem, Case], None]


class Run(NamedTuple):
    evaluations: int
    cpu_seconds: float  # beyond the problem's own functions
    hits: list[int]  # the evaluations spent up to each target that was reached


class _Finished(Exception):
    """Ends a solver from inside its objective."""


def _seconds_per_call(function: Callable[..., object], *args: object) -> float:
    # Timed apart from the run: reading the process clock costs more than most objectives.
    return min(timeit.repeat(lambda: function(*args), number=5, repeat=3)) / 5


def run(solver: Solver, problem: Problem, case: Case) -> Run:
    """Run until the last target or the end of the budget.

    The objective and the constraints at one point are one evaluation: the larger count is charged.
    """
    fun, constraint, noise_free_best = problem.fun, problem.constraint, problem.noise_free_best
    budget = case.budget
    pending = problem.targets[::-1]
    hits: list[int] = []
    calls = constraint_calls = feasibility_checks = 0

    def note(x: np.ndarray, value: float) -> None:
        nonlocal feasibility_checks
        if constraint:
            feasibility_checks += 1
            if not constraint(x).max() <= FEASIBILITY_TOLERANCE:
                return
        while value <= pending[-1]:
            hits.append(max(calls, constraint_calls))
            pending.pop()
            if not pending:
                raise _Finished

    def counted_fun(x: np.ndarray) -> float:
        nonlocal calls
        calls += 1
        value = fun(x)
        judged = noise_free_best() if noise_free_best else value
        if judged <= pending[-1]:
            note(x, judged)
        if calls == budget:
            raise _Finished
        return value

    def counted_constraint(x: np.ndarray) -> np.ndarray:
        nonlocal constraint_calls
        if constraint_calls == budget:
            raise _Finished
        constraint_calls += 1
        return constraint(x)

    counted = replace(problem, fun=counted_fun, constraint=constraint and counted_constraint)
    start = time.process_time()
    with suppress(_Finished):
        solver(counted, case)
    seconds = time.process_time() - start

    seconds -= calls * _seconds_per_call(fun, problem.x0)
    if constraint:
        checks = constraint_calls + feasibility_checks
        seconds -= checks * _seconds_per_call(constraint, problem.x0)
    if noise_free_best:
        seconds -= calls * _seconds_per_call(noise_free_best)
    return Run(max(calls, constraint_calls), seconds, hits)
