"""pass_seed: common random numbers."""

from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

import natevo
import numpy as np
import pytest


def lucky(x, seed):
    """A seed is lucky for all points alike. The mean at the minimum is 0."""
    return (x**2).sum(axis=-1) + np.random.default_rng(seed).normal()


def shifted(x, seed):
    """Each seed has its own minimum, and that of the mean is at 0."""
    return ((x - 0.3 * np.random.default_rng(seed).normal(size=5)) ** 2).sum(axis=-1)


def run(fun, **options):
    defaults = {"pass_seed": True, "seed": 1, "max_evals": 400, "popsize": 8}
    return natevo.minimize(fun, np.full(5, 2.0), 1.0, **defaults | options)


@pytest.mark.parametrize("vectorized", [False, True])
def test_a_generation_shares_a_seed_and_each_repeat_has_its_own(vectorized):
    seeds = []

    def fun(x, offset, *, seed):
        seeds.extend([seed] * len(np.atleast_2d(x)))
        return lucky(x, seed) + offset

    run(fun, args=(3.0,), vectorized=vectorized)
    assert [len(list(same)) for _, same in groupby(seeds)] == [8] * 47 + [4] + [1] * 20
    assert len(set(seeds)) == 68
    assert all(type(seed) is int and 0 < seed < 2**31 for seed in seeds)


def test_workers_get_the_same_seeds():
    serial = run(lucky)
    with ThreadPoolExecutor(3) as threads:
        for workers in (threads, 2):
            result = run(lucky, workers=workers)
            assert (result.fun, result.x.tolist()) == (serial.fun, serial.x.tolist())
    assert run(lucky, seed=2).fun != serial.fun


def test_shared_luck_neither_hides_the_minimum_nor_flatters_its_value():
    result = run(lucky, max_evals=2000, popsize=None, vectorized=True)
    assert result.x @ result.x < 1e-3
    assert result.fun_error == pytest.approx(0.1, rel=0.3)
    assert abs(result.fun) < 3 * result.fun_error


def test_a_lucky_seed_reaches_no_target_and_has_an_honest_error():
    seen, sizes = [], []

    def fun(x, seed):
        sizes.append(len(x))
        return lucky(x, seed)

    result = run(fun, target=-1.0, max_evals=3000, vectorized=True, callback=seen.append)
    assert not result.success
    # None of the budget went into refuting a lucky generation.
    assert 1 not in sizes[:-101]
    assert all(each.fun + 4 * each.fun_error > 0 for each in seen)


def test_the_answer_is_far_better_than_the_minimum_of_one_seed():
    results = [run(shifted, max_evals=4000, vectorized=True, seed=seed) for seed in range(5)]
    assert np.median([each.x @ each.x for each in results]) < 5 * 0.3**2 / 10


@pytest.mark.parametrize("fun", [lucky, shifted])
def test_a_run_without_a_budget_ends(fun):
    result = run(fun, max_evals=None, vectorized=True)
    assert result.success
    assert result.x @ result.x < 0.1


@pytest.mark.parametrize("calls", [3, 100, 390])
def test_resuming_verifies_with_the_seed_that_the_point_had(tmp_path, calls):
    left = iter(range(calls))

    def wild(x, seed):
        return x @ x + 1e6 * np.random.default_rng(seed).normal()

    def interrupted(x, seed):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return wild(x, seed)

    path = tmp_path / "run.natevo"
    with pytest.raises(KeyboardInterrupt):
        run(interrupted, checkpoint=path)
    # A change that is far smaller than the difference between two seeds.
    with pytest.raises(natevo.CheckpointError, match="another problem"):
        run(lambda x, seed: wild(x, seed) + 1e4, checkpoint=path)
    with pytest.raises(natevo.CheckpointError, match="pass_seed"):
        run(lambda x: 0.0, checkpoint=path, pass_seed=False, noisy=True)
    resumed, whole = run(wild, checkpoint=path), run(wild)
    assert (resumed.fun, resumed.x.tolist()) == (whole.fun, whole.x.tolist())
