"""The loop behind asynchronous=True, and the population that fills the workers, on a clock of
their own."""

import heapq
import math

import natevo
import numpy as np
import pytest
from natevo import _core

from .methods import every_method
from .trial_support import bowl

X0 = np.array([3.0, -2.0, 0.5, 2.0])


class Killed(Exception):
    pass


class Workers:
    def __init__(self, count, fun=bowl, die_after=math.inf):
        self.count, self.fun, self.die_after = count, fun, die_after
        self.started, self.finished, self.busy, self.now = [], [], 0.0, 0.0
        self.rng = np.random.default_rng(1)

    def dispatch(self, queue):
        running = []
        while not queue.over:
            while len(running) < self.count and (trial := queue.take()):
                self.started.append(trial)
                heapq.heappush(running, (self.now + 10 ** self.rng.random(), trial.id, trial))
            if len(self.finished) == self.die_after:
                raise Killed
            self.busy += len(running) * (running[0][0] - self.now)
            self.now, _, trial = heapq.heappop(running)
            self.finished.append(trial)
            queue.report(trial.id, self.fun(trial.x), None)

    def evaluate(self, batch):
        self.started.append(batch.size)
        batch.report(0, batch.size, [self.fun(x) for x in batch.points(0, batch.size)], None)
        if len(self.started) == self.die_after:
            raise Killed

    def run(self, hook=None, asynchronous=True, **options):
        minimizer = _core.Minimizer(X0, {"method": "auto", "seed": 1} | options)
        if asynchronous:
            minimizer.run_trials(self.dispatch, hook, None, self.count)
        else:
            minimizer.run_batches(self.evaluate, hook, None, self.count)
        return natevo._result.make_result(minimizer.result(), None)


@every_method
def test_the_budget_is_spent_exactly_by_busy_workers(method):
    workers = Workers(16, lambda x: bowl(x) + np.sum(np.sin(9 * x)))
    result = workers.run(method=method, max_evals=503)
    assert result.nfev == len(workers.started) == 503
    assert result.fun == min(workers.fun(trial.x) for trial in workers.finished)
    assert workers.busy > 0.9 * 16 * workers.now
    assert np.array_equal(workers.started[0].x, X0)


@pytest.mark.parametrize("method", ["auto", "xnes", "crfmnes"])
def test_it_ends_when_it_has_converged(method):
    result = Workers(8).run(method=method)
    assert (result.success, result.status) == (True, "converged")
    np.testing.assert_allclose(result.x, 1, atol=1e-6)


def test_the_opening_widens_a_tiny_sigma0():
    assert Workers(8).run(method="xnes", sigma0=[1e-9], max_evals=1500).fun < 1e-3


@pytest.mark.parametrize("option", ["noisy", "pass_seed"])
def test_a_noisy_run_ends_with_repeats_of_its_answer(option):
    rng = np.random.default_rng(1)
    workers = Workers(16, lambda x: bowl(x) + rng.normal())
    result = workers.run(max_evals=4000, **{option: True})
    repeats = [trial for trial in workers.finished if np.array_equal(trial.x, result.x)]
    assert len({trial.seed for trial in repeats}) == 100
    assert result.nfev == len(workers.started) == 4000
    assert bowl(result.x) < 0.2
    assert abs(result.fun - bowl(result.x)) < 4 * result.fun_error


def test_the_callback_runs_after_each_generation_and_can_end_the_run():
    calls = []
    result = Workers(8).run(hook=lambda: calls.append(1) or len(calls) == 5)
    assert (result.status, result.nit) == ("callback", 5)


def test_a_resumed_run_verifies_and_then_repeats_what_was_running(tmp_path):
    options = {"checkpoint": tmp_path / "run", "max_evals": 200}
    first = Workers(8, die_after=50)
    with pytest.raises(Killed):
        first.run(**options)
    with pytest.raises(natevo.CheckpointError):
        Workers(3, lambda x: bowl(x) + 1).run(**options)
    second = Workers(3)
    assert second.run(**options).nfev == 200 == 50 + len(second.started) - 1
    lost = [trial for trial in first.started if trial not in first.finished]
    assert second.started[1:9] == lost


@pytest.mark.parametrize("method", ["auto", "snes"])
@pytest.mark.parametrize("asynchronous", [False, True])
def test_a_checkpoint_changes_between_generations_and_trials(method, asynchronous, tmp_path):
    options = {"checkpoint": tmp_path / "run", "method": method}
    if asynchronous:
        with pytest.raises(Killed):
            Workers(8, die_after=50).run(**options)
    else:
        Workers(8).run(asynchronous=False, max_evals=30, **options)
    result = Workers(5).run(asynchronous=not asynchronous, **options)
    assert result.success
    assert result.fun == bowl(result.x) < 1e-12


@pytest.mark.parametrize(
    ("method", "count", "expected"),
    [("auto", 16, 16), ("auto", 3, 6), ("xnes", 3, 9), ("crfmnes", 5, 10), ("crfmnes", 11, 22)],
)
def test_a_generation_fills_the_workers(method, count, expected):
    workers = Workers(count)
    workers.run(asynchronous=False, method=method, max_evals=100)
    assert workers.started[1] == expected


@pytest.mark.parametrize(("before", "after"), [(16, 16), (16, 5), (5, 16)])
def test_a_checkpoint_resumes_under_any_number_of_workers(before, after, tmp_path):
    options = {"asynchronous": False, "checkpoint": tmp_path / "run"}
    with pytest.raises(Killed):
        Workers(before, die_after=4).run(**options)
    workers = Workers(after)
    result = workers.run(**options)
    assert result.success
    assert max(workers.started[2:5]) == after
    if before == after:
        assert np.array_equal(result.x, Workers(after).run(asynchronous=False).x)


def test_with_a_popsize_the_workers_do_not_matter():
    results = [Workers(count).run(asynchronous=False, popsize=6) for count in (1, 4, 32)]
    assert len({(result.nfev, result.x.tobytes()) for result in results}) == 1
