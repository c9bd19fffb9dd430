"""No folder of the library includes from one that is built on it."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_includes_follow_the_table_in_the_manual():
    order = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/architecture.md").read_text(), re.M)
    source = ROOT / "cpp/src"
    assert sorted(order) == sorted(folder.name for folder in source.iterdir())
    for path in source.rglob("*.?pp"):
        allowed = {"natevo", *order[: order.index(path.relative_to(source).parts[0]) + 1]}
        assert set(re.findall(r'#include "(\w+)/', path.read_text())) <= allowed, path
