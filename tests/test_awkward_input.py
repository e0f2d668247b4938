"""Input that users of other tools have met, and its right answer."""

import numpy as np
import pytest

import icsel

rng = np.random.default_rng(4)
X = rng.standard_normal((60, 4))
e = rng.standard_normal(60)
e -= X @ np.linalg.lstsq(X - X.mean(axis=0), e, rcond=None)[0]  # no column fits it by chance
y = 2 * X[:, 0] + e
X.flags.writeable = y.flags.writeable = False

FROM_FULL = ["descending", "comparative"]
searches = pytest.mark.parametrize("method", ["auto", *FROM_FULL, "forward", "stepwise", "nested"])


def assert_same(result, expected, rtol=1e-9):
    assert (result.selected, result.n) == (expected.selected, expected.n)
    np.testing.assert_allclose(result.coef, expected.coef, rtol=rtol)
    np.testing.assert_allclose(result.stderr, expected.stderr, rtol=rtol)
    assert result.loglik == pytest.approx(expected.loglik, rel=rtol)


@searches
def test_nothing_is_worth_selecting(method):
    result = icsel.select(X, e, method=method)
    assert result.selected == ()
    np.testing.assert_allclose(result.predict(X), e.mean())
    assert result.transform(X).shape == (60, 0)


def test_no_candidates():
    assert icsel.select(X[:, :0], y).intercept == pytest.approx(y.mean())


@searches
@pytest.mark.parametrize(("exact", "selected"), [(2 * X[:, 0] + 1, (0,)), (0.1, ()), (0, ())])
def test_exact_fit(method, exact, selected):
    result = icsel.select(X, exact + np.zeros(60), method=method)
    assert (result.selected, result.exact_fit) == (selected, True)
    assert np.isfinite([result.ic, result.loglik, result.r2]).all()


@searches
def test_constant_column(method):
    result = icsel.select(np.column_stack([X, np.full(60, 0.1)]), y, method=method)
    assert (result.selected, result.dropped) == ((0,), {4: "constant"})


def test_constant_column_without_an_intercept():
    Z = np.column_stack([X, np.full(60, 0.1), np.zeros(60)])
    result = icsel.select(Z, y + 5, fit_intercept=False)
    assert (result.selected, result.dropped) == ((0, 4), {5: "constant"})


@pytest.mark.parametrize("method", FROM_FULL)
def test_the_later_of_two_equal_columns_is_set_aside(method):
    Z = np.column_stack([X, X[:, 0]])
    result = icsel.select(Z, y, method=method)
    assert (result.selected, result.dropped) == ((0,), {4: "aliased"})
    kept = icsel.select(Z, y, method=method, keep=[4])
    assert (kept.selected, kept.dropped) == ((4,), {0: "aliased"})


@pytest.mark.parametrize("method", ["forward", "stepwise"])
def test_a_sum_of_columns_stays_a_candidate(method):
    Z = np.column_stack([X, X[:, 0] + X[:, 1]])
    assert icsel.select(Z, 2 * Z[:, 4] + e, method=method).selected == (4,)


@searches
def test_units_and_shifts(method):
    Z = X * [1e-12, 1e12, 1, 50] + [0, 0, 1e6, 1.7e9]
    result = icsel.select(Z, 1e8 * y + 1e12, method=method)
    assert (result.selected, result.dropped) == ((0,), {})


@pytest.mark.parametrize("dtype", ["i1", "u2", ">i4", "i8", "f2", "f4", ">f8", "g", "?", "O"])
def test_any_real_dtype(dtype):
    Z, target = (
        (values > 0 if dtype == "?" else np.round(8 * values + 60)).astype(dtype)
        for values in (X, y)
    )
    assert_same(icsel.select(Z, target), icsel.select(Z.astype(float), target.astype(float)))


def test_any_layout(tmp_path):
    np.save(tmp_path / "X.npy", X)
    unaligned = np.zeros(60, [("pad", "i1"), ("x", "f8", 4)])["x"]
    unaligned[:] = X
    for Z in (
        np.asfortranarray(X),
        np.repeat(X, 2, axis=1)[:, ::2],
        X[::-1, ::-1].copy()[::-1, ::-1],
        np.load(tmp_path / "X.npy", mmap_mode="r"),
        unaligned,
        X.tolist(),
        np.ma.array(X),
    ):
        assert_same(icsel.select(Z, y[:, None]), icsel.select(X, y))


@pytest.mark.parametrize("kind", ["precision", "frequency"])
def test_weights_of_zero(kind):
    w = np.arange(60) % 3
    assert_same(
        icsel.select(X, y, weights=w, weight_kind=kind),
        icsel.select(X[w > 0], y[w > 0], weights=w[w > 0], weight_kind=kind),
    )


