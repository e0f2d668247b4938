"""Categoricals that share dummies, against the oracle and at sizes where that is costly."""

import numpy as np
import pytest
from designs import seeded
from oracle import Oracle

import icsel

pd = pytest.importorskip("pandas")


def table_of(codes):
    return pd.DataFrame({term: pd.Categorical(column) for term, column in enumerate(codes)})


def related_codes(rng, n):
    """Return categoricals that may merge, split or share the levels of earlier ones."""
    codes = [rng.integers(4, size=n)]
    for _ in range(rng.integers(1, 6)):
        earlier, fresh = codes[rng.integers(len(codes))], rng.integers(3, size=n)
        relatives = [fresh, earlier // 2, earlier % 4 * 3 + fresh, (earlier > 0) * (fresh + 1)]
        codes.append(relatives[rng.integers(4)])
    return codes


@pytest.mark.parametrize("method", ["descending", "forward", "stepwise", "comparative"])
@seeded(40)
def test_shared_dummies_agree_with_refitting(method, rng):
    n, intercept = int(rng.integers(60, 90)), bool(rng.integers(2))
    codes = related_codes(rng, n)
    y = 1 + rng.standard_normal(n) * rng.choice([1, 1, 0])
    for column in codes:
        y += rng.choice([0, 1]) * rng.standard_normal(12)[column]
    blocks = [1.0 * (column[:, None] == np.unique(column)[int(intercept) :]) for column in codes]
    oracle = Oracle(blocks, y, criterion="aic", intercept=intercept)
    expected = getattr(oracle, method)()
    result = icsel.select(
        table_of(codes), y, method=method, criterion="aic", fit_intercept=intercept
    )
    assert (set(result.selected), result.k) == (expected.terms, expected.k)
    assert [(step.action, step.term) for step in result.steps] == oracle.moves
    assert result.rss == pytest.approx(expected.rss, rel=1e-7)


@pytest.mark.parametrize(("n", "n_terms"), [(3000, 150), (150, 1000)])
def test_many_full_sets_of_dummies(n, n_terms):
    """Each has an aliased column once another is in the model."""
    rng = np.random.default_rng(0)
    codes = rng.integers(4, size=(n_terms, n))
    y = 2.0 * codes[[3, 70, 149]].sum(axis=0) + rng.standard_normal(n)
    result = icsel.select(table_of(codes), y, fit_intercept=False)
    assert (result.selected, result.k) == ((3, 70, 149), 10)
    assert result.rss == pytest.approx(icsel.select(table_of(codes), y).rss)
