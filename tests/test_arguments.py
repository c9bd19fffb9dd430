"""Input as people type it gives the result of the clean form, or an error that names it."""

import dataclasses
import datetime

import natevo
import numpy as np
import pandas as pd
import pytest
import scipy.optimize

from tests.methods import ALL, every_method
from tests.reference.problems import sphere

CLEAN = {
    "x0": np.array([1.0, 2.0, 3.0]),
    "sigma0": 1.0,
    "bounds": [(-4.0, np.inf)] * 3,
    "max_evals": 100,
    "seed": 1,
}


def solve(**changes):
    return natevo.minimize(sphere, **(CLEAN | changes))


@every_method
@pytest.mark.parametrize(
    "typed",
    [
        {"x0": [1, 2, 3]},
        {"x0": (1, 2.0, 3)},
        {"x0": range(1, 4)},
        {"x0": np.float32([1, 2, 3])},
        {"x0": np.array([3.0, 0, 2, 0, 1])[::-2]},
        {"x0": np.broadcast_to([1.0, 2.0, 3.0], 3)},
        {"x0": np.array([1, 2, 3], dtype=">f8")},
        {"x0": pd.Series([1, 2, 3], index=[2, 1, 0])},
        {"sigma0": [1, 1, 1]},
        {"sigma0": np.array(1)},
        {"bounds": (-4, None)},
        {"bounds": np.array([[-4, np.inf]] * 3)},
        {"bounds": scipy.optimize.Bounds(-4)},
        {"bounds": scipy.optimize.Bounds([-4] * 3, np.inf)},
        {"max_evals": 1e2, "seed": np.uint8(1), "restarts": "Auto", "dtype": "float64"},
        {"max_time": datetime.timedelta(hours=1)},
    ],
    ids=lambda typed: next(iter(typed)),
)
def test_input_as_typed(method, typed):
    found, expected = solve(method=method, **typed), solve(method=method)
    np.testing.assert_array_equal(found.history.median, expected.history.median)


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("xNES", "xnes"),
        ("CR-FM-NES", "crfmnes"),
        ("OpenAI ES", "openai-es"),
        ("search_gradient", "search-gradient"),
        (natevo.SNES, "snes"),
        (natevo.SNES(), "snes"),
    ],
)
def test_method_as_typed(typed, name):
    assert solve(method=typed).method == name


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("x0", [1, np.nan, 3], "nan"),
        ("x0", [1, np.inf, 3], "inf"),
        ("x0", [], ""),
        ("x0", "123", "123"),
        ("x0", [1, None, 3], "None"),
        ("x0", [1j, 2, 3], "1j"),
        ("sigma0", 0, "0"),
        ("sigma0", [1, -2, 1], "-2"),
        ("sigma0", np.nan, "nan"),
        ("sigma0", [1, 1], "2"),
        ("method", "cma", "cma"),
        ("method", 3, "3"),
        ("max_evals", 0, "0"),
        ("max_evals", 10.5, "10.5"),
        ("max_evals", "100", "100"),
        ("max_time", -1, "-1"),
        ("max_time", np.nan, "nan"),
        ("target", np.nan, "nan"),
        ("popsize", 1, "1"),
        ("popsize", 10**12, "1000000000000"),
        ("restarts", -1, "-1"),
        ("restarts", "yes", "yes"),
        ("seed", -1, "-1"),
        ("seed", 1.5, "1.5"),
        ("threads", 0, "0"),
        ("dtype", int, "int"),
        ("vectorized", "no", "no"),
        ("callback", 1, "1"),
    ],
)
def test_a_bad_argument_is_named_with_its_value(name, value, shown):
    with pytest.raises((TypeError, ValueError), match=name) as error:
        natevo.minimize(pytest.fail, **(CLEAN | {name: value}))
    assert shown in str(error.value)


def test_an_unknown_method_lists_the_known_ones():
    with pytest.raises(ValueError, match="one of") as error:
        solve(method="cma")
    assert set(str(error.value).split(": ")[1].split(", ")) == {"auto", *ALL}


@pytest.mark.parametrize(
    ("settings", "name", "value"),
    [
        (natevo.XNES, "learning_rate", -1),
        (natevo.SNES, "learning_rate", np.nan),
        (natevo.NES, "shaping", "linear"),
        (natevo.NES, "damping", "0.1"),
        (natevo.PGPE, "optimizer", "sgd"),
        (natevo.SNES, "mirrored", "yes"),
    ],
)
def test_a_bad_setting_is_named(settings, name, value):
    with pytest.raises((TypeError, ValueError), match=name):
        solve(method=settings(**{name: value}))


def test_settings_are_frozen():
    with pytest.raises(dataclasses.FrozenInstanceError):
        natevo.XNES().mirrored = True


@pytest.mark.parametrize(
    "settings",
    [natevo.SearchGradient, natevo.NES, natevo.ENES, natevo.XNES, natevo.SNES, natevo.R1NES],
)
def test_mirrored_sampling(settings):
    method = settings(mirrored=True)
    X = natevo.Optimizer(np.zeros(3), method=method, seed=1).ask()
    np.testing.assert_array_equal(X[::2], -X[1::2])
    assert solve(method=method, target=1e-10, max_evals=50_000).success
    with pytest.raises(ValueError, match="use 8"):
        solve(method=method, popsize=7)


def test_the_start_is_not_changed_or_kept():
    x0 = np.ones(3)
    optimizer = natevo.Optimizer(x0, seed=1)
    x0[:] = 9
    np.testing.assert_array_equal(optimizer.mean, 1)
