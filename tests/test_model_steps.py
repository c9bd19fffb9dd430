"""The single steps of archive-nes, and the changes between them and generations."""

import natevo
import numpy as np
import pytest
from scipy import optimize
from scipy.optimize import LinearConstraint

from tests.reference import surrogate
from tests.reference.population import expected_norm
from tests.resuming import check_minimize_resumes

T = np.linspace(0, 4, 30)


def decay(p):
    return p[0] * np.exp(-p[1] * T) + p[2] - (2 * np.exp(-1.3 * T) + 0.5 + 0.01 * np.sin(40 * T))


def hs71(x):
    value = x[0] * x[3] * x[:3].sum() + x[2]
    return natevo.Outcome(value, inequalities=[x.prod() - 25], equalities=[x @ x - 40])


def ackley(x):
    return (
        20
        + np.e
        - 20 * np.exp(-0.2 * np.sqrt(np.mean(x * x)))
        - np.exp(np.cos(2 * np.pi * x).mean())
    )


def median_cost(solve, seeds=9):
    results = [solve(seed) for seed in range(seeds)]
    assert all(result.status == "target" for result in results)
    return np.median([result.nfev for result in results])


def outputs_of(outcome, x0, sigma, count, **options):
    """A run's points, their residuals and inequalities, and its result."""
    points = []
    result = natevo.least_squares(
        lambda x: points.append(x.copy()) or outcome(x),
        x0,
        sigma,
        max_evals=count,
        seed=1,
        **options,
    )
    residuals = np.array([outcome(x).residuals for x in points])
    room = np.array([outcome(x).inequalities for x in points]).reshape(count, -1)
    return np.array(points), residuals, room, result


@pytest.mark.parametrize("limit", ["none", "bound", "constraint"])
@pytest.mark.parametrize("sigma", [0.3, 2.0], ids=["at the edge", "inside"])
def test_the_first_step_is_the_best_point_of_the_reference_model(sigma, limit):
    def outcome(x):
        residuals = [np.sin(x[0]) - 0.6, x[1] + 0.1 * x[0] ** 2 - 0.2, x[2] + 0.5, 0.3]
        room = [0.1 - x[0] + x[2]] if limit == "constraint" else []
        return natevo.Outcome(residuals=residuals, inequalities=room)

    bounds = [(-9, 0.05 if limit == "bound" else 9), (-9, 9), (-9, 9)]
    X, residuals, room, _ = outputs_of(outcome, np.zeros(3), sigma, 5, bounds=bounds)
    # Constraints have no weights before the first step, so it starts at x0.
    centre = 0 if limit == "constraint" else (residuals[:4] ** 2).sum(axis=1).argmin()
    data = X[:4], residuals[:4], room[:4], centre
    best = surrogate.least_squares_step(*data, 0.7 * sigma, 0.02, bounds)
    assert X[4] == pytest.approx(best, abs=0.01)


def test_later_steps_follow_the_curved_reference_model():
    def outcome(x):
        return natevo.Outcome(residuals=[np.exp(x[0]) - 9, x[0] ** 2 - 3])

    X, residuals, room, result = outputs_of(outcome, [1.0], 0.5, 7)
    radii = result.history.step_size[-5:] * expected_norm(1)
    for k, radius in enumerate(radii, start=2):
        centre = (residuals[:k] ** 2).sum(axis=1).argmin()
        data = X[:k], residuals[:k], room[:k], centre
        # The prior has moved by at most three rungs.
        bends = [0.02 / 6**rung for rung in range(4)] + [0.1 / 6**rung for rung in range(3)]
        steps = np.ravel([surrogate.least_squares_step(*data, radius, bend) for bend in bends])
        assert abs(steps - X[k]).min() < 0.02 * abs(X[k] - X[centre])


@pytest.mark.parametrize("d", [1, 4, 12, 30])
def test_linear_least_squares_take_few_more_evaluations_than_slopes(d):
    rng = np.random.default_rng(d)
    A, b = rng.standard_normal((3 * d, d)), rng.standard_normal(3 * d)
    target = np.linalg.lstsq(A, b)[1][0] * (1 + 1e-8)
    result = natevo.least_squares(lambda x: A @ x - b, np.zeros(d), target=target, seed=1)
    assert result.status == "target"
    assert result.nfev <= 2 * d + 5


@pytest.mark.parametrize("exact", [False, True], ids=["modelled", "linear"])
@pytest.mark.parametrize("seed", range(8))
def test_quadratic_programs_from_an_infeasible_start(seed, exact):
    rng, d = np.random.default_rng(seed), 2 + seed
    root, centre = rng.standard_normal((2 * d, d)), 2 * rng.standard_normal(d)
    A, inside = rng.standard_normal((2 * d, d)), rng.uniform(-1, 1, d)
    # The first row is an equality, and the last repeats the one before it.
    A[-1] = A[-2]
    low, high = A @ inside - 0.3, np.full(2 * d, np.inf)
    low[0] = high[0] = A[0] @ inside

    def fun(x):
        return ((root @ (x - centre)) ** 2).sum()

    linear = LinearConstraint(A, low, high)
    parts = [
        LinearConstraint(A[rows], low[rows], high[rows]) for rows in (slice(1), slice(1, None))
    ]
    expected = optimize.minimize(fun, inside, bounds=[(-2, 2)] * d, constraints=parts, tol=1e-12)
    limits = linear if exact else optimize.NonlinearConstraint(lambda x: A @ x, low, high)
    result = natevo.minimize(fun, np.zeros(d), bounds=(-2, 2), constraints=limits, seed=seed)
    assert result.success
    assert result.fun == pytest.approx(expected.fun, rel=1e-6)
    assert result.nfev < 30 * (d + 1)


