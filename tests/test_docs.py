"""Every example in the README, the manual and the docstrings runs."""

import doctest
import importlib
import re
import sys
import textwrap
from pathlib import Path

import pytest

import icsel

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
OPTIONAL = {
    *("dask", "distributed", "formulaic", "joblib", "matplotlib", "pandas", "polars", "pyarrow"),
    *("sklearn", "statsmodels", "tqdm"),
}


def modules():
    folder = Path(icsel.__file__).parent
    for path in sorted(folder.rglob("*.py")):
        if ">>>" in path.read_text(encoding="utf-8"):
            parts = path.relative_to(folder.parent).with_suffix("").parts
            yield ".".join(parts).removesuffix(".__init__")


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")


def skip_if_optional(error):
    if isinstance(error, ModuleNotFoundError) and str(error.name).partition(".")[0] in OPTIONAL:
        pytest.skip(f"needs {error.name}")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```python" in p.read_text(encoding="utf-8")], ids=lambda p: p.name
)
def test_page(page, capsys):
    """A page's blocks share their variables. A text block right after one is its output."""
    text, variables = page.read_text(encoding="utf-8"), {"__name__": "example"}
    for block in BLOCK.finditer(text):
        code = "\n" * text.count("\n", 0, block.start(2)) + textwrap.dedent(block[2])
        try:
            exec(compile(code, page, "exec"), variables)
        except ModuleNotFoundError as error:
            skip_if_optional(error)
            raise
        printed = capsys.readouterr().out
        if shown := re.match(r"\s*```text\n(.*?)```", text[block.end() :], re.DOTALL):
            assert printed.split() == shown[1].split()


@pytest.mark.parametrize("name", list(modules()))
def test_docstrings(name):
    try:
        results = doctest.testmod(importlib.import_module(name), raise_on_error=True, verbose=False)
    except ModuleNotFoundError as error:
        skip_if_optional(error)
        raise
    except doctest.UnexpectedException as failure:
        skip_if_optional(failure.exc_info[1])
        raise failure.exc_info[1] from None
    except doctest.DocTestFailure as failure:
        pytest.fail(f"{failure.example.source}gave {failure.got}not {failure.example.want}")
    assert results.attempted


@pytest.mark.parametrize("name", icsel.__all__)
def test_reference_has_every_public_name(name):
    assert f"::: icsel.{name}\n" in (ROOT / "docs/reference.md").read_text(encoding="utf-8")
