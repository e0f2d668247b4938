"""The answers of R, statsmodels and NIST, from the folder that ICSEL_REFERENCE names."""

import json
import os
from functools import cache
from pathlib import Path

import pytest

FOLDER = os.environ.get("ICSEL_REFERENCE")


def cases(name, keep=lambda case: True):
    """Return the cases of one file as pytest parameters, or one that skips."""
    if not FOLDER:
        return [pytest.param(None, marks=pytest.mark.skip(reason="ICSEL_REFERENCE is not set"))]
    listed = json.loads((Path(FOLDER) / f"{name}.json").read_text())
    return [pytest.param(case, id=case["id"]) for case in listed if keep(case)]


@cache
def table(path):
    return pytest.importorskip("pandas").read_csv(Path(FOLDER) / path)


def arguments(case):
    """Return X, y and the options of a regression case."""
    data = table(case["data"])
    X = data[case["predictors"]].astype(dict.fromkeys(case["categorical"], str))
    weights = data[case["weights"]] if case["weights"] else None
    return X, data[case["target"]], {"keep": case["keep"], "weights": weights}
