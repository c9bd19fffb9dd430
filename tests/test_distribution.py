"""The public Gaussian, and searches with a user's own distribution."""

import pickle
import runpy
from pathlib import Path

import natevo
import numpy as np
import pytest
import scipy.special
import scipy.stats

from tests.methods import advance
from tests.reference import fisher, gaussian
from tests.reference.problems import sphere

MIXTURE = runpy.run_path(Path(__file__).parents[1] / "python/examples/gaussian_mixture.py")


def random_gaussian(d):
    rng = np.random.default_rng(d)
    A = rng.standard_normal((d, 2 * d))
    return natevo.Gaussian(rng.standard_normal(d), A @ A.T)


def finite_differences(distribution, log_pdf, step=1e-6):
    theta, columns = distribution.parameters.copy(), []
    for shift in step * np.eye(len(theta)):
        distribution.parameters = theta + shift
        above = log_pdf()
        distribution.parameters = theta - shift
        columns.append((above - log_pdf()) / (2 * step))
    distribution.parameters = theta
    return np.column_stack(columns)


@pytest.mark.parametrize("d", [1, 2, 5, 13])
def test_scores_are_the_gradient_of_the_log_density(d):
    dist = random_gaussian(d)
    Z = dist.sample(21, seed=1)
    expected = scipy.stats.multivariate_normal(dist.mean, dist.cov).logpdf(Z)
    np.testing.assert_allclose(dist.log_pdf(Z), expected, rtol=1e-11)
    differences = finite_differences(dist, lambda: dist.log_pdf(Z))
    np.testing.assert_allclose(dist.score(Z), differences, atol=1e-7)


def test_scores_match_the_reference_for_many_points():
    dist = random_gaussian(37)
    Z = dist.sample(1001, seed=1)
    expected = gaussian.scores(*gaussian.unpack(dist.parameters), Z)
    np.testing.assert_allclose(dist.score(Z), expected, atol=1e-11)


def test_samples_have_the_mean_and_covariance():
    dist = random_gaussian(4)
    Z = dist.sample(200_000, seed=1)
    np.testing.assert_allclose(Z.mean(axis=0), dist.mean, atol=0.03)
    np.testing.assert_allclose(np.cov(Z.T), dist.cov, atol=0.15)


def test_gaussian_pickles_exactly():
    dist = random_gaussian(3)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(dist)).parameters, dist.parameters)


def test_parameters_can_be_changed_in_place():
    dist = natevo.Gaussian([0, 0], np.eye(2))
    dist.parameters += 1
    dist.parameters[0] = 5
    np.testing.assert_array_equal(dist.mean, [5, 1])
    np.testing.assert_array_equal(dist.cov, [[4, 2], [2, 5]])


@pytest.mark.parametrize(
    "cov", [[[1, 2], [2, 1]], [[1, 0.5], [0, 1]], [[1, 0], [0, np.nan]], np.eye(3), [1, 1]]
)
def test_a_bad_covariance_is_an_error(cov):
    with pytest.raises(ValueError, match="cov"):
        natevo.Gaussian([0, 0], cov)


class Laplace:
    def __init__(self, d):
        self.parameters = np.concatenate([np.full(d, 3.0), np.zeros(d)])

    def sample(self, n, seed):
        centre, log_width = np.split(self.parameters, 2)
        return np.random.default_rng(seed).laplace(centre, np.exp(log_width), (n, len(centre)))

    def score(self, points):
        centre, log_width = np.split(self.parameters, 2)
        z = (points - centre) / np.exp(log_width)
        return np.hstack([np.sign(z) / np.exp(log_width), np.abs(z) - 1])


@pytest.mark.parametrize("method", ["auto", "search-gradient"])
def test_own_distribution_is_searched_on_a_copy(method):
    start = Laplace(3)
    result = natevo.minimize(lambda x: sphere(x - 1), start, method=method, seed=1)
    assert result.success
    np.testing.assert_allclose(result.distribution.parameters[:3], 1, atol=1e-6)
    np.testing.assert_array_equal(start.parameters, Laplace(3).parameters)


class Cauchy(Laplace):
    def sample(self, n, seed):
        centre, log_width = np.split(self.parameters, 2)
        noise = np.random.default_rng(seed).standard_cauchy((n, len(centre)))
        return centre + np.exp(log_width) * noise

    def score(self, points):
        centre, log_width = np.split(self.parameters, 2)
        z = (points - centre) / np.exp(log_width)
        return np.hstack([2 * z / np.exp(log_width), z * z - 1]) / np.tile(1 + z * z, 2)


