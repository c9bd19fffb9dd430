"""What is special to archive-nes. The fault suites cover what it shares with the other methods."""

import itertools
import pickle
import struct
import zlib

import natevo
import numpy as np
import pytest

from tests import reference
from tests.methods import advance
from tests.records import records_of
from tests.reference import problems
from tests.reference.problems import ellipsoid, rastrigin, rosenbrock, rotated, sphere
from tests.test_steps import follow, walled_sphere, with_settings

RANK_STEP = natevo.ArchiveNES(model=False)


def cost(function, d, method="archive-nes", target=1e-8, seeds=5, **options):
    """The median evaluations to the target, which every run has to reach."""
    options |= {"method": method, "target": target, "max_evals": 100_000, "vectorized": True}
    results = [
        natevo.minimize(function, np.random.default_rng(s).uniform(-4, 4, d), 2, seed=s, **options)
        for s in range(seeds)
    ]
    assert all(result.fun <= target for result in results)
    return np.median([result.nfev for result in results])


@pytest.mark.parametrize(("d", "popsize"), [(1, 4), (2, 2), (3, 50), (7, 7), (35, 14)])
def test_the_rank_step_follows_the_reference(d, popsize):
    expected = with_settings(reference.ArchiveNES, model=False)
    follow(RANK_STEP, expected, d, popsize, 15, lambda X: ellipsoid(X - 3), rtol=1e-8)


def bumpy(X):
    return rastrigin(3 * X)


def walled_rosenbrock(X):
    return walled_sphere(X) + rosenbrock(X)


# Each first fit has more points than free columns, or rounding would decide its trust. The runs
# meet wins, losses, rests, repeats, failures, a full archive, one with fewer points than terms,
# and a factor that grows.
@pytest.mark.parametrize(
    ("function", "d", "popsize", "generations"),
    [
        (rosenbrock, 2, 9, 8),
        (rosenbrock, 5, 6, 16),
        (rosenbrock, 4, 50, 4),
        (rosenbrock, 3, 100, 2),
        (rotated(lambda X: np.log(1 + ellipsoid(X)), 15, 1), 15, 11, 12),
        (rosenbrock, 13, 20, 15),
        (bumpy, 6, 7, 24),
        (lambda X: np.sin(30 * X).sum(axis=1), 4, 8, 24),
        (walled_rosenbrock, 3, 14, 10),
    ],
)
def test_follows_the_reference(function, d, popsize, generations):
    follow("archive-nes", reference.ArchiveNES, d, popsize, generations, function, rtol=1e-4)


@pytest.mark.parametrize(
    ("function", "d", "gain"),
    [
        (sphere, 1, 3),
        (rosenbrock, 2, 2),
        (rosenbrock, 10, 2.5),
        (rotated(ellipsoid, 10, 1), 10, 10),
        (rotated(ellipsoid, 30, 1), 30, 4),
        (ellipsoid, 50, 10),
    ],
)
def test_the_model_saves_evaluations(function, d, gain):
    seeds = 5 if d <= 10 else 1
    assert gain * cost(function, d, seeds=seeds) < cost(function, d, RANK_STEP, seeds=seeds)


@pytest.mark.parametrize("disguise", [np.log, lambda q: q**0.25, lambda q: np.floor(np.log2(q))])
def test_the_model_costs_little_where_it_does_not_fit(disguise):
    quadratic = rotated(ellipsoid, 6, 1)
    problem = {"function": lambda X: disguise(quadratic(X)), "d": 6, "target": disguise(1e-8)}
    assert cost(**problem) < 1.2 * cost(**problem, method=RANK_STEP)


@pytest.mark.parametrize("spoiled", [np.nan, 1e300])
def test_scattered_failures_and_outliers_leave_the_model_useful(spoiled):
    rng, quadratic = np.random.default_rng(0), rotated(ellipsoid, 8, 1)

    def function(X):
        return np.where(rng.random(len(X)) < 0.1, spoiled, quadratic(X))

    assert 3 * cost(function, 8) < cost(function, 8, RANK_STEP)


def test_failures_on_all_sides_of_the_minimum():
    for seed in range(6):
        result = natevo.minimize(problems.ic_sphere, np.full(10, 2), seed=seed, vectorized=True)
        assert result.fun < 1e-12


@pytest.mark.parametrize("bounds", [(-5, 5), (-5, None)])
def test_bounds_that_do_not_bind_cost_little(bounds):
    function = rotated(ellipsoid, 10, 1)
    assert cost(function, 10, bounds=bounds) < 1.5 * cost(function, 10)


