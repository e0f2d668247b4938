import subprocess
import sys

import pytest

from icsel._optional import require


def test_a_missing_package_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "tqdm", None)
    with pytest.raises(ImportError, match=r"a bar needs tqdm: pip install 'icsel\[progress\]'"):
        require("tqdm", extra="progress", purpose="a bar")


def test_arrays_load_no_table_library():
    code = (
        "import sys, icsel; icsel.select([[1], [2], [4], [3]], [1, 2, 3, 5]);"
        "print({'narwhals', 'pandas', 'polars', 'pyarrow', 'threadpoolctl'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
