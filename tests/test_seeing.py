"""print(result), the progress bar, the plot, and that nothing is imported before it is used."""

import io
import pickle
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import matplotlib.pyplot as plt
import natevo
import numpy as np
import pytest

from .parallel_support import X0, assert_same_run, sphere, spheres

matplotlib.use("Agg")


def test_printing_shows_every_variable_and_the_errors():
    rng = np.random.default_rng(1)
    noisy = natevo.minimize(
        lambda x: x @ x + rng.normal(), np.ones(11), noisy=True, max_evals=400, seed=1
    )
    shown = dict(re.findall(r"(\S+): (.*)", str(noisy)))
    assert [float(shown[f"x[{i}]"]) for i in range(11)] == pytest.approx(noisy.x, rel=1e-9)
    value, error = map(float, shown["fun"].split(" ± "))
    assert (value, error) == pytest.approx((noisy.fun, noisy.fun_error), abs=0.005)

    # The mean of 1, 2 and 6 is 3, with a standard error of sqrt(7 / 3).
    fit = natevo.least_squares(lambda p: np.subtract([1, 2, 6], p["m"]), {"m": natevo.Real(0, 9)})
    assert "x['m']: 3.0 ± 1.5\n" in str(fit)


def test_the_parts_of_a_structure_are_named_everywhere(draw):
    def misfit(p):
        return np.ravel([p["w"][0] - 1, p["w"][0] - 3, np.subtract([1, 3], p["rest"][0])])

    result = natevo.least_squares(misfit, {"w": np.ones((1, 2)), "rest": (0.5, np.ones(1))}, seed=1)
    names = ["x['w'][0, 0]", "x['w'][0, 1]", "x['rest'][0]", "x['rest'][1][0]"]
    assert re.findall(r"(x\[.*): \S+ ± ", str(result)) == names
    assert list(result.evaluations.to_pandas())[:4] == names
    assert [axes.get_xlabel() for axes in draw(result).axes[-4:]] == names


def test_printing_failures_and_many_variables():
    failing = natevo.minimize(lambda x: {}["mesh"], X0, catch=KeyError, max_evals=12)
    assert re.search(r"x: None\n.*12 of them: KeyError: 'mesh'", str(failing), re.S)
    large = natevo.minimize(sphere, np.zeros(100_000), method="snes", max_evals=1)
    assert re.search(r"x\[9\]: 0\n +and 99,990 more", str(large))


def test_a_value_that_has_settled_is_not_told_to_go_on():
    def run(max_evals):
        return natevo.minimize(
            lambda x: sphere(x) + 5, X0, method="xnes", seed=1, max_evals=max_evals
        )

    assert "Raise max_evals" in run(100).message
    settled = run(1200)
    (since,) = re.findall(r"less than a millionth since evaluation (\d+)", settled.message)
    assert run(int(since)).fun == pytest.approx(settled.fun, rel=1e-6)


def last_bar(capsys):
    out, err = capsys.readouterr()
    assert out == ""
    return err.split("\r")[-1]


@pytest.mark.parametrize(
    ("fun", "options"), [(sphere, {}), (spheres, {"vectorized": True}), (sphere, {"workers": map})]
)
def test_the_bar_ends_at_the_result(capsys, fun, options):
    options = {"seed": 1, "max_evals": 101, "bounds": (-4, 4), **options}
    result = natevo.maximize(fun, X0, progress=True, **options)
    assert re.search(rf"101/101 .*best={re.escape(f'{result.fun:.6g}')}\]", last_bar(capsys))
    assert_same_run(result, natevo.maximize(fun, X0, **options))


def test_the_bar_moves_within_a_generation(capsys):
    natevo.minimize(
        lambda x: time.sleep(0.06) or sphere(x), X0, popsize=50, max_evals=6, progress=True
    )
    assert re.search(r" [2-5]/6 ", capsys.readouterr().err)


def test_the_bar_without_a_budget_a_value_or_a_feasible_point(capsys):
    result = natevo.minimize(lambda x: np.nan, X0, progress=True)
    assert re.match(rf"{result.nfev} evals .*no finite value yet", last_bar(capsys))
    never = {"type": "ineq", "fun": lambda x: -2.0}
    natevo.minimize(sphere, X0, constraints=never, max_evals=20, progress=True)
    assert "violation=2]" in last_bar(capsys)


def test_the_bar_shows_failures_and_how_busy_the_workers_are(capsys):
    with ThreadPoolExecutor(4) as threads:
        natevo.minimize(lambda x: np.nan, X0, max_evals=1, workers=threads, progress=True)
    share = re.search(r"failed=1, 4 workers (\d+)% busy", last_bar(capsys))[1]
    assert int(share) <= 25


def test_the_bar_of_a_resumed_run(capsys, tmp_path):
    natevo.minimize(sphere, X0, max_evals=30, checkpoint=tmp_path / "run")
    natevo.minimize(sphere, X0, max_evals=50, checkpoint=tmp_path / "run", progress=True)
    assert " 30/50 " in capsys.readouterr().err.split("\r")[1]


@pytest.fixture
def draw():
    def rendered(result):
        figure = result.plot()
        figure.savefig(io.BytesIO(), format="raw", dpi=30)
        return figure

    yield rendered
    plt.close("all")


def panels(figure):
    """By their title, or else their label."""
    return {axes.get_title() or axes.get_xlabel(): axes for axes in figure.axes}


