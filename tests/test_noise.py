"""noisy=True: the search goes on through noise, and says honestly what its answer is worth."""

import math
import time

import natevo
import numpy as np
import pytest

from tests.methods import Recorder, every_method
from tests.resuming import check_ask_and_tell_resumes, check_minimize_resumes

X0 = [3.0, 4.0, 5.0]
HALF_SPACE = {"type": "ineq", "fun": lambda x: x[0] + x[1] - 2}


def spheres(X):
    return (np.asarray(X) ** 2).sum(axis=-1)


def with_noise(function, seed, size=1.0):
    rng = np.random.default_rng(seed)
    return lambda X: function(X) + size * rng.standard_normal(np.shape(X)[:-1])


def solve(function, x0=X0, sigma0=None, seed=1, **options):
    return natevo.minimize(function, x0, sigma0, noisy=True, vectorized=True, seed=seed, **options)


@every_method
def test_it_gets_far_below_the_noise(method):
    result = solve(with_noise(spheres, 0), method=method, max_evals=20000)
    assert (result.status, result.nfev) == ("max_evals", 20000)
    assert spheres(result.x) < 0.1
    np.testing.assert_array_equal(result.x, result.mean)


def test_more_evaluations_give_a_better_point():
    def typical(budget):
        runs = [solve(with_noise(spheres, seed), seed=seed, max_evals=budget) for seed in range(9)]
        return np.median([spheres(result.x) for result in runs])

    assert typical(30000) < typical(1000) / 3


def test_without_a_budget_it_ends():
    result = solve(with_noise(spheres, 0))
    assert (result.status, result.success) == ("converged", True)
    assert result.nfev < 100000
    assert spheres(result.x) < 0.05


@pytest.mark.parametrize("budget", [60, 600])
def test_the_estimate_is_unbiased_and_its_error_honest(budget):
    runs = [solve(with_noise(spheres, seed), seed=seed, max_evals=budget) for seed in range(300)]
    misses = np.array([result.fun - spheres(result.x) for result in runs])
    errors = np.array([result.fun_error for result in runs])
    assert abs(misses.mean()) < 3.3 * misses.std() / math.sqrt(len(runs))
    assert misses.std() == pytest.approx(np.sqrt(np.mean(errors**2)), rel=0.15)


def test_the_estimate_is_the_average_of_fresh_repeats():
    objective = Recorder(with_noise(spheres, 0))
    result = natevo.minimize(objective, X0, noisy=True, max_evals=1000, seed=1)
    repeats = np.array(objective.values)[(np.array(objective.points) == result.x).all(axis=1)]
    assert len(repeats) == 50
    assert result.fun == pytest.approx(repeats.mean())
    assert result.fun_error == pytest.approx(repeats.std(ddof=1) / math.sqrt(50))


def test_ask_and_tell_says_what_its_estimate_is():
    opt, fun = natevo.Optimizer(X0, noisy=True, max_evals=2000, seed=1), with_noise(spheres, 0)
    sizes = set()
    while not opt.stop:
        sizes.add(opt.popsize)
        values = fun(opt.ask())
        opt.tell(values)
    assert len(sizes) > 2
    assert opt.result.nfev <= 2000
    assert opt.result.fun == pytest.approx(values.mean())
    assert "samples around x" in opt.result.message
    np.testing.assert_array_equal(opt.result.x, opt.mean)


@pytest.mark.parametrize("budget", [1, 2, 5, 13, 101])
@pytest.mark.parametrize("constraints", [(), HALF_SPACE])
def test_the_budget_holds(budget, constraints):
    objective = Recorder(with_noise(spheres, 0))
    result = natevo.minimize(
        objective, X0, noisy=True, constraints=constraints, max_evals=budget, seed=1
    )
    assert result.nfev == len(objective.values) == budget
    assert math.isfinite(result.fun)


def test_a_time_limit_leaves_room_for_repeats():
    fun = with_noise(spheres, 0)

    def spend_nine_tenths(x):
        if len(objective.points) == 50:
            time.sleep(1.8)
        return fun(x)

    objective = Recorder(spend_nine_tenths)
    started = time.monotonic()
    result = natevo.minimize(objective, X0, noisy=True, max_time=2, seed=1)
    assert result.status == "max_time"
    repeats = objective.points[50:]
    assert all(np.array_equal(x, result.x) for x in repeats)
    # A busy machine may lose the last tenth too, and then nothing more may be evaluated.
    assert len(repeats) >= 2 or time.monotonic() - started >= 2


