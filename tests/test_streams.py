"""However rows come and go, the statistics give what `select` gives on those that are there."""

import copy
import gc
import pickle
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from designs import random_problem, seeded
from streams import assert_same_model, shops

import icsel
from icsel import SufficientStats


def pieces(rng, n):
    """Cut the rows, in any order, into pieces of which some are empty or single."""
    return np.split(rng.permutation(n), np.sort(rng.integers(n + 1, size=rng.integers(n))))


def split(arguments):
    """Return a maker of empty statistics, a taker of rows, and the search's options."""
    options = dict(arguments)
    X, y, weights = (options.pop(name) for name in ("X", "y", "weights"))
    settings = {name: options.pop(name) for name in ("feature_groups", "fit_intercept")}
    return (
        lambda: SufficientStats(**settings),
        lambda rows: (X[rows], y[rows], None if weights is None else weights[rows]),
        options,
    )


def numbers(n=200, d=4, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, d))
    return X, 2 * X[:, 0] + rng.standard_normal(n)


def assert_refused(stats, error, match, change):
    before = pickle.dumps(stats._summary.tiers.total()), stats.terms
    with pytest.raises(error, match=match):
        change()
    assert (pickle.dumps(stats._summary.tiers.total()), stats.terms) == before


@seeded(100)
def test_any_chunking_and_merge_tree(rng):
    _, arguments = random_problem(rng, n=80)
    empty, take, options = split(arguments)
    parts = [empty() for _ in range(rng.integers(1, 6))]
    for rows in pieces(rng, 80):
        parts[rng.integers(len(parts))].add(*take(rows))
    while len(parts) > 1:
        parts.append(parts.pop(rng.integers(len(parts))) + parts.pop(rng.integers(len(parts))))
    options["method"] = rng.choice(["descending", "forward", "stepwise", "global"])
    assert_same_model(parts[0].select(**options), icsel.select(**arguments | options))


def removal_is_accepted(rng, new_flaws):
    """Remove 60 rows in pieces, and check the answer. `new_flaws` hold only in the rest."""
    _, arguments = random_problem(rng, n=160)
    empty, take, options = split(arguments)
    arguments["X"][:60] += rng.standard_normal(arguments["X"][:60].shape) * new_flaws
    arguments["y"][:60] += rng.standard_normal(60) * new_flaws
    stats = empty().add(*take(slice(None)))
    try:
        for rows in pieces(rng, 60):
            stats.remove(*take(rows))
    except ValueError as error:
        if "too few correct digits" in str(error):
            return False
        raise
    left = dict(zip(("X", "y", "weights"), take(slice(60, None)), strict=True))
    tolerance = 2e-5 if new_flaws else 1e-7
    assert_same_model(stats.select(**options), icsel.select(**arguments | left), tolerance)
    return True


@seeded(100)
def test_any_removals(rng):
    assert removal_is_accepted(rng, new_flaws=False)


def test_removals_that_bare_a_flaw_are_right_and_seldom_refused():
    assert sum(removal_is_accepted(np.random.default_rng(seed), True) for seed in range(150)) >= 145


@seeded(6)
def test_tables_in_any_pieces(rng):
    table = shops(120, rng.integers(99))
    table.loc[rng.integers(120, size=6), "region"] = None
    table.loc[rng.integers(120, size=6), "noise"] = np.nan
    settings = {"missing": "drop", "weight_kind": rng.choice(["precision", "frequency"])}
    first, second = SufficientStats(**settings).add(table[:9], "sales", "w"), []
    for rows in np.split(np.arange(9, 120), np.sort(rng.integers(111, size=12))):
        piece = table.iloc[rows][rng.permutation(table.columns)]
        if rng.random() < 0.5:
            first.add(piece, "sales", "w")
        else:
            second.append(SufficientStats(**settings).add(piece, "sales", "w"))
    stats = sum(second, first)
    assert_same_model(stats.select(), icsel.select(table, "sales", weights="w", **settings))
    for rows in pieces(rng, 60):
        stats.remove(table.iloc[60 + rows], "sales", "w")
    assert_same_model(stats.select(), icsel.select(table[:60], "sales", weights="w", **settings))


