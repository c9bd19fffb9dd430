"""Typed variables: reals on either scale, integers and choices."""

import math
import runpy
from pathlib import Path

import natevo
import numpy as np
import pytest
from natevo import Choice, Integer, Real

from tests.methods import Recorder, every_method
from tests.reference.categorical import Categorical
from tests.resuming import check_ask_and_tell_resumes, check_minimize_resumes

MIXED = {
    "rate": Real(1e-6, 1e3, log=True),
    "shift": Real(-5, 5),
    "layers": Integer(1, 8),
    "units": Integer(1, 10**6, log=True),
    "kind": Choice(["a", "b", None]),
}
BEST = {"rate": 1e-3, "shift": 1, "layers": 8, "units": 300, "kind": None}


def mixed(x):
    logs = math.log(x["rate"] / 1e-3) ** 2 + math.log(x["units"] / 300) ** 2
    return logs + (x["shift"] - 1) ** 2 + (x["layers"] - 8) ** 2 + (x["kind"] is not None)


def assert_in_users_units(x):
    assert list(x) == list(MIXED)
    assert x["kind"] in MIXED["kind"].choices
    for name, kind in ("rate", float), ("shift", float), ("layers", int), ("units", int):
        assert type(x[name]) is kind
        assert MIXED[name].low <= x[name] <= MIXED[name].high


@every_method
def test_a_mixed_problem_is_solved(method):
    result = natevo.minimize(mixed, MIXED, method=method, seed=1, target=1e-12, max_evals=60000)
    assert result.success
    assert result.x == BEST | {"rate": pytest.approx(1e-3, 1e-5), "shift": pytest.approx(1, 1e-5)}


@every_method
def test_a_purely_discrete_problem_converges(method):
    variables = {f"n{i}": Integer(-9, 9) for i in range(5)} | {"k": Choice(range(6))}
    result = natevo.minimize(
        lambda x: sum((v - 3) ** 2 for v in x.values()), variables, method=method, seed=1
    )
    assert (result.status, result.success, result.fun) == ("converged", True, 0)


def test_everything_is_in_the_users_units():
    objective, seen = Recorder(mixed), []
    result = natevo.minimize(objective, MIXED, seed=1, callback=seen.append)
    for x in objective.points + [r.x for r in seen] + [r.mean for r in seen]:
        assert_in_users_units(x)
    assert result.success
    assert result.fun == mixed(result.x) == min(objective.values)
    assert result.nfev == len(objective.values)
    assert result.history.names == tuple(MIXED)
    assert result.history.mean[-1] == pytest.approx([1e-3, 1, 8, 300, 2], rel=1e-5)


def test_ask_and_tell_and_vectorized_give_the_same_points():
    opt = natevo.Optimizer(MIXED, seed=1)
    batches = Recorder(lambda points: [mixed(x) for x in points])
    natevo.minimize(batches, MIXED, seed=1, vectorized=True, max_evals=1 + 20 * opt.popsize)
    for points in batches.points[1:]:
        assert opt.ask() == points
        opt.tell([mixed(x) for x in points])
    assert_in_users_units(opt.mean)
    assert list(opt.std) == list(MIXED)


def test_maximize_mirrors_minimize():
    low = natevo.minimize(mixed, MIXED, seed=2, max_evals=500)
    high = natevo.maximize(lambda x: -mixed(x), MIXED, seed=2, max_evals=500)
    assert (high.x, high.fun) == (low.x, -low.fun)


@pytest.mark.parametrize("budget", [1, 5, 101, 3000])
def test_the_budget_holds(budget):
    objective = Recorder(mixed)
    assert natevo.minimize(objective, MIXED, seed=1, max_evals=budget).nfev == budget
    assert len(objective.values) == budget


def test_start_values_are_evaluated_first_and_never_lost():
    variables = {
        "rate": Real(1e-6, 1e3, log=True, start=1e-3),
        "shift": Real(None, None, start=1),
        "layers": Integer(1, 8, start=8),
        "units": Integer(1, 10**6, log=True, start=300),
        "kind": Choice(["a", "b", None], start=None),
    }
    assert natevo.Optimizer(variables).mean == pytest.approx(BEST)
    result = natevo.minimize(mixed, variables, seed=1, max_evals=30)
    assert (result.x, result.fun) == (BEST, 0)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize(("sign", "end"), [(1, 1), (-1, 1000)])
def test_integers_reach_their_ends(log, sign, end):
    result = natevo.minimize(lambda x: sign * x["n"], {"n": Integer(1, 1000, log=log)}, seed=1)
    assert (result.x, result.success) == ({"n": end}, True)


@pytest.mark.parametrize("goal", [123456789, 4 * 10**11])
def test_a_wide_range_is_searched_to_the_last_digit(goal):
    variables = {name: Integer(0, 10**12) for name in "abc"}
    result = natevo.minimize(lambda x: sum((n - goal) ** 2 for n in x.values()), variables, seed=1)
    assert (result.fun, result.success) == (0, True)


def test_an_integer_does_not_freeze():
    """Its best value changes only after the search has settled on another."""
    opt = natevo.Optimizer({"n": Integer(0, 20), "x": Real(-5, 5), "y": Real(-5, 5)}, seed=1)
    for goal in 4, 9:
        for _ in range(50):
            opt.tell([(p["n"] - goal) ** 2 + p["x"] ** 2 + p["y"] ** 2 for p in opt.ask()])
        assert opt.mean["n"] == goal


