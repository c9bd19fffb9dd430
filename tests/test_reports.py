"""Problems that users of other optimisers reported, rewritten with made-up data."""

import natevo
import numpy as np
from scipy import optimize


def expect(fun, x0, best, tol, budget, scipy_evals=None, seeds=10, unlimited=True, **problem):
    """Every seed ends within tol of best and says success, without a budget and with one. The
    median seed sees a right point within 10 times the whole run of SciPy's cheapest method."""

    def is_right(x, value):
        for constraint in problem.get("constraints", ()):
            g = np.asarray(constraint["fun"](x), float)
            if not (abs(g) if constraint["type"] == "eq" else -g).max() <= 1e-6:
                return False
        return np.ravel(value)[0] <= best + tol

    def first_right_point(seed, max_evals):
        right = []

        def watched(x):
            value = fun(x)
            right.append(True in right[-1:] or is_right(x, value))
            return value

        with np.errstate(all="ignore"):
            result = natevo.minimize(watched, x0, seed=seed, max_evals=max_evals, **problem)
            assert is_right(result.x, fun(result.x)), (seed, max_evals, result)
        assert result.success, (seed, max_evals, result)
        return right.index(True) + 1

    budgets = [None] * unlimited + [budget] * bool(budget)
    firsts = [first_right_point(seed, max_evals) for max_evals in budgets for seed in range(seeds)]
    assert scipy_evals is None or np.median(firsts) <= 10 * scipy_evals


def equality(fun):
    return {"type": "eq", "fun": fun}


def inequality(fun):
    return {"type": "ineq", "fun": fun}


def test_tiny_saturation_curve():
    """4.7921257e-14, by a scan and Brent's method over the rate, with the two linear terms solved
    exactly. Some seeds spend their budget in a valley without an end, and must then say so."""
    t = np.concatenate([np.arange(1, 10) * 10.0**k for k in range(-6, -2)] + [[1e-2]])
    y = 9.2e-7 * t / (t + 1.7e-4)

    def misfit(p):
        e = p[0] * np.exp(-p[1] * t) - p[2] - y
        return e @ e

    with np.errstate(all="ignore"):
        results = [natevo.minimize(misfit, [1, 1, 1], max_evals=10000, seed=s) for s in range(10)]
    assert all(result.fun <= 4.7921257e-14 + 4.8e-17 for result in results if result.success)
    assert sum(result.success for result in results) >= 3


def test_float32_baseline_1e16():
    """59.659883, the chi-square at the data's mean, computed in float64."""
    y = np.random.default_rng(2).normal(9e15, 1.8e15, 60).astype(np.float32)
    error = np.full(60, 1.8e15, np.float32)
    expect(lambda p: (((y - float(p[0])) / error) ** 2).sum(), [5e15], 59.659883, 1e-3, 2000, 148)


def test_min_variance_at_vertex():
    """7.6e-4 at (1, 0, 0, 0, 0), by the KKT conditions: each covariance with asset 0 exceeds its
    variance."""
    beta = np.array([1, 1.15, 1.08, 1.24, 1.19])
    cov = 7.4e-4 * np.outer(beta, beta) + np.diag([2, 58, 6, 20, 27]) * 1e-5

    def variance(w):
        return w[None, :] @ cov @ w[:, None]  # a 1 by 1 array

    limits = {"bounds": [(0, None)] * 5, "constraints": [equality(lambda w: w.sum() - 1)]}
    expect(variance, [0.2] * 5, 7.6e-4, 7.6e-8, 10000, 17, **limits)


def test_constant_on_sphere():
    """0.5 at every feasible point, by inspection."""
    limits = {"bounds": [(0, None)] * 5, "constraints": [equality(lambda x: x @ x - 1)]}
    expect(lambda x: x @ x / 2, [0.2] * 5, 0.5, 1e-6, 10000, 29, **limits)


def test_many_linear_limits():
    """-242.954569, minus the square of the largest feasible x[6] that linprog finds."""
    rng, unit = np.random.default_rng(7), np.eye(14)
    start = rng.choice([0.99, 1.29, 4.99, 6.99, 8.99, 11.99], 14)
    i, j = np.triu_indices(14, 1)
    pairs = rng.choice(len(i), 60, replace=False)
    gaps = unit[i[pairs]] - unit[j[pairs]]
    gaps *= np.where(gaps @ start < 0, -1, 1)[:, None]
    rows, least = (
        np.vstack([unit, -unit, gaps]),
        np.r_[0.7 * start, -1.3 * start, 0.5 * (gaps @ start)],
    )
    rules = [inequality(lambda x: rows @ x - least)]
    expect(lambda x: -(x[6] ** 2), start, -242.954569, 0.0243, 5000, 30, seeds=5, constraints=rules)


def test_floor_100_separate():
    """-2000 with every variable at -20, by inspection; the budget is 10 times SLSQP's 404
    evaluations."""
    floor = [inequality(lambda x: x + 20)]
    expect(
        np.sum, np.zeros(100), -2000, 0.2, 4040, 404, seeds=3, unlimited=False, constraints=floor
    )


def test_chained_equalities_150():
    """At most 6.2324586, the local minimum that SLSQP and trust-constr reach; all ones is feasible
    and gives 0."""

    def chain(x):
        a, b, c = x[:-2], x[1:-1], x[2:]
        return 3 * b**3 + 4 * b + 2 * c + np.sin(b - c) * np.sin(b + c) - a * np.exp(a - b) - 8

    limits = {"bounds": [(-5, 5)] * 150, "constraints": [equality(chain)]}
    expect(optimize.rosen, np.tile([-1.2, 1], 75), 6.2324586, 1e-3, None, 2121, seeds=1, **limits)
