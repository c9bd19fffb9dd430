"""Checkpoints of every released format open whole, and their runs go on.

`python -m tests.test_fixtures` writes the files for a new format. Old ones are never rewritten.
"""

import json
import struct
from pathlib import Path

import natevo
import numpy as np
import pytest

from tests.methods import ALL

FOLDER = Path(__file__).parent / "fixtures"
X0 = [3.0, -2.0, 1.0]
SPACE = {
    "rate": natevo.Real(1e-3, 10, log=True),
    "count": natevo.Integer(-4, 9),
    "side": natevo.Choice([-1, 0, 2]),
}
RUNS = {
    **{name: {"x0": X0, "method": name, "bounds": (-4, 5)} for name in ALL},
    "xnes-adaptive": {"x0": X0, "method": natevo.XNES(adapt_learning_rate=True)},
    "float32": {"x0": X0, "dtype": "float32"},
    "typed": {"x0": SPACE},
    "constrained": {"x0": X0, "constraints": {"type": "ineq", "fun": lambda x: x[0] - 1}},
    "noisy": {"x0": X0, "noisy": True},
    "distribution": {"x0": natevo.Gaussian(X0, np.eye(3))},
}


def objective(x):
    return float(np.square(list(x.values()) if isinstance(x, dict) else x).sum())


def run(name, path, max_evals):
    return natevo.minimize(objective, **RUNS[name], max_evals=max_evals, seed=1, checkpoint=path)


def opened(name, path):
    optimizer = natevo.Optimizer.load(path, RUNS[name]["x0"])
    result = optimizer.result
    numbers = [result.fun, result.nfev, result.nit, *result.history.median]
    for vector in (result.x, optimizer.mean, optimizer.std):
        numbers += list(vector.values() if isinstance(vector, dict) else vector)
    return [float(number) for number in numbers]


def current_version(path):
    natevo.Optimizer(X0).save(path)
    return struct.unpack_from("<I", path.read_bytes(), 8)[0]


@pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*/*.natevo")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_an_old_file_opens_whole_and_its_run_goes_on(path, tmp_path):
    expected = json.loads((path.parent / "expected.json").read_text())[path.stem]
    np.testing.assert_allclose(opened(path.stem, path), expected, rtol=1e-6)
    (tmp_path / "run").write_bytes(path.read_bytes())
    result = run(path.stem, tmp_path / "run", 4000)
    assert result.fun == pytest.approx(1 if path.stem == "constrained" else 0, abs=0.05)


def test_every_format_has_its_files(tmp_path):
    versions = range(1, current_version(tmp_path / "run") + 1)
    assert all((FOLDER / f"version-{version}" / "xnes.natevo").exists() for version in versions)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    folder = FOLDER / f"version-{current_version(FOLDER / 'probe')}"
    (FOLDER / "probe").unlink()
    folder.mkdir()
    paths = {name: folder / f"{name}.natevo" for name in RUNS}
    for name, path in paths.items():
        run(name, path, 47)  # ends within a generation
    contents = {name: opened(name, path) for name, path in paths.items()}
    (folder / "expected.json").write_text(json.dumps(contents) + "\n")
