"""Constraints: SciPy's forms, values through tell, and the answer that is reported."""

import math
import runpy
from pathlib import Path

import natevo
import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import LinearConstraint, NonlinearConstraint, minimize

from tests.methods import Recorder, every_method
from tests.resuming import check_ask_and_tell_resumes, check_minimize_resumes

X0 = [3.0, 4.0, 5.0]
TOLERANCE = 1e-8


def sphere(x):
    return x @ x


def half_space(x):
    """The sphere is least at (1, 1, 0), where it is 2."""
    return x[0] + x[1] - 2


def at_least_0(function):
    return {"type": "ineq", "fun": function}


def equals_0(function):
    return {"type": "eq", "fun": function}


# Hock and Schittkowski's problem 71, with their optimum.
HS71 = {
    "fun": lambda x: x[0] * x[3] * x[:3].sum() + x[2],
    "x0": [1, 5, 5, 1],
    "bounds": (1, 5),
    "constraints": [at_least_0(lambda x: x.prod() - 25), equals_0(lambda x: x @ x - 40)],
}
HS71_OPTIMUM = 17.0140173


@every_method
def test_an_inequality_is_met(method):
    result = natevo.minimize(sphere, X0, method=method, constraints=at_least_0(half_space), seed=1)
    assert result.success
    assert result.fun == pytest.approx(2, abs=1e-6)
    assert result.violation == max(0, -half_space(result.x)) <= TOLERANCE


@every_method
def test_a_curved_equality_is_met(method):
    circle = equals_0(lambda x: x @ x - 3)
    result = natevo.minimize(
        np.sum, X0, method=method, constraints=circle, target=-3 + 1e-6, max_evals=60000, seed=1
    )
    assert result.success
    assert abs(result.x @ result.x - 3) <= TOLERANCE


def test_a_published_optimum_at_a_known_cost():
    results = [natevo.minimize(**HS71, seed=seed) for seed in range(9)]
    assert all(result.success for result in results)
    assert np.median([result.fun for result in results]) == pytest.approx(HS71_OPTIMUM, abs=1e-6)
    assert np.median([result.nfev for result in results]) < 2000


def test_a_narrow_crescent_from_an_infeasible_start():
    """Problem g06 of the CEC 2006 set."""

    def circles(x):
        return [sphere(x - 5) - 100, 82.81 - sphere(x - [6, 5])]

    for seed in range(5):
        result = natevo.minimize(
            lambda x: (x[0] - 10) ** 3 + (x[1] - 20) ** 3,
            [50, 50],
            bounds=[(13, 100), (0, 100)],
            constraints=at_least_0(circles),
            seed=seed,
        )
        assert result.success
        assert result.fun == pytest.approx(-6961.81388, abs=1e-3)


@pytest.mark.parametrize(("d", "rows"), [(2, 1), (5, 4), (5, 300), (12, 20)])
def test_random_quadratic_programs_agree_with_slsqp(d, rows):
    rng = np.random.default_rng(d + rows)
    root, centre = rng.normal(size=(2 * d, d)), 3 * rng.normal(size=d)
    walls = LinearConstraint(rng.normal(size=(rows, d)), ub=rng.uniform(0.5, 1.5, rows))

    def fun(x):
        return sphere(root @ (x - centre)) / d

    expected = minimize(fun, np.zeros(d), method="SLSQP", constraints=walls, tol=1e-10)
    result = natevo.minimize(fun, np.full(d, 2.0), constraints=walls, seed=1)
    assert result.success
    assert result.fun == pytest.approx(expected.fun, abs=1e-5)


def test_the_scales_of_objective_and_constraints_do_not_matter():
    def points(f_scale, g_scale):
        opt = natevo.Optimizer(X0, method="xnes", inequalities=1, equalities=1, seed=1)
        for _ in range(40):
            X = opt.ask()
            opt.tell(
                f_scale * (X * X).sum(axis=1),
                inequalities=g_scale * half_space(X.T),
                equalities=(X[:, 2] - 1) / g_scale,
            )
        return opt.ask()

    np.testing.assert_array_equal(points(2.0**-60, 2.0**30), points(1, 1))


