"""Several objectives: what the front holds, how good it is, and every way to run it."""

import math
import pickle
import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import natevo
import numpy as np
import optuna
import pytest
from scipy.optimize import LinearConstraint, NonlinearConstraint

matplotlib.use("Agg")

X0 = [3.0, -2.0, 1.0]
SPACE = {
    "rate": natevo.Real(1e-3, 10, log=True),
    "count": natevo.Integer(0, 9),
    "kind": natevo.Choice(["cheap", "good", "poor"]),
}


def bowls(x):
    """Its front is the segment from 0 to 1, where the roots of the values add up to that of d."""
    return x @ x, (x - 1) @ (x - 1)


def typed(x):
    cost, error = {"cheap": (0, 1), "good": (1, 0), "poor": (2, 2)}[x["kind"]]
    slip = math.log10(x["rate"]) ** 2
    return x["count"] + cost + slip, 10 / (1 + x["count"]) + error + slip


def undominated(values):
    values = np.unique(values, axis=0)
    return values[(values[:, None] <= values).all(axis=2).sum(axis=0) == 1]


def assert_is_the_front_of_its_log(front, signs=1):
    log = front.evaluations
    good = log.feasible & ~log.failed
    assert len(log) == front.nfev
    np.testing.assert_array_equal(front.fun * signs, undominated(log.fun[good] * signs))
    evaluated = {tuple(row) for row in np.hstack([log.points, log.fun])[good]}
    assert {tuple(row) for row in np.hstack([front.points, front.fun])} <= evaluated


def assert_covers_the_bowls(front, slack=0.02):
    roots = np.sqrt(front.fun / front.points.shape[1])
    assert np.median(roots.sum(axis=1)) < 1 + slack
    assert np.diff([0, *roots[:, 0].clip(max=1), 1]).max() < 0.1


@pytest.mark.parametrize("seed", range(24))
def test_the_front_is_all_that_is_feasible_and_undominated(seed):
    rng = np.random.default_rng(seed)
    k, d = 2 + seed % 3, int(rng.integers(2, 7))
    centres, scales = rng.uniform(-1, 1, (k, d)), 10.0 ** rng.uniform(-9, 9, k)
    signs, ripple, digits = rng.choice([-1, 1], k), rng.choice([0, 0.3]), rng.choice([1, 15])
    calls = []

    def simulate(x):
        calls.append(x.copy())
        if np.sin(40 * x[0]) > 0.9:
            return math.nan
        values = ((x - centres) ** 2 + ripple * np.sin(9 * (x - centres))).sum(axis=1)
        return natevo.Outcome(signs * scales * values.round(digits), inequalities=[0.5 - x[1]])

    with ThreadPoolExecutor(3) as pool:
        ways = [{}, {"popsize": 7}, {"workers": pool}, {"workers": pool, "asynchronous": True}]
        front = natevo.pareto(
            simulate,
            np.full(d, 0.9),
            bounds=(-1, 2),
            maximize=signs < 0,
            max_evals=250,
            seed=seed,
            **ways[seed % 4],
        )
    assert front.success
    assert front.nfev == len(calls) == 250
    assert np.min(calls) >= -1
    assert np.max(calls) <= 2
    assert front.x[:, 1].max() <= 0.5 + 1e-8
    assert_is_the_front_of_its_log(front, signs)
    np.testing.assert_array_equal([simulate(x).value for x in front.x], front.fun)


def test_a_large_front_loses_nothing():
    front = natevo.pareto(
        lambda x: [*x, -x.sum()], [0.0] * 3, bounds=(0, 1), max_evals=2500, seed=1
    )
    assert len(front) > 2100
    assert_is_the_front_of_its_log(front)


@pytest.mark.parametrize("scales", [(1, 1), (1e-12, 1e15), (1e200, 1e-200)])
def test_scales_do_not_matter(scales):
    front = natevo.pareto(lambda x: np.multiply(bowls(x), scales), X0, max_evals=300, seed=1)
    front.fun /= scales
    assert_covers_the_bowls(front, 1e-3)
    assert front.fun.min(axis=0).max() < 1e-3


def test_many_variables():
    front = natevo.pareto(bowls, np.full(150, 3.0), max_evals=8000, seed=1)
    assert np.median(np.sqrt(front.fun / 150).sum(axis=1)) < 1.05


def zdt(shape):
    def values(x):
        g = 1 + 9 * x[1:].mean()
        return x[0], g * shape(x[0], x[0] / g)

    return natevo.pareto(values, np.full(6, 0.7), bounds=(0, 1), max_evals=1500, seed=1)


