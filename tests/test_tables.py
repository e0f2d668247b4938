import datetime
import tracemalloc
from decimal import Decimal

import numpy as np
import pytest

import icsel

rng = np.random.default_rng(5)
a, b, e = rng.standard_normal((3, 90))
region = np.array(["West", "East", "North"] * 30)
y = 2 * a + 3 * (region == "West") + e
DUMMIES = np.column_stack([a, region == "North", region == "West"])
COLUMNS = {"a": a, "b": b, "region": region.tolist(), "y": y}


@pytest.fixture(params=["pandas", "polars", "pyarrow"])
def table(request):
    library = pytest.importorskip(request.param)
    return library.table if request.param == "pyarrow" else library.DataFrame


@pytest.fixture
def pd():
    return pytest.importorskip("pandas")


@pytest.fixture
def pl():
    return pytest.importorskip("polars")


@pytest.fixture
def pa():
    return pytest.importorskip("pyarrow")


def test_text_is_one_term(table):
    result = icsel.select(table(COLUMNS), "y")
    expected = icsel.select(DUMMIES, y, keep=range(3))
    assert result.selected == ("a", "region")
    assert result.columns == ("a", "b", "region[North]", "region[West]")
    assert result.support.tolist() == [True, False, True]
    np.testing.assert_allclose(result.coef[[0, 2, 3]], expected.coef)
    np.testing.assert_allclose(result.predict(table(COLUMNS)), expected.predict(DUMMIES))


def test_without_an_intercept_a_categorical_has_all_its_levels(table):
    result = icsel.select(table(COLUMNS), "y", fit_intercept=False)
    assert result.columns[2:] == ("region[East]", "region[North]", "region[West]")


def test_y_and_weights_by_name_series_or_table(table):
    w = 1 + b**2
    expected = icsel.select(np.column_stack([a, b]), y, weights=w).to_dict()
    whole, X = table({"w": w, "a": a, "y": y, "b": b}), table({"a": a, "b": b})
    for result in (
        icsel.select(whole, "y", weights="w"),
        icsel.select(X, whole["y"], weights=table({"w": w})),
    ):
        assert result.columns == ("a", "b")
        assert result.coef == pytest.approx(expected["coef"])
    with pytest.raises(ValueError, match="'Y', which is not a column of X; the columns are 'w'"):
        icsel.select(whole, "Y")
    with pytest.raises(TypeError, match="y, column 'region', holds text"):
        icsel.select(table(COLUMNS), "region")
    with pytest.raises(TypeError, match="such as '1,200'"):
        icsel.select(X, table({"y": ["333", "1,200"] * 45}))
    with pytest.raises(ValueError, match="separator"):
        icsel.select(table({"a;y": ["1;2"]}), "y")


@pytest.mark.parametrize("groups", [["g", "g", "r"], ["g", "g", "r", None]])
def test_groups_may_count_the_column_of_y(table, groups):
    assert icsel.select(table(COLUMNS), "y", feature_groups=groups).selected == ("g", "r")


@pytest.mark.parametrize(
    "values",
    [region.tolist(), (a > 0).tolist(), list(range(90)), [Decimal(i) / 4 for i in range(90)]],
    ids=["text", "boolean", "integer", "decimal"],
)
def test_nulls(table, values):
    gappy = table({"x": [*values[:5], None, *values[6:]], "y": y})
    with pytest.raises(ValueError, match=r"column 'x' of X has a missing value in row 5"):
        icsel.select(gappy, "y")
    result = icsel.select(gappy, "y", keep="x", missing="drop")
    expected = icsel.select(table({"x": values[:5] + values[6:]}), np.delete(y, 5), keep="x")
    assert result.coef == pytest.approx(expected.coef)
    assert np.flatnonzero(np.isnan(result.predict(gappy))).tolist() == [5]


@pytest.mark.parametrize("missing", ["raise", "drop"])
@pytest.mark.parametrize("gap", [None, np.nan])
def test_an_empty_column_is_named(table, missing, gap):
    with pytest.raises(ValueError, match="column 'x' of X has only missing values"):
        icsel.select(table({"a": a, "x": [gap] * 90}), y, missing=missing)


def test_a_single_level_is_constant(table):
    result = icsel.select(table({"a": a, "x": ["only"] * 90}), y)
    assert (result.columns, result.dropped) == (("a",), {"x": "constant"})


def test_a_level_whose_rows_have_no_weight_is_absent(table):
    result = icsel.select(table(COLUMNS), "y", weights=region != "East")
    assert (result.columns, result.dropped) == (("a", "b", "region[West]"), {})
    with pytest.raises(ValueError, match="unseen level 'East'"):
        result.predict(table(COLUMNS))