@pytest.mark.parametrize(
    "form",
    [
        [at_least_0(half_space)],
        (part for part in [at_least_0(lambda x: [half_space(x)])]),
        {"type": "INEQ", "fun": lambda x, b: np.array([[x[0] + x[1] - b]]), "args": [2], "jac": 0},
        {"type": "ineq", "fun": lambda x, b: x[0] + x[1] - b, "args": 2},
        NonlinearConstraint(half_space, 0, np.inf),
        NonlinearConstraint(lambda x: -half_space(x), -np.inf, [0]),
    ],
)
def test_every_form_gives_the_same_run(form):
    clean, found = (
        natevo.minimize(sphere, X0, constraints=given, max_evals=200, seed=1)
        for given in (at_least_0(half_space), form)
    )
    np.testing.assert_array_equal(found.x, clean.x)


def test_a_linear_constraint_is_known_exactly():
    dense, thin = (
        natevo.minimize(sphere, X0, constraints=LinearConstraint(matrix, 2), seed=1)
        for matrix in ([1, 1, 0], sparse.csr_array([[1, 1, 0]]))
    )
    np.testing.assert_array_equal(thin.x, dense.x)
    assert dense.x == pytest.approx([1, 1, 0], abs=1e-6)


@pytest.mark.parametrize(("centre", "best"), [(-5, 1), (1.5, 1.5), (5, 2)])
def test_a_range_holds_at_both_ends(centre, best):
    band = LinearConstraint([[1, 0, 0]], 1, 2)
    result = natevo.minimize(lambda x: sphere(x - centre), X0, constraints=band, seed=1)
    assert result.x == pytest.approx([best, centre, centre], abs=1e-3)


def test_values_through_tell_equal_functions():
    given = natevo.Optimizer(X0, inequalities=1, equalities=1, seed=1)
    functions = [at_least_0(half_space), equals_0(lambda x: x[2] - 1)]
    computed = natevo.Optimizer(X0, constraints=functions, seed=1)
    while not given.stop:
        X = given.ask()
        np.testing.assert_array_equal(computed.ask(), X)
        values = [sphere(x) for x in X]
        given.tell(values, inequalities=half_space(X.T), equalities=X[:, 2:] - 1)
        computed.tell(values)
    assert given.result.success
    assert given.result.x == pytest.approx([1, 1, 1], abs=1e-3)


def test_a_bad_tell_loses_nothing():
    opt = natevo.Optimizer(X0, inequalities=2, seed=1)
    X = opt.ask()
    split = {"inequalities": X[:, 0], "equalities": X[:, 1]}
    for wrong in {}, {"inequalities": X}, {"inequalities": X[1:, :2]}, split:
        with pytest.raises(ValueError, match=r"constraint|inequalities"):
            opt.tell(X[:, 0], **wrong)
    np.testing.assert_array_equal(opt.ask(), X)
    opt.tell(X[:, 0], inequalities=X[:, :2])
    assert opt.result.nfev == len(X)


@pytest.mark.parametrize("budget", [5, 101, 3000])
def test_the_answer_is_the_best_feasible_point_within_bounds_and_budget(budget):
    objective = Recorder(lambda x: sphere(x) + 3 * np.sin(5 * x).sum())
    constraint = Recorder(half_space)
    result = natevo.minimize(
        objective, X0, bounds=(0, 5), constraints=at_least_0(constraint), max_evals=budget, seed=1
    )
    assert result.nfev == len(objective.values) == budget
    seen = np.array(objective.points + constraint.points)
    assert ((seen >= 0) & (seen <= 5)).all()
    feasible = half_space(np.array(objective.points).T) >= -TOLERANCE
    assert result.fun == np.array(objective.values)[feasible].min() == objective(result.x)
    assert (np.diff(result.history.best) <= 0).all()