def test_without_a_log_the_curves_are_the_history(draw):
    result = natevo.minimize(sphere, X0, method="xnes", seed=1, max_evals=1000, restarts=0)
    history = result.history
    values, steps, paths = draw(result).axes
    assert values.get_yscale() == steps.get_yscale() == "log"
    curves = [line.get_ydata() for axes in (values, steps, paths) for line in axes.lines]
    expected = [history.median, history.best, history.step_size, *history.mean.T]
    np.testing.assert_array_equal(curves, expected)
    np.testing.assert_array_equal(values.lines[0].get_xdata(), history.evaluations)


@pytest.mark.parametrize("sign", [1, -1])
def test_convergence_to_a_negative_value_or_a_maximum(draw, sign):
    result = natevo.minimize(
        lambda x: sign * (sphere(x) - 50), X0, method="xnes", seed=1, maximize=sign < 0
    )
    values, distances = draw(result).axes[:2]
    best = result.history.best
    np.testing.assert_array_equal(values.lines[1].get_ydata(), best)
    assert values.get_ylim()[0] < best.min() < best.max() < values.get_ylim()[1]
    assert distances.get_yscale() == "log"
    np.testing.assert_array_equal(distances.lines[0].get_ydata(), abs(best - result.fun))


def test_each_evaluation_is_drawn_as_what_it_was(draw):
    def fun(x):
        return np.nan if x[1] < -1.5 else natevo.Outcome(sphere(x), inequalities=[x[0] - 2])

    with ThreadPoolExecutor(2) as threads:
        result = natevo.minimize(
            lambda x: time.sleep(0.001) or fun(x), X0, 2, seed=1, max_evals=100, workers=threads
        )
    log, found = result.evaluations, panels(draw(result))
    failed = log.x[:, 1] < -1.5
    kinds = {"failed": failed, "feasible": ~failed & (log.x[:, 0] >= 2 - 1e-8)}
    kinds["infeasible"] = ~failed & ~kinds["feasible"]
    for name, places in [("Values", log.number), ("x[2]", log.x[:, 2])]:
        lines = {line.get_label(): line for line in found[name].lines}
        for kind, rows in kinds.items():
            np.testing.assert_array_equal(lines[kind].get_xdata(), places[rows])
        np.testing.assert_array_equal(lines["feasible"].get_ydata(), log.fun[kinds["feasible"]])
    (timeline,) = [axes for title, axes in found.items() if re.match(r"2 workers, \d+% b", title)]
    assert len(timeline.collections[0].get_paths()) == 100


def test_the_step_size_does_not_depend_on_units(draw):
    def steps(units):
        options = {"method": "snes", "seed": 1, "max_evals": 200, "keep_evaluations": True}
        result = natevo.minimize(lambda x: sphere(x / units), X0 * units, units, **options)
        return panels(draw(result))["Step size"].lines[0].get_ydata()

    np.testing.assert_allclose(steps(np.array([1e-3, 1, 1e3, 1e6])), steps(np.ones(4)), rtol=1e-6)


def test_names_and_choices_stay_text(draw):
    space = {
        r"$\undefined{$": natevo.Real(1e-6, 1, log=True),
        "_hidden": natevo.Integer(1, 5),
        "cost": natevo.Choice(["$5 or $^", None, lambda: 0]),
    }
    result = natevo.minimize(lambda point: point["_hidden"], space, seed=1, max_evals=100)
    strips = draw(result).axes[-6:-3]
    assert [axes.get_ylabel() for axes in strips] == list(space)
    assert [label.get_text() for label in strips[2].get_yticklabels()][:2] == ["$5 or $^", "None"]
    assert pickle.loads(pickle.dumps(result.history)).choices == result.history.choices


def test_many_variables(draw):
    result = natevo.minimize(sphere, np.zeros(100_000), method="snes", popsize=4, max_evals=40)
    paths = draw(result).axes[2]
    assert (len(paths.lines), paths.get_title()) == (16, "Mean of the first 16 of 100,000")


@pytest.mark.parametrize(
    ("fun", "options"),
    [
        (lambda x: np.nan, {}),
        (lambda x: 0.0, {}),
        (lambda x: -1e290 * x.sum(), {}),
        (sphere, {"bounds": (2, 2)}),
    ],
    ids=["failed", "flat", "diverged", "pinned"],
)
def test_runs_that_went_wrong_draw_without_a_warning(draw, fun, options):
    with np.errstate(over="ignore"):
        result = natevo.minimize(fun, [2.0, 2.0], seed=1, **options)
    assert str(result.status) in draw(result).get_suptitle()


def test_nothing_to_plot():
    with pytest.raises(ValueError, match="has not finished a generation"):
        natevo.Optimizer(X0).result.plot()


def test_optional_packages_are_imported_only_when_used():
    code = """if True:
        import sys, natevo
        result = natevo.minimize(lambda x: x @ x, [1.0, 2.0])
        optional = "matplotlib tqdm scipy optuna ray distributed numba loky cloudpickle".split()
        optional += ["pandas", "psutil"]
        assert not set(optional) & set(sys.modules)
        sys.modules.update(dict.fromkeys(optional))
        for use in ("result.plot()", "natevo.minimize(sum, [1], progress=True)", "natevo.scipy",
                    "natevo.optuna", "natevo.ray"):
            try:
                eval(use)
            except ModuleNotFoundError as error:
                print(str(error).partition("pip install ")[2])
    """
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output.split() == ["matplotlib", "tqdm", "scipy", "optuna", "ray"]
