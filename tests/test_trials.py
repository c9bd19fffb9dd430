"""suggest, observe, cancel and pending."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import natevo
import numpy as np
import pytest
from natevo import Choice, Integer, Optimizer, Outcome, Real
from scipy.optimize import NonlinearConstraint

from .methods import every_method
from .trial_support import bowl, run_on_workers

X0 = [3.0, -2.0, 0.5, 2.0]


def state(optimizer):
    """All that is ahead of it. A checkpoint itself also holds the time."""
    copy = pickle.loads(pickle.dumps(optimizer))
    seen = [(trial.id, trial.x.tolist()) for trial in copy.pending]
    for _ in range(30):
        trial = copy.suggest()
        copy.observe(trial, bowl(trial.x))
        seen.append((trial.id, trial.x.tolist()))
    return seen, copy.result.nfev


@pytest.mark.parametrize("method", ["auto", "xnes", "snes", "pgpe"])
def test_one_at_a_time_gives_the_points_of_minimize(method):
    expected = []
    options = {"method": method, "seed": 3, "max_evals": 300}
    natevo.minimize(lambda x: expected.append(x) or bowl(x), X0, **options)
    optimizer, found = Optimizer(X0, **options), []
    while not optimizer.stop:
        trial = optimizer.suggest()
        found.append(trial.x)
        optimizer.observe(trial, bowl(trial.x))
    np.testing.assert_array_equal(found, expected)


@every_method
@pytest.mark.parametrize(("workers", "lost"), [(3, 0.0), (24, 0.05)])
def test_every_method_learns_from_outcomes_in_any_order(method, workers, lost):
    optimizer = Optimizer(X0, 1.0, method=method, seed=1, target=1e-4)
    result = run_on_workers(optimizer, bowl, workers, 60_000, lost=lost)
    assert result.success
    assert result.fun == bowl(result.x)


@pytest.mark.parametrize("method", ["auto", "snes", "pgpe"])
def test_any_number_may_be_out_and_all_differ(method):
    optimizer = Optimizer(X0, method=method, seed=1, popsize=6, bounds=(-4, 4))
    trials = [optimizer.suggest() for _ in range(1000)]
    assert optimizer.pending == trials
    assert len({trial.x.tobytes() for trial in trials}) == 1000
    assert np.abs([trial.x for trial in trials]).max() <= 4
    for trial in reversed(trials):
        optimizer.observe(trial.id, bowl(trial.x))
    assert optimizer.pending == []
    assert optimizer.result.nfev == 1000
    assert optimizer.result.fun == min(bowl(trial.x) for trial in trials)


def test_points_that_are_out_are_not_suggested_again():
    space = {"n": Integer(0, 20), "k": Choice([*"abc"])}
    optimizer = Optimizer(space, seed=1)
    assert len({tuple(optimizer.suggest().x.values()) for _ in range(16)}) == 16


def test_outcomes_that_are_all_late_still_teach():
    optimizer = Optimizer(X0, 1.0, seed=1, popsize=8)
    out = [optimizer.suggest() for _ in range(40)]
    for _ in range(3000):
        trial = out.pop(0)
        optimizer.observe(trial, bowl(trial.x))
        out.append(optimizer.suggest())
    assert bowl(optimizer.mean) < 1e-6


def test_the_population_follows_the_number_that_is_out():
    optimizer = Optimizer(X0, method="xnes", seed=1)
    usual = optimizer.popsize
    for trial in [optimizer.suggest() for _ in range(200)]:
        optimizer.observe(trial, bowl(trial.x))
    assert optimizer.popsize >= 200
    run_on_workers(optimizer, bowl, 1, 100)
    assert optimizer.popsize == usual


@pytest.mark.parametrize("method", ["auto", "snes"])
def test_a_copy_goes_on_alike_with_trials_out(method, tmp_path):
    optimizer = Optimizer(X0, method=method, seed=1, bounds=(-4, 4))
    for count in (1, 7, 45):
        run_on_workers(optimizer, bowl, 9, count)
        optimizer.save(tmp_path / "run")
        loaded = Optimizer.load(tmp_path / "run")
        for trial in pickle.loads(pickle.dumps(optimizer.pending[::2])):
            optimizer.observe(trial, bowl(trial.x))
            loaded.observe(trial, bowl(trial.x))
        for _ in range(60):
            ours, theirs = optimizer.suggest(), loaded.suggest()
            assert ours == theirs
            optimizer.observe(ours, bowl(ours.x))
            loaded.observe(theirs, bowl(theirs.x))


def test_a_bad_call_changes_nothing():
    optimizer = Optimizer(X0, seed=1, bounds=(-4, 4))
    done, cancelled, out = (optimizer.suggest() for _ in range(3))
    optimizer.observe(done, 1.0)
    optimizer.cancel(cancelled)
    other = Optimizer(X0, seed=2)
    stranger = [other.suggest() for _ in range(3)][-1]
    before = state(optimizer)
    for error, message, call in [
        (ValueError, "not pending", lambda: optimizer.observe(done, 0.0)),
        (ValueError, "not pending", lambda: optimizer.observe(cancelled.id, 0.0)),
        (ValueError, "not pending", lambda: optimizer.cancel(done)),
        (ValueError, "unknown", lambda: optimizer.observe(3, 0.0)),
        (ValueError, "unknown", lambda: optimizer.cancel(-1)),
        (ValueError, "another optimiser", lambda: optimizer.observe(stranger, 0.0)),
        (TypeError, "trial", lambda: optimizer.observe(out.x, 0.0)),
        (TypeError, "one real number", lambda: optimizer.observe(out, "good")),
        (ValueError, "residuals", lambda: optimizer.observe(out, Outcome(residuals=[1, 2]))),
        (ValueError, "4 finite entries", lambda: optimizer.observe(out, 0.0, x=[1, 2])),
        (ValueError, "a point", lambda: optimizer.observe(out, 0.0, x=[])),
        (ValueError, "within the bounds", lambda: optimizer.observe(out, 0.0, x=[5, 0, 0, 0])),
    ]:
        with pytest.raises(error, match=message):
            call()
    assert state(optimizer) == before


@pytest.mark.parametrize("method", ["auto", "snes"])
@pytest.mark.parametrize("workers", [1, 5])
def test_a_caller_who_cancels_some_points_and_rounds_the_rest(method, workers):
    optimizer = Optimizer(X0, 1.0, method=method, seed=1)
    count = 0
    for _ in range(1500 // workers):
        for trial in [optimizer.suggest() for _ in range(workers)]:
            if trial.x[0] >= 3 or trial.id % 7 == 3:
                optimizer.cancel(trial)
            else:
                optimizer.observe(trial, bowl(trial.x.round(2)), x=trial.x.round(2))
                count += 1
    assert optimizer.result.nfev == count
    assert optimizer.result.fun == bowl(optimizer.result.x) == 0


@pytest.mark.parametrize("how", ["outcome", "function", "keyword"])
def test_constraints(how):
    options = {
        "function": {"constraints": NonlinearConstraint(lambda x: x[0], 2, np.inf)},
        "keyword": {"inequalities": 1},
    }.get(how, {})
    optimizer = Optimizer(X0, 1.0, seed=1, **options)
    out = [optimizer.suggest() for _ in range(6)]
    optimizer.observe(out.pop(), math.nan, **({"inequalities": 0} if how == "keyword" else {}))
    while not optimizer.stop:
        trial = out.pop(0)
        value, slack = bowl(trial.x), trial.x[0] - 2
        if how == "keyword":
            optimizer.observe(trial, value, inequalities=[slack])
        else:
            optimizer.observe(trial, Outcome(value, inequalities=[slack]) if not options else value)
        out.append(optimizer.suggest())
    assert optimizer.result.success
    np.testing.assert_allclose(optimizer.result.x, [2, 1, 1, 1], atol=1e-4)


def test_residuals():
    optimizer = Optimizer(X0, seed=1)
    result = run_on_workers(optimizer, lambda x: Outcome(residuals=[*(x - 1), 2]), 8, 10_000)
    assert result.success
    np.testing.assert_allclose(result.residuals, [0, 0, 0, 0, 2], atol=1e-5)


@pytest.mark.parametrize("method", ["auto", "crfmnes"])
def test_typed_variables_to_maximise(method):
    space = {"rate": Real(1e-5, 1, log=True), "n": Integer(1, 30), "k": Choice([None, "a", "b"])}

    def score(x):
        return -(math.log10(x["rate"] / 1e-3) ** 2) - abs(x["n"] - 7) - (x["k"] is not None)

    optimizer = Optimizer(space, method=method, maximize=True, seed=1, target=-1e-6, restarts=5)
    result = run_on_workers(optimizer, score, 8, 20_000)
    assert result.x == {"rate": pytest.approx(1e-3, rel=0.01), "n": 7, "k": None}


def test_noise():
    rng = np.random.default_rng(1)
    optimizer = Optimizer(X0, 1.0, noisy=True, seed=1, max_evals=5000)
    result = run_on_workers(optimizer, lambda x: bowl(x) + rng.normal(), 16, 10_000)
    assert result.nfev == 5000
    assert bowl(result.x) < 0.1


def test_float32_and_a_distribution():
    optimizer = Optimizer(X0, 1.0, dtype=np.float32, seed=1, target=1e-6)
    assert optimizer.suggest().x.dtype == np.float32
    assert run_on_workers(optimizer, bowl, 5, 20_000).success
    optimizer = Optimizer(natevo.Gaussian([0.0, 0.0], np.eye(2)), seed=1, target=1e-6)
    assert run_on_workers(optimizer, bowl, 5, 20_000).success


def test_threads_share_an_optimiser():
    optimizer = Optimizer(np.zeros(40), 1.0, method="snes", seed=1)

    def work(_):
        trial = optimizer.suggest()
        optimizer.observe(trial, value := bowl(trial.x))
        return trial.id, value

    with ThreadPoolExecutor(8) as pool:
        ids, values = zip(*pool.map(work, range(2000)), strict=True)
    assert sorted(ids) == list(range(2000))
    assert (optimizer.result.nfev, optimizer.result.fun) == (2000, min(values))


@pytest.mark.parametrize("method", ["auto", "xnes"])
def test_trials_between_ask_and_tell(method):
    optimizer = Optimizer(X0, 1.0, method=method, seed=1)
    for _ in range(100):
        trials = [optimizer.suggest() for _ in range(10)]
        points = optimizer.ask()
        for trial in trials:
            optimizer.observe(trial, bowl(trial.x))
        optimizer.tell([bowl(x) for x in points])
        assert optimizer.result.fun == bowl(optimizer.result.x)
    assert optimizer.result.fun < 1e-4


def test_it_goes_on_after_the_end():
    optimizer = Optimizer(X0, seed=1, max_evals=3)
    for _ in range(2000):
        trial = optimizer.suggest()
        optimizer.observe(trial, bowl(trial.x))
    assert optimizer.result.nfev == 2000
    assert optimizer.result.fun < 1e-12


@pytest.mark.parametrize("workers", [1, 4])
def test_it_ends_although_all_points_beyond_the_minimum_are_cancelled(workers):
    optimizer = Optimizer(X0, 1.0, seed=1)
    for _ in range(20_000 // workers):
        for trial in [optimizer.suggest() for _ in range(workers)]:
            if trial.x[0] < 1:
                optimizer.cancel(trial)
            else:
                optimizer.observe(trial, bowl(trial.x))
        if optimizer.stop:
            break
    assert optimizer.stop
    assert optimizer.result.fun < 1e-10


@pytest.mark.parametrize("how", ["observe", "add"])
def test_a_better_point_after_the_end_lets_the_search_go_on(how):
    def wells(x):
        return min(bowl(x), bowl(x - 50) - 1)

    optimizer, far = Optimizer(X0, 1.0, seed=1), np.full(4, 51.1)
    late = [optimizer.suggest(), optimizer.suggest()][1]
    assert run_on_workers(optimizer, wells, 1, 10_000).success
    if how == "add":
        optimizer.add([far], [wells(far)])
    else:
        optimizer.observe(late, wells(far), x=far)
    assert not optimizer.stop
    result = run_on_workers(optimizer, wells, 1, 10_000)
    assert result.success
    np.testing.assert_allclose(result.x, 51, atol=1e-5)


@pytest.mark.parametrize("seed", range(24))
def test_calls_at_random_keep_the_answer_true_and_the_checkpoint_whole(seed):
    rng = np.random.default_rng(seed)
    constrained = seed % 4 == 3

    def fun(x):
        value = math.nan if x[1] > 3 else bowl(x)
        return Outcome(value, inequalities=[x[0] - 2]) if constrained else value

    method = ["auto", "auto", "snes"][seed % 3]
    optimizer = Optimizer([3.0, -2.0], method=method, seed=seed, bounds=(-4, 4), restarts=seed % 2)
    most, count = rng.integers(1, 12), 0
    for action in rng.random(2500):
        pending = optimizer.pending
        trial = pending[rng.integers(len(pending))] if pending else None
        if action < 0.01:
            optimizer = pickle.loads(pickle.dumps(optimizer))
        elif action < 0.02:
            points = rng.uniform(-5, 5, (3, 2))
            optimizer.add(points, [fun(x) for x in points])
        elif action < 0.025:
            points = optimizer.ask()
            optimizer.tell([fun(x) for x in points])
            count += len(points)
        elif len(pending) < most:
            optimizer.suggest()
        elif action < 0.06:
            optimizer.cancel(trial)
        else:
            x = trial.x * 0.99 if action < 0.08 else trial.x
            optimizer.observe(trial, fun(x), x=x)
            count += 1
        if optimizer.stop:
            break
    result = optimizer.result
    assert (result.nfev, result.fun) == (count, bowl(result.x))
    assert result.fun - constrained < (1e-6 if result.success else 1e-2)