def test_frequency_weights_repeat_rows():
    w = np.arange(60) % 4
    assert_same(
        icsel.select(X, y, weights=w, weight_kind="frequency"),
        icsel.select(X.repeat(w, axis=0), y.repeat(w)),
    )


WIDE = np.column_stack([X, rng.standard_normal((60, 100))])


@pytest.mark.parametrize(
    "options",
    [{"method": method} for method in (*FROM_FULL, "adapted_reversed")]
    + [{"method": "stepwise", "start": "full"}],
)
def test_a_full_model_with_too_few_rows_is_refused(options):
    with pytest.raises(ValueError, match=r"auto|default"):
        icsel.select(WIDE, y, criterion="bic", **options)


@pytest.mark.parametrize(("method", "mend"), [("forward", "sigma2"), ("descending", "'forward'")])
def test_cp_with_too_few_rows_names_a_mend_that_works(method, mend):
    with pytest.raises(ValueError, match=mend):
        icsel.select(WIDE, y, criterion="cp", method=method)


def test_the_defaults_take_more_columns_than_rows():
    result = icsel.select(WIDE, y)
    assert (result.selected, result.criterion, result.method) == ((0,), "ebic", "forward")


def test_the_cap_warns_at_the_callers_line():
    with pytest.warns(icsel.CapWarning, match="max_size") as caught:
        result = icsel.select(WIDE, y, criterion="aic", method="forward")
    assert len(result.selected) == int(60 / np.log(105))
    assert caught[0].filename == __file__


@pytest.mark.parametrize("gap", ["nan", "none", "mask"])
def test_missing_values(gap):
    Z = {"nan": X.copy(), "none": X.astype(object), "mask": np.ma.array(X, copy=True)}[gap]
    Z[[7, 30], [2, 1]] = {"nan": np.nan, "none": None, "mask": np.ma.masked}[gap]
    with pytest.raises(ValueError, match=r'column 2 of X .* row 7: .*missing="drop"'):
        icsel.select(Z, y)
    rest = np.delete(np.arange(60), [7, 30])
    assert_same(icsel.select(Z, y, missing="drop"), icsel.select(X[rest], y[rest]))


def test_every_row_missing():
    with pytest.raises(ValueError, match="row"):
        icsel.select(X, y * np.nan, missing="drop")


@pytest.mark.parametrize("missing", ["raise", "drop"])
@pytest.mark.parametrize(("where", "what"), [(1, "column 1 of X"), (4, "y"), (5, "weights")])
def test_infinity_is_always_an_error(missing, where, what):
    Z = np.column_stack([X, y, np.ones(60)])
    Z[9, where] = np.inf
    with pytest.raises(ValueError, match=f"{what} has an infinite value, inf, in row 9"):
        icsel.select(Z[:, :4], Z[:, 4], weights=Z[:, 5], missing=missing)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": X[:, 0]}, r"2-D.*\(60,\).*reshape"),
        ({"X": X[None]}, "2-D"),
        ({"X": None}, "array or a table, not NoneType"),
        ({"X": {"a": y}}, "array or a table, not dict"),
        ({"X": [[1, 2], [3]]}, "rectangular"),
        ({"X": X[:0], "y": y[:0]}, "no rows"),
        ({"X": X + 0j}, "real numbers, not complex128"),
        ({"X": X.astype(str)}, "not text"),
        ({"X": X.astype(str).astype(object)}, "row 0 of column 0 is '"),
        ({"X": np.zeros((60, 1), "M8[D]")}, "days since"),
        ({"y": y[1:]}, "60 rows, but y has 59"),
        ({"y": X}, r"one column, but has shape \(60, 4\)"),
        ({"y": "price"}, "X is not a table"),
        ({"weights": np.ones(3)}, "60 rows, but weights has 3"),
        ({"weights": np.r_[1, -2, np.ones(58)]}, "not be negative, but have -2.0 in row 1"),
        ({"weights": np.full(60, 1.5), "weight_kind": "frequency"}, "whole numbers"),
    ],
)
def test_wrong_shapes_and_types(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        icsel.select(**{"X": X, "y": y, **arguments})


def test_sparse_data():
    from scipy import sparse

    with pytest.raises(TypeError, match=r"sparse.*toarray"):
        icsel.select(sparse.csr_array(X), y)


@pytest.mark.parametrize("shape", [(10**6, 10**5), (10**4, 10**7)])
def test_more_columns_than_memory_allows(shape):
    with pytest.raises(ValueError, match=rf"has {shape[1]:,} columns, but the limit .* is \d"):
        icsel.select(np.broadcast_to(1.0, shape), np.zeros(shape[0]))
