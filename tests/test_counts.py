"""Evaluation counts against published ones: a method can converge and still be wrong.

The xNES figures are from slide 36 of the talk on S3-LRA-xNES (ono-lab/s3-lra-xnes). The CR-FM-NES
and FM-NES figures are from their first author's test suites (crfmnes and asap).
"""

from functools import partial

import natevo
import numpy as np
import pytest

from tests.reference.problems import (
    ellipsoid,
    ic_sphere,
    k_tablet,
    rastrigin,
    rosenbrock,
    rotated,
    sphere,
)


def run(function, x0, sigma0, **options):
    optimizer = natevo.Optimizer(x0, sigma0, **options)
    while not optimizer.stop:
        optimizer.tell(function(optimizer.ask()))
    return optimizer.result


def mean_count(function, x0, sigma0, seeds, **options):
    results = [run(function, x0, sigma0, seed=seed, **options) for seed in range(seeds)]
    counts = [result.nfev for result in results if result.success]
    # Rosenbrock has a second minimum, which a few runs end in.
    assert len(counts) > (seeds / 2 if function is rosenbrock else seeds - 1)
    return np.mean(counts)


@pytest.mark.parametrize(
    ("function", "d", "published"),
    [
        (partial(k_tablet, k=10), 20, 35_650),
        (ellipsoid, 20, 38_690),
        (partial(k_tablet, k=20), 40, 159_160),
        (ellipsoid, 40, 172_400),
    ],
)
def test_xnes(function, d, published):
    count = mean_count(function, np.full(d, 3), 2, 2, method="xnes", target=1e-8)
    assert count == pytest.approx(published, rel=0.05)


@pytest.mark.parametrize(
    ("method", "function", "start", "sigma0", "popsize", "published"),
    [
        ("crfmnes", ellipsoid, 3, 2, 16, 8_800),
        ("crfmnes", partial(k_tablet, k=10), 3, 2, 16, 9_100),
        ("crfmnes", rosenbrock, 0, 2, 40, 52_200),
        ("crfmnes", ic_sphere, 10, 2, 16, 19_400),
        ("fmnes", partial(k_tablet, k=10), 3, 2, 16, 32_300),
        ("fmnes", rosenbrock, 0, 0.5, 32, 63_000),
    ],
)
def test_distance_weighted_methods(method, function, start, sigma0, popsize, published):
    count = mean_count(
        function, np.full(40, start), sigma0, 5, method=method, popsize=popsize, target=1e-12
    )
    assert count == pytest.approx(published, rel=0.1)


def test_fmnes_with_an_implicit_constraint():
    """The figure is for an earlier FM-NES, and comes with this range. The formulas that natevo and
    its reference follow need about 12% more."""
    count = mean_count(ic_sphere, np.full(40, 10), 2, 10, method="fmnes", popsize=16, target=1e-12)
    assert count == pytest.approx(19_100, abs=4_000)


@pytest.mark.parametrize(
    ("function", "d", "published"),
    [
        (partial(k_tablet, k=10), 20, 22_940),
        (ellipsoid, 20, 27_190),
        (partial(k_tablet, k=20), 40, 76_050),
        (ellipsoid, 40, 106_080),
        (rastrigin, 20, 135_480),
    ],
)
def test_xnes_with_an_adapted_learning_rate(function, d, published):
    method = natevo.XNES(adapt_learning_rate=True)
    count = mean_count(function, np.full(d, 3), 2, 60 // d, method=method, target=1e-8)
    assert count == pytest.approx(published, rel=0.1)


@pytest.mark.parametrize("d", [2, 3, 5, 10, 14, 20])
@pytest.mark.parametrize("name", ["sphere", "ellipsoid", "rosenbrock"])
def test_nes_with_its_defaults(name, d):
    function, start = {
        "sphere": (sphere, 3),
        "ellipsoid": (rotated(ellipsoid, d, seed=1), 3),
        "rosenbrock": (rosenbrock, 0),
    }[name]
    assert run(function, np.full(d, start), 1, method="nes", target=1e-8, seed=1).success


@pytest.mark.parametrize("seed", range(4))
def test_crfmnes_stays_finite_on_a_problem_that_it_cannot_model(seed):
    function = rotated(ellipsoid, 10, seed=1)
    options = {"method": "crfmnes", "max_evals": 40_000, "restarts": 0, "seed": seed}
    result = run(function, np.full(10, 3), 2, **options)
    assert result.status == "max_evals"
    assert result.fun < 1000
