"""Success is earned by the returned point: never at a wrong one, and always at a plain minimum."""

import natevo
import numpy as np
import pytest
from scipy import optimize

from tests import convex
from tests.methods import every_linear_method, every_method
from tests.reference.problems import sphere

every_seed = pytest.mark.parametrize("seed", range(4))


def by_ask_and_tell(fun, x0, **options):
    optimizer = natevo.Optimizer(x0, **options)
    while not optimizer.stop:
        optimizer.tell([fun(x) for x in optimizer.ask()])
    return optimizer.result


def by_trials(fun, x0, **options):
    optimizer = natevo.Optimizer(x0, **options)
    while not optimizer.stop:
        for trial in [optimizer.suggest() for _ in range(3)]:
            optimizer.observe(trial, fun(trial.x))
    return optimizer.result


every_interface = pytest.mark.parametrize("solve", [natevo.minimize, by_ask_and_tell, by_trials])


def bowl(x):
    return 1 + sphere(x - [1, 2])


def turned(d, seed):
    return np.linalg.qr(np.random.default_rng(seed).standard_normal((d, d)))[0]


def assert_solved(result, least, within=1e-8):
    assert result.success, result.message
    assert result.fun == pytest.approx(least, abs=within)


@pytest.mark.parametrize("first", range(0, 120, 20))
def test_convex_problems_of_every_kind(first):
    attempts = [
        convex.attempt(convex.Problem(seed, largest=5)) for seed in range(first, first + 20)
    ]
    assert [str(each.problem) for each in attempts if each.wrong and each.result.success] == []
    assert sum(each.right and each.result.success for each in attempts) >= 14


@pytest.mark.parametrize(
    ("fun", "x0", "bounds"),
    [
        (lambda x: sphere(x - 1), [2, 3], (0, 3.4e38)),
        (lambda x: sphere(x - 1), [2, 3], (0, 1e99)),
        (optimize.rosen, [-1.2, 1], (-1e10, 1e10)),
    ],
)
def test_a_range_that_dwarfs_the_start_costs_what_an_open_one_does(fun, x0, bounds):
    result = natevo.minimize(fun, x0, bounds=bounds, seed=1)
    assert_solved(result, 0)
    assert result.nfev < 1.5 * natevo.minimize(fun, x0, bounds=(bounds[0], None), seed=1).nfev


def test_a_start_that_dwarfs_the_optimum():
    assert_solved(natevo.minimize(lambda x: sphere(x - 1), [1e20, 3e20], seed=1), 0)


@every_interface
@pytest.mark.parametrize("method", ["auto", "snes"])
@pytest.mark.parametrize("limit", [(), {"type": "ineq", "fun": lambda x: 100 - x[1]}])
def test_a_variable_whose_first_steps_vanish(solve, method, limit):
    assert_solved(solve(bowl, [1e-20, 3], method=method, constraints=limit, seed=1), 1)


def test_a_typed_variable_whose_first_steps_vanish():
    variables = {"a": natevo.Real(-np.inf, np.inf, start=1e-20), "b": natevo.Real(0, 5)}
    assert_solved(natevo.minimize(lambda x: bowl(np.array([*x.values()])), variables, seed=1), 1)


@every_seed
def test_steps_that_a_float32_value_hides(seed):
    def fun(x):
        return np.float32((x[0] / 2e9 - 1) ** 2 + (x[1] - 1) ** 2)

    assert_solved(natevo.minimize(fun, [0, 0], seed=seed), 0)


@pytest.mark.parametrize("seed", [2050, 2214, 43699])
def test_ridges_with_a_tiny_start_or_rounded_values(seed):
    found = convex.attempt(convex.Problem(seed))
    assert not (found.wrong and found.result.success)


def test_many_tiny_entries():
    x0 = np.r_[np.full(40, 1e-17), np.full(10, 3.0)]
    result = natevo.minimize(lambda X: sphere(X - 1), x0, method="snes", vectorized=True, seed=1)
    assert_solved(result, 0)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("count", "kind"), [(3, natevo.Choice(range(1, 101))), (20, natevo.Integer(1, 2))]
)
def test_every_single_change_is_tried(count, kind, seed):
    costs = np.random.default_rng(seed).random((count, 100 if count == 3 else 2))
    variables = {"a": natevo.Real(-3, 3), "b": natevo.Real(-3, 3)}
    variables |= {f"n{k}": kind for k in range(count)}

    def fun(x):
        a, b, *picks = x.values()
        return a * a + b * b + sum(row[pick - 1] for row, pick in zip(costs, picks, strict=True))

    assert_solved(natevo.minimize(fun, variables, seed=seed), costs.min(axis=1).sum())


