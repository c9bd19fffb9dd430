"""The peers' stored runs: one CSV file for each suite and peer."""

import csv
from importlib.metadata import version
from pathlib import Path

from .problem import Case
from .runner import Run

FOLDER = Path(__file__).parent / "peers"
PACKAGES = ["cma", "cmaes", "coco-experiment", "numpy"]


def _path(suite: str, peer: str) -> Path:
    return FOLDER / f"{suite}.{peer}.csv"


def versions(packages: list[str]) -> str:
    return ", ".join(f"{package} {version(package)}" for package in packages)


def load(suite: str, peer: str, *, installed_versions_only: bool = False) -> dict[Case, Run]:
    path = _path(suite, peer)
    if not path.exists():
        return {}
    heading, _columns, *rows = path.read_text().splitlines()
    if installed_versions_only and heading != f"# {versions(PACKAGES)}":
        return {}
    return {
        Case(*map(int, case)): Run(int(evaluations), float(seconds), list(map(int, hits.split())))
        for *case, evaluations, seconds, hits in csv.reader(rows)
    }


def save(suite: str, peer: str, runs: dict[Case, Run], packages: list[str] = PACKAGES) -> None:
    path = _path(suite, peer)
    draft = path.with_suffix(".draft")  # an interrupted recording keeps its finished runs
    with draft.open("w", newline="") as file:
        print("#", versions(packages), file=file)
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(Case._fields + Run._fields)
        for case, (evaluations, seconds, hits) in sorted(runs.items()):
            writer.writerow([*case, evaluations, f"{seconds:.4f}", " ".join(map(str, hits))])
    draft.replace(path)
