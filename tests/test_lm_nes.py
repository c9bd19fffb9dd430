"""The default for many variables: its steps, its counts, and its way back to the ranks."""

import pickle

import natevo
import numpy as np
import pytest

from tests import reference
from tests.methods import advance
from tests.reference.problems import rosenbrock, sphere
from tests.test_steps import SEED, first_axis, follow

D = 120
ROTATION = np.linalg.qr(np.random.default_rng(0).standard_normal((D, D)))[0]
X0 = np.random.default_rng(1).standard_normal(D)


def valley(X):
    """Smooth, coupled and not quadratic."""
    return 100 * sphere(np.diff(X)) + sphere(X) + 0.01 * sphere(X**2)


def kinked(X):
    return abs(np.diff(X)).sum(axis=1) + abs(X).sum(axis=1)


def solve(function, x0=X0, sigma0=0.5, **options):
    return natevo.minimize(function, x0, sigma0, seed=1, vectorized=True, **options)


@pytest.mark.parametrize(
    ("function", "d", "popsize", "generations", "stages"),
    [
        (valley, 60, 16, 125, {"gauge", "trial", "descent", "single", "mirrored", "line"}),
        (kinked, 12, 10, 36, {"mirrored", "ranks"}),
        (lambda X: valley(X / 1e4 - 1), 7, 20, 14, {"gauge", "line"}),
    ],
    ids=["smooth", "kinked", "narrow start"],
)
def test_follows_reference(function, d, popsize, generations, stages):
    made = []

    def make(mean, sigma, popsize):
        made.append(reference.LMNES(mean, sigma, popsize, v=first_axis(d) / np.sqrt(d)))
        return made[0]

    follow(natevo.LMNES(), make, d, popsize, generations, function, rtol=1e-6)
    assert stages <= set(made[0].stages)


@pytest.mark.parametrize("sigma0", [5e-3, 0.5, 50])
def test_a_sphere_takes_one_sweep_from_any_scale(sigma0):
    x0 = np.random.default_rng(0).standard_normal(2000)
    result = solve(sphere, x0, sigma0, target=2000e-6, max_evals=3.5 * 2000)
    assert (result.method, result.status) == ("lm-nes", "target")


def test_a_quartic_is_not_taken_for_a_kink():
    x0 = 1 + 0.025 * np.random.default_rng(0).standard_normal(1000)
    result = solve(rosenbrock, x0, target=rosenbrock(x0[None])[0] / 100, max_evals=10_000)
    assert result.status == "target"


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_scaled_axes_with_their_minimum_on_bounds(dtype):
    scales = np.logspace(0, 3, D)
    result = solve(lambda X: sphere(X * scales), abs(X0) + 1, bounds=(1, 9), dtype=dtype)
    assert result.success
    np.testing.assert_allclose(result.x, 1, atol=1e-2 if dtype is np.float32 else 1e-6)


@pytest.mark.parametrize("offset", [0, 100])
def test_ends_soon_after_the_minimum(offset):
    result = solve(lambda X: sphere(X - 1) + offset)
    assert result.success
    assert result.nfev < 25 * D
    np.testing.assert_allclose(result.x, 1, atol=1e-6)


def ackley(X):
    return 20 - 20 * np.exp(-0.2 * np.sqrt(sphere(X) / D)) + np.e - np.exp(np.cos(6.3 * X).mean(1))


def with_noise(level):
    rng = np.random.default_rng(2)
    return lambda X: sphere(X) * (1 + level * rng.standard_normal(len(X)))


@pytest.mark.parametrize(
    ("function", "truth"),
    [
        (with_noise(1e-4), sphere),
        (with_noise(1e-2), sphere),
        (lambda X: sphere(X).argsort().argsort(), sphere),
        (lambda X: abs(X @ ROTATION).sum(axis=1), None),
        (lambda X: sphere(X[:, :5]), None),
        (ackley, None),
    ],
    ids=["faint noise", "noise", "ranks", "kinks", "unused variables", "ripples"],
)
def test_keeps_up_with_crfmnes_where_values_mislead(function, truth):
    """In digits gained, since both converge linearly."""
    truth = truth or function
    options = {"max_evals": 60 * D, "restarts": 0}
    ends = [solve(function, method=m, **options).mean for m in ("lm-nes", "crfmnes")]
    ours, theirs = np.log(truth(X0[None]) / truth(np.array(ends)))
    assert ours > 0.8 * theirs


@pytest.mark.parametrize("function", [valley, kinked])
def test_a_copy_goes_on_alike_from_every_stage(function):
    straight = natevo.Optimizer(X0[:20], 0.5, method="lm-nes", bounds=(-3, 3), seed=SEED)
    copied = pickle.loads(pickle.dumps(straight))
    for _ in range(150):
        copied = pickle.loads(pickle.dumps(copied))
        np.testing.assert_array_equal(advance(copied, function, 1), advance(straight, function, 1))


def test_threads_and_single_rows_change_no_bit():
    one, two = (natevo.Optimizer(np.ones(40_000), seed=1, threads=n) for n in (1, 2))
    for _ in range(8):
        rows = np.vstack([one.ask(i, i + 1) for i in range(one.popsize)])
        np.testing.assert_array_equal(rows, advance(two, sphere, 1))
        one.tell(sphere(rows))


@pytest.mark.parametrize("out", [2, 4, 16])
def test_the_model_works_with_several_trials_out(out):
    """By ranks it takes over 60 D evaluations."""
    optimizer = natevo.Optimizer(X0, 0.5, seed=1)
    pending = [optimizer.suggest() for _ in range(out)]
    for _ in range(10 * D):
        trial = pending.pop(0)
        optimizer.observe(trial, np.logspace(0, 1, D) @ trial.x**2)
        pending.append(optimizer.suggest())
    assert optimizer.result.fun < 1e-6
