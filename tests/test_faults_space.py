"""Bounds, scales and sizes of the variables, with every method."""

import resource

import natevo
import numpy as np
import pytest

from tests.methods import DENSE, Recorder, advance, every_linear_method, every_method
from tests.reference.problems import sphere


def solve(function, x0, sigma0=None, **options):
    return natevo.minimize(function, x0, sigma0, seed=1, vectorized=True, **options)


@every_method
def test_variables_of_very_different_size(method):
    optimum = np.array([3e-9, 2e9, 5.0])
    result = solve(lambda X: sphere(X / optimum - 1), [1e-9, 1e9, 1], method=method)
    assert result.success
    np.testing.assert_allclose(result.x, optimum, rtol=1e-6)


@every_method
@pytest.mark.parametrize(
    ("optimum", "sigma0"), [(1e8, None), (1, 1e-6), (1, 1e6)], ids=["far", "narrow", "wide"]
)
def test_a_start_at_the_wrong_scale(method, optimum, sigma0):
    result = solve(lambda X: sphere(X - optimum), np.zeros(3), sigma0, method=method)
    assert result.success
    np.testing.assert_allclose(result.x, optimum, rtol=1e-6)


@every_method
def test_huge_numbers_as_open_bounds(method):
    result = solve(lambda X: sphere(X - 1), np.zeros(3), bounds=(-1e20, 1e20), method=method)
    assert result.success
    np.testing.assert_allclose(result.x, 1, rtol=1e-6)


def run_on(method, dtype):
    optimizer = natevo.Optimizer([1, 2, 3], 1, method=method, dtype=dtype, seed=1)
    for _ in range(20_000):
        X = optimizer.ask()
        assert np.isfinite(X).all()
        optimizer.tell(np.square(X, dtype=float).sum(axis=1))
    assert optimizer.stop == "converged"
    assert optimizer.result.fun < 1e-12


@every_method
def test_running_on_past_convergence(method):
    run_on(method, np.float64)


@every_linear_method
def test_running_on_past_convergence_in_float32(method):
    run_on(method, np.float32)


@every_method
@pytest.mark.parametrize("d", [1, 2])
def test_one_or_two_variables(method, d):
    if d == 1 and method in ("fmnes", "r1nes", "crfmnes", "lm-nes"):
        with pytest.raises(ValueError, match='use "xnes"'):
            solve(sphere, [3.0], method=method)
    else:
        result = solve(lambda X: sphere(X - 1), [3.0] * d, method=method)
        assert result.success
        np.testing.assert_allclose(result.x, 1, atol=1e-6)


@every_method
def test_a_thousand_variables_stay_in_their_box(method):
    optimizer = natevo.Optimizer(
        np.full(1000, 0.5), 0.5, bounds=(0, 1), method=method, popsize=12, seed=1
    )
    X = advance(optimizer, sphere, 3)
    assert X.shape == (12, 1000)
    assert X.min() >= 0
    assert X.max() <= 1


@every_method
@pytest.mark.parametrize("popsize", [2, 3, 4, 7, 3000])
def test_any_population_works_or_names_one_that_does(method, popsize):
    def attempt(size):
        budget = max(15_000, 100 * size)
        return solve(sphere, [3, 3, 3], 1, method=method, popsize=size, max_evals=budget)

    try:
        result = attempt(popsize)
    except ValueError as error:
        words = str(error).replace("use ", "at least ").split("at least ")
        result = attempt(int(words[-1].split()[0]))
    assert result.fun < 1e-3
    assert not result.success or result.fun < 1e-8


@pytest.mark.parametrize("method", DENSE)
def test_a_full_covariance_that_cannot_fit_is_refused_before_it_is_made(method):
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with pytest.raises(ValueError, match=r"100000 variables.*GiB.*snes"):
        natevo.Optimizer(np.zeros(100_000), method=method)
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < 2 * peak


def test_a_fisher_matrix_that_cannot_fit_is_refused():
    with pytest.raises(ValueError, match=r"GiB.*snes"):
        natevo.Optimizer(np.zeros(400), method=natevo.NES(damping=0))


BOXES = {
    "corner": ([0.5] * 3, (0, 1), [1, 0, 1]),
    "face": ([0.5] * 3, [(0, 1), (-3, 3), (0, 3)], [1, -2, 2]),
    "start on the bounds": ([0, 3, -5], [(0, 3), (-3, 3), (-5, 5)], [2, -2, 2]),
    "one-sided": ([0, 1, 5], [(None, 1), (0, np.inf), (None, None)], [1, 0, 2]),
    "pinned": ([0, 0.1, 0], [(-3, 3), (0.1, 0.1), (-1, 1)], [2, 0.1, 1]),
}


@every_method
@pytest.mark.parametrize(("x0", "bounds", "optimum"), BOXES.values(), ids=BOXES)
def test_bounds_always_hold(method, x0, bounds, optimum):
    objective = Recorder(lambda X: sphere(X - [2, -2, 2]))
    result = solve(objective, x0, bounds=bounds, method=method)
    assert result.success
    np.testing.assert_allclose(result.x, optimum, atol=1e-5)
    np.testing.assert_allclose(result.mean, optimum, atol=1e-5)
    np.testing.assert_allclose(result.history.mean[-1], optimum, atol=1e-5)
    assert objective.function(result.x) == result.fun
    low, high = np.broadcast_to(np.array(bounds, dtype=float), (3, 2)).T
    points = np.vstack(objective.points)
    assert not (points < low).any()
    assert not (points > high).any()


@every_linear_method
def test_float32_points_keep_to_bounds_that_it_cannot_represent(method):
    objective = Recorder(lambda X: sphere(X - [2, -2, 2]))
    solve(objective, [0.2] * 3, bounds=(0.1, 0.3), method=method, dtype="float32", max_evals=3000)
    points = np.vstack(objective.points)
    assert points.dtype == np.float32
    assert 0.1 <= float(points.min()) < 0.11
    assert 0.29 < float(points.max()) <= 0.3


@every_method
def test_all_variables_pinned_costs_one_evaluation(method):
    result = solve(sphere, [1, 2], bounds=[(1, 1), (2, 2)], method=method, max_evals=100)
    assert (result.nfev, result.fun, result.success) == (1, 5, True)


@pytest.mark.parametrize(
    ("x0", "bounds", "said"),
    [
        ([5, 0, 0], (-1, 1), r"x0\[0\] is 5.*-1, 1"),
        ([0, 0, 0], [(-1, 1), (1, -1), (-1, 1)], "1, -1"),
        ([0, 0, 0], [(-1, 0, 1)] * 3, r"\(3, 3\)"),
        ([0, 2], ([-1, -1], [1, 1]), "-1, -1"),
        ([0, 0, 0], [(-1, 1), (-1, 1)], "2"),
        ([0, 0, 0], (np.nan, 1), "nan"),
    ],
)
def test_bad_bounds_show_how_they_were_read(x0, bounds, said):
    with pytest.raises(ValueError, match=said):
        natevo.Optimizer(x0, bounds=bounds)
