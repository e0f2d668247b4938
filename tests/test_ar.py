import cProfile
import json
import pickle
import tracemalloc

import numpy as np
import pytest
import reference
from designs import CRITERIA, seeded
from numpy.testing import assert_allclose, assert_array_equal
from oracle import Oracle
from scipy import linalg, signal

import icsel

ESTIMATORS = ["yule_walker", "ols"]


def ar(rng, n=200, coef=(0.6, -0.3)):
    return signal.lfilter([1], [1, *np.negative(coef)], rng.standard_normal(n))


X = ar(np.random.default_rng(0))


def lagged(x, lags):
    """Return the points that have all these lags: the matrix of lags, and the response."""
    padded = np.append(np.full(max(lags, default=0), np.nan), x)
    rows = np.column_stack([np.roll(padded, lag) for lag in (0, *lags)])
    rows = rows[~np.isnan(rows).any(axis=1)]
    return rows[:, 1:], rows[:, 0]


def oracle_of(x, max_order, estimator, **options):
    if estimator == "yule_walker":
        A, y = lagged(np.pad(x - x.mean(), max_order), range(1, max_order + 1))
        oracle = Oracle(list(A.T[:, :, None]), y, intercept=False, **options)
        oracle.n = len(x)  # the zeros add no points; the oracle's matrices keep them
        oracle.matrix = lambda terms: A[:, sorted(terms)]
        return oracle
    A, y = lagged(x, range(1, max_order + 1))
    return Oracle(list(A.T[:, :, None]), y, **options)


def check_fit(model, x, rtol=1e-7):
    """Refit the chosen lags by lstsq."""
    if model.estimator == "ols":
        A, y = lagged(x, model.lags)
        coef = np.linalg.lstsq(A - A.mean(axis=0), y - y.mean(), rcond=None)[0]
        intercept, n = y.mean() - A.mean(axis=0) @ coef, len(y)
        residual, A, k = y - intercept - A @ coef, A - A.mean(axis=0), len(coef) + 1
    else:
        A, y = lagged(np.pad(x - x.mean(), model.order), model.lags)
        coef = np.linalg.lstsq(A, y, rcond=None)[0]
        intercept, n, residual, k = x.mean() * (1 - coef.sum()), len(x), y - A @ coef, len(coef)
    chosen = np.array(model.lags, int) - 1
    assert_allclose(model.coef[chosen], coef, rtol=rtol, atol=1e-9)
    assert not np.delete(model.coef, chosen).any()
    assert model.intercept == pytest.approx(intercept, rtol, 1e-8 * np.nanmax(abs(x)))
    assert model.sigma2 == pytest.approx(residual @ residual / n, rtol, 0)
    variances = (np.linalg.pinv(A) ** 2).sum(axis=1) * (residual @ residual) / (n - k)
    assert_allclose(model.stderr[chosen], np.sqrt(variances), rtol=1e-5)


@pytest.mark.parametrize("case", reference.cases("autoregression"))
def test_agrees_with_r_and_statsmodels(case):
    x = reference.table(case["data"])[case["column"]]
    options = {name: case[name] for name in ("max_order", "criterion", "estimator")}
    model = icsel.select_ar(x, **options)
    assert model.order == case["order"]
    assert_allclose(model.coef, case["coef"], rtol=1e-8)
    for name in {"sigma2", "mean", "intercept"} & case.keys():
        assert getattr(model, name) == pytest.approx(case[name], rel=1e-8)
    assert_allclose(model.ic_by_order - model.ic, case["criterion_minus_min"], rtol=0, atol=1e-6)