@pytest.mark.parametrize("library", ["polars", "pyarrow"])
def test_pieces_from_other_libraries(library):
    module = pytest.importorskip(library)
    table = shops(90).drop(columns="size")
    convert = module.DataFrame if library == "polars" else module.table
    stats = SufficientStats().add(table[:30], "sales")
    stats.add(convert(table[30:].to_dict("list")), "sales")
    assert_same_model(stats.select(), icsel.select(table, "sales"))


def test_categories_inferred_piece_by_piece_are_sorted():
    table = shops(90)
    parts = [part.astype({"region": "category"}) for part in (table[:45], table[45:])]
    stats = SufficientStats().add(parts[0], "sales").add(parts[1], "sales")
    assert_same_model(stats.select(), icsel.select(table, "sales"))


def test_a_level_that_left_is_unseen():
    table = shops(100)
    model = SufficientStats().add(table, "sales").remove(table[50:], "sales").select()
    with pytest.raises(ValueError, match="unseen level"):
        model.predict(table)


@pytest.mark.parametrize("constant", ["west", 7.1])
def test_a_constant_that_has_rounding_lets_rows_leave(constant):
    pd = pytest.importorskip("pandas")
    for seed in range(40):
        X, y = numbers(48, 5, seed)
        table = pd.DataFrame(X).assign(twin=X[:, 0], constant=constant, y=y, w=np.exp(X[::-1, 1]))
        table.loc[3::6, "w"] = 0  # the rows that the engine samples for a shift
        stats = SufficientStats().add(table, "y", "w")
        for row in range(3):
            stats.remove(table[row : row + 1], "y", "w")
        assert_same_model(stats.select(), icsel.select(table[3:], "y", weights="w"))


@pytest.mark.parametrize("seed", range(3))
def test_levels_that_come_and_go_are_never_refused_and_hide_no_noise(seed):
    pd = pytest.importorskip("pandas")
    rng = np.random.default_rng(seed)
    level = rng.geometric(0.4, 1840) + np.arange(1840) // 150
    table = pd.DataFrame({"level": [f"shop {shop}" for shop in level]})
    table["w"], table["y"] = rng.uniform(0, 3, 1840), level + 1e-6 * rng.standard_normal(1840)
    stats = SufficientStats().add(table[:240], "y", "w")
    for first in range(40, 1601, 40):
        stats.add(table[first + 200 : first + 240], "y", "w")
        stats.remove(table[first - 40 : first], "y", "w")
        expected = icsel.select(table[first : first + 240], "y", weights="w")
        assert_same_model(stats.select(), expected, 1e-3)


@pytest.mark.parametrize("source", ["removal", "covariance"])
def test_what_an_alias_may_hide_makes_no_models_tie(source):
    """Columns 1 and 2 are equal, and fit better than column 0, but only just."""
    u, v, noise = np.linalg.qr(np.c_[np.ones(60), numbers(60, 3)[0]])[0].T[1:]
    X, y = np.c_[u, v, v], (1 - 1e-9) * u + v + noise
    if source == "removal":
        others = numbers(9, 3, seed=1)
        stats = SufficientStats().add(X, y).add(*others).remove(*others)
    else:
        stats = SufficientStats.from_covariance(*moments(X, y))
    assert stats.select(method="global", max_size=1).selected == (1,)


def test_a_piece_whose_categorical_is_all_missing():
    table = shops(60)
    blank = table[:5].assign(region=np.nan)
    stats = SufficientStats(missing="drop")
    for piece in (blank, table, blank):
        stats.add(piece, "sales")
    assert_same_model(stats.select(), icsel.select(table, "sales"))
    strict = SufficientStats().add(table, "sales")
    assert_refused(strict, ValueError, "'region'.*missing", lambda: strict.add(blank, "sales"))


