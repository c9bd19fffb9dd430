"""Checkpoints of every released format open whole, and their runs go on."""

import json

import natevo
import numpy as np
import pytest

from tests.fixture_runs import FOLDER, RUNS, current_version, minimize, opened
from tests.methods import Recorder
from tests.records import records_of

every_file = pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*/*.natevo")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
# What evaluations have paid for, by its name in format 1.
LEARNED = """mean scale sigma factor axis shape_path probabilities parameters archive_points values
    constraint_values multipliers best_point recent_sample history widened_by""".split()  # noqa: SIM905


def loaded(path):
    return natevo.Optimizer.load(path, RUNS[path.stem].options["x0"])


@every_file
def test_an_old_file_opens_as_it_was_saved(path):
    expected = json.loads((path.parent / "expected.json").read_text())[path.stem]
    np.testing.assert_allclose(opened(path.stem, path), expected, rtol=1e-6)


@every_file
def test_an_old_file_keeps_its_shape_archive_and_finished_evaluations(path, tmp_path):
    loaded(path).save(tmp_path / "run")
    old = records_of(path.read_bytes())
    kept = (tmp_path / "run").read_bytes()
    learned = {name: old[name] for name in old if name.split("/")[-1] in LEARNED}
    if "archive_values" in old:
        # Under constraints those are merits, and the values have a record of their own.
        size = len(old["archive_values"])
        values = old["kept_values"][-size:] if len(old["constraints"]) else old["archive_values"]
        learned["archive_values"] = values
    assert len(learned) >= 5
    assert [name for name, numbers in learned.items() if numbers.tobytes() not in kept] == []


@every_file
def test_an_old_run_goes_on_without_repeating_an_evaluation(path, tmp_path):
    run, before = RUNS[path.stem], loaded(path).result
    (tmp_path / "run").write_bytes(path.read_bytes())
    objective = Recorder(run.objective)
    result = minimize(path.stem, objective, tmp_path / "run", before.nfev + 4000)
    verifying = before.x is not None
    assert len(objective.points) == result.nfev - before.nfev + verifying
    assert result.fun == pytest.approx(run.minimum, abs=0.05)
    if not run.options.get("noisy"):
        assert result.fun == run.objective(result.x)
        assert not result.fun > before.fun


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*/mid-generation.natevo")))
def test_finished_evaluations_stay_with_their_points(path):
    records = records_of(path.read_bytes())
    values = records.get("values", records.get("ledger/generation/values"))
    finished = np.isfinite(values)
    assert 20 < finished.sum() < len(values)
    again = [RUNS[path.stem].objective(x) for x in loaded(path).ask()[finished]]
    np.testing.assert_allclose(again, values[finished], rtol=1e-9)


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*/noisy-repeats.natevo")))
def test_finished_repeats_count_in_the_answer(path, tmp_path):
    (tmp_path / "run").write_bytes(path.read_bytes())
    result = minimize(path.stem, lambda x: 1000.0, tmp_path / "run", 600, verify=False)
    # Half of the 30 repeats were in the file, with values near 0.
    assert result.fun == pytest.approx(500, abs=1)


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*/shaped-xnes.natevo")))
def test_a_learned_shape_gives_the_samples(path):
    points = loaded(path).ask()
    widths = np.linalg.svd(points - points.mean(0), compute_uv=False)
    assert widths[0] > 100 * widths[-1]


def test_every_format_has_its_files():
    first = {path.name for path in FOLDER.glob("version-1/*")}
    for version in range(2, current_version() + 1):
        assert {path.name for path in FOLDER.glob(f"version-{version}/*")} >= first