def test_the_tolerance_can_be_set():
    result = natevo.minimize(
        sphere, X0, constraints=at_least_0(half_space), constraint_tolerance=0, seed=1
    )
    assert result.success
    assert half_space(result.x) >= 0
    assert result.fun == pytest.approx(2, abs=1e-9)


@pytest.mark.parametrize(
    "constraint",
    [at_least_0(lambda x: -1 - x @ x), at_least_0(lambda x: [x[0] - 1, -1 - x[0]])],
)
def test_without_a_feasible_point_there_is_no_success(constraint):
    result = natevo.minimize(sphere, X0, constraints=constraint, target=100, seed=1)
    assert not result.success
    assert result.violation == pytest.approx(1, abs=0.05)
    assert "No feasible point" in result.message
    assert result.nfev < 20000


@pytest.mark.parametrize("failure", [math.nan, math.inf, -math.inf])
def test_a_failed_constraint_is_a_failed_evaluation(failure):
    constraint = at_least_0(lambda x: failure if x[2] < 0.5 else half_space(x))
    result = natevo.minimize(lambda x: sphere(x - [0, 0, 1]), X0, constraints=constraint, seed=1)
    assert result.success
    assert result.failed_evals > 0
    assert result.x == pytest.approx([1, 1, 1], abs=1e-3)


@pytest.mark.parametrize("outside", [math.nan, -math.inf])
@pytest.mark.parametrize("seed", range(8))
def test_an_objective_that_works_only_where_feasible(outside, seed):
    def ball(x):
        return 0.25 - sphere(x - 20)

    result = natevo.minimize(
        lambda x: sphere(x - 20.1) if ball(x) >= 0 else outside,
        X0,
        constraints=at_least_0(ball),
        seed=seed,
    )
    assert result.success
    assert result.x == pytest.approx(20.1)


def test_an_objective_that_never_works_ends():
    result = natevo.minimize(lambda x: math.nan, X0, constraints=equals_0(half_space), seed=1)
    assert (result.status, result.x) == ("no_finite_value", None)


@pytest.mark.parametrize("seed", range(15))
def test_a_constraint_that_is_cut_off_at_0(seed):
    clipped = at_least_0(lambda x: min(0.0, half_space(x)))
    result = natevo.minimize(sphere, X0, constraints=clipped, seed=seed)
    assert result.success
    assert result.fun == pytest.approx(2, abs=1e-6)


def test_a_constant_objective_asks_only_for_a_feasible_point():
    ball = at_least_0(lambda x: 1 - sphere(x - 20))
    result = natevo.minimize(lambda x: 0.0, X0, constraints=ball, seed=1)
    assert (result.success, result.violation) == (True, 0)


def test_single_precision():
    result = natevo.minimize(sphere, X0, constraints=at_least_0(half_space), dtype="f4", seed=1)
    assert result.success
    assert result.fun == pytest.approx(2, abs=1e-5)


def test_many_active_constraints_leave_room_to_move():
    walls = at_least_0(lambda x: x[:15] - 1)
    result = natevo.minimize(
        sphere, np.full(30, 3), constraints=walls, target=15 + 1e-5, max_evals=15000, seed=1
    )
    assert result.success


def test_maximize_mirrors_minimize():
    low = natevo.minimize(**HS71, seed=1)
    high = natevo.maximize(**HS71 | {"fun": lambda x: -HS71["fun"](x)}, seed=1)
    np.testing.assert_array_equal(high.x, low.x)
    assert (high.fun, high.success) == (-low.fun, True)


def test_a_constraint_may_change_its_argument():
    def vandal(x):
        value = half_space(x)
        x -= 1
        return value

    clean, found = (
        natevo.minimize(sphere, X0, constraints=[at_least_0(g)] * 2, max_evals=200, seed=1)
        for g in (half_space, vandal)
    )
    np.testing.assert_array_equal(found.x, clean.x)


