"""natevo.scipy.method keeps the contract of SciPy's own methods."""

import natevo
import numpy as np
import pytest
from scipy import optimize
from scipy.optimize import rosen


def solve(fun=rosen, x0=(-1, 2), options=(), **arguments):
    options = {"seed": 1, **dict(options)}
    return optimize.minimize(fun, x0, method=natevo.scipy.method, options=options, **arguments)


def test_it_is_the_run_of_minimize():
    options = {"method": "xnes", "sigma0": 0.3, "max_evals": 3000, "seed": 1}
    found, expected = solve(options=options), natevo.minimize(rosen, [-1, 2], **options)
    assert isinstance(found, optimize.OptimizeResult)
    assert (found.success, found.status) == (True, 0)
    for name in ("x", "fun", "nfev", "nit", "message"):
        np.testing.assert_equal(found[name], getattr(expected, name))


def test_args_and_a_function_that_gives_its_gradient():
    found = solve(lambda x, a: (((x - a) ** 2).sum(), 2 * (x - a)), args=3.0, jac=True)
    assert found.x == pytest.approx([3, 3], abs=1e-5)


@pytest.mark.parametrize(
    "bounds", [[(None, 0.5), (0, None)], optimize.Bounds([-np.inf, 0], [0.5, np.inf])]
)
def test_bounds_clip_the_start(bounds):
    assert solve(x0=[3, -3], bounds=bounds).x == pytest.approx([0.5, 0.25], abs=1e-5)


def test_constraints():
    found = solve(lambda x: x @ x, constraints={"type": "ineq", "fun": lambda x: x[0] + x[1] - 2})
    assert found.x == pytest.approx([1, 1], abs=1e-3)
    assert found.maxcv <= 1e-8


def test_both_kinds_of_callback():
    points, results = [], []

    def stop_at_five(intermediate_result):
        results.append(intermediate_result)
        if len(results) == 5:
            raise StopIteration

    whole = solve(callback=lambda xk: points.append(xk) or True)
    assert len(points) == whole.nit > 5
    stopped = solve(callback=stop_at_five)
    assert (stopped.success, stopped.status, stopped.nit) == (False, 99, 5)
    np.testing.assert_array_equal([result.x for result in results], points[:5])
    assert stopped.fun == results[-1].fun == rosen(stopped.x)


def test_limits():
    spent = solve(options={"maxfev": 17})
    assert (spent.status, spent.success, spent.nfev) == (1, False, 17)
    assert "maxfev" in spent.message
    short = solve(options={"maxiter": 3, "popsize": 6})
    assert (short.status, short.success, short.nit) == (2, False, 3)
    stepped = solve(options={"maxiter": 3})
    assert (stepped.status, stepped.nit) == (2, 3 * (len(stepped.x) + 1))
    assert solve(options={"maxfev": 1e6, "maxiter": 1e6}).nfev == solve().nfev


def test_tol():
    options = {"method": "xnes"}
    loose = solve(tol=1e-3, options=options)
    assert loose.success
    assert loose.nfev < solve(options=options).nfev
    assert loose.x == pytest.approx([1, 1], abs=0.02)


def test_unknown_options_warn_as_scipy_does():
    with pytest.warns(optimize.OptimizeWarning, match="xatol") as caught:
        assert solve(options={"xatol": 1e-3, "disp": 0, "from_a_later_scipy": None}).success
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.raises(TypeError, match="max_evals twice"):
        solve(options={"max_evals": 10, "maxfev": 20})


def test_a_generator_as_the_seed():
    first, second = (solve(options={"seed": None, "rng": np.random.default_rng(0)}) for _ in "12")
    assert first.seed == second.seed != solve().seed


def test_no_finite_value():
    found = solve(lambda x: np.nan)
    assert (found.success, found.status, found.x.tolist()) == (False, 3, [-1, 2])


def test_basinhopping():
    local = {"method": natevo.scipy.method, "bounds": [(-1, 0.5)] * 2, "options": {"seed": 1}}
    found = optimize.basinhopping(rosen, [0, 0], 3, stepsize=2, minimizer_kwargs=local, seed=1)
    assert found.x == pytest.approx([0.5, 0.25], abs=1e-5)
