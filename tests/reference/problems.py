"""Test functions. Each takes one point, or one point per row."""

import numpy as np


def sphere(X):
    return np.square(X).sum(axis=-1)


def ellipsoid(X):
    """Condition number 1e6."""
    return sphere(X * np.logspace(0, 3, np.shape(X)[-1]))


def k_tablet(X, k):
    """All but the first k variables are scaled by 100."""
    X = np.asarray(X)
    return sphere(X[..., :k]) + 1e4 * sphere(X[..., k:])


def rosenbrock(X):
    X = np.asarray(X)
    head, tail = X[..., :-1], X[..., 1:]
    return 100 * sphere(tail - head * head) + sphere(head - 1)


def rastrigin(X):
    X = np.asarray(X)
    return (X * X + 10 * (1 - np.cos(2 * np.pi * X))).sum(axis=-1)


def ic_sphere(X):
    """The sphere with an implicit constraint: +inf where any variable is negative."""
    return np.where(np.min(X, axis=-1) < 0, np.inf, sphere(X))[()]


def rotation(d, seed):
    """A uniformly random orthogonal matrix."""
    Q, R = np.linalg.qr(np.random.default_rng(seed).standard_normal((d, d)))
    return Q * np.sign(R.diagonal())


def rotated(function, d, seed):
    """The function x -> function(R x), for R = rotation(d, seed)."""
    R = rotation(d, seed)
    return lambda X: function(X @ R.T)