@pytest.mark.parametrize("seed", range(2))
def test_four_digits_hide_a_valley_in_many_variables(seed):
    axes = turned(101, seed) * np.geomspace(1, 100, 101)

    def fun(X):
        values = 1 + sphere((X - 1) @ axes)
        unit = 10 ** (np.floor(np.log10(values)) - 3)
        return (values / unit).round() * unit

    options = {"vectorized": True, "max_evals": 4e5, "restarts": 0, "seed": seed}
    result = natevo.minimize(fun, np.zeros(101), **options)
    assert not result.success or result.fun < 1.03


@every_linear_method
@every_seed
def test_a_ridge_in_float32(method, seed):
    axes = turned(10, seed)
    options = {"dtype": "float32", "max_evals": 1e5, "restarts": 0, "seed": seed}
    result = natevo.minimize(
        lambda X: abs((X - 1) @ axes).sum(axis=1),
        np.zeros(10),
        method=method,
        vectorized=True,
        **options,
    )
    assert not result.success or result.fun < 1e-4


def test_scipys_tol_counts_only_once_the_search_has_contracted():
    found = optimize.minimize(
        lambda x: sphere(x - 2),
        [1e-5, 1e-5],
        method=natevo.scipy.method,
        tol=1e-3,
        options={"seed": 1},
    )
    assert found.success
    assert found.x == pytest.approx([2, 2], abs=2e-3)


@every_method
def test_tol_gives_its_digits_for_fewer_evaluations(method):
    def fun(X):
        return sphere((X - [1, 2, 3]) * [1, 2, 3])

    loose, full = (
        natevo.minimize(fun, [3, 3, 4], method=method, vectorized=True, tol=tol, seed=1)
        for tol in (1e-3, None)
    )
    assert loose.success
    assert loose.x == pytest.approx([1, 2, 3], rel=1e-3)
    assert loose.nfev < full.nfev


@every_seed
def test_tol_does_not_end_a_creep_along_a_valley(seed):
    options = {"method": "snes", "vectorized": True, "max_evals": 4e4, "restarts": 0, "seed": seed}
    result = natevo.minimize(lambda X: optimize.rosen(X.T), [-1.2, 1], tol=1e-3, **options)
    assert not result.success or result.x == pytest.approx([1, 1], abs=0.02)


@every_seed
@pytest.mark.parametrize(
    "limit",
    [optimize.LinearConstraint([1, 1], ub=2e-9), {"type": "ineq", "fun": lambda x: 2e-9 - x.sum()}],
)
def test_the_tolerance_follows_a_tiny_constraint(limit, seed):
    result = natevo.minimize(
        lambda x: sphere(x / 2e-9 - 1), [5e-10, 5e-10], constraints=limit, seed=seed
    )
    assert_solved(result, 0.5, within=1e-5)
    assert result.x.sum() <= 2.00001e-9


@pytest.mark.parametrize("seed", range(6))
def test_a_valley_that_runs_to_infinity(seed):
    t = np.concatenate([np.arange(1, 10) * 10.0**k for k in range(-6, -2)] + [[1e-2]])
    y = 9.2e-7 * t / (t + 1.7e-4)
    with np.errstate(all="ignore"):
        result = natevo.minimize(
            lambda p: sphere(p[0] * np.exp(-p[1] * t) - p[2] - y), [1, 1, 1], seed=seed
        )
    if result.fun < 4.8e-14:
        assert result.success
    else:
        assert not result.success
        assert "x[0]" in result.message
        assert "x[2] ran off" in result.message


@pytest.mark.parametrize("seed", range(8))
def test_a_search_in_another_basin_does_not_vouch_for_the_best_point(seed):
    def fun(X):
        valley = 1e3 * abs(X[:, 0] - X[:, 1]) + abs(X[:, 0] + X[:, 1]) / 100
        return np.minimum(valley, 1 + sphere(X - [6, 0]))

    options = {"method": "snes", "restarts": 1, "vectorized": True, "seed": seed}
    result = natevo.minimize(fun, [3, 3], 1, **options)
    assert not result.success or result.fun < 1e-6


