"""The normal sampler. Statistical checks allow 4.5 standard errors, on fixed seeds."""

import os
import subprocess
import sys

import natevo
import numpy as np
import pytest
import scipy.stats

from tests.reference import normal

each_dtype = pytest.mark.parametrize("dtype", [np.float64, np.float32])


def test_the_reference_generator_gives_the_published_known_answer():
    words = normal.threefry([0, 0, 0, 0], np.zeros(1, dtype=int), 13).ravel().tolist()
    assert words == [0x4071FABEE1DC8E05, 0x02ED3113695C9C62, 0x397311B5B89F9D49, 0xE21292C3258024BC]


@pytest.mark.parametrize(("seed", "generation"), [(0, 0), (2**64 - 1, 12345)])
def test_the_stream_is_box_muller_on_threefry(seed, generation):
    found = natevo.standard_normal(32 * 4000, seed, generation=generation)
    np.testing.assert_allclose(found, normal.standard_normal(4000, seed, generation), atol=5e-15)


@each_dtype
def test_moments_tails_and_shape(dtype):
    z = natevo.standard_normal(8_000_000, 1, dtype=dtype).astype(float)
    n, power = len(z), np.ones_like(z)
    for moment, variance in [(0, 1), (1, 2), (0, 15), (3, 96)]:
        power *= z
        assert abs(power.mean() - moment) < 4.5 * np.sqrt(variance / n)
    for limit in (1, 2, 3, 4, 4.5):
        expected = n * scipy.stats.norm.sf(limit)
        for count in (np.sum(z > limit), np.sum(z < -limit)):
            assert abs(count - expected) < 4.5 * np.sqrt(expected)
    assert scipy.stats.kstest(z[:500_000], "norm").pvalue > 1e-4


@each_dtype
def test_streams_and_neighbours_are_uncorrelated(dtype):
    n = 100_000
    first = natevo.standard_normal(n + 64, 0, dtype=dtype)
    rows = [first[lag : lag + n] for lag in (0, 1, 8, 16, 32, 64)]
    rows += [natevo.standard_normal(n, seed, dtype=dtype) for seed in (1, 2, 2**32, 2**63)]
    rows += [natevo.standard_normal(n, 0, generation=k, dtype=dtype) for k in (1, 2)]
    rows += [natevo.standard_normal(n, 0, channel=k, dtype=dtype) for k in (1, 2)]
    for table in (np.array(rows), np.square(rows)):
        assert np.abs(np.corrcoef(table) - np.eye(len(rows))).max() < 4.5 / np.sqrt(n)


@each_dtype
@pytest.mark.parametrize("d", [1, 7, 64, 255, 257, 3001])
def test_any_rows_can_be_had_directly(dtype, d):
    table = natevo.standard_normal((40, d), 1, dtype=dtype)
    for first, count in [(0, 1), (3, 11), (39, 1), (17, 0)]:
        rows = natevo.standard_normal((count, d), 1, first_row=first, dtype=dtype)
        np.testing.assert_array_equal(rows, table[first : first + count])


STREAMS = """
import sys, numpy as np, natevo
assert natevo.build_info()["instruction_set"] == sys.argv[1]
np.save(sys.argv[2], [natevo.standard_normal(99_999, 1, dtype=t) for t in ("f8", "f4")])
"""


@pytest.mark.parametrize("name", natevo.build_info()["available"])
def test_every_instruction_set_gives_the_same_stream(name, tmp_path):
    subprocess.run(
        [sys.executable, "-c", STREAMS, name, tmp_path / "z.npy"],
        env=os.environ | {"NATEVO_INSTRUCTION_SET": name},
        check=True,
    )
    wide, narrow = np.load(tmp_path / "z.npy")
    np.testing.assert_allclose(wide, natevo.standard_normal(99_999, 1), atol=5e-15)
    np.testing.assert_allclose(narrow, natevo.standard_normal(99_999, 1, dtype="f4"), atol=3e-6)