def test_text_is_judged_whole():
    table = shops(120).assign(region=["1", "2", "3+"] * 40)
    stats = SufficientStats().add(table[:2], "sales")
    with pytest.raises(TypeError, match="numbers as text"):
        stats.select()
    assert_same_model(stats.add(table[2:], "sales").select(), icsel.select(table, "sales"))

    named = table.assign(region=[f"shop {row}" for row in range(120)])
    stats = SufficientStats().add(named, "sales")
    with pytest.raises(ValueError, match="identifier"):
        stats.select()
    assert stats.add(named, "sales").select(max_size=2).n == 240


def test_rankings():
    X, y = numbers()
    stats = SufficientStats().add(X[:70], y[:70]).add(X[70:], y[70:])
    for ours, theirs in [
        (stats.top_models(5, keep=[1]), icsel.top_models(X, y, 5, keep=[1])),
        (stats.best_per_size(max_size=3), icsel.best_per_size(X, y, max_size=3)),
    ]:
        for pair in zip(ours, theirs, strict=True):
            assert_same_model(*pair)


def test_many_columns():
    X, y = numbers(900, icsel._engine.core.BLAS_FROM + 3)
    stats = SufficientStats().add(X[:700], y[:700]).add(X[700], y[700]).add(X[701:], y[701:])
    stats.remove(X[0], y[0]).remove(X[1:300], y[1:300])
    assert_same_model(stats.select(), icsel.select(X[300:], y[300:]))


def test_fewer_rows_than_columns():
    X, y = numbers(30, 60)
    stats = SufficientStats().add(X[:11], y[:11]).add(X[11:], y[11:]).remove(X[:3], y[:3])
    assert_same_model(stats.select(), icsel.select(X[3:], y[3:]))


def test_rounding_does_not_pile_up():
    X, _ = numbers(1000, 3)
    X = np.c_[X, X[:, 0] + X[:, 1], np.full(1000, 0.1)]
    rows = [(row[None], 3 * row[:1] - 1) for row in X]
    stats = SufficientStats()
    for row in rows * 1050:
        stats.add(*row)
    model = stats.select(method="descending")
    assert (model.n, model.selected, model.exact_fit) == (1_050_000, (0,), True)
    assert model.dropped == {3: "aliased", 4: "constant"}


def test_a_window_of_single_rows():
    X, y = numbers(5000)
    X[:, 2] = X[:, 0] - X[:, 1]
    X[4000:, 3] = 7
    stats = SufficientStats().add(X[:100], y[:100])
    for first in range(4900):
        stats.add(X[first + 100], y[first + 100]).remove(X[first], y[first])
    assert_same_model(stats.select(), icsel.select(X[4900:], y[4900:]))
    assert stats.select().dropped == {2: "aliased", 3: "constant"}


@pytest.mark.parametrize("size", [1, 100])
def test_a_residual_that_removal_hides_buys_no_term(size):
    X, y = numbers(1000)
    y[100:] = X[100:, 0] + 1e-8 * np.random.default_rng(1).standard_normal(900)
    stats = SufficientStats().add(X, y)
    for first in range(0, 200, size):
        stats.remove(X[first : first + size], y[first : first + size])
    assert stats.select().selected == (0,)


@pytest.mark.parametrize("scale", [1e9, 1e12, 1e20])
@pytest.mark.parametrize("size", [1, 900])
def test_a_change_of_units_is_not_taken_for_a_constant(scale, size):
    X, y = numbers(1000)
    X[:900, 0] *= scale
    stats = SufficientStats().add(X, y)
    for first in range(0, 900 - size, size):
        stats.remove(X[first], y[first])
    last = slice(900 - size, 900)
    assert_refused(stats, ValueError, "digits", lambda: stats.remove(X[last], y[last]))


@pytest.mark.parametrize("scale", [2e6, 1e8, 1e10])
def test_what_is_left_of_y_is_not_taken_for_rounding(scale):
    X, y = numbers(330)
    y[:300] *= scale
    y[300:] -= y[300:].mean()
    y[-1] = 0
    stats = SufficientStats().add(X, y)
    assert_refused(stats, ValueError, "digits in y", lambda: stats.remove(X[:300], y[:300]))