def test_a_concave_front_is_covered_to_its_ends():
    first, second = zdt(lambda _, share: 1 - share**2).fun.T
    assert np.quantile(second - (1 - first**2), 0.95) < 0.01
    assert (first[0], first[-1]) == (0, 1)
    assert np.diff(first).max() < 0.05


def test_every_piece_of_a_disconnected_front_is_found():
    def shape(x, share):
        return 1 - np.sqrt(share) - share * np.sin(10 * np.pi * x)

    line = np.linspace(0, 1, 1001)
    truth = undominated(np.column_stack([line, shape(line, line)]))
    found = zdt(shape).fun
    assert (found - truth[:, None]).max(axis=2).min(axis=1).max() < 0.02


@pytest.mark.parametrize(
    "values",
    [
        lambda x: (x @ x, 5 + 2 * x @ x),
        lambda x: (((x - 1) ** 2).sum(), ((x - 1) ** 2 * [1, 10, 100]).sum()),
        lambda x: (3 + ((x - 1) ** 2).sum(), np.abs(x - 1).sum(), 7.0),
    ],
)
def test_objectives_that_agree_give_one_point(values):
    front = natevo.pareto(values, X0, max_evals=5000, seed=1)
    assert len(front) == 1
    np.testing.assert_allclose(front.x[0], front.x[0].round(), atol=1e-6)


def test_an_equality_and_a_linear_constraint():
    circle = NonlinearConstraint(lambda x: x @ x, 1, 1)
    constraints = [circle, LinearConstraint([1, 0], -0.9, 0)]
    front = natevo.pareto(lambda x: x, [2.0, -2.0], constraints=constraints, max_evals=500, seed=1)
    np.testing.assert_allclose(np.linalg.norm(front.x, axis=1), 1, atol=1e-7)
    np.testing.assert_allclose(front.x[[0, -1], 0], [-0.9, 0], atol=0.01)
    assert len(front) > 15


def test_typed_variables():
    front = natevo.pareto(typed, SPACE, max_evals=1500, seed=1)
    whole = [{"rate": 1, "count": n, "kind": k} for n in range(10) for k in ("cheap", "good")]
    truth = undominated([typed(x) for x in whole])
    assert (front.fun - truth[:, None]).max(axis=2).min(axis=1).max() < 0.05
    assert [typed(x) for x in front.x] == [tuple(row) for row in front.fun]
    assert list(front.to_pandas()) == [*SPACE, "fun0", "fun1"]


def test_a_small_discrete_space_is_evaluated_once():
    space = {name: SPACE[name] for name in ("count", "kind")}
    front = natevo.pareto(lambda x: typed(x | {"rate": 1}), space, max_evals=500, seed=1)
    assert (front.nfev, front.status, front.success) == (30, "converged", True)
    assert len(np.unique(front.evaluations.points, axis=0)) == 30


def test_a_nested_start():
    front = natevo.pareto(
        lambda x: bowls(x["w"][0]), {"w": [np.ones(2) * 2]}, max_evals=200, seed=1
    )
    assert front.x[0]["w"][0].shape == (2,)
    assert "x['w'][0][1]" in repr(front)


@pytest.mark.parametrize(
    "form",
    [
        list,
        np.array,
        iter,
        natevo.Outcome,
        lambda f: np.array(f)[:, None],
        lambda f: [[*f[:1]], f[1]],
    ],
)
def test_any_form_of_the_values_gives_the_same_run(form):
    expected = natevo.pareto(bowls, X0, max_evals=60, seed=1).fun
    for more in ({}, {"catch": KeyError}):
        front = natevo.pareto(lambda x: form(bowls(x)), X0, max_evals=60, seed=1, **more)
        np.testing.assert_array_equal(front.fun, expected)


def test_with_a_popsize_the_seed_alone_decides():
    options = {"popsize": 6, "max_evals": 600, "seed": 1}
    expected = natevo.pareto(bowls, X0, **options)
    assert_covers_the_bowls(expected)
    optimizer = natevo.Optimizer(X0, objectives=2, **options)
    while not optimizer.stop:
        optimizer.tell([bowls(x) for x in optimizer.ask()])
        optimizer = pickle.loads(pickle.dumps(optimizer))
    for front in (
        optimizer.front,
        natevo.pareto(bowls, X0, workers=2, **options),
        natevo.pareto(lambda X: np.array([*map(bowls, X)]), X0, vectorized=True, **options),
    ):
        np.testing.assert_array_equal(front.x, expected.x)