def test_the_model_still_pays_with_the_minimum_on_the_bounds():
    bowl = rotated(lambda X: sphere(X * np.logspace(0, 1.5, 8)), 8, 1)
    corner = np.array([5, -5, 5, -5, 1, 2, 3, 0])
    slopes = np.array([-10, 20, -30, 40, 0, 0, 0, 0])

    def function(X):
        return bowl(X - corner) + (X - corner) @ slopes

    assert 4 * cost(function, 8, bounds=(-5, 5)) < cost(function, 8, RANK_STEP, bounds=(-5, 5))


@pytest.mark.parametrize("popsize", [2, 3, 5, 31, 1000])
def test_any_population_converges(popsize):
    assert cost(rosenbrock, 3, popsize=popsize, seeds=2) < 1000 + 50 * popsize


@pytest.mark.parametrize("factor", [1e-200, 3.7, 1e200])
def test_a_multiple_of_the_values_draws_the_same_samples(factor):
    plain, scaled = (natevo.Optimizer(np.zeros(4), 1, popsize=10, seed=1) for _ in range(2))
    points = advance(scaled, lambda X: factor * rosenbrock(X), 10)
    np.testing.assert_allclose(points, advance(plain, rosenbrock, 10), atol=1e-6)


@pytest.mark.parametrize("units", [2.0**-300, 2.0**300, 2.0 ** np.array([-60, 0, 40, 90])])
def test_the_units_of_the_variables_change_no_bit(units):
    plain = natevo.Optimizer(np.full(4, 2), 1, seed=1)
    scaled = natevo.Optimizer(np.full(4, 2) * units, np.ones(4) * units, seed=1)
    points = advance(scaled, lambda X: rosenbrock(X / units), 40)
    np.testing.assert_array_equal(points / units, advance(plain, rosenbrock, 40))


def test_values_at_both_ends_of_the_floats_leave_the_points_finite():
    optimizer, rng = natevo.Optimizer(np.zeros(3), 1, seed=1), np.random.default_rng(0)
    extremes = [-1.7e308, -1, 0, 5e-324, 1, 1.7e308, np.inf, np.nan]
    for _ in range(500):
        assert np.isfinite(advance(optimizer, lambda X: rng.choice(extremes, len(X)), 1)).all()


@pytest.mark.parametrize("noise", ["none", "by sample", "by generation"])
def test_a_few_repeats_tell_a_rugged_function_from_noise(noise):
    def rugged(X):
        errors = 1e-3 * rng.standard_normal(len(X) if noise == "by sample" else 1)
        return np.sin(1e6 * X).sum(axis=1) + (noise != "none") * errors

    rng, widths = np.random.default_rng(0), []
    for seed in range(9):
        optimizer = natevo.Optimizer(np.zeros(5), 1, seed=seed)
        generations = [advance(optimizer, rugged, 1) for _ in range(120)]
        repeats = [np.allclose(X[-1], Y[0], 0, 1e-12) for X, Y in itertools.pairwise(generations)]
        assert sum(repeats) == (6 if noise == "none" else 1)
        widths.append(optimizer.std.mean())
    assert np.median(widths) < 0.003 if noise == "none" else np.median(widths) > 0.03


def test_a_drift_of_the_values_is_survived():
    optimizer = natevo.Optimizer(np.full(5, 3), 1, seed=1)
    for generation in range(400):
        optimizer.tell(sphere(optimizer.ask()) + np.cos(generation))
    assert sphere(optimizer.mean) < 1e-8


@pytest.mark.parametrize("d", [2, 6])
def test_an_unused_variable_does_not_spoil_the_success(d):
    result = natevo.minimize(lambda x: x[0] ** 2, np.ones(d), seed=1)
    assert result.success
    assert result.fun < 1e-30


@pytest.mark.parametrize("function", [rosenbrock, bumpy, walled_rosenbrock])
def test_resuming_keeps_the_archive_the_rests_and_the_newton_point(function):
    straight, resumed = (
        natevo.Optimizer(np.ones(4) / 2, 1, bounds=(-1, 0.9), seed=1) for _ in range(2)
    )
    for _ in range(80):
        resumed = pickle.loads(pickle.dumps(resumed))
        np.testing.assert_array_equal(advance(resumed, function, 1), advance(straight, function, 1))