@pytest.mark.parametrize("filler", [1e15, 9.97e36])
@pytest.mark.parametrize("cut", [1, 1000])
def test_an_outlier_does_not_take_a_sparse_column_along(filler, cut):
    X, y = numbers(1000)
    X[:, 0] = 0
    X[[0, 400, 700], 0] = filler, 5, 5
    stats = SufficientStats().add(X[cut:], y[cut:]).add(X[:cut], y[:cut])
    assert_refused(stats, ValueError, "digits in column 0", lambda: stats.remove(X[0], y[0]))


def test_a_huge_row_of_little_weight_costs_the_next_rows_no_digits():
    X, y = numbers()
    weights = np.ones(200)
    X[0], weights[0] = X[0] * 2.0**50, 2.0**-100
    stats = SufficientStats()
    for row in zip(X, y, weights, strict=True):
        stats.add(*row)
    assert_same_model(stats.select(), icsel.select(X, y, weights=weights), 1e-12)


def test_removing_everything_starts_afresh():
    X, y = numbers()
    stats = SufficientStats().add(X, y).remove(X[:150], y[:150]).remove(X[150:], y[150:])
    assert (stats.n, stats.terms) == (0, ())
    with pytest.raises(ValueError, match="no rows"):
        stats.select()
    with pytest.raises(ValueError, match="empty"):
        stats.remove(X, y)
    assert_same_model(stats.add(X[:, :2], y).select(), icsel.select(X[:, :2], y))


def test_bad_rows_change_nothing():
    X, y = numbers()
    X[0, 1] = 1e12
    stats = SufficientStats().add(X, y)
    gappy = X.copy()
    gappy[150, 2] = np.nan
    for match, change in [
        ("column 2 of X has a missing value in row 150", lambda: stats.add(gappy, y)),
        ("column 2 of X has a missing value in row 0", lambda: stats.remove(gappy[150], 0)),
        ("y has an infinite", lambda: stats.add(X[3], np.inf)),
        ("negative", lambda: stats.add(X[3], y[3], -1)),
        ("3 columns, but the earlier ones 4", lambda: stats.add(X[:, :3], y)),
        ("not among those added", lambda: stats.remove(X[1] + 50, y[1])),
        ("not among those added", lambda: stats.remove(X, y + 1)),
        ("digits in column 1.*new SufficientStats", lambda: stats.remove(X[0], y[0])),
    ]:
        assert_refused(stats, ValueError, match, change)


def test_bad_tables_change_nothing():
    table = shops(60)
    stats = SufficientStats().add(table, "sales")
    for error, match, change, piece in [
        (ValueError, "lack 'noise'", stats.add, table.drop(columns="noise")),
        (ValueError, "also have 'day'", stats.add, table.assign(day=1)),
        (TypeError, "'region' has numbers in the new", stats.add, table.assign(region=1)),
        (TypeError, "'price' has categories in the new", stats.add, table.assign(price="low")),
        (ValueError, "'West'", stats.add, table.assign(region="West")),
        (ValueError, "infinite", stats.add, table.assign(region="moon", noise=np.inf)),
        (ValueError, r"region\[moon\]", stats.remove, table[:1].assign(region="moon")),
        (ValueError, r"region\[west\]", stats.remove, table[:50].assign(region="west")),
    ]:
        assert_refused(stats, error, match, lambda: change(piece, "sales"))  # noqa: B023


def test_only_like_statistics_add():
    X, y = numbers()
    stats = SufficientStats().add(X, y)
    with pytest.raises(ValueError, match="fit_intercept"):
        stats + SufficientStats(fit_intercept=False)
    with pytest.raises(ValueError, match="feature_groups"):
        stats + SufficientStats(feature_groups=["a", "a", "b", "b"]).add(X, y)
    with pytest.raises(TypeError):
        stats + 1
    assert ((stats + stats).n, stats.n) == (400, 200)


@pytest.mark.parametrize(
    "duplicate",
    [SufficientStats.copy, copy.copy, copy.deepcopy, lambda stats: sum([stats, SufficientStats()])],
)
def test_copies_are_independent(duplicate):
    X, y = numbers()
    stats = SufficientStats().add(X[:100], y[:100])
    twin = duplicate(stats).add(X[100:], y[100:])
    assert stats.n == 100
    assert_same_model(twin.select(), icsel.select(X, y))