def test_trials_in_any_order_moved_cancelled_and_saved():
    rng = np.random.default_rng(1)
    optimizer = natevo.Optimizer(X0, objectives=2, maximize=[False, True], max_evals=600, seed=1)
    running = [optimizer.suggest() for _ in range(6)]
    while not optimizer.stop:
        trial = running.pop(rng.integers(6))
        if trial.id % 50 == 0:
            optimizer = pickle.loads(pickle.dumps(optimizer))
        if trial.id % 11 == 0:
            optimizer.cancel(trial)
        else:
            x = trial.x.round(3)
            optimizer.observe(trial, np.multiply(bowls(x), [1, -1]), x=x)
        running.append(optimizer.suggest())
    front = optimizer.front
    assert_is_the_front_of_its_log(front, np.array([1, -1]))
    assert (front.x == front.x.round(3)).all()
    front.fun[:, 1] *= -1
    assert_covers_the_bowls(front)


def test_known_points_count_for_the_front_and_are_not_repeated():
    first = natevo.pareto(bowls, X0, max_evals=200, seed=1)
    for known in (first.evaluations, (first.x, first.fun)):
        second = natevo.pareto(bowls, X0, known=known, max_evals=100, seed=1)
        assert second.nfev == 100
        both = np.vstack([first.fun, second.evaluations.fun])
        np.testing.assert_array_equal(second.fun, undominated(both))
        assert len(second) > len(first) + 20


@pytest.mark.parametrize("more", [{}, {"popsize": 8}])
@pytest.mark.parametrize(("fun", "x0"), [(bowls, X0), (typed, SPACE)])
def test_a_resumed_run_is_the_uninterrupted_one(fun, x0, more, tmp_path):
    expected = natevo.pareto(fun, x0, max_evals=400, seed=1, **more)
    for budget in (1, 3, 30, 77, 201, 400):
        front = natevo.pareto(fun, x0, max_evals=budget, seed=1, checkpoint=tmp_path / "f", **more)
        assert_is_the_front_of_its_log(front)
    np.testing.assert_array_equal(front.evaluations.points, expected.evaluations.points)


def test_a_checkpoint_of_another_problem_is_refused(tmp_path):
    options = {"x0": X0, "max_evals": 50, "checkpoint": tmp_path / "run"}
    natevo.pareto(lambda x: (x @ x + 1e20, x[0] + 9), **options)
    for run, cause in [
        (lambda: natevo.pareto(lambda x: (x @ x + 1e20, x[0] + 8), **options), "objective 1 was"),
        (lambda: natevo.pareto(bowls, maximize=[False, True], **options), "maximize"),
        (lambda: natevo.minimize(sum, **options), "objectives"),
    ]:
        with pytest.raises(natevo.CheckpointError, match=cause):
            run()


def test_the_released_checkpoint_opens_and_goes_on(tmp_path):
    """It holds pareto(bowls, X0, max_evals=77, popsize=8, seed=1), which ends in a generation."""
    path = tmp_path / "run"
    path.write_bytes((Path(__file__).parent / "fixtures/front-2.natevo").read_bytes())
    before = natevo.Optimizer.load(path).front
    assert before.nfev == 77
    assert_is_the_front_of_its_log(before)
    front = natevo.pareto(bowls, X0, max_evals=600, popsize=8, checkpoint=path)
    assert_is_the_front_of_its_log(front)
    assert_covers_the_bowls(front)


def test_a_callback_and_an_exception_get_the_front_so_far():
    stopped = natevo.pareto(bowls, X0, max_evals=999, seed=1, callback=lambda f: len(f) >= 10)
    assert (stopped.status, len(stopped), stopped.success) == ("callback", 10, False)
    values = iter(stopped.evaluations.fun)
    with pytest.raises(StopIteration) as caught:
        natevo.pareto(lambda x: next(values), X0, max_evals=999, seed=1)
    np.testing.assert_array_equal(caught.value.partial_result.x, stopped.x)


@pytest.mark.parametrize(
    ("fun", "words"),
    [
        (lambda x: math.nan, "No evaluation has given a finite value"),
        (lambda x: (1.0, math.inf), "No evaluation has given a finite value"),
        (lambda x: natevo.Outcome(bowls(x), inequalities=[-1 - x @ x]), "No feasible point"),
    ],
)
def test_an_empty_front_says_why(fun, words):
    front = natevo.pareto(fun, X0, max_evals=400, seed=1)
    assert (len(front), front.success, front.nfev) == (0, False, 400)
    assert words in " ".join(repr(front).split())
    assert len(front.to_pandas()) == 0
    with pytest.raises(ValueError, match="nothing to plot"):
        front.plot()