def test_luck_does_not_reach_a_target():
    for seed in range(30):
        fun = with_noise(spheres, seed)
        assert not solve(fun, seed=seed, target=-0.1, max_evals=2000).success
    result = solve(with_noise(spheres, 0), target=2, max_evals=5000)
    assert result.status == "target"
    assert spheres(result.x) < 2


def test_a_spread_that_is_lost_in_the_noise_recovers():
    result = solve(with_noise(spheres, 0), sigma0=1e-3, max_evals=20000)
    assert spheres(result.x) < 0.1


def test_noise_that_fades_with_the_value_allows_full_precision():
    rng = np.random.default_rng(0)
    result = solve(lambda X: spheres(X) * rng.lognormal(0, 0.5, len(X)), max_evals=30000)
    assert spheres(result.x) < 1e-16


def test_wins_and_losses():
    rng = np.random.default_rng(0)

    def chance(X):
        return 0.95 * np.exp(-spheres(X) / 2)

    result = solve(
        lambda X: 1.0 * (rng.random(len(X)) < chance(X)), [1, 1], maximize=True, max_evals=10000
    )
    assert chance(result.x) > 0.9
    assert result.fun == pytest.approx(chance(result.x), abs=0.1)


def test_no_noise_at_all():
    result = solve(lambda X: 1 + spheres(X))
    assert result.success
    assert (result.fun, result.fun_error) == (pytest.approx(1, abs=1e-12), np.inf)


def test_maximize_mirrors_minimize():
    fun = with_noise(spheres, 0)
    high = solve(lambda X: -fun(X), maximize=True, max_evals=2000)
    low = solve(with_noise(spheres, 0), max_evals=2000)
    np.testing.assert_array_equal(high.x, low.x)
    assert (high.fun, high.fun_error) == (-low.fun, low.fun_error)


def test_bounds_hold():
    objective = Recorder(with_noise(spheres, 0))
    result = solve(objective, bounds=(1, 5), max_evals=5000)
    seen = np.vstack(objective.points)
    assert ((seen >= 1) & (seen <= 5)).all()
    assert spheres(result.x) < 3.2


def test_the_answer_is_feasible():
    for seed in range(20):
        result = solve(with_noise(spheres, seed), seed=seed, constraints=HALF_SPACE, max_evals=3000)
        assert HALF_SPACE["fun"](result.x) >= 0 == result.violation
        assert result.fun == pytest.approx(spheres(result.x), abs=5 * result.fun_error)
        assert spheres(result.x) < 4


def test_a_mean_at_which_the_objective_fails_is_not_the_answer():
    def holed(X):
        return np.where(spheres(X) < 0.25, np.nan, spheres(X))

    for seed in range(10):
        result = solve(with_noise(holed, seed), seed=seed, max_evals=3000)
        assert result.fun == pytest.approx(holed(result.x), abs=5 * result.fun_error)


def test_typed_variables():
    rng = np.random.default_rng(0)
    variables = {"n": natevo.Integer(0, 9), "x": natevo.Real(0, 9), "k": natevo.Choice([2, 0, 1])}
    result = natevo.minimize(
        lambda p: (p["n"] - 7) ** 2 + (p["x"] - 2) ** 2 + p["k"] + rng.normal(),
        variables,
        noisy=True,
        max_evals=10000,
        seed=1,
    )
    assert result.x == {"n": 7, "x": pytest.approx(2, abs=0.3), "k": 0}


@pytest.mark.parametrize("constraints", [(), HALF_SPACE])
def test_minimize_resumes_also_among_the_repeats(tmp_path, constraints):
    noise = np.random.default_rng(0).standard_normal(2000)
    check_minimize_resumes(
        lambda x, call: spheres(x) + noise[call],
        X0,
        [3, 500, 1899, 1900, 1910, 1925, 1999],
        tmp_path / "run",
        noisy=True,
        constraints=constraints,
        max_evals=2000,
    )


@every_method
def test_ask_and_tell_resumes_while_the_population_changes(method):
    def make():
        return natevo.Optimizer(X0, method=method, noisy=True, seed=1)

    def step(opt, generation):
        opt.tell(with_noise(spheres, generation, 30)(opt.ask()))

    assert check_ask_and_tell_resumes(make, step, 150).popsize > make().popsize
