"""The global search as long work: limits, gaps, threads, interrupts and the bar."""

import _thread
import threading
import tracemalloc

import numpy as np
import pytest
from designs import seeded
from enumeration import by_size, limited_problem, ranked, start

import icsel


def correlated(n, d, rho):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, d))
    for j in range(1, d):
        X[:, j] = rho * X[:, j - 1] + np.sqrt(1 - rho**2) * X[:, j]
    return X, X[:, ::6].sum(1) + 4 * rng.standard_normal(n)


@pytest.fixture(scope="module")
def endless():
    X, y = correlated(200, 150, 0.9)
    return {"X": X, "y": y, "criterion": "aic", "method": "global"}


def steps(search, n_explorers):
    """Yield the records after each step, with the explorers taking turns."""
    turn = 0
    while busy := search.share(n_explorers):
        turn += 1
        search.explore(busy[turn % len(busy)], 0)
        yield search.records()


@seeded(60)
def test_the_optimum_is_within_the_gap_at_every_step(rng):
    oracle, options = limited_problem(rng)
    best = [oracle.ic(fit) for fit in ranked(oracle)[:3]]
    for records in steps(start(options, 3), rng.integers(1, 4)):
        assert np.all(records["ic"] - records["gap"] <= np.add(best[: len(records)], 1e-6))
    np.testing.assert_allclose(records["ic"], best, atol=1e-6)
    assert not records["gap"].any()


@seeded(30)
def test_each_size_is_within_its_gap_at_every_step(rng):
    oracle, options = limited_problem(rng)
    least = {len(fit.terms): fit.rss for fit in by_size(oracle)}
    for records in steps(start(options | {"criterion": "bic"}, by_terms=True), 2):
        rss = records["rss"] * np.exp(-records["gap"] / oracle.n)
        assert np.all(rss <= [least[size] * (1 + 1e-7) for size in records["selected"].sum(1)])


def test_the_gap_of_a_hard_problem_is_true_and_uses_the_bound():
    X, y = correlated(150, 48, 0.9)
    best = icsel.select(X, y, method="global").ic
    search = start({"X": X, "y": y, "weights": None, "feature_groups": None})
    lows = [records["ic"][0] - records["gap"][0] for records in steps(search, 3)]
    assert max(lows) == pytest.approx(best, abs=1e-9)
    assert best - lows[len(lows) // 2] < (best - lows[0]) / 2


def test_a_time_limit_gives_the_best_so_far(endless):
    with pytest.warns(icsel.TimeLimitWarning, match="may be up to"):
        found = icsel.select(**endless, time_limit=0.05)
    assert found.optimal is False
    assert 0 < found.gap < np.inf
    assert found.ic - found.gap < icsel.select(**endless | {"method": "descending"}).ic


def test_no_time_still_does_as_well_as_forward(endless):
    forward = icsel.select(**endless | {"method": "forward"})
    for call in (icsel.top_models, icsel.best_per_size):
        with pytest.warns(icsel.TimeLimitWarning):
            table = call(endless["X"], endless["y"], criterion="aic", time_limit=0)
        assert table.ic.min() == pytest.approx(forward.ic)


@pytest.mark.parametrize("call", [icsel.top_models, icsel.best_per_size])
def test_a_table_cut_short_says_so(call):
    X, _ = correlated(50, 12, 0)
    with pytest.warns(icsel.TimeLimitWarning, match="may lack rows"):
        table = call(X, np.ones(50), time_limit=0)
    assert table.at(0).optimal
    assert len(table) < len(call(X, np.ones(50)))


def test_a_long_list_is_filled_in_short_steps():
    X, y = correlated(30, 120, 0)
    options = {"X": X, "y": y, "weights": None, "feature_groups": None, "max_size": 2}
    search, scored = start(options, 5000), [0]
    for records in steps(search, 1):
        scored.append(records["n_evaluated"][0])
        if len(records) == 5000:
            break
    assert np.diff(scored).max() < 1500

    while search.share(1):
        search.explore(0, np.inf)
    X, y = X - X.mean(0), y - y.mean()
    pairs = X.T[np.transpose(np.triu_indices(120, 1))].transpose(0, 2, 1)
    explained = [((y @ np.linalg.qr(sets)[0]) ** 2).sum(1) for sets in (X.T[..., None], pairs)]
    found = search.records()
    for size in (1, 2):
        rss = found["rss"][found["k"] == size + 1]
        np.testing.assert_allclose(rss, np.sort(y @ y - explained[size - 1])[: len(rss)])


def test_threads_change_nothing(monkeypatch):
    monkeypatch.setattr("icsel._global._SLICE", 1e-3)
    X, y = correlated(200, 50, 0.9)
    X[:, 7] = X[:, 5] - X[:, 6]
    one, many = (icsel.top_models(X, y, n_threads=n_threads) for n_threads in (1, 4))
    np.testing.assert_array_equal(one.coef, many.coef)
    np.testing.assert_array_equal(one.ic, many.ic)


@pytest.mark.parametrize("n_threads", [1, 3])
def test_an_interrupt_stops_it_and_leaks_nothing(endless, n_threads):
    def interrupt():
        timer = threading.Timer(0.1, _thread.interrupt_main)
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            icsel.select(**endless, n_threads=n_threads, time_limit=30)
        timer.join()

    threads = threading.active_count()
    with pytest.warns(icsel.TimeLimitWarning):  # the imports and caches of a first call
        icsel.select(**endless, n_threads=n_threads, time_limit=0.05)
    tracemalloc.start()
    try:
        interrupt()
        left, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert left < peak / 10
    assert threading.active_count() == threads


def test_the_bar_shows_the_gap(capsys):
    pytest.importorskip("tqdm")
    icsel.select(*correlated(100, 20, 0.5), method="global", progress=True)
    assert "gap 0]" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("count", "error"), [(0, ValueError), (10**6, ValueError), (2.5, TypeError)]
)
def test_a_bad_count_is_refused(count, error):
    with pytest.raises(error, match="count must be"):
        icsel.top_models(*correlated(30, 3, 0), count)


def test_too_many_columns_are_refused():
    with pytest.raises(ValueError, match="at most 2,000 columns"):
        icsel.select(*correlated(20, 2001, 0), method="global")
