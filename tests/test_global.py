"""The global search against plain enumeration."""

import itertools
from functools import cmp_to_key

import numpy as np
import pytest
from designs import random_problem, seeded
from reference import arguments, cases

import icsel
from icsel._engine import core
from icsel._input import read
from icsel._options import prepare


def allowed_models(oracle, parents=None):
    """Return the fit of every set of terms within the limits in which no term is idle."""
    parents = parents or [()] * len(oracle.blocks)
    fits = []
    for size in range(len(oracle.candidates) + 1):
        for chosen in itertools.combinations(oracle.candidates, size):
            terms = oracle.keep | set(chosen)
            needed = {parent for term in terms for parent in parents[term]}
            if needed <= terms and oracle.allows(fit := oracle.fit(terms)):
                leaves = terms - needed - oracle.keep
                if all(oracle.fit(terms - {term}).k < fit.k for term in leaves):
                    fits.append(fit)
    return fits


def ranked(oracle, parents=None):
    return sorted(allowed_models(oracle, parents), key=cmp_to_key(oracle.compare))


def by_size(oracle, parents=None):
    fits = [fit._replace(k=0) for fit in allowed_models(oracle, parents)]
    sizes = sorted({len(fit.terms) for fit in fits})
    return [oracle.best(fit for fit in fits if len(fit.terms) == size) for size in sizes]


def limited_problem(rng, most_terms=9):
    oracle, options = random_problem(rng, most_terms=most_terms)
    if rng.random() < 0.3:
        oracle.max_size = options["max_size"] = len(oracle.keep) + int(rng.integers(5))
    return oracle, options


def start(options, count=1, by_terms=False, parents=None):
    """Return the engine's search, which unlike the public calls takes steps and parents."""
    options = dict(options)
    X, y, weights, groups = (options.pop(key) for key in ("X", "y", "weights", "feature_groups"))
    data = read(X, y, weights, False, False, groups)
    plan = prepare(data.layout, method="global", parents=parents, **options).plan
    return core.GlobalSearch(data.rows(), plan, count, by_terms)


def terms_of(records):
    return [set(np.flatnonzero(flags)) for flags in records["selected"]]


def assert_same(table, fits):
    assert [set(model.selected) for model in table] == [fit.terms for fit in fits]
    np.testing.assert_allclose(table.rss, [fit.rss for fit in fits], rtol=1e-7, atol=1e-18)
    assert all(model.optimal for model in table)


@seeded(150)
def test_agrees_with_enumeration(rng):
    oracle, options = limited_problem(rng)
    fits = ranked(oracle)
    best = icsel.select(**options, method="global")
    assert (set(best.selected), best.optimal, best.gap) == (fits[0].terms, True, 0)
    count = int(rng.choice([2, 5, 40]))
    assert_same(icsel.top_models(**options, count=count), fits[:count])
    assert_same(icsel.best_per_size(**options), by_size(oracle))


@seeded(100)
def test_hierarchy_gives_the_best_allowed_models(rng):
    oracle, options = limited_problem(rng)
    order = rng.permutation(len(oracle.blocks)).tolist()
    parents = tuple(
        tuple(p for p in order[: order.index(term)] if rng.random() < 0.25)
        if term not in oracle.keep
        else ()
        for term in range(len(order))
    )
    fits = ranked(oracle, parents)
    for goal, expected in [
        ((1,), fits[:1]),
        ((6,), fits[:6]),
        ((1, True), by_size(oracle, parents)),
    ]:
        search = start(options, *goal, parents=parents)
        search.explore(0, np.inf)
        assert terms_of(search.records()) == [fit.terms for fit in expected]


@pytest.mark.parametrize("case", cases("regression", lambda case: case["method"] == "global"))
def test_agrees_with_r(case):
    X, y, options = arguments(case)
    found = icsel.select(X, y, criterion=case["criterion"], method="global", **options)
    assert list(found.selected) == case["selected"]
    assert found.rss == pytest.approx(case["rss"], rel=1e-8)
    assert found.loglik == pytest.approx(case["loglik"], rel=1e-8)


@pytest.mark.parametrize("case", cases("regression", lambda case: "by_size" in case))
def test_best_per_size_agrees_with_leaps(case):
    X, y, options = arguments(case)
    table = icsel.best_per_size(X, y, **options)
    assert table.index.tolist() == [row["size"] for row in case["by_size"]]
    for model, row in zip(table, case["by_size"], strict=True):
        assert list(model.selected) == row["selected"]
        assert model.rss == pytest.approx(row["rss"], rel=1e-8)
