"""Each search against its definition."""

import warnings

import numpy as np
import pytest
from designs import random_problem, seeded
from hypothesis import assume

import icsel

METHODS = ["descending", "forward", "stepwise", "nested", "comparative", "reversed"]


def assert_same(result, oracle, fit):
    assert set(result.selected) == fit.terms
    assert [(step.action, step.term) for step in result.steps] == oracle.moves
    assert result.rss == pytest.approx(fit.rss, rel=1e-7, abs=1e-300)
    assert result.ic == pytest.approx(oracle.ic(fit), rel=1e-7, abs=1e-6)


@pytest.mark.parametrize("method", METHODS)
@seeded(150)
def test_agrees_with_refitting(method, rng):
    oracle, arguments = random_problem(rng)
    result = icsel.select(**arguments, method=method)
    assert_same(result, oracle, getattr(oracle, method)())


@pytest.mark.parametrize("method", METHODS[:4])
@seeded(40)
def test_max_size(method, rng):
    oracle, arguments = random_problem(rng)
    oracle.max_size = len(oracle.keep) + int(rng.integers(3))
    result = icsel.select(**arguments, method=method, max_size=oracle.max_size)
    assert_same(result, oracle, getattr(oracle, method)())


@seeded(60)
def test_stepwise_from_the_full_model(rng):
    oracle, arguments = random_problem(rng)
    fit = oracle.walk(oracle.full(), lambda fit: oracle.adds(fit) + oracle.drops(fit))
    assert_same(icsel.select(**arguments, method="stepwise", start="full"), oracle, fit)


@pytest.mark.parametrize("method", ["auto", "forward", "stepwise", "nested"])
@seeded(60)
def test_wide_designs_stop_at_the_cap(method, rng):
    oracle, arguments = random_problem(rng, n=rng.integers(12, 24), most_terms=20)
    n, columns = oracle.n, arguments["X"].shape[1] + oracle.intercept
    assume(columns > n / 2 and oracle.empty.k < n)
    oracle.criterion, arguments["criterion"] = "ebic", "auto"
    oracle.cap = min(n / 3, n / np.log(columns) if columns >= n else n)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", icsel.CapWarning)
        result = icsel.select(**arguments, method=method)
    if method == "auto":
        assert result.ic == pytest.approx(oracle.ic(oracle.both_paths()), rel=1e-7)
    else:
        assert_same(result, oracle, getattr(oracle, method)())


@seeded(80)
def test_coefficients_and_standard_errors(rng):
    oracle, arguments = random_problem(rng)
    result = icsel.select(**arguments, method="descending")
    fitted = ~np.isnan(result.stderr)
    A = np.hstack([np.ones((oracle.n, int(oracle.intercept))), arguments["X"][:, fitted]])
    assume(A.size)
    solver = np.linalg.pinv(A * oracle.root[:, None])
    coef = [result.intercept] * oracle.intercept + list(result.coef[fitted])
    np.testing.assert_allclose(coef, solver @ (oracle.y * oracle.root), rtol=1e-6, atol=1e-8)
    stderr = np.sqrt(result.rss / (oracle.n - len(coef)) * (solver**2).sum(axis=1))
    np.testing.assert_allclose(result.stderr[fitted], stderr[oracle.intercept :], rtol=1e-6)
    assert not result.coef[~fitted].any()


@pytest.mark.parametrize("population", [False, True])
@seeded(40)
def test_adapted_reversed_fits_each_normal_direction(population, rng):
    n, d, n_kept = 150, 6, rng.integers(3)
    mixing = np.eye(d + 1) + 0.3 * rng.standard_normal((d + 1, d + 1)) * (np.arange(d + 1) > 0)
    A = np.column_stack([np.ones(n), rng.standard_normal((n, d))]) @ mixing
    y = A @ rng.choice([0, 0.5, 1], d + 1) + rng.standard_normal(n)
    gram = mixing.T @ mixing if population else A.T @ A
    directions = A @ np.linalg.inv(gram)

    def rss(*extra):
        return np.linalg.lstsq(np.column_stack([A[:, : n_kept + 1], *extra]), y, rcond=None)[1][0]

    expected = [j for j in range(d) if j < n_kept or rss() - rss(directions[:, j + 1]) > 9]
    result = icsel.select(
        A[:, 1:],
        y,
        method="adapted_reversed",
        criterion=icsel.PenalizedRSS(9),
        keep=range(n_kept),
        population_gram=gram if population else None,
    )
    assert list(result.selected) == expected
    assert result.n_evaluated == d - n_kept + 1


def test_descending_counts_its_criteria():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((200, 9))
    result = icsel.select(X, X[:, :4].sum(axis=1) + rng.standard_normal(200))
    s = len(result.selected)
    assert result.n_evaluated == 1 + 9 * 10 // 2 - s * (s - 1) // 2


@pytest.mark.parametrize("method", METHODS[:3])
@pytest.mark.parametrize("aliased", [False, True])
@pytest.mark.parametrize("d", [132, 519])
def test_many_columns(method, aliased, d):
    """Past the sizes where BLAS takes over and delayed sweeps are applied."""
    rng = np.random.default_rng(1)
    X = rng.standard_normal((12 * d, d))
    y = X[:, ::3].sum(axis=1) + rng.standard_normal(12 * d)
    if aliased:
        X[:, -1] = X[:, 1] + X[:, 2]
    result = icsel.select(X, y, method=method, criterion=icsel.GIC(18))
    assert result.selected == tuple(range(0, d, 3))
    A = np.column_stack([np.ones(12 * d), X[:, result.support]])
    coef, (rss,), *_ = np.linalg.lstsq(A, y, rcond=None)
    np.testing.assert_allclose([result.intercept, *result.coef[result.support]], coef, rtol=1e-9)
    assert result.steps[-1].rss == pytest.approx(rss, rel=1e-10)


@pytest.mark.parametrize("method", ["auto", "forward", "stepwise"])
def test_far_more_columns_than_rows(method):
    rng = np.random.default_rng(2)
    X = rng.standard_normal((120, 3000))
    y = X[:, [5, 1500, 2999]] @ [3, 2, 1.5] + rng.standard_normal(120)
    result = icsel.select(X, y, method=method)
    assert [step.term for step in result.steps] == [5, 1500, 2999]
    A = np.column_stack([np.ones(120), X[:, result.support]])
    rss = np.linalg.lstsq(A, y, rcond=None)[1][0]
    assert (result.rss, result.steps[-1].rss) == pytest.approx((rss, rss), rel=1e-11)


def test_population_directions_of_a_term_with_more_columns_than_rows():
    rng = np.random.default_rng(3)
    X, y = rng.standard_normal((5, 200)), rng.standard_normal(5)
    options = {
        "method": "adapted_reversed",
        "criterion": icsel.PenalizedRSS(0.01),
        "feature_groups": [0] * 200,
        "population_gram": np.eye(201),
    }
    result = icsel.select(X, y, weights=np.full(5, 50), weight_kind="frequency", **options)
    repeated = icsel.select(X.repeat(50, axis=0), y.repeat(50), **options)
    assert (result.selected, result.k) == (repeated.selected, repeated.k)
