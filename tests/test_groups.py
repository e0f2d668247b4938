"""The labels that `select_by` takes, and its table's predictions."""

import datetime
import pickle

import numpy as np
import pytest

import icsel
from icsel._batches import _by

rng = np.random.default_rng(0)
GROUP = rng.permutation(120) % 3
X = rng.standard_normal((120, 3))
Y = (1 + GROUP) * X[np.arange(120), GROUP] + 0.01 * rng.standard_normal(
    120
)  # group g uses column g
DAYS = [datetime.date(2020, 1, day) for day in (1, 2, 30)]
LABELS = [
    [-5, 0, 2**62],
    [2**62, 2**62 + 1, 2**62 + 2],
    [-0.5, 0.0, 1e300],
    ["", "a long label, number 1", "a long label, number 2"],
    ["1", "10", "2"],
    [b"a", b"ab", b"b"],
    DAYS,
    [datetime.datetime(2020, 1, 1, hour) for hour in range(3)],
]


def as_series(library, values):
    if library == "list":
        return values
    if library == "numpy":
        return np.array(values)
    module = pytest.importorskip(library)
    if library == "pyarrow":
        return module.chunked_array([module.array(values)[:50], module.array(values)[50:]])
    return module.Series(values)


def as_frame(library, columns):
    module = pytest.importorskip(library)
    return module.table(columns) if library == "pyarrow" else module.DataFrame(columns)


def assert_grouped(table, labels):
    assert len(table) == 3
    assert [table.get(label).selected for label in labels] == [(0,), (1,), (2,)]
    np.testing.assert_allclose(table.coef, np.diag([1, 2, 3]), atol=0.01)


@pytest.mark.parametrize("library", ["list", "numpy", "pandas", "polars", "pyarrow"])
@pytest.mark.parametrize("labels", LABELS, ids=str)
def test_labels_of_any_kind(library, labels):
    values = [labels[group] for group in GROUP]
    table = icsel.select_by(X, Y, as_series(library, values), criterion=icsel.GIC(30))
    assert_grouped(table, labels)
    assert table.index.tolist() == labels
    np.testing.assert_allclose(table.predict(X, values), Y, atol=0.05)


@pytest.mark.parametrize("library", ["list", "numpy", "pandas", "polars", "pyarrow"])
@pytest.mark.parametrize("labels", [[1, 2, 3], ["a", "b", "c"], DAYS], ids=str)
def test_a_missing_label_is_an_error_or_drops_its_row(library, labels):
    values = [None if row == 7 else labels[group] for row, group in enumerate(GROUP)]
    by = as_series(library, values)
    with pytest.raises(ValueError, match=r'by has a missing value in row 7.*missing="drop"'):
        icsel.select_by(X, Y, by)
    table = icsel.select_by(X, Y, by, missing="drop", criterion=icsel.GIC(30))
    assert_grouped(table, labels)
    assert table.n.sum() == 119
    assert np.flatnonzero(np.isnan(table.predict(X, by))).tolist() == [7]


def test_numpy_labels_are_equal_by_value():
    zeros = np.where(np.arange(120) % 2, 0.0, -0.0)
    assert len(icsel.select_by(X, Y, zeros)) == 1
    for gappy in (
        np.where(GROUP == 1, np.nan, GROUP),
        np.ma.array(GROUP, mask=GROUP == 1),
        np.array(["2020", "NaT", "2021"], "M8[ns]")[GROUP],
    ):
        assert icsel.select_by(X, Y, gappy, missing="drop").n.tolist() == [40, 40]


def test_times_match_in_any_unit():
    days = np.array(DAYS, "M8[ns]")
    table = icsel.select_by(X, Y, days[GROUP], criterion=icsel.GIC(30))
    for labels in (days, days.astype("M8[D]"), DAYS):
        assert_grouped(table, labels)
    np.testing.assert_allclose(table.predict(X, days.astype("M8[D]")[GROUP]), Y, atol=0.05)


@pytest.mark.parametrize("library", ["numpy", "pandas", "polars", "pyarrow"])
@pytest.mark.parametrize("dtype", ["M8[ns]", "m8[ns]"])
def test_nanoseconds_tell_groups_apart(library, dtype):
    pytest.importorskip("pandas" if library == "pyarrow" else library)
    by = as_series(library, GROUP.astype(dtype))
    table = icsel.select_by(X, Y, by, criterion=icsel.GIC(30))
    assert_grouped(table, table.index)
    np.testing.assert_allclose(table.predict(X, by), Y, atol=0.05)


