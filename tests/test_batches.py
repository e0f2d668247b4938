"""Each item of a batch is what `select` gives on that item's rows."""

import pickle
import warnings

import numpy as np
import pytest
from designs import random_problem, seeded

import icsel

METHODS = ["auto", "descending", "forward", "stepwise", "nested", "global", "comparative"]
METHODS += ["reversed", "adapted_reversed"]

pytestmark = pytest.mark.filterwarnings("ignore::icsel.CapWarning")


def assert_item(table, position, X, y, **options):
    """Compare an item, or its error, with `select`. Rows in messages count from other starts."""
    try:
        expected = icsel.select(X, y, **options)
    except ValueError as error:
        expected = str(error)
    if isinstance(expected, str):
        assert not table.ok[position]
        message = table.errors[table.index.tolist()[position]]
        assert message.partition(" in row")[0] == expected.partition(" in row")[0]
        assert np.isnan([table.rss[position], table.ic[position], *table.coef[position]]).all()
        return
    item = table.at(position)
    for name in ("selected", "method", "criterion", "n", "k", "exact_fit", "optimal"):
        assert getattr(item, name) == getattr(expected, name), name
    assert [step[:2] for step in item.steps] == [step[:2] for step in expected.steps]
    assert item.dropped.items() >= expected.dropped.items()
    numbers = [[fit.rss, fit.ic, fit.loglik] for fit in (item, expected)]
    np.testing.assert_allclose(*numbers, rtol=1e-6)
    with warnings.catch_warnings(action="ignore"):
        rows = np.isfinite(y) & (np.asarray(options.get("weights", 1)) != 0)
        np.testing.assert_allclose(item.predict(X[rows]), expected.predict(X[rows]), 1e-6, 1e-6)
    if item.columns == expected.columns:
        np.testing.assert_allclose(table.coef[position], expected.coef, 1e-5, 1e-6)
        np.testing.assert_allclose(table.stderr[position], expected.stderr, 1e-5)
    assert table.support[position].tolist() == expected.support.tolist()