def test_threads_share_one():
    X, y = numbers(4000)
    stats = SufficientStats().add(X[:400], y[:400])

    def work(first):
        for row in range(first, 4000, 4):
            stats.add(X[row], y[row]).add(X[:3], y[:3]).remove(X[:3], y[:3])
            assert row % 100 or 0 in stats.select().selected

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(400, 404)))
    assert_same_model(stats.select(), icsel.select(X, y))


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
def test_interrupts_leave_it_whole():
    # pandas 2 now and then swallows an interrupt that arrives in its own code.
    as_arrow = pytest.importorskip("pyarrow").Table.from_pandas
    table, extra = as_arrow(shops(80)), as_arrow(shops(80).assign(region="moon"))
    stats = SufficientStats().add(table, "sales")
    former = signal.signal(signal.SIGALRM, signal.default_int_handler)
    gc.disable()  # its callbacks would swallow an interrupt
    try:
        for delay in np.linspace(1e-5, 5e-3, 100):
            try:
                signal.setitimer(signal.ITIMER_REAL, delay)
                for _ in range(1000):
                    (stats.add if stats.n == 80 else stats.remove)(extra, "sales")
                pytest.fail("the interrupt was lost")
            except KeyboardInterrupt:
                assert stats.n in (80, 160)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, former)
        gc.enable()
    if stats.n == 160:
        stats.remove(extra, "sales")
    assert_same_model(stats.select(), icsel.select(table, "sales"))


def moments(X, y):
    data = np.c_[X, y]
    return np.cov(data, rowvar=False), data.mean(axis=0), len(data)


@seeded(100)
def test_from_covariance(rng):
    _, arguments = random_problem(rng, n=80)
    arguments["weights"] = None
    _, take, options = split(arguments)
    stats = SufficientStats.from_covariance(
        *moments(*take(slice(60))[:2]),
        feature_groups=arguments["feature_groups"],
        fit_intercept=arguments["fit_intercept"],
    )
    stats.add(*take(slice(60, None))).remove(*take(slice(5)))
    left = dict(zip(("X", "y"), take(slice(5, None)), strict=False))
    assert_same_model(stats.select(**options), icsel.select(**arguments | left), 1e-5)


@pytest.mark.parametrize("noise", [1e-6, 3e-7, 1e-7, 1e-8, 1e-10])
@pytest.mark.parametrize("known", [990, 1000])
def test_a_residual_that_covariances_hide_buys_no_term(noise, known):
    X, y = numbers(1000, 6)
    y = X[:, 0] + noise * (y - 2 * X[:, 0])
    stats = SufficientStats.from_covariance(*moments(X[:known], y[:known]))
    assert stats.add(X[known:], y[known:]).select().selected == (0,)


def test_from_a_table_of_covariances():
    table = shops(60)[["price", "noise", "sales"]]
    stats = SufficientStats.from_covariance(table.cov(), table.mean(), 60)
    assert_same_model(stats.select(), icsel.select(table, "sales"))
    with pytest.raises(ValueError, match="different indexes"):
        SufficientStats.from_covariance(table.cov(), table.mean()[::-1], 60)


@pytest.mark.parametrize(
    ("match", "change"),
    [
        ("square", {"cov": np.ones((2, 3))}),
        ("symmetric", {"cov": [[1, 0.5], [0, 1]]}),
        ("eigenvalue", {"cov": [[1, 2], [2, 1]]}),
        ("eigenvalue", {"cov": [[0, 0.5], [0.5, 1]]}),
        ("negative variance", {"cov": [[-1, 0], [0, 1]]}),
        ("finite", {"mean": [0, np.nan]}),
        ("2 entries", {"mean": [0]}),
        ("at least 2", {"n": 1}),
        ("whole", {"n": 9.5}),
        ("different name", {"names": ["a", "a"]}),
    ],
)
def test_bad_moments(match, change):
    with pytest.raises(ValueError, match=match):
        SufficientStats.from_covariance(**{"cov": np.eye(2), "mean": [0, 0], "n": 9} | change)