def test_a_row_of_no_weight_needs_no_label():
    by = np.where(np.arange(120) < 2, np.nan, GROUP)
    assert icsel.select_by(X, Y, by, weights=np.arange(120) >= 2).n.sum() == 118
    with pytest.raises(ValueError, match="missing value in row 1"):
        icsel.select_by(X, Y, by, weights=np.arange(120) >= 1)


def test_the_levels_of_a_pandas_index_are_keys():
    pd = pytest.importorskip("pandas")
    index = pd.MultiIndex.from_arrays([GROUP, ["a"] * 120], names=["store", "year"])
    table = icsel.select_by(X, Y, index, criterion=icsel.GIC(30))
    assert_grouped(table, [(0, "a"), (1, "a"), (2, "a")])
    assert list(table.to_frame())[:2] == ["store", "year"]
    with pytest.raises(TypeError, match="labels of one kind"):
        icsel.select_by(X, Y, pd.Series([1, "a"] * 60))


def test_thousands_of_labels():
    labels = np.random.default_rng(1).integers(2**60, size=3000)
    for by in (labels, labels.astype(str)):
        table = icsel.select_by(np.zeros((6000, 0)), np.arange(6000), np.tile(by, 2))
        assert table.index.tolist() == sorted(by)
        np.testing.assert_allclose(table.intercept, np.argsort(by) + 1500)


def test_a_categorical_key_keeps_its_order_and_loses_unused_levels():
    pd = pytest.importorskip("pandas")
    by = pd.Categorical.from_codes(GROUP + 1, ["none", "low", "mid", "high"])
    assert icsel.select_by(X, Y, by).index.tolist() == ["low", "mid", "high"]


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_keys_may_name_columns(library):
    keys = {"site": np.array(["x", "x", "y"])[GROUP], "n": np.array([9, 10, 9])[GROUP]}
    frame = as_frame(library, {"a": X[:, 0], "b": X[:, 1], "c": X[:, 2], "y": Y, **keys})
    table = icsel.select_by(frame, "y", ["site", "n"], criterion=icsel.GIC(30))
    assert table.terms == ("a", "b", "c")
    assert table.index.tolist() == [("x", 9), ("x", 10), ("y", 9)]
    assert table.get(("x", 10)).selected == ("b",)
    for by in (["site", "n"], list(keys.values()), as_frame(library, keys), ["site", keys["n"]]):
        np.testing.assert_allclose(table.predict(frame, by), Y, atol=0.05)
    columns = table.to_frame(backend=library)
    assert [np.asarray(columns[name])[2] for name in ("site", "n_", "n")] == ["y", 9, 40]
    assert icsel.select_by(frame, "y", "site").index.tolist() == ["x", "y"]
    with pytest.raises(ValueError, match="by has 1 keys, but the groups have 2"):
        table.predict(frame, "site")
    with pytest.raises(ValueError, match="by has 'sight', which is not a column"):
        icsel.select_by(frame, "y", ["sight", "n"])


@pytest.mark.parametrize("most_bytes", [0, 2**20])
def test_rows_of_mixed_dtypes_are_copied_or_read_in_place(monkeypatch, most_bytes):
    pd = pytest.importorskip("pandas")
    monkeypatch.setattr(_by, "_MOST_COPIED_BYTES", most_bytes)
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1].astype("f4"), "c": X[:, 2] > 0})
    frame["kind"] = pd.Categorical(np.arange(120) % 4)
    frame.loc[77, "a"] = np.nan
    weights = np.arange(1, 121, dtype="i2")
    table = icsel.select_by(frame, Y, GROUP, weights=weights, keep=list(frame), on_error="record")
    assert list(table.errors) == [GROUP[77]]
    assert "column 'a' of X has a missing value in row 77" in table.errors[GROUP[77]]
    for group in table.index[table.ok]:
        own = group == GROUP
        alone = icsel.select(frame[own], Y[own], weights=weights[own], keep=list(frame))
        np.testing.assert_allclose(table.coef[group], alone.coef, rtol=1e-10)


