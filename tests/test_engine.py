"""The factor and its updates, through the compiled module's own interface."""

import numpy as np
import pytest
from designs import seeded

from icsel._engine import core
from icsel._errors import BadValue


def factor_of(panels, y, weights=None, drop=False):
    rows = core.Rows(panels, y, weights, False, drop)
    factor = core.Factor(rows.n_slots)
    factor.add(rows, 0, rows.n_rows)
    return factor


def plan_of(d):
    return core.Plan(
        term_of_slot=range(d),
        category_of_slot=[-1] * d,
        n_terms=d,
        method="stepwise",
        intercept=True,
        penalties=None,
        log_form=True,
    )


def assert_factors(factor, X, y, weights=1.0):
    """R'R is the Gram matrix of the shifted rows, relative to the columns' norms."""
    A = (np.column_stack([np.ones(len(y)), X, y]) - factor.shift) * np.sqrt(
        weights * np.ones((1, 1))
    ).T
    norms = np.maximum(np.abs(A).max(axis=0), 1e-300) * np.sqrt(len(y))
    A, R = A / norms, factor.matrix / norms
    assert not np.tril(R, -1).any()
    np.testing.assert_allclose(R.T @ R, A.T @ A, rtol=0, atol=1e-13)


@seeded(60)
def test_any_shape_layout_and_dtype_gives_the_factor(rng):
    n, d = rng.integers(1, 300), rng.integers(0, 40)
    dtype = rng.choice(["f8", "f4", ">f8", ">f4", "f2", "g", "i8", ">i4", "u2", "i1", "?"])
    X = (10 * np.abs(rng.standard_normal((2 * n, 2 * d)))).round(rng.integers(3)).astype(dtype)
    X = np.asarray(X, order=rng.choice(["C", "F"]))
    X = [X[:n, :d], X[::2, :d], X[:n, ::2], X[::-2, ::-2]][rng.integers(4)]
    y, weights = rng.standard_normal(n), rng.uniform(0.5, 2, n)
    panels = [X] if rng.random() < 0.5 else list(X.T)
    assert_factors(factor_of(panels, y), X.astype(float), y)
    assert_factors(factor_of(panels, y, weights), X.astype(float), y, weights)


@pytest.mark.parametrize("d", [3, 60, core.BLAS_FROM + 3])
@pytest.mark.parametrize("aliased", [False, True])
def test_long_spans_on_both_routes(d, aliased):
    rng = np.random.default_rng(d)
    X = rng.standard_normal((max(33 * d, 5000), d)) + 1e6
    if aliased:
        X[:, -1] = X[:, 0]
    y = rng.standard_normal(len(X))
    assert_factors(factor_of([X], y), X, y)


@seeded(40)
def test_the_fast_and_the_stable_route_agree(rng):
    """A last column that repeats the first forces the stable route, and leaves the rest alone."""
    n, d = rng.integers(60, 400), rng.integers(1, 25)
    X, y = rng.standard_normal((n, d)) + rng.normal(0, 100, d), rng.standard_normal(n)
    fast, stable = factor_of([X], y), factor_of([X, y], X[:, 0])
    np.testing.assert_allclose(
        np.abs(fast.matrix[1:, 1:]), np.abs(stable.matrix[1:-1, 1:-1]), rtol=0, atol=1e-11
    )
    assert abs(stable.matrix[-1, -1]) < 1e-13


@seeded(40)
def test_columns_in_extreme_units(rng):
    n, d = rng.integers(5, 200), rng.integers(1, 12)
    X = rng.standard_normal((n, d)) * 10.0 ** rng.choice([-250, -160, 0, 0, 160, 250], d)
    y = rng.standard_normal(n)
    assert_factors(factor_of([X], y), X, y)


