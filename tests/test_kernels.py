"""The search gradient, the Fisher matrix and the solve, against NumPy."""

import natevo
import numpy as np
import pytest


def draw(n, p):
    rng = np.random.default_rng(n * p)
    return rng.standard_normal((n, p)), rng.standard_normal(n)


@pytest.mark.parametrize(
    ("n", "p"),
    [
        (1, 1),
        (7, 3),
        (3, 7),
        (64, 64),
        (195, 65),
        (511, 170),
        (90, 401),
        (50, 333),
        (1000, 257),
        (600, 530),
        (7003, 300),
    ],
)
def test_kernels_match_numpy(n, p):
    S, f = draw(n, p)
    F, g = S.T @ S / n, S.T @ f / n
    np.testing.assert_allclose(natevo.search_gradient(S, f), g, atol=1e-13)
    np.testing.assert_allclose(natevo.fisher_matrix(S), F, atol=1e-13)
    for damping in [0.1, 0] if n > p else [0.1]:
        expected = np.linalg.solve(F + damping * np.eye(p), g)
        np.testing.assert_allclose(natevo.natural_gradient(S, f, damping), expected, atol=1e-10)


@pytest.mark.parametrize(
    "layout", [np.asfortranarray, lambda S: np.repeat(S, 2, axis=1)[:, ::2], np.ndarray.tolist]
)
def test_the_layout_of_the_scores_does_not_matter(layout):
    S, f = draw(40, 9)
    np.testing.assert_allclose(natevo.fisher_matrix(layout(S)), natevo.fisher_matrix(S), atol=1e-14)
    np.testing.assert_allclose(
        natevo.natural_gradient(layout(S), f), natevo.natural_gradient(S, f), atol=1e-14
    )


def test_the_solve_does_not_depend_on_the_units_of_the_parameters():
    S, f = draw(50, 6)
    units = np.logspace(-60, 60, 6)
    expected = natevo.natural_gradient(S, f)
    np.testing.assert_allclose(natevo.natural_gradient(S * units, f) * units, expected, rtol=1e-10)


@pytest.mark.parametrize(
    "spoil",
    [lambda S: S[:, [0, 1, 1]], lambda S: S * [1, 0, 1], lambda S: np.tile(S, 20) + np.eye(30, 60)],
    ids=["repeated column", "zero column", "too few samples"],
)
def test_a_singular_fisher_matrix_is_an_error(spoil):
    S, f = draw(30, 3)
    with pytest.raises(ValueError, match=r"singular.*damping"):
        natevo.natural_gradient(spoil(S), f)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (([[1, 2]], [1, 2]), "fitness"),
        (([[1], [2]], [1, np.nan]), "fitness"),
        (([[np.inf], [2]], [1, 2]), "scores"),
        (([1, 2], [1, 2]), "scores"),
        ((np.empty((0, 2)), []), "scores"),
        (([[1], [2]], [1, 2], -1), "damping"),
    ],
)
def test_bad_arguments_are_named(arguments, said):
    with pytest.raises(ValueError, match=said):
        natevo.natural_gradient(*arguments)