class Bernoulli:
    def __init__(self, d):
        self.parameters = np.zeros(d)

    def sample(self, n, seed):
        return (
            np.random.default_rng(seed).logistic(size=(n, len(self.parameters))) < self.parameters
        )

    def score(self, points):
        return points - scipy.special.expit(self.parameters)


@pytest.mark.parametrize("seed", range(5))
def test_a_heavy_tailed_distribution_converges(seed):
    result = natevo.minimize(sphere, Cauchy(4), vectorized=True, seed=seed)
    assert result.success
    assert result.fun < 1e-15


@pytest.mark.parametrize("seed", range(5))
def test_a_discrete_distribution_that_settles_has_converged(seed):
    result = natevo.maximize(lambda x: x.cumprod().sum(), Bernoulli(20), seed=seed)
    assert (result.status, result.success, result.fun) == ("converged", True, 20)
    assert natevo.minimize(lambda x: 1.0, Bernoulli(20), seed=seed).status == "flat"


def test_the_public_gaussian_is_a_distribution_too():
    result = natevo.minimize(sphere, random_gaussian(3), target=1e-10, seed=1)
    assert (result.success, result.method) == (True, "nes")


@pytest.mark.parametrize("natural", [False, True])
def test_literal_steps_on_own_distribution(natural):
    literal = {"learning_rate": 0.01, "shaping": "raw", "baseline": False}
    method = natevo.NES(**literal, damping=0) if natural else natevo.SearchGradient(**literal)
    start = Laplace(2)
    optimizer = natevo.Optimizer(start, method=method, popsize=30, seed=1)
    X = advance(optimizer, sphere, 1)
    step = (fisher.natural_gradient if natural else fisher.search_gradient)(
        start.score(X), -sphere(X)
    )
    found = optimizer.result.distribution.parameters
    np.testing.assert_allclose(found, start.parameters + 0.01 * step, rtol=1e-10)


def test_own_distribution_resumes_exactly(tmp_path):
    optimizer = natevo.Optimizer(Laplace(2), seed=1)
    advance(optimizer, sphere, 5)
    optimizer.save(tmp_path / "run")
    copies = [natevo.Optimizer.load(tmp_path / "run", Laplace(2))]
    copies.append(pickle.loads(pickle.dumps(optimizer)))
    expected = advance(optimizer, sphere, 5)
    for other in copies:
        np.testing.assert_array_equal(advance(other, sphere, 5), expected)
    with pytest.raises(natevo.CheckpointError, match="distribution"):
        natevo.Optimizer.load(tmp_path / "run")


def test_a_score_of_the_wrong_shape_is_an_error_before_any_evaluation():
    class Short(Laplace):
        def score(self, points):
            return super().score(points)[:, 1:]

    with pytest.raises(ValueError, match=r"score has shape \(2, 3\)"):
        natevo.minimize(pytest.fail, Short(2))


@pytest.mark.parametrize("option", [{"method": "xnes"}, {"bounds": (0, 9)}, {"sigma0": 1}])
def test_options_that_do_not_apply_to_a_distribution_are_errors(option):
    with pytest.raises(ValueError, match="distribution"):
        natevo.minimize(sphere, Laplace(2), **option)


def test_mixture_example_has_the_right_scores():
    mixture = MIXTURE["Mixture"](np.array([[0.0, 1.0], [1.0, -1.0]]), 0.7)
    X = mixture.sample(9, 1)

    def log_pdf():
        weights, means, sigmas = mixture.unpack()
        return np.log(scipy.stats.norm.pdf(X[:, None], means, sigmas).prod(axis=2) @ weights)

    np.testing.assert_allclose(mixture.score(X), finite_differences(mixture, log_pdf), atol=1e-7)


@pytest.mark.parametrize("seed", range(3))
def test_mixture_example_finds_the_deepest_basin(seed):
    result = MIXTURE["search"](seed)
    assert result.success
    np.testing.assert_allclose(result.x, [3, 2], atol=1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_components_that_have_lost_their_weight_do_not_wreck_a_mixture(seed):
    start = MIXTURE["Mixture"](np.array([[0.0, 0.0], [-5.0, 5.0], [5.0, -5.0], [5.0, 5.0]]), 1.0)
    result = natevo.minimize(lambda X: sphere(X - 0.5), start, vectorized=True, seed=seed)
    assert result.success
    assert result.fun < 1e-20