@seeded(40)
def test_categoricals_give_the_factor_of_their_dummies(rng):
    n = rng.integers(5, 1500)
    levels = rng.choice([1, 3, 7, 90], rng.integers(1, 4))
    codes = [rng.integers(rng.integers(count) + 1, size=n, dtype=np.int32) for count in levels]
    x, y, weights = rng.normal(1e3, 1, n), rng.standard_normal(n), rng.choice([0, 1, 2.5], n)
    weights[0] = 1
    factor = factor_of([x, *zip(codes, levels.tolist(), strict=True)], y, weights)
    X = np.column_stack([x, *(np.eye(k)[code] for code, k in zip(codes, levels, strict=True))])
    assert_factors(factor, X, y, weights)
    absent = ~X[weights > 0].any(axis=0)
    assert not factor.matrix[:, 1:-1][:, absent].any()


@seeded(40)
def test_rows_added_in_pieces_give_the_fresh_factor(rng):
    n, d = rng.integers(2, 120), rng.integers(1, 20)
    X, y = rng.standard_normal((n, d)).cumsum(axis=0), rng.standard_normal(n)
    rows, factor, start = core.Rows([X], y, None, False, False), core.Factor(d), 0
    while start < n:
        stop = min(n, start + rng.choice([1, 1, 3, 30]))
        factor.add(rows, start, stop)
        start = stop
    assert factor.n == n
    assert_factors(factor, X, y)


@pytest.mark.parametrize("count", [1, 3, 40])
def test_a_bad_row_changes_nothing(count):
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((40, 4)), rng.standard_normal(40)
    factor, spoilt = factor_of([X], y), X.copy()
    spoilt[count - 1, 2] = np.inf
    with pytest.raises(BadValue) as caught:
        factor.add(core.Rows([spoilt], y, None, False, True), 0, count)
    assert (caught.value.row, caught.value.slot, factor.n) == (count - 1, 2, 40)
    assert_factors(factor, X, y)


@pytest.mark.parametrize("sweep", [False, True])
@seeded(30)
def test_any_sequence_of_column_moves_gives_the_fresh_fit(sweep, rng):
    n, d = 80, rng.integers(1, 20)
    X, y = rng.standard_normal((n, d)), rng.standard_normal(n)
    model, inside = core.Model(factor_of([X], y), plan_of(d), sweep), set()
    assert model.swept == sweep
    for term in rng.integers(d, size=rng.integers(100)).tolist():
        model.toggle(term)
        inside ^= {term}
    order, triangle = (sorted(inside), None) if sweep else model.triangle
    fresh = np.linalg.qr(np.column_stack([np.ones(n), X[:, order], y]), mode="r")
    assert model.rss == pytest.approx(fresh[-1, -1] ** 2, rel=1e-12)
    if not sweep:
        assert set(order) == inside
        np.testing.assert_allclose(np.abs(triangle), np.abs(fresh[1:-1, 1:-1]), atol=1e-12)


@pytest.mark.parametrize("slot", [0, 1, 101])
def test_missing_values_beside_many_levels(slot):
    rng = np.random.default_rng(1)
    x, y = rng.standard_normal((2, 900))
    codes = rng.integers(100, size=900, dtype=np.int32)
    X, complete = np.column_stack([x, np.eye(100)[codes]]), np.arange(900) != 500
    {0: x, 1: codes, 101: y}[slot][500] = -1 if slot == 1 else np.nan
    with pytest.raises(BadValue) as caught:
        factor_of([x, (codes, 100)], y)
    assert (caught.value.row, caught.value.slot) == (500, slot)
    assert_factors(factor_of([x, (codes, 100)], y, drop=True), X[complete], y[complete])


@pytest.mark.parametrize("dtype", ["<f2", ">f2"])
def test_every_finite_half_is_read_exactly(dtype):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    for row in np.array_split(halves[np.isfinite(halves)].astype(dtype), 512):
        factor = factor_of([row[None]], np.zeros(1))
        np.testing.assert_array_equal(factor.shift[1:-1], row.astype(float))


def test_a_failed_allocation_is_a_memory_error():
    with pytest.raises(MemoryError):
        core.Factor(2**27)