@pytest.mark.parametrize("function", [rosenbrock, walled_rosenbrock])
def test_resuming_keeps_a_factor_that_grows(function):
    straight, resumed = (
        natevo.Optimizer(np.zeros(14), 0.3, bounds=(-1, 0.4), seed=1) for _ in range(2)
    )
    for generation in range(160):
        resumed = pickle.loads(pickle.dumps(resumed)) if generation % 3 else resumed
        np.testing.assert_array_equal(advance(resumed, function, 1), advance(straight, function, 1))


@pytest.mark.parametrize("noisy", [False, True])
def test_small_restarts_take_half_the_budget_of_a_plain_problem(noisy):
    optimizer = natevo.Optimizer(np.full(3, 3), 1, max_evals=30_000, noisy=noisy, seed=1)
    sizes = []
    while not optimizer.stop:
        sizes.append(len(advance(optimizer, rastrigin, 1)))
        if len(sizes) % 50 == 0:
            optimizer = pickle.loads(pickle.dumps(optimizer))
    share = sizes.count(sizes[0]) * sizes[0] / sum(sizes)
    # Under noise the population does not grow by whole doublings.
    assert max(sizes) >= (7 if noisy else 8) * sizes[0]
    # The last large search uses up the budget, so the small ones fall short of their half.
    assert share < 0.2 if noisy else 0.25 < share < 0.6


def forged(path, name, numbers):
    """Loads the checkpoint with other numbers in one field, under a right checksum."""
    body, key = path.read_bytes()[:-4], bytes([len(name)]) + name.encode()
    start = body.index(key) + len(key) + 1
    (count,) = struct.unpack_from("<q", body, start)
    record = struct.pack("<q", len(numbers)) + numbers.tobytes()
    body = body[:start] + record + body[start + 8 + 8 * count :]
    path.write_bytes(body + struct.pack("<I", zlib.crc32(body)))
    return natevo.Optimizer.load(path)


@pytest.fixture
def checkpoint(tmp_path):
    optimizer = natevo.Optimizer(np.zeros(3), 1, seed=1)
    advance(optimizer, rosenbrock, 15)
    optimizer.save(tmp_path / "run")
    return tmp_path / "run"


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("archive/points", np.zeros(121)),
        ("archive/values", np.zeros(19)),
        ("search/method/newton_step", np.zeros(4)),
        ("search/method/rest", np.array([-1])),
        ("search/method/doubt", np.array([2**62])),
    ],
)
def test_a_forged_state_is_rejected(checkpoint, name, numbers):
    with pytest.raises(natevo.CheckpointError, match=name.split("/")[-1]):
        forged(checkpoint, name, numbers)


@pytest.mark.parametrize("name", ["archive/points", "archive/values"])
def test_a_spoiled_archive_only_costs_time(checkpoint, name):
    count = len(records_of(checkpoint.read_bytes())[name])
    optimizer = forged(checkpoint, name, np.full(count, np.nan))
    advance(optimizer, rosenbrock, 200)
    assert optimizer.result.fun < 1e-8


def with_forged_factor(path, name, number):
    optimizer, records = natevo.Optimizer(np.zeros(13), 0.3, seed=1), {}
    while "search/method/model/size_b" not in records:
        advance(optimizer, rosenbrock, 1)
        optimizer.save(path)
        records = records_of(path.read_bytes())
    name = f"search/method/model/{name}"
    return forged(path, name, np.full(len(records[name]), number))


@pytest.mark.parametrize(("name", "number"), [("batches", 16), ("size_a", 0), ("size_b", 300)])
def test_a_factor_of_another_size_than_its_weights_is_rejected(name, number, tmp_path):
    with pytest.raises(natevo.CheckpointError, match="weights"):
        with_forged_factor(tmp_path / "run", name, number)


@pytest.mark.parametrize(
    ("name", "number"),
    [("added", 10**6), ("weights", np.nan), ("whitening", 0.0), ("origin", np.inf)],
)
def test_a_spoiled_factor_only_costs_time(name, number, tmp_path):
    optimizer = with_forged_factor(tmp_path / "run", name, number)
    before = optimizer.result.fun
    advance(optimizer, rosenbrock, 50)
    assert optimizer.result.fun < before


@pytest.mark.parametrize(
    ("d", "options", "method"),
    [
        (1, {}, "archive-nes"),
        (100, {}, "archive-nes"),
        (5, {"noisy": True}, "archive-nes"),
        (101, {}, "lm-nes"),
        (5, {"dtype": "float32"}, "crfmnes"),
        (101, {"popsize": 7}, "snes"),
    ],
)
def test_what_auto_chooses(d, options, method):
    assert natevo.Optimizer(np.ones(d), **options).method == method