def flawed_problem(rng, n):
    """Return X, y, weights and options, with gaps, zero weights and columns constant in parts."""
    _, options = random_problem(rng, n)
    X, y, weights = (options.pop(name) for name in ("X", "y", "weights"))
    options["method"] = method = str(rng.choice(METHODS))
    if "reversed" not in method and rng.random() < 0.3:
        options["criterion"] = "auto"
    if method in ("auto", "descending", "forward", "global") and rng.random() < 0.3:
        options["max_size"] = len(options["keep"]) + int(rng.integers(3))
    if method == "stepwise" and rng.random() < 0.5:
        options["start"] = "full"
    if weights is not None and rng.random() < 0.5:
        weights, options["weight_kind"] = np.floor(weights), "frequency"
    if rng.random() < 0.3:
        X[: n // 2, rng.integers(X.shape[1])] = 0.1
    if rng.random() < 0.4:
        options["missing"] = rng.choice(["drop", "drop", "raise"])
        X[rng.integers(n, size=2), rng.integers(X.shape[1])] = y[rng.integers(n)] = np.nan
    return np.asarray(X, order=rng.choice(["C", "F"])), y, weights, options


def weights_of(weights, rows):
    return {} if weights is None else {"weights": weights[rows]}


@seeded(60)
def test_a_stack_of_problems(rng):
    n = int(rng.choice([1, 4, 9, 40]))
    X, y, weights, options = flawed_problem(rng, 6 * n + 6)
    rows = np.arange(6 * n).reshape(6, n)
    stack = np.asarray(X[rows], order=rng.choice(["C", "F"]))
    table = icsel.select_many(
        stack, y[rows], **weights_of(weights, rows), **options, on_error="record"
    )
    for i, own in enumerate(rows):
        assert_item(table, i, X[own], y[own], **weights_of(weights, own), **options)


@seeded(50)
def test_targets_on_one_design(rng):
    n, count = int(rng.choice([6, 25, 80])), int(rng.choice([1, 3, 45, 45]))
    X, y, weights, options = flawed_problem(rng, n)
    Y = y[:, None] * rng.choice([0, 1, 1, 1e6], count)
    Y += rng.standard_normal((n, count)) * rng.choice([0, 1, 1], count)
    if rng.random() < 0.5:  # no target is fitted nearly exactly, so X's own factor serves
        Y = y[:, None] + rng.standard_normal((n, count))
    Y[rng.integers(n, size=2), rng.integers(count, size=2)] = rng.choice([np.nan, np.inf, 1], 2)
    Y = np.asarray(Y, order=rng.choice(["C", "F"]))
    each = None if weights is None else np.tile(weights[:, None], count)
    if weights is not None and rng.random() < 0.5:
        weights = each = rng.permuted(each, axis=0)
    table = icsel.select_many(X, Y, weights=weights, **options, on_error="record")
    for i in rng.permutation(count)[:15]:
        assert_item(table, i, X, Y[:, i], **weights_of(each, np.s_[:, i]), **options)


@seeded(60)
def test_groups_of_any_size(rng):
    by = np.repeat(np.arange(8) * 3, [1, 2, 3, 6, 11, 20, 40, 90])
    by = rng.permutation(by) if rng.random() < 0.7 else by[::-1]
    X, y, weights, options = flawed_problem(rng, len(by))
    table = icsel.select_by(X, y, by, weights=weights, **options, on_error="record")
    assert table.index.tolist() == sorted(set(by))
    for i, label in enumerate(table.index):
        own = by == label
        assert_item(table, i, X[own], y[own], **weights_of(weights, own), **options)


@seeded(60)
def test_windows_of_any_length_and_step(rng):
    window, step = int(rng.choice([3, 12, 33, 64, 130, 300])), int(rng.choice([1, 1, 2, 3, 70]))
    X, y, weights, options = flawed_problem(rng, 2 * window + 20)
    table = icsel.select_rolling(
        X, y, window, step=step, weights=weights, **options, on_error="record"
    )
    assert table.index.tolist() == list(range(window - 1, len(y), step))
    for i in rng.permutation(len(table))[:12]:
        own = slice(i * step, i * step + window)
        assert_item(table, i, X[own], y[own], **weights_of(weights, own), **options)


def plain_problem(n, d=4):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, d))
    return X, 1 + 2 * X[:, 0] + rng.standard_normal(n)


@pytest.mark.parametrize("value", [1e15, 1e200, np.nan, np.inf])
def test_a_bad_value_leaves_no_trace_in_other_windows(value):
    X, y = plain_problem(600)
    clean = icsel.select_rolling(X, y, 100)
    X[250, 1] = y[251] = value
    table = icsel.select_rolling(X, y, 100, on_error="record")
    others = (table.index < 250) | (table.index > 350)
    np.testing.assert_array_equal(table.coef[others], clean.coef[others])
    np.testing.assert_array_equal(table.rss[others], clean.rss[others])


def test_each_failed_window_names_its_first_bad_row():
    X, y = plain_problem(700)
    bad = [120, 150, 151, 400, 699]
    X[bad, 2] = np.nan
    errors = icsel.select_rolling(X, y, 100, on_error="record").errors
    for last in range(99, 700):
        first = next((row for row in bad if last - 100 < row <= last), None)
        assert (last not in errors) if first is None else f"in row {first}:" in errors[last]


def test_more_rows_change_no_digit_of_earlier_windows():
    X, y = plain_problem(900)
    early, late = icsel.select_rolling(X[:333], y[:333], 200), icsel.select_rolling(X, y, 200)
    np.testing.assert_array_equal(early.coef, late.coef[: len(early)])


def test_windows_follow_a_trend_far_from_zero():
    X, y = plain_problem(3000)
    X[:, 1] = 1.7e9 + np.arange(3000)
    y += 0.01 * np.arange(3000)
    table = icsel.select_rolling(X, y, 500)
    for i in (0, 1234, 2500):
        assert_item(table, i, X[i : i + 500], y[i : i + 500])