def test_equal_repeats_give_no_error_of_zero_and_reach_no_target():
    def frozen_noise(x):
        return sphere(x) + np.random.default_rng(4).normal()

    result = natevo.minimize(frozen_noise, [3, 4], noisy=True, target=-0.1, max_evals=2000, seed=1)
    assert result.fun < -0.1
    assert (result.success, result.fun_error) == (False, np.inf)
    assert "same value" in result.message


FLAWS = {
    "3 decimals": lambda value, rng: round(value, 3),
    "6 digits": lambda value, rng: float(f"{value:.6g}"),
    "noise of 1e-6": lambda value, rng: value + 1e-6 * rng.normal(),
    "noise of 1e-12": lambda value, rng: value + 1e-12 * rng.normal(),
    "hinge": lambda value, rng: 1 + max(value - 1.1, 0),
}


@every_interface
@every_seed
@pytest.mark.parametrize("flaw", FLAWS.values(), ids=FLAWS)
def test_a_level_bottom_or_a_noise_floor_is_convergence(solve, flaw, seed):
    rng = np.random.default_rng(seed)
    result = solve(lambda x: flaw(bowl(x), rng), [0, 0], seed=seed)
    assert_solved(result, 1, within=1e-5)
    assert result.nfev < 1600


@pytest.mark.parametrize("seed", range(10))
def test_a_budget_keeps_the_success_of_a_vertex(seed):
    beta = np.array([1, 1.15, 1.08, 1.24, 1.19])
    cov = 7.4e-4 * np.outer(beta, beta) + np.diag([2, 58, 6, 20, 27]) * 1e-5
    limits = {"bounds": (0, None), "constraints": {"type": "eq", "fun": lambda w: w.sum() - 1}}
    result = natevo.minimize(lambda w: w @ cov @ w, [0.2] * 5, max_evals=1e4, seed=seed, **limits)
    assert_solved(result, 7.6e-4, within=7.6e-8)


@pytest.mark.parametrize("seed", [*range(10), 26, 61, 146])
def test_a_budget_keeps_the_success_of_a_float32_fit(seed):
    y = np.random.default_rng(2).normal(9e15, 1.8e15, 60).astype(np.float32)
    error = np.float32(1.8e15)
    result = natevo.minimize(
        lambda p: (((y - float(p[0])) / error) ** 2).sum(), [5e15], max_evals=2000, seed=seed
    )
    assert_solved(result, 59.659883, within=1e-3)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("condition", [1e6, 1e10])
def test_an_ill_conditioned_quadratic_in_a_box(condition, seed):
    rng = np.random.default_rng(seed)
    axes = (turned(10, seed) * np.geomspace(1, condition**0.5, 10)).T
    image = axes @ rng.uniform(-1.5, 1.5, 10)
    least = 2 * optimize.lsq_linear(axes, image, (-1, 1), method="bvls", tol=1e-15).cost
    result = natevo.minimize(
        lambda x: sphere(axes @ x - image), np.zeros(10), bounds=(-1, 1), seed=seed
    )
    assert_solved(result, least, within=1e-6 * least + 1e-8)


@every_interface
def test_nan_costs_no_more_than_a_penalty(solve):
    def cost(failure):
        results = [
            solve(lambda x: failure if x.sum() > 1 else bowl(x), [0, 0], seed=seed)
            for seed in range(5)
        ]
        for result in results:
            assert_solved(result, 3, within=1e-6)
        return np.median([result.nfev for result in results])

    assert cost(np.nan) < 1.5 * cost(1e10)


@pytest.mark.parametrize("popsize", [None, 6])
def test_a_run_that_is_resumed_at_every_step_of_its_check_is_the_same(popsize, tmp_path):
    def fun(x):
        return round(abs(x[0] - 1) + x[1] ** 2, 3)

    options = {"popsize": popsize, "restarts": 0, "seed": 1}
    whole = natevo.minimize(fun, [3, 3], **options)
    for budget in range(1, whole.nfev + 7, 7):
        parts = natevo.minimize(
            fun, [3, 3], max_evals=budget, checkpoint=tmp_path / "run", **options
        )
    assert (parts.success, parts.nfev) == (True, whole.nfev)
    np.testing.assert_array_equal(parts.mean, whole.mean)
