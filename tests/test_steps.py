"""Every method follows its independent NumPy reference, sample for sample."""

import natevo
import numpy as np
import pytest

from tests import reference
from tests.reference import problems
from tests.reference.population import utilities

SEED = 7
INITIAL_STATE, METHOD_DRAWS = 1, 2  # channels of the seed


def first_axis(d):
    return natevo.standard_normal((1, d), SEED, channel=INITIAL_STATE)[0]


def walled_sphere(X):
    """Fails on one side only, so that no mirrored pair ties, which the references leave open."""
    return np.where(X[:, 0] < 0, np.inf, problems.sphere(X - 0.2))


def with_settings(cls, **settings):
    return lambda mean, sigma, popsize: cls(mean, sigma, popsize, **settings)


def crfmnes(mean, sigma, popsize):
    return reference.CRFMNES(mean, sigma, popsize, v=first_axis(len(mean)) / np.sqrt(len(mean)))


def r1nes(mean, sigma, popsize):
    v = first_axis(len(mean))
    return reference.R1NES(mean, sigma, popsize, v=v / np.linalg.norm(v))


def pair(settings, cls, **given):
    """Settings that the library and the reference take under the same names."""
    return settings(**given), with_settings(cls, **given)


DENSE = {
    "xnes": pair(natevo.XNES, reference.XNES),
    "xnes mirrored": pair(natevo.XNES, reference.XNES, mirrored=True),
    "xnes adaptive": (natevo.XNES(adapt_learning_rate=True), reference.XNESAdaptive),
    "nes": pair(natevo.NES, reference.NES, learning_rate=0.5, damping=0.2, max_step=9.0),
    "nes capped": pair(natevo.NES, reference.NES, learning_rate=1.0, damping=0.1, max_step=0.2),
    "enes": pair(natevo.ENES, reference.ENES, learning_rate=0.1),
    "search-gradient": pair(natevo.SearchGradient, reference.SearchGradient, learning_rate=0.01),
    "search-gradient raw": pair(
        natevo.SearchGradient,
        reference.SearchGradient,
        learning_rate=1e-7,
        shaping="raw",
        baseline=False,
    ),
}
LINEAR = {
    "snes": pair(natevo.SNES, reference.SNES),
    "snes mirrored": pair(natevo.SNES, reference.SNES, mirrored=True),
    "crfmnes": (natevo.CRFMNES(), crfmnes),
    "pgpe clipup": pair(natevo.PGPE, reference.PGPE, learning_rate=0.1, max_speed=0.15),
    "pgpe adam": pair(natevo.PGPE, reference.PGPE, optimizer="adam", learning_rate=0.05),
    "openai-es": pair(natevo.OpenAIES, reference.OpenAIES, learning_rate=0.05, weight_decay=0.01),
    "r1nes": (natevo.R1NES(), r1nes),
}


def follow(
    method, make_reference, d, popsize, generations=6, function=problems.rosenbrock, rtol=1e-9
):
    rng = np.random.default_rng(d)
    mean, sigma = rng.uniform(0.2, 1, d), rng.uniform(0.5, 1.5, d)
    optimizer = natevo.Optimizer(mean, sigma, method=method, popsize=popsize, seed=SEED)
    expected = make_reference(mean, sigma, popsize)
    for generation in range(generations):
        draws = expected.noise_shape[0]
        z = natevo.standard_normal((draws, d), SEED, generation=generation)
        if expected.noise_shape[1] > d:
            t = natevo.standard_normal(draws, SEED, generation=generation, channel=METHOD_DRAWS)
            z = np.column_stack([z, t])
        X = optimizer.ask()
        np.testing.assert_allclose(X, expected.ask(z), rtol=rtol, atol=rtol)
        optimizer.tell(function(X))
        expected.tell(function(X))
        np.testing.assert_allclose(optimizer.mean, expected.mean, rtol=rtol, atol=rtol)
        np.testing.assert_allclose(optimizer.std, expected.std, rtol=rtol)


# These sizes reach both the primal and the dual solve, both forms of the matrix exponential, and
# every ragged edge of a SIMD tile.
@pytest.mark.parametrize(
    ("d", "popsize"), [(2, 8), (3, 50), (7, 6), (9, 230), (10, 10), (35, 14), (67, 8)]
)
@pytest.mark.parametrize("name", [*DENSE, *LINEAR])
def test_follows_reference(name, d, popsize):
    follow(*(DENSE | LINEAR)[name], d, popsize)


@pytest.mark.parametrize("name", ["xnes", "enes"])
def test_dense_follows_reference_across_blocks(name):
    follow(*DENSE[name], 530, 12, generations=2)


@pytest.mark.parametrize(("d", "popsize"), [(5003, 12), (150_001, 32)])
@pytest.mark.parametrize("name", LINEAR)
def test_linear_follows_reference_within_the_cache_and_beyond(name, d, popsize):
    follow(*LINEAR[name], d, popsize, generations=3, function=problems.sphere, rtol=1e-8)


@pytest.mark.parametrize("name", ["snes", "r1nes"])
def test_linear_follows_reference_with_too_many_draws_to_keep(name):
    follow(*LINEAR[name], 530_001, 32, generations=1, function=problems.sphere, rtol=1e-8)


@pytest.mark.parametrize(("d", "popsize"), [(1, 10), (4, 60)])
def test_literal_nes_is_the_four_steps(d, popsize):
    method = natevo.NES(learning_rate=0.02, shaping="raw", baseline=False, damping=0)
    follow(
        method,
        with_settings(reference.LiteralNES, learning_rate=0.02),
        d,
        popsize,
        function=problems.sphere,
    )


def test_crfmnes_follows_reference_through_its_phases_and_failures():
    follow(*LINEAR["crfmnes"], 8, 12, generations=60, function=walled_sphere, rtol=1e-6)


@pytest.mark.parametrize("function", [problems.rosenbrock, walled_sphere])
@pytest.mark.parametrize(("d", "popsize"), [(2, 8), (5, 12), (12, 30)])
def test_fmnes_follows_reference(d, popsize, function):
    # With more draws than variables no eigenvalue repeats, so the axes are well defined.
    follow(
        natevo.FMNES(), reference.FMNES, d, popsize, generations=12, function=function, rtol=1e-7
    )


@pytest.mark.parametrize("popsize", [10, 97, 1000])
@pytest.mark.parametrize(
    "spread",
    [
        lambda u: u - 0.5,
        lambda u: 1 + 1e-12 * u,
        lambda u: np.where(u < 0.2, np.inf, 1 + 1e-9 * u),
        lambda u: np.sign(u - 0.5) * 10.0 ** (600 * abs(u - 0.5) - 150),
        lambda u: np.round(3 * (u - 0.5)),
    ],
    ids=["both signs", "close together", "with failures", "all magnitudes", "ties and -0"],
)
def test_values_count_only_by_their_ranks(popsize, spread):
    values = spread(np.random.default_rng(popsize).random(popsize))
    by_rank = utilities(popsize)
    shared = [by_rank[np.sort(values) == value].mean() for value in values]
    optimizer = natevo.Optimizer(np.zeros(3), 1, method="snes", popsize=popsize, seed=SEED)
    X = optimizer.ask()
    optimizer.tell(values)
    np.testing.assert_allclose(optimizer.mean, shared @ X, atol=1e-14)
