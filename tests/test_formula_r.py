"""R's answers for formulas on real data."""

import json

import pytest
from r_formulas import ANSWERS, LM, SEARCHES, STEP, table

import icsel

pytest.importorskip("formulaic")
pytest.importorskip("statsmodels")

R = json.loads(ANSWERS.read_text())


def term(label):
    return frozenset(label.replace(" ", "").split(":"))


def check_fit(model, name, terms, k, rss, loglik, *fitted):
    assert set(map(term, model.selected)) == set(map(term, filter(None, terms.split(";"))))
    assert model.k == k
    assert (model.rss, model.loglik) == pytest.approx((rss, loglik), rel=1e-9)
    if name != "gappy":
        assert model.predict(table(name).iloc[[0, 99]]) == pytest.approx(fitted, rel=1e-7)


@pytest.mark.parametrize(("name", "formula", "weights"), STEP)
def test_step(name, formula, weights):
    for (criterion, method), (terms, moves, *fit) in zip(SEARCHES, R[formula], strict=True):
        options = {"criterion": criterion, "method": method, "weights": weights}
        model = icsel.select_formula(formula, table(name), missing="drop", **options)
        check_fit(model, name, terms, *fit)
        path = [(move[0] == "+", term(move[2:])) for move in moves.split(";") if move]
        assert [(step.action == "add", term(step.term)) for step in model.steps] == path


@pytest.mark.parametrize(("name", "formula", "weights"), LM)
def test_every_allowed_model_is_lm(name, formula, weights):
    options = {"weights": weights, "missing": "drop", "criterion": "aic", "method": "forward"}
    for terms, _, *fit in R[formula]:
        keep = terms.split(";")
        model = icsel.select_formula(formula, table(name), keep=keep, max_size=len(keep), **options)
        check_fit(model, name, terms, *fit)


@pytest.mark.parametrize(("name", "formula", "weights"), LM)
@pytest.mark.parametrize("penalty", [0.5, 1, 2, 7, 40])
def test_global_is_the_best_of_the_allowed_models(name, formula, weights, penalty):
    options = {"weights": weights, "missing": "drop", "criterion": icsel.GIC(penalty)}
    model = icsel.select_formula(formula, table(name), method="global", **options)
    empty = icsel.select_formula(formula, table(name), method="forward", max_size=0, **options)
    models = [(k, loglik) for _, _, k, _, loglik, *_ in R[formula]] + [(empty.k, empty.loglik)]
    best = min(penalty * k - 2 * loglik for k, loglik in models)
    assert penalty * model.k - 2 * model.loglik == pytest.approx(best, rel=1e-10)
    assert model.optimal
