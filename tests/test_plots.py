"""Plots and notebook HTML show the result's own numbers, and users' labels as text."""

import io
from xml.etree import ElementTree

import numpy as np
import pytest

import icsel

matplotlib = pytest.importorskip("matplotlib")
pd = pytest.importorskip("pandas")
matplotlib.use("agg")

from matplotlib import pyplot  # noqa: E402

NAMES = ["<b>x</b>", "$a_$", "a b", "a long name that goes on and on, in metres", "noise"]


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def problem(d=5, n=600):
    rng = np.random.default_rng(0)
    names = NAMES + [f"sensor_{j}_temperature" for j in range(d - 5)]
    X = pd.DataFrame(rng.standard_normal((n, d)), columns=names)
    return X, X.iloc[:, :4].sum(axis=1) + rng.standard_normal(n)


def groups(n):
    return pd.Series(np.resize(NAMES[:3], n), name="$b_$")


RESULTS = {
    "path": lambda X, y: icsel.select(X, y, method="forward"),
    "coefficients": lambda X, y: icsel.select(X, y, keep=list(X)),
    "top_models": lambda X, y: icsel.top_models(X, y, 5),
    "best_per_size": lambda X, y: icsel.best_per_size(X, y, max_size=4),
    "groups": lambda X, y: icsel.select_by(X, y, groups(len(X))),
    "windows": lambda X, y: icsel.select_rolling(X, y, 500, step=10),
}


def labels(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


@pytest.mark.parametrize("d", [5, 200])
@pytest.mark.parametrize("kind", RESULTS)
def test_labels_are_text_and_have_room(kind, d):
    ax = RESULTS[kind](*problem(d)).plot()
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg := io.StringIO(), format="svg")
    text = " ".join(ElementTree.fromstring(svg.getvalue()).itertext())
    assert all(name in text for name in NAMES[:3])
    for axis in ax.xaxis, ax.yaxis:
        boxes = [label.get_window_extent() for label in axis.get_ticklabels()]
        assert all(box.count_overlaps(boxes) == 1 for box in boxes)


@pytest.mark.parametrize("kind", RESULTS)
def test_ax_is_used_and_html_is_escaped(kind):
    result = RESULTS[kind](*problem())
    _, ax = pyplot.subplots()
    assert result.plot(ax=ax) is ax
    assert ax.has_data()
    assert len(pyplot.get_fignums()) == 1
    page = ElementTree.fromstring(result._repr_html_().replace("<br>", ""))
    assert page.find(".//b") is None
    assert all(name in "".join(page.itertext()) for name in NAMES[:3])
    with pytest.raises(TypeError, match="one matplotlib Axes"):
        result.plot(ax=pyplot.subplots(2)[1])


@pytest.mark.parametrize(
    ("n", "options", "first"),
    [
        (600, {"method": "descending"}, slice(None)),
        (600, {"method": "forward", "keep": ["noise"]}, slice(4, 5)),
        (600, {"method": "stepwise", "start": NAMES[3:]}, slice(3, 5)),
        (39, {}, slice(0)),
    ],
)
def test_path_starts_at_the_first_model(n, options, first):
    X, y = problem(20, n)
    model = icsel.select(X, y, criterion="bic", **options)
    start = icsel.select(X.iloc[:, first], y, criterion="bic", keep=list(X)[first])
    ax = model.plot()
    np.testing.assert_allclose(ax.lines[0].get_ydata(), [start.ic, *(s.ic for s in model.steps)])
    assert len(labels(ax.xaxis)) == len(model.steps) + 1


def test_coefficients_without_a_path():
    model = icsel.select(*problem(), method="global")
    widths = [bar.get_width() for bar in model.plot().patches]
    np.testing.assert_allclose(widths, (model.coef / model.stderr)[:4])


def test_grids_show_the_support():
    X, y = problem()
    best, by = icsel.top_models(X, y), icsel.select_by(X, y, groups(len(X)).rename("size"))
    np.testing.assert_array_equal(best.plot().images[0].get_array() > 0, best.support)
    np.testing.assert_array_equal(by.plot().images[0].get_array(), by.support.T)


def test_many_windows_share_stripes():
    X, y = problem(n=4_019)
    table = icsel.select_rolling(X, y, 20)
    shares = table.support.reshape(400, 10, 5).mean(axis=1).T
    np.testing.assert_allclose(table.plot().images[0].get_array(), shares)


def test_failed_items_are_marked():
    X, y = problem()
    ax = icsel.select_by(X, y, np.arange(len(X)) == 0, on_error="record").plot()
    assert "1 failed" in ax.get_title()
    assert ax.images[0].get_array().mask.all(axis=0).tolist() == [False, True]


def test_nothing_selected():
    X, y = problem(50)
    options = {"criterion": icsel.GIC(1e4), "method": "forward"}
    for result in icsel.select(X, y, **options), icsel.select_many(X, y.to_frame(), **options):
        ax = result.plot()
        ax.figure.canvas.draw()
        assert [text.get_text() for text in ax.texts] == ["No term is selected"]


def test_autoregression():
    series = np.convolve(np.random.default_rng(0).standard_normal(500), 0.7 ** np.arange(30))
    model = icsel.select_ar(series)
    _, ax = pyplot.subplots()
    assert model.plot(ax=ax) is ax
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), model.ic_by_order)
    assert ax.lines[1].get_xydata().tolist() == [[1, model.ic]]
    stems = ax.figure.axes[1].collections[0].get_segments()
    np.testing.assert_array_equal([stem[1] for stem in stems], list(enumerate(model.pacf, 1)))
    icsel.select_ar([3.0] * 9, max_order=0).plot().figure.canvas.draw()

    ax = icsel.select_ar_many([series, series[::-1], [np.nan] * 9], on_error="record").plot()
    assert [bar.get_height() for bar in ax.patches] == [0, 2]
    assert "1 failed" in ax.get_title()


@pytest.mark.parametrize("kind", RESULTS)
def test_long_names_that_differ_in_the_middle_are_told_apart(kind):
    X, y = problem()
    X.columns = [f"average_household_income_{2019 + j}_adjusted_for_inflation" for j in range(5)]
    ax = RESULTS[kind](X, y).plot()
    shown = " ".join(labels(ax.xaxis) + labels(ax.yaxis))
    assert all(str(year) in shown for year in range(2019, 2023))


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_criteria_in_any_units_have_brief_and_distinct_labels(unit):
    X, y = problem()
    table = icsel.top_models(X, y * unit, 2, criterion="cp")
    shown = [label.split()[1] for label in labels(table.plot().yaxis)]
    assert len(set(shown)) == 2
    assert max(map(len, shown)) <= 12
    assert list(map(float, shown)) == pytest.approx(table.ic, rel=1e-3, abs=0)