def awkward_series(rng, estimator):
    n = rng.integers(40, 300)
    x = ar(rng, n, [(0.6, -0.3), (0, 0, 0.7), (1,), (2, -1), (0,)][rng.integers(5)])
    if rng.random() < 0.2:
        x[rng.choice([0, 2, n // 2, -3, -1])] = 1e4
    if estimator == "ols" and rng.random() < 0.4:
        x[rng.integers(n, size=2)] = np.nan
    return x + rng.choice([0, 1e3])


@seeded(300)
def test_every_search_agrees_with_refits(rng):
    estimator, criterion = rng.choice(ESTIMATORS), rng.choice(list(CRITERIA))
    x, max_order = awkward_series(rng, estimator), int(rng.integers(0, 7))
    method = rng.choice(["nested", "nested", "descending", "forward", "stepwise", "reversed"])
    keep = np.flatnonzero(rng.random(max_order) < 0.1)
    oracle = oracle_of(x, max_order, estimator, criterion=criterion, keep=frozenset(keep.tolist()))
    options = {"criterion": CRITERIA[criterion], "estimator": estimator, "method": method}
    model = icsel.select_ar(x, max_order=max_order, keep=keep + 1, missing="drop", **options)
    best = getattr(oracle, method)()
    assert model.lags == tuple(sorted(term + 1 for term in best.terms))
    assert model.ic == pytest.approx(oracle.ic(best), 1e-7)
    check_fit(model, x)
    path = [oracle.fit(frozenset(range(order))) for order in range(max_order + 1)]
    if criterion != "ebic" or not len(keep):
        assert_allclose(model.ic_by_order, list(map(oracle.ic, path)), rtol=1e-7, atol=1e-6)
    rss = np.array([fit.rss for fit in path])
    assert_allclose(1 - model.pacf**2, rss[1:] / rss[:-1], rtol=1e-6)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("method", ["global", "comparative", "adapted_reversed", "auto"])
def test_finds_a_seasonal_subset(estimator, method):
    x = ar(np.random.default_rng(1), 3000, [0.4, *[0] * 10, 0.4])
    model = icsel.select_ar(x, estimator=estimator, method=method, max_order=14)
    assert (model.order, model.lags) == (12, (1, 12))
    assert model.optimal is (True if method == "global" else None)
    check_fit(model, x)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize(("n", "max_order"), [(10_000, 9), (1_500, 130)])
def test_long_series_and_high_orders(estimator, n, max_order):
    for x in (ar(np.random.default_rng(0), n), ar(np.random.default_rng(0), n, (1,))):
        model = icsel.select_ar(x, max_order=max_order, estimator=estimator)
        oracle = oracle_of(x, max_order, estimator)
        full = oracle.fit(frozenset(range(max_order)))
        assert model.ic_by_order[-1] == pytest.approx(oracle.ic(full), abs=1e-6)
        check_fit(model, x)


def test_pacf_is_the_last_coefficient_of_each_order():
    g = np.correlate(X - X.mean(), X - X.mean(), "full")[len(X) - 1 :]
    expected = [linalg.solve_toeplitz(g[:k], g[1 : k + 1])[-1] for k in range(1, 24)]
    assert_allclose(icsel.select_ar(X).pacf, expected)
    assert_allclose(icsel.select_ar(X, method="forward").pacf, expected)
    assert_allclose(icsel.select_ar(X, estimator="ols", max_order=2).pacf, expected[:2], atol=0.02)


def test_yule_walker_where_the_recursion_would_break_down():
    t = np.linspace(-6, 6, 400)
    x = t * np.exp(-(t**2)) + 1e-9 * np.random.default_rng(0).standard_normal(400)
    model = icsel.select_ar(x, max_order=8)
    assert model.order == 8
    assert not model.exact_fit
    check_fit(model, x, rtol=1e-4)


@pytest.mark.parametrize("place", [0, -1])
def test_an_outlier_at_an_end_costs_no_digits(place):
    x = X.copy()
    x[place] = 1e13
    model = icsel.select_ar(x, estimator="ols", max_order=3)
    oracle = oracle_of(x, 3, "ols")
    expected = [oracle.ic(oracle.fit(frozenset(range(order)))) for order in range(3)]
    assert_allclose(model.ic_by_order[:3], expected, rtol=1e-9)


def test_default_max_order():
    for n in [*range(2, 40), 99, 100, 1000]:
        usual, x = min(n - 1, int(10 * np.log10(n))), np.resize(X, n)
        assert icsel.select_ar(x).max_order == usual
        assert icsel.select_ar(x, estimator="ols").max_order == max(0, min(usual, (n - 3) // 4))
    gappy = np.where(np.arange(200) % 10 == 9, np.nan, X)
    assert icsel.select_ar(gappy, estimator="ols", missing="drop").max_order == 7


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("method", ["nested", "descending", "global"])
@pytest.mark.parametrize("x", [[0.1] * 50, [0] * 50, [3, 3], 1e9 + 1e-7 * X[:50]])
def test_a_constant_series(x, estimator, method):
    model = icsel.select_ar(x, estimator=estimator, method=method)
    assert (model.order, model.lags, model.exact_fit) == (0, (), True)
    assert np.isfinite(model.ic_by_order).all()
    assert not model.pacf.any()
    assert_allclose(model.forecast(2), x[0])


def test_exact_recurrences_get_their_least_order():
    t = np.arange(110.0)
    for x, order in [(t, 1), (np.sin(t / 3), 2), (t % 4, 3), (t**2, 2)]:
        model = icsel.select_ar(x[:100], estimator="ols")
        assert (model.order, model.exact_fit) == (order, True)
        assert_allclose(model.forecast(10), x[100:], atol=1e-7)
        assert not model.pacf[order:].any()


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_units_and_containers_change_nothing(estimator):
    whole = np.round(X * 1000)
    expected = icsel.select_ar(whole, estimator=estimator)
    forms = [whole.tolist(), whole.astype(">i4"), whole.astype(np.float32), whole[:, None]]
    forms += [np.repeat(whole, 2)[::2], whole * 1e-120, whole * 1e120, whole + 1.7e12]
    for x in forms:
        assert_allclose(icsel.select_ar(x, estimator=estimator).coef, expected.coef, rtol=1e-9)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_series_and_tables(library):
    library = pytest.importorskip(library)
    assert_array_equal(icsel.select_ar(library.Series(X)).coef, icsel.select_ar(X).coef)
    table = icsel.select_ar_many(library.DataFrame({"a": X, "b": (X > 0).astype(int)}))
    assert table.index.tolist() == ["a", "b"]
    assert_array_equal(table.get("b").coef, icsel.select_ar(X > 0).coef)
    assert list(table.to_frame(backend=library.__name__)["order"]) == table.order.tolist()
    assert list(table.at(0).to_frame(backend=library.__name__)["lag"]) == [1, 2]
    with pytest.raises(TypeError, match="column 'day' holds text"):
        icsel.select_ar_many(library.DataFrame({"day": ["Monday"] * 200, "a": X}))


def test_dates_must_be_in_order():
    pd = pytest.importorskip("pandas")
    x = pd.Series(X, pd.date_range("2020", periods=200))
    assert icsel.select_ar(x).order == 2
    with pytest.raises(ValueError, match="sort_index"):
        icsel.select_ar(x[::-1])
    with pytest.raises(ValueError, match="sort_index"):
        icsel.select_ar(pd.Series(X, x.index[-1] - x.index))


def test_a_long_panel_is_not_taken_for_one_series():
    pd = pytest.importorskip("pandas")
    wide = pd.DataFrame({"a": X, "b": -X}, pd.date_range("2020", periods=200))
    for long in wide.stack(), wide.unstack(), wide.stack().droplevel(1):
        with pytest.raises(ValueError, match="pivot them"):
            icsel.select_ar(long)
        with pytest.raises(ValueError, match="pivot them"):
            icsel.select_ar_many(long.to_frame())
    assert icsel.select_ar(wide.unstack().loc[["a"]]).order == 2
    with pytest.raises(TypeError, match=r"'index' holds dates .*: leave out dates"):
        icsel.select_ar_many(wide.reset_index())


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_forecasts_follow_the_recurrence_from_the_end_of_the_series(estimator):
    model, values = icsel.select_ar(X + 5, estimator=estimator), list(X + 5)
    for _ in range(6):
        values.append(model.intercept + model.coef @ values[: -model.order - 1 : -1])
    assert_allclose(model.forecast(6), values[200:])
    ragged = np.pad(X + 5, (3, 2), constant_values=np.nan)
    trimmed = icsel.select_ar(ragged, estimator=estimator, missing="drop")
    assert (trimmed.n, trimmed.mean) == (200, pytest.approx(X.mean() + 5))
    assert_allclose(trimmed.forecast(4), values[202:])


def test_a_forecast_predicts_a_recent_gap_first():
    x = np.sin(np.arange(103) / 3)
    gappy = np.where(np.isin(np.arange(100), [50, 96, 98]), np.nan, x[:100])
    assert_allclose(icsel.select_ar(gappy, estimator="ols", missing="drop").forecast(3), x[100:])


@pytest.mark.parametrize("walks", [False, True])
def test_least_squares_forms_no_matrix_of_lags(walks):
    x = ar(np.random.default_rng(0), 100_000, (int(walks),))
    tracemalloc.start()
    icsel.select_ar(x, estimator="ols", max_order=50)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * x.nbytes


def test_the_result_is_immutable_plain_and_readable():
    model = pickle.loads(pickle.dumps(icsel.select_ar(X, criterion=icsel.GIC(lambda n: n / 40))))
    assert model.criterion == icsel.GIC(5)
    assert json.loads(json.dumps(model.to_dict()))["lags"] == [1, 2]
    assert "AR(2) by Yule-Walker: 2 of 23 lags" in model.summary()
    assert "lag 2" in model._repr_html_()
    with pytest.raises(AttributeError, match="immutable"):
        model.order = 3


GAP = np.where(np.arange(200) == 70, np.nan, X)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (GAP, {}, 'missing value at position 70.*missing="drop"'),
        (GAP, {"estimator": "ols"}, "missing value at position 70"),
        (GAP, {"missing": "drop"}, 'gap at position 70.*estimator="ols"'),
        ([1, np.inf, 2], {"missing": "drop"}, "infinite value, inf, at position 1"),
        ([], {}, "no values"),
        ([None] * 3, {"missing": "drop"}, "no values"),
        ([1], {"estimator": "ols"}, "at least two"),
        (X, {"max_order": 200}, "largest allowed is 199"),
        (X, {"max_order": 67, "estimator": "ols"}, "largest allowed is 66"),
        (X, {"max_order": 10**30, "estimator": "ols"}, "largest allowed is 66"),
        (GAP, {"max_order": 66, "estimator": "ols", "missing": "drop"}, "largest allowed is 49"),
        (np.zeros(10**6), {"max_order": 300_000}, "lower max_order.*limit"),
        (X * 1e200, {}, "rescale"),
        (X * 1e307, {}, "rescale"),
        (X * 1e-200, {"estimator": "ols"}, "rescale"),
        (X, {"max_order": -1}, "at least 0"),
        (X, {"estimator": "burg"}, "'yule_walker', 'ols'"),
        (X, {"keep": [30]}, "keep has lag 30, but the highest lag tried is 23: raise max_order"),
        (X, {"start": [30], "method": "stepwise"}, "start has lag 30.*raise max_order"),
        (X, {"keep": [0]}, "keep has 0, which is not a term"),
        (X.reshape(-1, 2), {}, "1-D"),
        (X + 0j, {}, "real numbers"),
        ("sales", {}, "series of numbers"),
    ],
)
def test_refusals(x, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        icsel.select_ar(x, **options)


@seeded(15)
def test_each_item_of_a_batch_is_what_select_ar_gives(rng):
    options = {"estimator": rng.choice(ESTIMATORS), "missing": "drop"}
    options["method"] = rng.choice(["nested", "stepwise"])
    series = [awkward_series(rng, "ols")[: rng.choice([0, 1, 9, 300, 300])] for _ in range(25)]
    series += [np.ones(30), X.astype(np.float32)]
    table = icsel.select_ar_many(series, on_error="record", n_threads=2, **options)
    table = pickle.loads(pickle.dumps(table))
    forecasts = table.forecast(3)
    for i, (x, item) in enumerate(zip(series, table, strict=True)):
        if item is None:
            with pytest.raises(ValueError, match="the series has") as raised:
                icsel.select_ar(x, **options)
            assert (table.errors[i], table.order[i]) == (str(raised.value), -1)
            assert np.isnan([*forecasts[i], table.sigma2[i]]).all()
            continue
        model = icsel.select_ar(x, **options)
        assert item.to_dict() == model.to_dict()
        assert_array_equal(table.coef[i, : model.order], model.coef)
        assert_array_equal(table.ic_by_order[i, : model.max_order + 1], model.ic_by_order)
        assert np.isnan(table.pacf[i, model.max_order :]).all()
        assert_allclose(forecasts[i], model.forecast(3))


def test_the_forms_of_many_series_agree():
    panel = signal.lfilter([1], [1, -0.5], np.random.default_rng(0).normal(size=(80, 900)), axis=0)
    expected = icsel.select_ar_many(list(panel.T), n_threads=1)
    for form in (panel, np.asfortranarray(panel), panel.T.tolist(), dict(enumerate(panel.T))):
        assert_array_equal(icsel.select_ar_many(form, n_threads=2).coef, expected.coef)
    assert "ARTable of 900 items" in repr(expected)


@pytest.mark.parametrize("second", [100, 70])
def test_groups_and_columns_of_lists(second):
    pd, pl = pytest.importorskip("pandas"), pytest.importorskip("polars")
    parts = {"a": X[:100], "b": X[100:][:second]}
    expected = icsel.select_ar_many(parts).sigma2
    long = {"key": ["a"] * 100 + ["b"] * second, "value": X[: 100 + second]}
    groups = pd.DataFrame(long).groupby("key")["value"]
    for form in (groups, groups.agg(list)):
        assert icsel.select_ar_many(form).get("b").sigma2 == expected[1]
    lists = pl.DataFrame(long).group_by("key", maintain_order=True).agg("value")["value"]
    forms = [lists, lists.to_numpy(), parts.values(), iter(parts.values())]
    if second == 100:
        forms.append(lists.list.to_array(100))  # NumPy sees a matrix with a series in each row
    for form in forms:
        assert_array_equal(icsel.select_ar_many(form).sigma2, expected)


@pytest.mark.parametrize("library", ["pandas", "nullable", "polars", "pyarrow"])
@pytest.mark.parametrize(
    "dtypes", ["f8 f8", "f4 f4", "i8 i8", "i4 i4", "i2 i2", "f8 i8", "f8 i2", "f4 f8", "u8 i8"]
)
def test_each_column_of_a_table_keeps_its_precision_and_its_gaps(library, dtypes):
    pa = pytest.importorskip("pyarrow")
    wave, gap = 1000 + 900 * np.sin(np.arange(100) / 3), np.arange(100) == 50
    arrays = [wave.astype(dtype) for dtype in dtypes.split()]
    table = pa.table({"a": pa.array(arrays[0], mask=gap), "b": arrays[1]})
    if library == "polars":
        table = pytest.importorskip("polars").from_arrow(table)
    elif library != "pyarrow":
        pd = pytest.importorskip("pandas")
        table = table.to_pandas(types_mapper=pd.ArrowDtype if library == "nullable" else None)
    options = {"estimator": "ols", "missing": "drop", "criterion": icsel.GIC(0)}
    found = icsel.select_ar_many(table, **options)
    for item, x in zip(found, [np.ma.array(arrays[0], mask=gap), arrays[1]], strict=True):
        assert item.to_dict() == icsel.select_ar(x, **options).to_dict()


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_a_wide_table_is_not_read_column_by_column(library):
    module = pytest.importorskip(library)

    def python_calls(width):
        columns = {str(j): X if j % 2 else (X * 9).astype(np.int64) for j in range(width)}
        table = (module.table if library == "pyarrow" else module.DataFrame)(columns)
        with cProfile.Profile() as profile:
            icsel.select_ar_many(table, n_threads=1)
        ours = (each for each in profile.getstats() if "icsel" in str(each.code))
        return sum(each.callcount for each in ours)

    assert python_calls(1000) - python_calls(10) < 100


@pytest.mark.parametrize(
    ("series", "options", "message"),
    [
        ({"a": X, "b": GAP}, {}, "series 'b': the series has a missing value.*on_error"),
        ([X, ["a"]], {}, "series 1 must hold real numbers"),
        ([X, X.reshape(-1, 2)], {}, "series 1 must be 1-D"),
        (X, {}, "select_ar$"),
        (list(X), {}, "select_ar$"),
        ([], {}, "no series"),
        ([X], {"method": "comparative", "max_size": 1, "on_error": "record"}, "max_size"),
    ],
)
def test_refusals_of_many(series, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        icsel.select_ar_many(series, **options)