def test_a_fit_needs_fewer_evaluations_than_scipy():
    calls = []
    peer = optimize.least_squares(lambda p: calls.append(p) or decay(p), np.ones(3), gtol=1e-6)
    options = {"target": 2 * peer.cost * (1 + 1e-6)}
    assert median_cost(
        lambda seed: natevo.least_squares(decay, np.ones(3), seed=seed, **options)
    ) < len(calls)


def test_hock_and_schittkowski_71():
    options = {"bounds": (1, 5), "target": 17.01402}
    assert median_cost(lambda seed: natevo.minimize(hs71, [1, 5, 5, 1], seed=seed, **options)) < 35


def test_generations_use_the_residuals_too():
    options = {"popsize": 6, "target": natevo.least_squares(decay, np.ones(3)).fun * (1 + 1e-8)}
    by_residuals = median_cost(lambda s: natevo.least_squares(decay, np.ones(3), seed=s, **options))
    by_value = median_cost(
        lambda s: natevo.minimize(lambda p: decay(p) @ decay(p), np.ones(3), seed=s, **options)
    )
    assert 1.5 * by_residuals < by_value


@pytest.mark.parametrize("d", [2, 5, 10])
def test_a_smooth_run_ends_soon_after_eight_digits(d):
    values = []
    result = natevo.minimize(
        lambda x: values.append(1 + optimize.rosen(x)) or values[-1], np.zeros(d), seed=1
    )
    assert result.success
    assert result.nfev < 3 * np.argmax(np.array(values) < 1 + 1e-8)


@pytest.mark.parametrize("d", [2, 5])
def test_steps_do_not_settle_for_the_nearest_of_many_minima(d):
    starts = np.random.default_rng(d).uniform(-5, 5, (9, d))
    values = [natevo.minimize(ackley, x, bounds=(-5, 5), seed=s).fun for s, x in enumerate(starts)]
    assert np.median(values) < 1e-8


@pytest.mark.parametrize("seed", range(3))
def test_steps_come_to_an_end_at_a_flat_minimum_of_zero(seed):
    def price(x):
        return (2 * x[0] ** 3 * x[1] - x[1] ** 3) ** 2 + (6 * x[0] - x[1] ** 2 + x[1]) ** 2

    result = natevo.minimize(price, [0.3, -0.4], max_evals=6000, restarts=0, seed=seed)
    assert result.status == "converged"
    assert result.success
    assert result.fun < 1e-18


def test_hills_triple_the_population():
    result = natevo.minimize(ackley, [3.3, -2.2], bounds=(-5, 5), seed=1)
    assert np.bincount(result.evaluations.generation).max() == 12


@pytest.mark.parametrize(
    "fun",
    [
        lambda x: x[0] ** 2 + 100 * np.linalg.norm(x[1:] - x[0]),
        lambda x: np.abs(x - 0.1).max(),
        lambda x: np.floor(3 * np.abs(x)).sum(),
    ],
    ids=["ridge", "kinks", "stairs"],
)
def test_generations_take_over_where_the_model_fails(fun):
    options = {"target": 1e-7, "max_evals": 10_000}
    assert median_cost(lambda s: natevo.minimize(fun, [3, -2, 1, 2], seed=s, **options), 3) < 3000


@pytest.mark.parametrize("factor", [1e-200, 1e200])
def test_the_size_of_the_values_does_not_matter(factor):
    options = {"target": factor * 1e-8, "x0": np.zeros(3)}
    assert (
        median_cost(
            lambda seed: natevo.minimize(lambda x: factor * optimize.rosen(x), seed=seed, **options)
        )
        < 150
    )


@pytest.mark.parametrize(
    ("fun", "x0", "options"),
    [
        (hs71, [1, 5, 5, 1], {"bounds": (1, 5)}),
        (lambda p: natevo.Outcome(residuals=decay(p)), np.ones(3), {}),
        (ackley, [3.3, -2.2], {"bounds": (-5, 5)}),
        (lambda x: np.nan if x[0] > 1 else np.abs(x - 0.9).sum(), np.zeros(3), {}),
    ],
    ids=["constraints", "residuals", "hills", "kinks and failures"],
)
def test_steps_resume_to_the_bit(fun, x0, options, tmp_path):
    stops, path = range(1, 200, 3), tmp_path / "run"
    check_minimize_resumes(lambda x, _: fun(x), x0, stops, path, max_evals=250, **options)


@pytest.mark.parametrize(("d", "method"), [(300, "archive-nes"), (301, "crfmnes")])
def test_auto_models_constraints_among_more_variables(d, method):
    floor = LinearConstraint(np.ones(d), 0)
    assert natevo.Optimizer(np.ones(d), constraints=floor).method == method