def test_predictions_are_each_groups_own():
    pd = pytest.importorskip("pandas")
    level = np.where(GROUP == 0, np.arange(120) % 2 + 1, np.arange(120) % 3)
    frame = pd.DataFrame(X, columns=list("abc")).assign(kind=np.array(list("uvw"))[level])
    table = icsel.select_by(frame, Y + level * (GROUP < 2), GROUP, criterion=icsel.GIC(30))
    table = pickle.loads(pickle.dumps(table))
    assert table.support[:, 3].tolist() == [True, True, False]
    fitted = table.predict(frame, GROUP)
    for group, model in enumerate(table):
        np.testing.assert_allclose(fitted[group == GROUP], model.predict(frame[group == GROUP]))
    # Only what a row's own model uses must be there.
    new = pd.DataFrame({"b": [1, np.nan], "c": [np.nan, 1], "kind": ["u", "new"]})
    np.testing.assert_allclose(table.predict(new, [1, 2]), [2, 3], atol=0.02)
    with pytest.raises(ValueError, match="column 'c' of X has a missing value in row 0"):
        table.predict(new, [2, 2])
    with pytest.raises(ValueError, match="level 'u' in row 0, which is unseen in group 0"):
        table.predict(new.assign(a=1), [0, 2])
    with pytest.raises(ValueError, match="uses the column 'a'"):
        table.predict(new, [0, 2])
    with pytest.raises(TypeError, match="categorical 'kind'"):
        table.predict(np.zeros((1, 4)), [0])
    assert table.predict(frame[:0], GROUP[:0]).shape == (0,)


def test_an_unseen_or_failed_group_is_named():
    table = icsel.select_by(X, Y, ["lone"] + ["rest"] * 119, on_error="record")
    with pytest.raises(ValueError, match="unseen group 'new'"):
        table.predict(X[:2], ["rest", "new"])
    with pytest.raises(ValueError, match="group 'lone' has no model: too few rows"):
        table.predict(X[:2], ["rest", "lone"])


@pytest.mark.parametrize(
    ("by", "error", "message"),
    [
        (GROUP[1:], ValueError, "X has 120 rows, but by has 119"),
        ([GROUP, GROUP[1:]], ValueError, "key 'group_1', has 119"),
        ("store", TypeError, "X is not a table"),
        (None, TypeError, "a label for each row"),
        (dict(enumerate(GROUP)), TypeError, "a label for each row"),
        ([], ValueError, "by"),
        ([1, "a"] * 60, TypeError, "labels of one kind"),
        (np.zeros((120, 2, 2)), ValueError, "one label for each row"),
    ],
)
def test_bad_labels_are_refused(by, error, message):
    with pytest.raises(error, match=message):
        icsel.select_by(X, Y, by)


def test_labels_are_never_paired_by_position_across_indexes():
    pd = pytest.importorskip("pandas")
    with pytest.raises(ValueError, match="different indexes"):
        icsel.select_by(pd.DataFrame(X), Y, pd.Series(GROUP)[::-1])


def test_rows_with_no_model_can_be_predicted_as_nan():
    pd = pytest.importorskip("pandas")
    level = np.where(GROUP == 0, np.arange(120) % 2 + 1, np.arange(120) % 3)
    frame = pd.DataFrame(X, columns=list("abc")).assign(kind=np.array(list("uvw"))[level])
    by = np.append(GROUP[:-1], -5)
    table = icsel.select_by(frame, Y + level, by, criterion=icsel.GIC(30), on_error="record")
    new = frame[:6].assign(kind=list("vvuuvz"))
    fitted = table.predict(new, [-5, 2, 0, 1, -9, 1], on_error="nan")
    assert np.isnan(fitted).tolist() == [True, False, True, False, True, True]
    np.testing.assert_allclose(fitted[[1, 3]], table.predict(new.iloc[[1, 3]], [2, 1]))
    assert np.isnan(table.predict(new, [7] * 6, on_error="nan")).all()
    with pytest.raises(ValueError, match="missing value"):
        table.predict(new.assign(b=np.nan), [1] * 6, on_error="nan")


def test_in_looks_for_a_label():
    table = icsel.select_by(X, Y, ["lone"] + ["rest"] * 119, on_error="record")
    assert [label in table for label in ("lone", "rest", "new", None)] == [True, True, False, False]
