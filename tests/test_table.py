"""SelectionTable: its columns, its items, and how it is shown."""

import pickle

import numpy as np
import pytest

import icsel

rng = np.random.default_rng(0)
X = rng.standard_normal((61, 3))
Y = 2 * X[:, 0] + rng.standard_normal(61)
BY = np.repeat([30, 10, 20], [1, 20, 40])


@pytest.fixture
def table():
    return icsel.select_by(X, Y, BY, on_error="record")


def test_columns_agree_with_items(table):
    for name in ("support", "coef", "stderr", "intercept", "rss", "ic", "n", "k", "method"):
        expected = [getattr(table.at(position), name) for position in (0, 1)]
        np.testing.assert_array_equal(getattr(table, name)[:2], expected)
    assert (table.criterion == "bic").tolist() == [True, True, False]
    assert table.terms == table.columns == (0, 1, 2)


def test_a_failed_item_is_nan_and_says_why(table):
    assert table.ok.tolist() == [True, True, False]
    assert np.isnan([*table.coef[2], table.intercept[2], table.rss[2], table.ic[2]]).all()
    assert (table.n[2], table.method[2], table.support[2].any()) == (0, None, False)
    assert list(table.errors) == [30]
    assert [item and item.n for item in table] == [20, 40, None]
    with pytest.raises(ValueError, match="group 30 has no model: too few rows"):
        table.get(30)


def test_positions_and_labels_are_kept_apart(table):
    assert table.get(20).n == table.at(1).n == table.at(-2).n == 40
    with pytest.raises(KeyError, match="10, 20, 30"):
        table.get(0)
    with pytest.raises(IndexError, match="3 items"):
        table.at(10)
    with pytest.raises(TypeError):
        table[0]


def test_it_is_immutable(table):
    with pytest.raises(AttributeError, match="immutable"):
        table.coef = None
    for column in (table.coef, table.index, table.ok, table.n, table.method):
        with pytest.raises(ValueError, match="read-only"):
            column[0] = 0


def test_it_pickles_though_the_penalty_is_a_lambda():
    table = icsel.select_by(X, Y, BY, criterion=icsel.GIC(lambda n: n / 10), on_error="record")
    assert list(table.errors) == [30]
    twin = pickle.loads(pickle.dumps(table))
    assert twin.criterion.tolist() == [icsel.GIC(2), icsel.GIC(4), None]
    assert twin.at(1).to_dict() == table.at(1).to_dict()
    assert twin.errors == table.errors


def test_only_a_ranking_in_the_log_form_has_relative_weights(table):
    ranking = icsel.top_models(X, Y, 4)
    odds = np.exp(-ranking.ic / 2)
    np.testing.assert_allclose(ranking.relative_weights, odds / odds.sum())
    assert not hasattr(table, "relative_weights")
    assert not hasattr(icsel.top_models(X, Y, 4, criterion="cp"), "relative_weights")


@pytest.mark.parametrize("backend", ["pandas", "polars", "pyarrow"])
def test_to_frame(table, backend):
    pytest.importorskip(backend)
    frame = table.to_frame(backend=backend)
    for name, column in {"group": table.index, "ok": table.ok, "coef_0": table.coef[:, 0]}.items():
        np.testing.assert_array_equal(frame[name], column)
    assert np.asarray(frame["criterion"])[0] == "bic"


def test_a_long_table_shows_its_ends_and_labels_stay_text(table):
    assert "1 failed" in repr(table)
    lines = repr(icsel.select_rolling(X, Y, 20)).splitlines()
    assert [line.split()[0] for line in lines[6:9]] == ["23", "...", "56"]
    html = icsel.select_by(X, Y, ["<b>x</b>"] * 61)._repr_html_()
    assert "&lt;b&gt;x" in html
    assert "<b>" not in html