ORDER = ["South", "West", "North", "East"]
DECLARED, SORTED = ("x[North]", "x[East]"), ("x[North]", "x[West]")


def check_levels(X, columns):
    result = icsel.select(X, y, keep="x")
    assert result.columns == columns
    np.testing.assert_allclose(result.predict(X)[:3], y.reshape(30, 3).mean(axis=0))


def test_pandas_categories(pd):
    check_levels(pd.DataFrame({"x": pd.Categorical(region, ORDER)}), DECLARED)
    for dtype in (object, "string"):
        check_levels(pd.DataFrame({"x": region}, dtype=dtype), SORTED)
    numbered = pd.DataFrame({"x": [8, 4, 6] * 30})
    result = icsel.select(numbered.astype("category"), y, keep="x")
    assert result.columns == ("x[6]", "x[8]")
    np.testing.assert_allclose(result.predict(numbered)[:3], y.reshape(30, 3).mean(axis=0))


def test_polars_categories(pl):
    check_levels(pl.DataFrame({"x": region}, schema={"x": pl.Enum(ORDER)}), DECLARED)
    check_levels(pl.DataFrame({"x": region}, schema={"x": pl.Categorical}), SORTED)


def test_arrow_dictionaries(pa, pd):
    ordered = pa.DictionaryArray.from_arrays([1, 3, 2] * 30, ORDER, ordered=True)
    chunks = pa.chunked_array(
        [pa.array(part).dictionary_encode() for part in np.split(region, [1])]
    )
    for column, columns in ((ordered, DECLARED), (chunks, SORTED), (region, SORTED)):
        check_levels(pa.table({"x": column}), columns)
        check_levels(pa.table({"x": column}).to_pandas(types_mapper=pd.ArrowDtype), columns)
    check_levels(pa.record_batch({"x": region}), SORTED)


def test_pandas_nullable_dtypes(pd):
    plain = pd.DataFrame({"a": a, "i": np.arange(90), "flag": b > 0, "y": y})
    nullable = plain.convert_dtypes()
    nullable.iloc[0] = pd.NA
    result = icsel.select(nullable, "y", missing="drop", criterion=icsel.GIC(0))
    assert result.coef == pytest.approx(icsel.select(plain[1:], "y", criterion=icsel.GIC(0)).coef)


def test_float32_keeps_its_tolerance_beside_float64(table):
    single = {name: x.astype("f4") for name, x in {"a": a, "b": b, "c": a + b}.items()}
    assert icsel.select(table({**single, "y": y}), "y").dropped == {"c": "aliased"}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([f"id{i}" for i in range(90)], "90 levels in 90 rows"),
        (["1", "2", "3"] * 30, "numbers as text"),
        (["1,5", "2,25", "n/a"] * 30, "numbers as text, such as '1,5', beside 'n/a'"),
        (["$1,200.50", "-$3", "12 %"] * 30, "numbers as text"),
        ([str(i % 20) for i in range(89)] + ["see note"], "beside 'see note'"),
        (["2024-01-31", "2024-02-29T10:00:00"] * 45, "dates as text"),
        (["31/01/2024", "1 Feb 2024"] * 45, "dates as text"),
        ([datetime.date(2024, 1, 1)] * 90, "days since"),
        ([datetime.datetime(2024, 1, 1)] * 90, "days since"),
        ([datetime.timedelta(1)] * 90, "days since"),
        (["West", "West ", "East"] * 30, "both 'West' and 'West '"),
        (["yes", "No", "no"] * 30, "spell each level one way"),
        (["Inc", "Inc."] * 45, "spell each level one way"),
        (["caf\u00e9", "cafe\u0301"] * 45, "spell each level one way"),
        ([[1, 2]] * 90, "convert it"),
    ],
)
def test_columns_that_are_neither_numbers_nor_categories(table, values, message):
    with pytest.raises((TypeError, ValueError), match=f"column 'x' .*{message}"):
        icsel.select(table({"a": a, "x": values}), y)


def test_text_that_only_resembles_numbers(table):
    X = table({"x": ["1", "2", "3+"] * 30, "age": ["18-25", "26-40"] * 45})
    assert icsel.select(X, y).columns == ("x[2]", "x[3+]", "age[26-40]")


def test_case_tells_short_codes_apart(table):
    assert icsel.select(table({"x": ["AA", "Aa", "aa"] * 30}), y).columns == ("x[Aa]", "x[aa]")


def test_levels_are_judged_against_repeated_rows(table):
    X = table({"x": [f"k{i % 60}" for i in range(90)]})
    assert icsel.select(X, y, weights=np.full(90, 9), weight_kind="frequency").n == 810


