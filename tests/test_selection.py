import json
import pickle

import numpy as np
import pytest

import icsel

rng = np.random.default_rng(7)
X = rng.standard_normal((70, 4))
y = 1 + 2 * X[:, 0] - X[:, 2] + rng.standard_normal(70)
w = rng.uniform(0.5, 2, 70)


@pytest.mark.parametrize("intercept", [True, False])
def test_members_agree_with_a_refit(intercept):
    result = icsel.select(X, y, weights=w, fit_intercept=intercept, max_size=2)
    design = np.column_stack([X[:, [0, 2]], *[np.ones(70)] * intercept])
    root = np.sqrt(w)
    coef, (rss,), k, _ = np.linalg.lstsq(design * root[:, None], y * root, rcond=None)
    stderr = np.sqrt(np.diag(np.linalg.inv(design.T * w @ design)) * rss / (70 - k))
    tss = w @ (y - intercept * np.average(y, weights=w)) ** 2
    variances = rss / 70 / w
    loglik = -np.sum(np.log(2 * np.pi * variances) + (y - design @ coef) ** 2 / variances) / 2

    assert (result.criterion, result.method) == (icsel.BIC(), "descending")
    assert (result.selected, result.columns) == ((0, 2), (0, 1, 2, 3))
    assert (result.n, result.k, result.optimal, result.gap) == (70, k, None, None)
    np.testing.assert_allclose(result.coef, [coef[0], 0, coef[1], 0])
    np.testing.assert_allclose(result.stderr, [stderr[0], np.nan, stderr[1], np.nan])
    np.testing.assert_allclose(
        [result.intercept, result.intercept_stderr],
        [coef[2], stderr[2]] if intercept else [0, np.nan],
    )
    np.testing.assert_allclose(
        [result.rss, result.sigma2, result.r2, result.loglik],
        [rss, rss / (70 - k), 1 - rss / tss, loglik],
    )
    for new in (X, np.asfortranarray(X), X.tolist()):
        np.testing.assert_allclose(result.predict(new), design @ coef)
    np.testing.assert_array_equal(result.transform(X), X[:, [0, 2]])


def test_steps():
    result = icsel.select(X, y, method="forward")
    assert [(step.action, step.term) for step in result.steps] == [("add", 0), ("add", 2)]
    assert result.steps[-1][2:] == pytest.approx((result.rss, result.ic))
    comparative = icsel.select(X, y, method="comparative")
    assert (comparative.steps, comparative.n_evaluated) == ((), 5)


def test_immutable_also_after_pickling():
    original = icsel.select(X, y)
    for result in (original, pickle.loads(pickle.dumps(original))):
        assert result.to_dict() == original.to_dict()
        with pytest.raises(AttributeError):
            result.selected = ()
        with pytest.raises(AttributeError):
            del result.coef
        for array in (result.coef, result.stderr, result.support):
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 0


def test_nothing_grows_with_n():
    sizes = {
        len(pickle.dumps(icsel.select(X.repeat(times, 0), y.repeat(times), keep=range(4))))
        for times in (1, 100)
    }
    assert len(sizes) == 1


def test_to_dict_is_plain_json():
    members = icsel.select(X, y, feature_groups=np.arange(4)).to_dict()
    assert json.loads(json.dumps(members, allow_nan=False)) == members
    assert (members["criterion"], members["selected"]) == ("bic", [0, 2])
    assert members["stderr"][1] is None
    assert members["steps"][0]["action"] == "drop"


@pytest.mark.parametrize("backend", ["pandas", "polars", "pyarrow"])
def test_to_frame(backend):
    pytest.importorskip(backend)
    result = icsel.select(X, y)
    frame = result.to_frame(backend=backend)
    assert frame["column"].to_numpy().tolist() == ["(Intercept)", "0", "2"]
    assert frame["coef"].to_numpy().tolist() == [result.intercept, *result.coef[[0, 2]]]


def test_reports_keep_labels_as_text():
    names = ["<b>x</b>", "b", "$a_$\n", "d", "<i>"]
    result = icsel.select(np.column_stack([X, X[:, 0]]), y, feature_groups=names)
    assert "Set aside as aliased: 4." in result.summary()
    assert "as given" in result.summary()
    assert "'<b>x</b>', '$a_$\\n' by bic" in repr(result)

    pd = pytest.importorskip("pandas")
    named = icsel.select(pd.DataFrame(np.column_stack([X, X[:, 0]]), columns=names), y)
    html = named._repr_html_()
    assert "&lt;b&gt;x&lt;/b&gt;" in html
    assert not any(raw in html for raw in ("<b>", "<i>", "$a_$"))
    assert named.summary().count("\n") == result.summary().count("\n")


def test_predict_looks_only_at_the_columns_it_uses():
    result = icsel.select(X, y)
    assert result.predict([[0, np.nan, 0, np.inf]]) == [result.intercept]
    assert result.predict(X[:0]).shape == (0,)
    with pytest.raises(ValueError, match="column 2 of X has a missing value in row 0"):
        result.predict([[0, 0, np.nan, 0]])
    with pytest.raises(ValueError, match="column 0 of X has an infinite value in row 0"):
        icsel.select(X, y, missing="drop").predict([[np.inf, 0, 0, 0]])
    for method in (result.predict, result.transform):
        with pytest.raises(ValueError, match="3 columns, but the model was chosen from 4"):
            method(X[:, :3])