def test_one_choice_among_many_is_found():
    for seed in range(20):
        result = natevo.minimize(
            lambda x: x["k"] * 37 % 101, {"k": Choice(range(1, 101))}, seed=seed
        )
        assert (result.fun, result.success) == (1, True)


def test_the_categorical_step_equals_its_reference():
    counts, popsize = [2, 3, 7], 12
    variables = {f"c{i}": Choice(range(count)) for i, count in enumerate(counts)}
    opt, expected = (
        natevo.Optimizer(variables, popsize=popsize, seed=3),
        Categorical(counts, popsize),
    )
    rng = np.random.default_rng(0)
    for _ in range(30):
        picks = np.array([list(x.values()) for x in opt.ask()])
        values = 0.1 * abs(picks - 1).sum(axis=1) + rng.random(popsize)
        opt.tell(values)
        expected.tell(picks, values)
        assert list(opt.std.values()) == pytest.approx([1 - p.max() for p in expected.p], abs=1e-10)
    assert list(opt.mean.values()) == [p.argmax() for p in expected.p]


def test_choices_are_drawn_evenly_and_independently():
    opt = natevo.Optimizer({"a": Choice(range(3)), "b": Choice(range(4))}, popsize=12000, seed=1)
    counts = np.bincount([4 * x["a"] + x["b"] for x in opt.ask()])
    assert ((counts - 1000) ** 2 / 1000).sum() < 31.3  # chi-square, 11 degrees, one in a thousand


def test_choices_are_the_users_own_objects():
    objects = [np.zeros(2), np.ones(2), math.sin]
    variables = {"k": Choice(objects, start=objects[1]), "flag": Choice([1, True], start=True)}
    first = natevo.minimize(lambda x: 0.0, variables, max_evals=1).x
    assert first["k"] is objects[1]
    assert first["flag"] is True


def test_pinned_variables():
    pinned = {"a": Real(0.1, 0.1, log=True), "n": Integer(3, 3), "k": Choice(["only"])}
    result = natevo.minimize(lambda x: 1.0, pinned)
    assert (result.x, result.nfev, result.success) == ({"a": 0.1, "n": 3, "k": "only"}, 1, True)
    result = natevo.minimize(lambda x: (x["x"] - x["a"]) ** 2, pinned | {"x": Real(0, 1)}, seed=1)
    assert result.x == {"a": 0.1, "n": 3, "k": "only", "x": pytest.approx(0.1)}


def test_input_as_typed():
    typed = {
        "rate": Real(np.float64(1e-6), 1000, log=1),
        "shift": Real(np.int32(-5), np.float32(5)),
        "layers": Integer(1.0, np.int64(8)),
        "units": Integer(1, 1e6, log=np.True_),
        "kind": Choice(iter(("a", "b", None))),
    }
    clean, found = (natevo.minimize(mixed, x0, seed=1, max_evals=200) for x0 in (MIXED, typed))
    assert found.x == clean.x


@pytest.mark.parametrize(
    ("variable", "error", "words"),
    [
        (Real(2, 1), ValueError, "low must not exceed high"),
        (Real(0, 1, log=True), ValueError, "positive on a log scale"),
        (Real(0, None), ValueError, "needs a start"),
        (Real(0, 1, start=2), ValueError, "start is 2"),
        (Real(math.nan, 1), ValueError, "low = nan"),
        (Real("0", 1), TypeError, "a number"),
        (Integer(0.5, 3), ValueError, "a whole number"),
        (Integer(0, 2**60), ValueError, "at most"),
        (Choice([]), ValueError, "no choices"),
        (Choice(["a"], start="b"), ValueError, "one of the choices"),
        ((0, 1), TypeError, "natevo.Real"),
    ],
)
def test_a_bad_variable_is_named(variable, error, words):
    with pytest.raises(error, match=f"x0\\[.depth.\\].*{words}"):
        natevo.Optimizer({"depth": variable})


@pytest.mark.parametrize("choices", ["abc", {1, 2}, 3])
def test_choices_need_an_order(choices):
    with pytest.raises(TypeError, match="must be a list"):
        Choice(choices)


@pytest.mark.parametrize("method", ["auto", "snes", "fmnes"])
@pytest.mark.parametrize("names", [["layers", "units"], list(MIXED)])
def test_running_on_stays_in_range(method, names):
    opt = natevo.Optimizer({name: MIXED[name] for name in names}, method=method, seed=1)
    for _ in range(5000):
        points = [BEST | {"shift": 1.0} | x for x in opt.ask()]
        opt.tell([mixed(x) for x in points])
    for x in points:
        assert_in_users_units(x)
    assert opt.result.success


def test_minimize_resumes_across_restarts(tmp_path):
    whole = check_minimize_resumes(
        lambda x, _: mixed(x), MIXED, [0, 1, 77, 1500, 3999], tmp_path / "run", max_evals=4000
    )
    assert whole.restarts > 0


@every_method
def test_ask_and_tell_resumes(method):
    check_ask_and_tell_resumes(
        lambda: natevo.Optimizer(MIXED, method=method, seed=1),
        lambda opt, _: opt.tell([mixed(x) for x in opt.ask()]),
        40,
    )


def test_the_predator_prey_example_fits_in_most_seeds():
    """About eight in ten do, and rounding decides which."""
    example = runpy.run_path(str(Path(__file__).parents[1] / "python/examples/predator_prey.py"))
    truth = example["TRUE_RATES"]
    goal = np.square(example["misfits"](truth)).sum()
    results = [example["calibrate"](seed, target=goal) for seed in range(10)]
    assert sum(r.success and r.x == pytest.approx(truth, rel=0.1, abs=0) for r in results) >= 6