def test_pandas_oddities(pd):
    for values, message in [
        (pd.Series(["a"] * 89 + [1]), "mixes numbers with text"),
        (pd.arrays.SparseArray(a), "dense"),
        (a + 1j, "real"),
    ]:
        with pytest.raises(TypeError, match=f"column 'x' .*{message}"):
            icsel.select(pd.DataFrame({"x": values}), y)
    with pytest.raises(ValueError, match="duplicate column names, 'a'"):
        icsel.select(pd.DataFrame(DUMMIES, columns=["a", "b", "a"]), y)
    assert icsel.select(pd.DataFrame({5: b, 0: y, 2: a}), 0).selected == (2,)
    nested = pd.DataFrame({("x", 1): a, ("x", 2): region, ("y", 1): y})
    assert icsel.select(nested, ("y", 1)).selected == (("x", 1), ("x", 2))


def test_pandas_indexes_must_agree(pd):
    data = pd.DataFrame(COLUMNS, index=range(100, 190))
    X, shuffled = data[["a"]], data["y"][::-1]
    with pytest.raises(ValueError, match="X and y have different indexes"):
        icsel.select(X, shuffled)
    with pytest.raises(ValueError, match="X and weights have different indexes"):
        icsel.select(data, "y", weights=shuffled**2)
    with pytest.raises(ValueError, match="y and weights have different indexes"):
        icsel.select(DUMMIES, data["y"], weights=shuffled**2)
    with pytest.raises(ValueError, match=r"row 3 \(index 103\)"):
        icsel.select(X, data["y"].mask(data.index == 103))


def test_a_lazy_table_is_refused(pl):
    with pytest.raises(TypeError, match="collect"):
        icsel.select(pl.LazyFrame(COLUMNS), "y")


def test_population_gram_refuses_categoricals(table):
    options = {"method": "adapted_reversed", "criterion": "bic", "population_gram": np.eye(5)}
    with pytest.raises(ValueError, match="categorical 'region'"):
        icsel.select(table(COLUMNS), "y", **options)


def test_new_tables_are_matched_by_name(table):
    result = icsel.select(table({"*": a, "b": b, "^r$": region.tolist()}), y)
    new = table({"^r$": ["West"], "junk": [None], "*": [2]})
    assert result.predict(new) == pytest.approx(result.intercept + result.coef @ [2, 0, 0, 1])
    assert result.transform(new).equals(table({"*": [2], "^r$": ["West"]}))
    with pytest.raises(ValueError, match=r"uses the column '\*'"):
        result.predict(table({"^r$": ["West"]}))
    with pytest.raises(ValueError, match="unseen level 'South'"):
        result.predict(table({"^r$": ["South"], "*": [2]}))
    with pytest.raises(ValueError, match="missing value in row 1"):
        result.predict(table({"^r$": ["West", None], "*": [2, 2]}))
    with pytest.raises(TypeError, match="as a table"):
        result.predict(DUMMIES)


def test_unused_columns_do_not_matter_to_predict(table):
    result = icsel.select(table(COLUMNS), 2 * a + e, keep="a", max_size=1)
    new = table({"a": [0.0], "b": [np.nan], "region": ["South"]})
    assert result.predict(new) == pytest.approx(result.intercept)


@pytest.fixture(scope="module")
def tall():
    X = np.random.default_rng(6).standard_normal((8, 1_000_000))
    return {f"x{j}": column for j, column in enumerate(X)}, X[0] + X[1] ** 2


def check_not_copied(X, tall):
    columns, target = tall
    icsel.select(X[:100], target[:100])
    tracemalloc.start()
    try:
        result = icsel.select(X, target, keep=list(columns), n_threads=1)
        assert tracemalloc.get_traced_memory()[1] < 8 * len(columns) * len(target) / 4
    finally:
        tracemalloc.stop()
    expected = icsel.select(np.transpose(list(columns.values())), target, keep=range(8))
    assert result.coef == pytest.approx(expected.coef)


def test_a_tall_table_is_not_copied(table, tall):
    check_not_copied(table(tall[0]), tall)


def test_scattered_or_nullable_pandas_columns_are_not_copied(pd, tall):
    check_not_copied(pd.DataFrame(tall[0], copy=False), tall)
    check_not_copied(pd.DataFrame(tall[0], dtype="Float64"), tall)


def test_chunked_columns_are_not_copied(pa, tall):
    chunked = pa.Table.from_batches(pa.table(tall[0]).to_batches(70_000))
    check_not_copied(chunked, tall)


def test_a_bad_value_in_a_late_chunk_is_found(pa, tall):
    x = pa.array(tall[1], mask=np.arange(1_000_000) == 770_001)
    chunked = pa.Table.from_batches(pa.table({"x": x}).to_batches(70_000))
    with pytest.raises(ValueError, match="column 'x' of X has a missing value in row 770001"):
        icsel.select(chunked, tall[1])
