"""The runs behind tests/fixtures, each cut short in a state of its own.

`python -m tests.fixture_runs` adds the files that the present format lacks. It rewrites none.
"""

import contextlib
import json
import tempfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import natevo
import numpy as np

from tests.methods import ALL
from tests.records import version_of
from tests.resuming import Interrupted

FOLDER = Path(__file__).parent / "fixtures"
X0 = [3.0, -2.0, 1.0]
SPACE = {
    "rate": natevo.Real(1e-3, 10, log=True),
    "count": natevo.Integer(-4, 9),
    "side": natevo.Choice([-1, 0, 2]),
}
FLOOR = {"type": "ineq", "fun": lambda x: x[0] - 1}


def sphere(x):
    return float(np.square(list(x.values()) if isinstance(x, dict) else x).sum())


def noisy_sphere(x):
    return sphere(x) + 0.01 * np.random.default_rng(zlib.crc32(x.tobytes())).standard_normal()


def ellipsoid(x):
    """Of condition 1e6, with its axes turned by a reflection."""
    return sphere((x - 2 * x.mean()) * np.logspace(0, 3, len(x)))


def cone(x):
    return float(np.abs(x - 0.5).sum())


def rastrigin(x):
    return float(np.sum(x * x + 10 * (1 - np.cos(2 * np.pi * x))))


class Run(NamedTuple):
    options: dict[str, Any]
    objective: Any = sphere
    max_evals: int | None = 47
    """The budget with which the file is written. 47 ends within a generation."""
    calls: int | None = None
    """The evaluations after which the objective raises."""
    minimum: float = 0.0


RUNS = {
    **{name: Run({"x0": X0, "method": name, "bounds": (-4, 5)}) for name in ALL},
    "xnes-adaptive": Run({"x0": X0, "method": natevo.XNES(adapt_learning_rate=True)}),
    "float32": Run({"x0": X0, "dtype": "float32"}),
    "typed": Run({"x0": SPACE}),
    "constrained": Run({"x0": X0, "constraints": FLOOR}, minimum=1),
    "noisy": Run({"x0": X0, "noisy": True}),
    "distribution": Run({"x0": natevo.Gaussian(X0, np.eye(3))}),
    "before-x0": Run({"x0": X0}, calls=0),
    "opening-nudge": Run({"x0": [1e-14, 3.0]}, cone, calls=2),
    "opening-line": Run({"x0": X0, "sigma0": 1e-7, "method": "xnes"}, calls=12),
    "mid-generation": Run({"x0": X0, "popsize": 40}, ellipsoid, None, calls=70),
    "second-search": Run({"x0": X0}, cone, None, calls=400),
    "restarted": Run({"x0": [3.0, -2.0]}, rastrigin, 700),
    "restarted-xnes": Run({"x0": [3.0, -2.0], "method": "xnes"}, rastrigin, 2500),
    "noisy-repeats": Run({"x0": X0, "noisy": True}, noisy_sphere, 600, calls=585),
    "noisy-trial": Run(
        {"x0": X0, "noisy": True, "constraints": FLOOR}, noisy_sphere, 600, calls=574, minimum=1
    ),
    "ended": Run({"x0": X0}, max_evals=None),
    "shaped": Run({"x0": np.arange(1.0, 7)}, ellipsoid, None, calls=120),
    "shaped-xnes": Run({"x0": np.arange(1.0, 7), "method": "xnes"}, ellipsoid, 1500),
    "shaped-constrained": Run({"x0": X0, "constraints": FLOOR}, max_evals=150, minimum=1),
}


def minimize(name, objective, path, max_evals, **more):
    options = RUNS[name].options | more
    return natevo.minimize(objective, **options, max_evals=max_evals, seed=1, checkpoint=path)


def opened(name, path):
    optimizer = natevo.Optimizer.load(path, RUNS[name].options["x0"])
    result = optimizer.result
    numbers = [result.fun, result.nfev, result.nit, *result.history.median]
    for vector in (result.x, optimizer.mean, optimizer.std):
        numbers += (
            [] if vector is None else list(vector.values() if isinstance(vector, dict) else vector)
        )
    return [float(number) for number in numbers]


def current_version():
    with tempfile.TemporaryDirectory() as folder:
        natevo.Optimizer(X0).save(Path(folder, "run"))
        return version_of(Path(folder, "run").read_bytes())


def write(name, path):
    run, calls = RUNS[name], []

    def objective(x):
        if len(calls) == run.calls:
            raise Interrupted
        calls.append(x)
        return run.objective(x)

    with contextlib.suppress(Interrupted):
        minimize(name, objective, path, run.max_evals)


if __name__ == "__main__":
    folder = FOLDER / f"version-{current_version()}"
    folder.mkdir(exist_ok=True)
    listing = folder / "expected.json"
    expected = json.loads(listing.read_text()) if listing.exists() else {}
    for name in RUNS:
        if name not in expected:
            write(name, folder / f"{name}.natevo")
            expected[name] = opened(name, folder / f"{name}.natevo")
    listing.write_text(json.dumps(expected) + "\n")