def test_a_knapsack():
    rng = np.random.default_rng(0)
    weights, worths = rng.integers(5, 40, (2, 12))
    every = np.arange(2**12)[:, None] >> np.arange(12) & 1
    best = (every @ worths)[every @ weights <= 100].max()
    result = natevo.maximize(
        lambda x: worths @ list(x.values()),
        {f"item{i}": natevo.Integer(0, 1) for i in range(12)},
        constraints=LinearConstraint(weights, ub=100),
        target=best,
        max_evals=20000,
        seed=1,
    )
    assert (result.fun, result.violation) == (best, 0)


def test_constraints_on_typed_variables():
    variables = {"n": natevo.Integer(0, 9), "x": natevo.Real(0.1, 9, log=True)}
    result = natevo.minimize(
        lambda p: p["n"] + p["x"] ** 2,
        variables | {"k": natevo.Choice(["ab", "abcd"])},
        constraints=at_least_0(lambda p: [p["n"] - 2.5, p["x"] * len(p["k"]) - 8]),
        max_evals=5000,
        seed=1,
    )
    assert result.x == {"n": 3, "x": pytest.approx(2), "k": "abcd"}
    with pytest.raises(ValueError, match="column of a Choice"):
        natevo.Optimizer({"k": natevo.Choice([5, 7])}, constraints=LinearConstraint([1], 6))


@pytest.mark.parametrize(
    ("constraint", "error", "words"),
    [
        (half_space, TypeError, "must be a LinearConstraint"),
        ({"type": ">=", "fun": half_space}, ValueError, '"eq" or "ineq"'),
        (at_least_0(lambda x: x[0] > 1), TypeError, "not True or False"),
        (at_least_0(lambda x: [1.0, x[0] > 1]), TypeError, "not True or False"),
        (at_least_0(lambda x: None), TypeError, "real numbers"),
        (at_least_0(lambda x: x[x > 2.9]), ValueError, "as at the start"),
        (LinearConstraint([1, 1], 0), ValueError, "a column for each"),
        (NonlinearConstraint(lambda x: x, [0, 0], 1), ValueError, "gives 3 values"),
        (NonlinearConstraint(half_space, 1, 0), ValueError, "no value meets"),
        (NonlinearConstraint(half_space, 0, 1, keep_feasible=True), ValueError, "only bounds"),
    ],
)
def test_a_bad_constraint_is_explained(constraint, error, words):
    with pytest.raises(error, match=words):
        natevo.minimize(sphere, X0, constraints=constraint, seed=1)


@pytest.mark.parametrize("feasible", [True, False])
def test_running_on_stays_finite(feasible):
    opt = natevo.Optimizer(X0, inequalities=1, seed=1)
    for _ in range(5000):
        X = opt.ask()
        assert np.isfinite(X).all()
        values = (X * X).sum(axis=1)
        opt.tell(values, inequalities=half_space(X.T) if feasible else -1 - values)
    assert opt.result.success == feasible


def test_minimize_resumes_across_restarts(tmp_path):
    options = {key: HS71[key] for key in ("bounds", "constraints")} | {"max_evals": 3000}
    whole = check_minimize_resumes(
        lambda x, _: HS71["fun"](x), HS71["x0"], [1, 77, 900, 2999], tmp_path / "run", **options
    )
    assert whole.restarts > 0


@every_method
def test_ask_and_tell_resumes(method):
    def step(opt, _):
        X = opt.ask()
        opt.tell((X * X).sum(axis=1), inequalities=half_space(X.T), equalities=X[:, 2] - 1)

    check_ask_and_tell_resumes(
        lambda: natevo.Optimizer(X0, method=method, inequalities=1, equalities=1, seed=1), step, 80
    )


def test_the_spring_example_reaches_the_published_weight():
    example = runpy.run_path(str(Path(__file__).parents[1] / "python/examples/spring_design.py"))
    for seed in range(3):
        result = example["design"](seed)
        assert result.success
        assert result.fun == pytest.approx(example["PUBLISHED"], abs=5e-7)
        assert min(example["simulate"](result.x).inequalities) >= -TOLERANCE
