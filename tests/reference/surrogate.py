"""A model step of archive-nes in a ball, from explicit monomials and SciPy's SLSQP."""

import itertools
import math

import numpy as np
from scipy import optimize


def features(z, bend):
    """Every term, times its prior standard deviation."""
    products = [
        math.prod(factors) * math.sqrt(bend ** (degree - 2) / math.factorial(degree))
        for degree in (2, 3, 4)
        for factors in itertools.product(z, repeat=degree)
    ]
    likely = [(3e4, z), (40, z**2 / 2), (120 * bend, z**3 / 6), (5, np.array([z @ z / 2]))]
    return np.concatenate([products, *(math.sqrt(prior) * terms for prior, terms in likely)])


def fit(Z, changes, bend):
    """The posterior mean of each column's change."""
    F, zz = np.array([features(z, bend) for z in Z]), (Z * Z).sum(axis=1)
    errors = 0.01 * (bend * zz**2 * (1 + bend * zz)) ** 2
    coefficients = F.T @ np.linalg.solve(F @ F.T + np.diag(errors), changes)
    return lambda z: features(z, bend) @ coefficients


def least_squares_step(X, residuals, inequalities, centre, radius, bend, bounds=None):
    """The model's best point within the radius of row `centre`."""
    Y, r = np.hstack([residuals, inequalities]), residuals.shape[1]
    others = np.arange(len(X)) != centre
    change = fit((X - X[centre])[others] / radius, (Y - Y[centre])[others], bend)

    def outputs(x):
        return Y[centre] + change((x - X[centre]) / radius)

    def value(x):
        return (outputs(x)[:r] ** 2).sum()

    def limits(x):
        return np.append(outputs(x)[r:], 1 - (((x - X[centre]) / radius) ** 2).sum())

    options = {"bounds": bounds, "constraints": {"type": "ineq", "fun": limits}, "tol": 1e-14}
    return optimize.minimize(value, X[centre], jac="3-point", **options).x