def test_an_unbounded_objective_is_no_success():
    front = natevo.pareto(lambda x: (x[0], x @ x), X0, max_evals=5000, seed=1)
    assert (front.status, front.success) == ("diverged", False)


def test_a_start_that_fails():
    front = natevo.pareto(lambda x: bowls(x) if x[0] < 2 else math.inf, X0, max_evals=500, seed=1)
    assert front.failed_evals > 0
    assert_covers_the_bowls(front)
    assert np.isnan(front.evaluations.to_pandas().loc[1, ["fun0", "fun1"]].astype(float)).all()


@pytest.mark.parametrize(
    ("fun", "options", "words"),
    [
        (bowls, {"max_evals": None}, "needs a budget"),
        (bowls, {"noisy": True}, "exact values"),
        (bowls, {"target": 0}, "target is for one objective"),
        (bowls, {"maximize": [True] * 3}, "gave 2 values, but the run has 3"),
        (bowls, {"maximize": [True] * 5}, "length of maximize"),
        (lambda x: x @ x, {}, "gave 1 value, but"),
        (lambda x: [*x, *x], {}, "gave 6 values, but a Pareto front takes 2 to 4"),
        (lambda x: x[: 2 + (x[0] == 3)], {}, "must stay the same"),
        (lambda x: natevo.Outcome(residuals=x), {}, "values in place of"),
        (lambda X: X.T, {"vectorized": True}, "a row of values for each"),
        (lambda X: tuple(X.T), {"vectorized": True, "popsize": 3}, "rows or columns"),
    ],
)
def test_mistakes_are_named(fun, options, words):
    with pytest.raises(ValueError, match=words):
        natevo.pareto(fun, X0, **{"max_evals": 50} | options)


def test_one_objective_and_several_point_to_each_other():
    with pytest.raises(TypeError, match="pareto"):
        natevo.minimize(bowls, X0)
    with pytest.raises(AttributeError, match="use front"):
        _ = natevo.Optimizer(X0, objectives=2, max_evals=9).result
    with pytest.raises(AttributeError, match="use result"):
        _ = natevo.Optimizer(X0).front


@pytest.mark.parametrize(("k", "panels"), [(2, 1), (3, 3), (4, 6)])
def test_printing_and_plotting(k, panels):
    centres = np.eye(k, 8)
    front = natevo.pareto(lambda x: ((x - centres) ** 2).sum(1), np.ones(8), max_evals=300, seed=1)
    lines = repr(pickle.loads(pickle.dumps(front))).splitlines()
    assert len(lines) == 12
    assert f"Front of {len(front)} points" in lines[0]
    assert lines[3].split()[: 1 + k] == ["0", *(f"{value:.6g}" for value in front.fun[0])]
    figure = front.plot()
    figure.canvas.draw()
    plt.close(figure)
    assert len(figure.axes) == panels
    np.testing.assert_array_equal(figure.axes[0].lines[0].get_xydata(), front.fun[:, :2])


def test_an_optuna_study_resumes_with_several_objectives():
    def objective(trial):
        x = np.array([trial.suggest_float(name, -5, 5) for name in "ab"])
        return np.multiply(bowls(x), [1, -1]).tolist()

    def study(*parts):
        found = optuna.create_study(directions=["minimize", "maximize"])
        for count in parts:
            found.sampler = natevo.optuna.NESSampler(seed=1)
            found.optimize(objective, n_trials=count)
        return np.abs([trial.values for trial in found.best_trials])

    values = study(200)
    assert len(values) > 40
    assert np.median(np.sqrt(values / 2).sum(axis=1)) < 1.01
    np.testing.assert_array_equal(study(70, 130), values)
    five = optuna.create_study(directions=["minimize"] * 5, sampler=natevo.optuna.NESSampler())
    with pytest.raises(ValueError, match="at most 4"):
        five.optimize(objective, n_trials=1)


def test_the_example_reaches_both_ends():
    example = runpy.run_path(str(Path(__file__).parents[1] / "python/examples/beam_front.py"))
    front = example["design"]()
    assert min(min(example["simulate"](x).inequalities) for x in front.x) >= -1e-8
    for k in range(2):

        def alone(x, k=k):
            outcome = example["simulate"](x)
            return natevo.Outcome(outcome.value[k], inequalities=outcome.inequalities)

        best = natevo.minimize(alone, example["DESIGN"], seed=1).fun
        assert front.fun[:, k].min() == pytest.approx(best, rel=0.01)
