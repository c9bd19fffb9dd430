"""Tunes a simulator that is a program of its own: python external_program.py FOLDER

Each run has its own folder and a timeout. Stop this at any time, and the same command goes on.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import natevo

# It stands for your simulator. Like a real one it crashes for some designs and hangs for others.
SIMULATOR = """
import json, math, sys, time
design = json.load(open("design.json"))
thickness, fins, speed = design["thickness"], design["fins"], design["speed"]
gap = 60 / fins - thickness
if gap < 0.5:
    sys.exit("the fins touch")
if speed > 7.5:
    time.sleep(3600)
time.sleep(0.002 * fins)
cooling = fins * math.tanh(thickness) * math.tanh(gap / 3) * math.sqrt(speed)
report = {"kelvin": 300 + 1500 / cooling, "watts": 0.05 * speed**3 / gap}
json.dump(report, open("report.json", "w"))
"""

HEAT_SINK = {
    "thickness": natevo.Real(0.3, 3.0),
    "fins": natevo.Integer(5, 40),
    "speed": natevo.Real(0.5, 9.0),
}


def simulate(design: dict[str, Any], runs: Path) -> natevo.Outcome:
    folder = Path(tempfile.mkdtemp(dir=runs))
    (folder / "design.json").write_text(json.dumps(design))
    done = subprocess.run(
        [sys.executable, "-S", "-c", SIMULATOR], cwd=folder, capture_output=True, text=True
    )
    if done.returncode != 0:
        raise subprocess.SubprocessError(done.stderr.strip())
    report = json.loads((folder / "report.json").read_text())
    return natevo.Outcome(report["kelvin"], inequalities=[2.0 - report["watts"]])


def tune(
    folder: Path, max_evals: int = 200, workers: int = 4, progress: bool = False
) -> natevo.Result:
    runs = folder.absolute() / "runs"
    runs.mkdir(parents=True, exist_ok=True)
    return natevo.minimize(
        simulate,
        HEAT_SINK,
        args=(runs,),
        workers=workers,
        asynchronous=True,
        timeout=2,
        catch=subprocess.SubprocessError,
        checkpoint=folder / "heat_sink.natevo",
        max_evals=max_evals,
        seed=1,
        progress=progress,
    )


if __name__ == "__main__":
    home = Path(sys.argv[1] if len(sys.argv) > 1 else "heat_sink")
    result = tune(home, progress=True)
    print(result)
    result.evaluations.to_pandas().to_csv(home / "evaluations.csv")
    result.plot().savefig(home / "run.png")
