"""The first model step of archive-nes, from explicit monomials and SciPy's SLSQP."""

import itertools
import math

import numpy as np
from scipy import optimize

FIRST_RADIUS = 0.7
BENDS = (0.02, 0.1)


def features(z, bend):
    """Every term, times its prior standard deviation."""
    products = [
        math.prod(factors) * math.sqrt(bend ** (degree - 2) / math.factorial(degree))
        for degree in (2, 3, 4)
        for factors in itertools.product(z, repeat=degree)
    ]
    likely = [(3e4, z), (40, z**2 / 2), (120 * bend, z**3 / 6), (5, np.array([z @ z / 2]))]
    return np.concatenate([products, *(math.sqrt(prior) * terms for prior, terms in likely)])


def fit(Z, changes, judged):
    """The posterior mean of each column's change, under the bend that suits the `judged` best."""
    (n, d), zz, fits = Z.shape, (Z * Z).sum(axis=1), []
    for bend in BENDS:
        F = np.array([features(z, bend) for z in Z])
        K = F @ F.T + np.diag(0.01 * (bend * zz**2 * (1 + bend * zz)) ** 2)
        dual = np.linalg.solve(K, changes)
        surprise = (n - d) * np.log((dual * changes)[:, judged].sum()) + np.linalg.slogdet(K)[1]
        fits.append((surprise, bend, F.T @ dual))
    _, bend, coefficients = min(fits, key=lambda entry: entry[0])
    return lambda z: features(z, bend) @ coefficients


def least_squares_step(X, residuals, inequalities, centre, sigma, bounds):
    """The model's best point near row `centre`, and the model's sum of squares as a function."""
    Y, r = np.hstack([residuals, inequalities]), residuals.shape[1]
    scale, others = FIRST_RADIUS * sigma, np.arange(len(X)) != centre
    change = fit((X - X[centre])[others] / scale, (Y - Y[centre])[others], slice(r))

    def outputs(x):
        return Y[centre] + change((x - X[centre]) / scale)

    def value(x):
        return (outputs(x)[:r] ** 2).sum()

    def limits(x):
        return np.append(outputs(x)[r:], 1 - (((x - X[centre]) / scale) ** 2).sum())

    constraints = {"type": "ineq", "fun": limits}
    found = optimize.minimize(value, X[centre], bounds=bounds, constraints=constraints, tol=1e-12)
    return found.x, value
