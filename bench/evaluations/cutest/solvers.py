"""natevo and its peers, with default steps and tolerances so tight that the budget ends a run."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import optimize

from .counting import Counted, Solver

PEERS = {
    "constrained": ["cobyqa", "slsqp", "cobyla"],
    "squares": ["dfo-ls", "least_squares"],
    "smooth": ["bobyqa", "cobyqa", "slsqp", "l-bfgs-b", "nelder-mead", "cma"],
    "wide": ["bobyqa", "slsqp", "l-bfgs-b", "cma"],
    "squares-noisy": ["dfo-ls", "least_squares"],
    "smooth-noisy": ["bobyqa", "slsqp", "nelder-mead", "cma"],
}


def with_natevo(c: Counted) -> None:
    import natevo

    p = c.problem
    options = {"bounds": optimize.Bounds(p.low, p.high), "max_evals": c.budget, "seed": c.seed}

    def simulate(x: np.ndarray) -> natevo.Outcome:
        value, inequalities, equalities, _ = c(x)
        return natevo.Outcome(value, inequalities=inequalities, equalities=equalities)

    if c.squares:
        natevo.least_squares(c.residuals, p.x0, **options)
    else:
        natevo.minimize(simulate if c.constraints() else c.objective, p.x0, **options)


def with_scipy(method: str, **options: Any) -> Solver:
    def solve(c: Counted) -> None:
        p = c.problem
        extra = {"constraints": c.constraints()} if c.constraints() else {}
        bounds = optimize.Bounds(p.low, p.high)
        optimize.minimize(c.objective, p.x0, method=method, bounds=bounds, options=options, **extra)

    return solve


def with_nlopt(method: str) -> Solver:
    def solve(c: Counted) -> None:
        import nlopt

        p = c.problem
        solver = nlopt.opt(getattr(nlopt, method), len(p.x0))
        solver.set_min_objective(lambda x, _: c.objective(x))
        solver.set_lower_bounds(p.low)
        solver.set_upper_bounds(p.high)
        for i in range(p.inequalities):
            solver.add_inequality_constraint(lambda x, _, i=i: -c(x).inequalities[i])
        for i in range(p.equalities):
            solver.add_equality_constraint(lambda x, _, i=i: c(x).equalities[i])
        solver.set_xtol_rel(1e-13)
        solver.set_maxtime(5)
        solver.optimize(p.x0)

    return solve


def _free_part(
    c: Counted,
) -> tuple[Callable[[Any], np.ndarray], np.ndarray, np.ndarray, np.ndarray]:
    """For peers that cannot pin a variable: a map to the whole point, x0 and the bounds."""
    p = c.problem
    free = p.low < p.high

    def whole(y: Any) -> np.ndarray:
        x = p.x0.copy()
        x[free] = y
        return x

    return whole, p.x0[free], p.low[free], p.high[free]


def with_cma(c: Counted) -> None:
    import cma

    whole, x0, low, high = _free_part(c)
    stds = np.where(np.isfinite(high - low), (high - low) / 4, np.where(x0 == 0, 1, abs(x0) / 2))
    options = {"verbose": -9, "verb_log": 0, "seed": c.seed + 1, "CMA_stds": stds, "tolfun": 0}
    if np.isfinite([low, high]).any():
        options["bounds"] = [low.tolist(), high.tolist()]
    cma.fmin2(lambda y: c.objective(whole(y)), x0, 1, options, restarts=9)


def with_dfols(c: Counted) -> None:
    import dfols

    whole, x0, low, high = _free_part(c)
    radius = min(0.1 * max(abs(x0).max(), 1), 0.49 * (high - low).min())
    dfols.solve(
        lambda y: c.residuals(whole(y)),
        x0,
        bounds=(low.clip(-1e20), high.clip(None, 1e20)),
        rhobeg=radius,
        rhoend=min(1e-10, radius / 100),
        maxfun=c.budget,
        objfun_has_noise=c.noisy,
        user_params={"model.abs_tol": 0.0, "model.rel_tol": 0.0},
        do_logging=False,
    )


def with_least_squares(c: Counted) -> None:
    whole, x0, low, high = _free_part(c)
    tight = {"ftol": 1e-15, "xtol": 1e-15, "gtol": 1e-15, "max_nfev": 10**6, "x_scale": "jac"}
    optimize.least_squares(lambda y: c.residuals(whole(y)), x0, bounds=(low, high), **tight)


SOLVERS: dict[str, Solver] = {
    "natevo": with_natevo,
    "bobyqa": with_nlopt("LN_BOBYQA"),
    "cobyla": with_nlopt("LN_COBYLA"),
    "cobyqa": with_scipy("COBYQA", final_tr_radius=1e-9, maxfev=10**6, maxiter=10**6),
    "slsqp": with_scipy("SLSQP", ftol=1e-14, maxiter=10**4),
    "l-bfgs-b": with_scipy("L-BFGS-B", ftol=0, gtol=0, maxfun=10**6),
    "nelder-mead": with_scipy("Nelder-Mead", adaptive=True, xatol=0, fatol=0, maxfev=10**5),
    "cma": with_cma,
    "dfo-ls": with_dfols,
    "least_squares": with_least_squares,
}