def batch_calls(n=6000):
    X, y = plain_problem(n)
    X[n // 2, 0] = np.nan
    Y = np.random.default_rng(1).standard_normal((50, n // 2)) + y[:50, None]
    return {
        "problems": (
            icsel.select_many,
            X.reshape(-1, 6, 4).repeat(4, 0),
            y.reshape(-1, 6).repeat(4, 0),
        ),
        "targets": (icsel.select_many, X[:50], Y),
        "groups": (icsel.select_by, np.tile(X, (4, 1)), np.tile(y, 4), np.arange(4 * n) % 2501),
        "windows": (icsel.select_rolling, X, y, 100),
    }


@pytest.mark.parametrize("kind", batch_calls())
def test_threads_change_no_digit(kind):
    call, *data = batch_calls()[kind]
    serial, threaded = (call(*data, on_error="record", n_threads=count) for count in (1, 3))
    np.testing.assert_array_equal(serial.coef, threaded.coef)
    assert serial.errors == threaded.errors
    assert serial.at(-1).steps == threaded.at(-1).steps
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(threaded)).ic, serial.ic)


@pytest.mark.parametrize("n_threads", [1, 3])
def test_the_error_names_the_first_item_that_fails(n_threads):
    X, y = plain_problem(9000)
    X[[4000, 8000], 2] = np.nan
    with pytest.raises(ValueError, match=r"last_row 4000: column 2 of X .* row 4000.*on_error"):
        icsel.select_rolling(X, y, 100, n_threads=n_threads)
    with pytest.raises(ValueError, match=r"group 'b': too few rows"):
        icsel.select_by(X[:9], y[:9], list("aaaabcccc"))


def test_a_stack_has_any_dtype_and_shared_weights():
    rng = np.random.default_rng(0)
    data, weights = rng.integers(9, size=(5, 30, 11)), rng.uniform(1, 2, 30)
    for dtype in (np.int8, np.float32, ">f8", float):
        X, Y = data.astype(dtype)[::-1, :, :-1], data.astype(dtype)[::-1, :, -1]
        table = icsel.select_many(X, Y, weights=weights, criterion="aic")
        for i in range(5):
            assert_item(table, i, X[i], Y[i], weights=weights, criterion="aic")


def test_tables_are_never_paired_by_position():
    pd = pytest.importorskip("pandas")
    X, y = plain_problem(40)
    u, v = ("sales", "u"), ("sales", "v")
    table = pd.DataFrame({("x", "a"): X[:, 0], u: y, v: -y})
    weights = pd.DataFrame({v: np.arange(40) < 25, u: np.ones(40)})
    assert icsel.select_many(table, [u, v], weights=weights).n.tolist() == [40, 25]
    with pytest.raises(TypeError, match=r"list of tables.*select_by"):
        icsel.select_many([table, table.iloc[:, ::-1]], [y, y])


def test_targets_keep_their_own_precision_and_units():
    pd = pytest.importorskip("pandas")
    X, y = plain_problem(60)
    exact = 2 * X[:, 1]
    Y = pd.DataFrame({"single": exact.astype("f4"), "tiny": y * 1e-120, "huge": y * 1e120, "y": y})
    Y["overflowing"] = y * 1e307
    table = icsel.select_many(X, Y, on_error="record")
    assert table.index.tolist() == list(Y)
    assert table.get("single").exact_fit
    assert table.ok.tolist() == [True] * 4 + [False]
    for name in ("tiny", "huge", "y"):
        assert table.get(name).rss == pytest.approx(icsel.select(X, Y[name]).rss, abs=0, rel=1e-9)


@pytest.mark.parametrize("noise", [1, 1e-2, 1e-6, 0])
def test_targets_lose_no_digits_to_a_shared_factor(noise):
    pd = pytest.importorskip("pandas")
    X, _ = plain_problem(700)
    X[:, 1] = X[:, 0] + 0.05 * X[:, 1]
    frame = pd.DataFrame(X).assign(kind=pd.Categorical(np.arange(700) % 3), constant=0.1)
    signal = 1e3 + 20 * (X[:, 1] - X[:, 0]) + np.arange(700) % 3
    Y = signal[:, None] + noise * np.random.default_rng(1).standard_normal((700, 101))
    table = icsel.select_many(frame, Y)
    for i in (0, 50, 100):
        assert_item(table, i, frame, Y[:, i])
        assert table.rss[i] == pytest.approx(icsel.select(frame, Y[:, i]).rss, rel=1e-8, abs=0)


@pytest.mark.parametrize("n_levels", [3, 60])
def test_a_categorical_in_every_kind_of_batch(n_levels):
    pd = pytest.importorskip("pandas")
    X, y = plain_problem(900, 2)
    level = np.random.default_rng(1).integers(n_levels, size=900)
    level[:450] = np.maximum(level[:450], 1)  # the first half lacks the baseline
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(kind=[f"k{code:02}" for code in level])
    y += 5 * level
    groups = icsel.select_by(frame, y, np.arange(900) // 450)
    assert groups.get(0).dropped == {"kind[k01]": "aliased"}
    assert groups.columns == icsel.select(frame, y).columns
    windows = icsel.select_rolling(frame, y, 450)
    for i, own in enumerate([slice(450), slice(450, None)]):
        assert_item(groups, i, frame[own], y[own])
        assert_item(windows, 450 * i, frame[own], y[own])
    gappy = np.where(X[:, 1] > 1, np.nan, y)
    targets = icsel.select_many(frame.assign(u=y, v=gappy, w=-y), ["w", "v", "u"], missing="drop")
    for i, target in enumerate([-y, gappy, y]):
        assert_item(targets, i, frame, target, missing="drop")


def test_far_more_columns_than_rows_need_no_square_matrix():
    X, y = plain_problem(90, 60_000)
    y += 9 * X[:, 0]
    by = np.arange(90) < 50
    assert icsel.select_by(X, y, by).support[:, 0].all()
    assert icsel.select_many(X, np.column_stack([y, -y])).support[:, 0].all()
    assert icsel.select_rolling(X, y, 88).support[:, 0].all()


def test_a_time_limit_applies_to_each_item():
    X, y = plain_problem(400, 60)
    with pytest.warns(icsel.TimeLimitWarning, match="2 of the 2"):
        table = icsel.select_by(X, y, np.arange(400) % 2, method="global", time_limit=0)
    assert (table.gap > 0).all()


def test_the_cap_warns_once():
    X, _ = plain_problem(60, 14)
    with pytest.warns(icsel.CapWarning, match="of the 3 answers") as caught:
        icsel.select_by(X, X @ 3.0 ** np.arange(14), np.arange(60) % 3)
    assert len(caught) == 1


def test_progress_counts_the_items(capsys):
    pytest.importorskip("tqdm")
    icsel.select_rolling(*plain_problem(149), 50, progress=True)
    assert "100/100" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda X, y: icsel.select_rolling(X, y, 21), ValueError, "only 20"),
        (lambda X, y: icsel.select_rolling(X, y, 0), ValueError, "window must be at least 1"),
        (lambda X, y: icsel.select_rolling(X, y, "5D"), TypeError, "window must be a whole"),
        (lambda X, y: icsel.select_rolling(X, y, 9, step=0), ValueError, "step must be"),
        (lambda X, y: icsel.select_rolling(X, y, 9, on_error="skip"), ValueError, "'record'"),
        (lambda X, y: icsel.select_many(X, y), ValueError, r"Y has \(20,\): X of shape"),
        (lambda X, y: icsel.select_many(X, X.T), ValueError, r"Y has \(4, 20\)"),
        (lambda X, y: icsel.select_many(y, X), ValueError, r"X has shape \(20,\)"),
        (lambda X, y: icsel.select_many(X[None], y[:, None]), ValueError, r"\(1, 20, 4\)"),
        (lambda X, y: icsel.select_many(X, X[:, :0]), ValueError, "no targets"),
        (lambda X, y: icsel.select_many(X[None][:0], y[None][:0]), ValueError, "no problems"),
        (lambda X, y: icsel.select_many(X, X, weights=X.T), ValueError, r"shape \(20,\) or"),
        (lambda X, y: icsel.select_many(X[None], y[None], weights=[1]), ValueError, "weights"),
        (lambda X, y: icsel.select_many(X, X, weights=-y), ValueError, "target 0: weights must"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call(*plain_problem(20))
