"""The manual's Python code runs, its links lead somewhere, and the docstrings' examples hold."""

import doctest
import importlib
import pkgutil
import re
import runpy
from pathlib import Path

import natevo
import numpy as np
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("bench/**/*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def code_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


@pytest.mark.parametrize("page", [*filter(code_blocks, PAGES)], ids=lambda page: page.name)
def test_code_blocks(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    namespace = {"__name__": "page"}
    for number, block in enumerate(code_blocks(page), 1):
        exec(compile(block, f"{page.name}, block {number}", "exec"), namespace)


@every_page
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_docstrings():
    names = [module.name for module in pkgutil.walk_packages(natevo.__path__, "natevo.")]
    assert "natevo.optuna._sampler" in names
    # The Ray adapter's module needs Ray, which not every platform has.
    modules = [importlib.import_module(name) for name in names if name != "natevo.ray"]
    outcomes = [doctest.testmod(module) for module in [natevo, *modules]]
    assert sum(outcome.attempted for outcome in outcomes) > 20
    assert sum(outcome.failed for outcome in outcomes) == 0


@pytest.mark.parametrize("seed", range(5))
def test_quick_start_finds_the_certified_answer(seed):
    example = runpy.run_path(ROOT / "python/examples/quickstart.py")
    result = example["fit"](seed)
    assert result.success
    np.testing.assert_allclose(result.x, example["CERTIFIED"], rtol=1e-7)
