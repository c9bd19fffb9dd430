"""Turn timings into rows of Markdown."""

import importlib.util
import platform
import re
from pathlib import Path

from .cases import Feature, Race
from .contenders import CMA, PEERS, STRUCTURED
from .runner import Cell
from .timing import Timing


def header() -> str:
    cpu = platform.processor() or platform.machine()
    if (info := Path("/proc/cpuinfo")).exists():
        cpu = next(iter(re.findall(r"model name\s*: (.*)", info.read_text())), cpu)
    build = "not installed"
    if importlib.util.find_spec("natevo"):
        import natevo

        build = natevo.build_info()["instruction_set"]
    return (
        f"CPU: {cpu}. natevo: {build}. One thread and float64 unless stated. A method's time is "
        "one ask plus tell, fitness excluded. Ratio: the fastest rival's time over natevo's. "
        "modcma's CMA-ES, separable beside a linear-cost method, is not among the rivals."
    )


def row(cells: list[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "/") for cell in cells) + " |"


def heading(columns: list[str]) -> str:
    return f"\n{row(columns)}\n{row(['---'] * len(columns))}"


def show(cell: Cell | None) -> str:
    if not isinstance(cell, Timing):
        return cell or "-"
    units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")]
    scale, unit = next((u for u in units if cell.seconds >= 0.9995 * u[0]), (1e-9, "ns"))
    return f"{cell.seconds / scale:.3g} {unit}" + (f" ({cell.note})" if cell.note else "")


def race_heading(all_peers: bool) -> str:
    rivals = ["NumPy", "NumPy, low-rank or dual", *(PEERS if all_peers else []), "fastest peer"]
    return heading(["case", "natevo", *rivals, "ratio", "CMA-ES"])


def race_row(race: Race, cells: dict[str, Cell], all_peers: bool) -> str:
    seconds = {name: cell.seconds for name, cell in cells.items() if isinstance(cell, Timing)}
    timed = sorted((name for name in PEERS if name in seconds), key=seconds.__getitem__)
    peers = [f"{name} {show(cells[name])}" for name in timed[:1]]
    if not all_peers:  # a peer without a time might have been the fastest, so say so
        untimed = (name for name in PEERS if name in cells and name not in seconds)
        peers += [f"{name} {show(cells[name]).partition(':')[0]}" for name in untimed]

    ours = seconds.pop("natevo", None)
    seconds.pop(CMA, None)
    ratio = f"{min(seconds.values()) / ours:.2f}x" if ours and seconds else "-"
    names = ["natevo", "numpy", STRUCTURED, *(PEERS if all_peers else [])]
    shown = [show(cells.get(name)) for name in names]
    return row([str(race.work), *shown, "; ".join(peers) or "-", ratio, show(cells.get(CMA))])


def feature_heading() -> str:
    return heading(["case", "natevo", "against", "ratio"])


def feature_row(feature: Feature, ours: Cell | None, baseline: Cell | None) -> str:
    ratio = "-"
    if isinstance(ours, Timing) and isinstance(baseline, Timing):
        ratio = f"{baseline.seconds / ours.seconds:.2f}x"
    label = f"{feature.work}: {feature.label}" if feature.work.method else feature.label
    against = f"{feature.baseline_label}: {show(baseline)}" if baseline else "-"
    return row([label, show(ours), against, ratio])
