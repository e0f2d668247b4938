"""R's selections and NIST's certified values."""

import numpy as np
import pytest
import reference

import icsel

STEPPING = ("descending", "comparative", "forward", "stepwise")


@pytest.mark.parametrize("case", reference.cases("regression", lambda c: c["method"] in STEPPING))
def test_agrees_with_r(case):
    X, y, options = reference.arguments(case)
    result = icsel.select(X, y, criterion=case["criterion"], method=case["method"], **options)
    assert list(result.selected) == case["selected"]
    moves = [("+" if step.action == "add" else "-") + step.term for step in result.steps]
    assert moves == case.get("moves", [])
    assert result.rss == pytest.approx(case["rss"], rel=1e-8)
    assert result.loglik == pytest.approx(case["loglik"], rel=1e-8)
    coef = {"(Intercept)": result.intercept, **dict(zip(result.columns, result.coef, strict=True))}
    assert {name: coef[name] for name in case["coef"]} == pytest.approx(case["coef"], rel=1e-6)


def digits(found, certified):
    error = np.abs(np.subtract(found, certified)) / np.abs(certified)
    return -np.log10(max(error.max(), 1e-15))


@pytest.mark.parametrize("case", reference.cases("nist"))
def test_is_as_accurate_as_householder_on_nist(case):
    data = reference.table(case["data"])
    X = data[case["predictors"]].to_numpy(float)
    if case["degree"]:
        X = X ** np.arange(1, case["degree"] + 1)
    result = icsel.select(
        X,
        data[case["target"]].to_numpy(float),
        criterion="bic",
        keep=range(X.shape[1]),
        fit_intercept=case["intercept"],
    )
    assert not result.dropped
    coef = [result.intercept] * case["intercept"] + list(result.coef)
    wanted = min(case["lre"]["scipy_householder_qr"], case["lre"]["exact_on_doubles"], 12) - 1
    assert digits(coef, case["certified_coef"]) >= wanted
    if case["certified_rss"]:
        assert digits(result.rss, case["certified_rss"]) >= min(wanted, 7)
        assert digits(result.stderr, case["certified_se"][case["intercept"] :]) >= min(wanted, 7)
    else:
        assert result.exact_fit
