"""The global search against plain enumeration."""

import dataclasses
import itertools
import runpy
from pathlib import Path

import numpy as np
import pytest
from designs import random_problem, seeded
from enumeration import by_size, every_rss, limited_problem, ranked, start, terms_of
from oracle import Oracle
from reference import arguments, cases
from scipy.linalg import hadamard

import icsel

GLOBAL = runpy.run_path(Path(__file__).parents[1] / "benchmarks" / "problems.py")["GLOBAL"]


def assert_same(table, fits):
    assert [set(model.selected) for model in table] == [fit.terms for fit in fits]
    np.testing.assert_allclose(table.rss, [fit.rss for fit in fits], rtol=1e-7, atol=1e-18)
    assert all(model.optimal for model in table)


@seeded(150)
def test_agrees_with_enumeration(rng):
    oracle, options = limited_problem(rng)
    fits = ranked(oracle)
    best = icsel.select(**options, method="global")
    assert (set(best.selected), best.optimal, best.gap) == (fits[0].terms, True, 0)
    count = int(rng.choice([2, 5, 40]))
    assert_same(icsel.top_models(**options, count=count), fits[:count])
    assert_same(icsel.best_per_size(**options), by_size(oracle))


@seeded(100)
def test_hierarchy_gives_the_best_allowed_models(rng):
    oracle, options = limited_problem(rng)
    order = rng.permutation(len(oracle.blocks)).tolist()
    parents = tuple(
        tuple(p for p in order[: order.index(term)] if rng.random() < 0.25)
        if term not in oracle.keep
        else ()
        for term in range(len(order))
    )
    fits = ranked(oracle, parents)
    for goal, expected in [
        ((1,), fits[:1]),
        ((6,), fits[:6]),
        ((1, True), by_size(oracle, parents)),
    ]:
        search = start(options, *goal, parents=parents)
        search.explore(0, np.inf)
        assert terms_of(search.records()) == [fit.terms for fit in expected]


@pytest.mark.parametrize("case", cases("regression", lambda case: case["method"] == "global"))
def test_agrees_with_r(case):
    X, y, options = arguments(case)
    found = icsel.select(X, y, criterion=case["criterion"], method="global", **options)
    assert list(found.selected) == case["selected"]
    assert found.rss == pytest.approx(case["rss"], rel=1e-8)
    assert found.loglik == pytest.approx(case["loglik"], rel=1e-8)


@pytest.mark.parametrize("case", cases("regression", lambda case: "by_size" in case))
def test_best_per_size_agrees_with_leaps(case):
    X, y, options = arguments(case)
    table = icsel.best_per_size(X, y, **options)
    assert table.index.tolist() == [row["size"] for row in case["by_size"]]
    for model, row in zip(table, case["by_size"], strict=True):
        assert list(model.selected) == row["selected"]
        assert model.rss == pytest.approx(row["rss"], rel=1e-8)


def collinear_blocks(rng, n, n_terms, digits):
    """Return terms whose columns are nearly dependent, to about this many digits."""
    widths = rng.choice([1, 1, 1, 1, 2, 3] if rng.random() < 0.4 else [1], n_terms)
    X = rng.standard_normal((n, widths.sum()))
    shape = rng.integers(4)
    if shape == 0:  # a few factors
        rank = rng.integers(1, 8)
        X = X[:, :rank] @ rng.standard_normal((rank, X.shape[1])) + 10.0**-digits * X[::-1]
    elif shape == 1:  # a spectrum that decays
        rotation = np.linalg.qr(rng.standard_normal((X.shape[1],) * 2))[0]
        X = X * np.logspace(0, -digits, X.shape[1]) @ rotation
    elif shape == 2:  # near copies and near sums
        order = rng.permutation(X.shape[1])
        for j in order[:4]:
            X[:, j] = (
                X[:, rng.choice(order[4:], rng.integers(1, 3))].sum(1) + 10.0**-digits * X[:, j]
            )
    else:  # a random walk across the columns
        X[:, 1:] *= 10.0**-digits
        X = X.cumsum(1)
    return np.split(X, widths.cumsum()[:-1], axis=1)


@seeded(40)
def test_rounding_never_prunes_the_optimum(rng):
    n, n_terms, digits = rng.integers(90, 150), rng.integers(10, 14), rng.uniform(0, 9)
    blocks = collinear_blocks(rng, n, n_terms, digits)
    X = np.hstack(blocks)
    directions = np.linalg.svd(X, full_matrices=False)[0] if rng.random() < 0.5 else X
    y = directions @ (rng.standard_normal(X.shape[1]) * (rng.random(X.shape[1]) < 0.5))
    y += rng.standard_normal(n) * (y.std() or 1) * rng.choice([3, 1, 0.1, 1e-3])
    widths = np.array([block.shape[1] for block in blocks])
    has = np.arange(2**n_terms)[:, None] >> np.arange(n_terms) & 1
    penalty = rng.choice([0.5, 2, 5])
    rss = every_rss(blocks, y)
    ic = n * np.log(rss / n) + penalty * (1 + has @ widths)

    X = X * 2.0 ** rng.integers(-200, 200, X.shape[1])
    options = {"feature_groups": np.repeat(range(n_terms), widths), "criterion": icsel.GIC(penalty)}
    blur = 1e-9 + 10 ** (digits - 11)  # what rounding the data may do to an RSS

    def codes(models):
        return [sum(1 << int(term) for term in model.selected) for model in models]

    best = icsel.select(X, y, method="global", **options)
    assert ic[codes([best])[0]] <= ic.min() + n * blur
    top = icsel.top_models(X, y, 20, **options)
    np.testing.assert_allclose(ic[codes(top)], np.sort(ic)[:20], rtol=0, atol=n * blur)
    least = [rss[has.sum(1) == size].min() for size in range(n_terms + 1)]
    np.testing.assert_allclose(rss[codes(icsel.best_per_size(X, y, **options))], least, rtol=blur)


@seeded(20)
def test_a_pair_of_near_copies_is_a_model_too(rng):
    X = rng.standard_normal((25, 1)) + 1e-9 * rng.standard_normal((25, 5))
    assert len(icsel.top_models(X, rng.standard_normal(25), 100)) == 2**5


@seeded(40)
def test_more_columns_than_rows(rng):
    oracle, options = random_problem(rng, n=int(rng.integers(6, 13)), most_terms=10)
    if oracle.criterion == "cp" or oracle.empty.k >= oracle.n:
        oracle.criterion, oracle.keep = "bic", frozenset()
        oracle = dataclasses.replace(oracle)
        options |= {"criterion": "bic", "keep": ()}
    oracle.max_size = options["max_size"] = len(oracle.keep) + int(rng.integers(1, 6))
    assert_same(icsel.top_models(**options, count=4), ranked(oracle)[:4])
    assert_same(icsel.best_per_size(**options), by_size(oracle))


def test_far_more_columns_than_rows():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((50, 300))
    y = X[:, [7, 150, 299]].sum(1) + 0.3 * rng.standard_normal(50)
    found = icsel.select(X, y, method="global", max_size=3)
    assert found.selected == (7, 150, 299)
    assert found.rss == pytest.approx(Oracle([X[:, found.support]], y).full().rss)


def test_the_cap_holds_and_warns():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((12, 14))
    y = X[:, :6].sum(1) + 0.01 * rng.standard_normal(12)
    with pytest.warns(icsel.CapWarning):
        found = icsel.select(X, y, criterion="bic", method="global")
    oracle = Oracle(list(X.T[..., None]), y, cap=4, max_size=4)
    assert set(found.selected) == ranked(oracle)[0].terms


def test_ties_go_to_the_earlier_columns():
    X = hadamard(16)[:, 1:].astype(float)
    y = X[:, :9].sum(1) + 0.1 * X[:, -1]
    options = {"X": X[:, :12], "y": y, "criterion": "aic", "max_size": 3}
    top = icsel.top_models(**options, count=8)
    assert [model.selected for model in top] == list(itertools.combinations(range(9), 3))[:8]
    assert icsel.best_per_size(**options).get(3).selected == (0, 1, 2)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_an_exact_fit_does_not_make_every_superset_a_candidate(dtype):
    X = np.random.default_rng(0).standard_normal((200, 50)).astype(dtype)
    y = 2 * X[:, 30] - X[:, 40] + 1
    best = icsel.select(X, y, method="global")
    assert (best.selected, best.exact_fit) == ((30, 40), True)
    table = icsel.best_per_size(X, y)
    assert table.get(5).selected == (0, 1, 2, 30, 40)
    assert max(best.n_evaluated, table.at(0).n_evaluated) < 5_000


def test_float32_just_short_of_exact_is_still_bounded():
    noise = np.random.default_rng(0).standard_normal(700)
    series = (np.sin(np.arange(700) / 3) + 1e-6 * noise).astype(np.float32)
    lags = np.lib.stride_tricks.sliding_window_view(series, 25)
    found = icsel.select(lags[:, :-1], lags[:, -1], method="global")
    assert not found.exact_fit
    assert found.n_evaluated < 20_000


@seeded(30)
def test_an_exact_fit_may_need_the_coarser_copy_of_a_column(rng):
    X = rng.standard_normal((60, 8)) + 2 * rng.standard_normal((60, 1))
    X[:, 7] = 50 * X[:, 0] + 1.7e9  # rounded, so that column 0 cannot take its place
    y = (X[:, 7] - 1.7e9) / 50 + X[:, 1] - X[:, 2]
    assert icsel.select(X, y, method="global").selected == (1, 2, 7)
    top = [model.selected for model in icsel.top_models(X, y, 5)]
    assert top == [(1, 2, 7), *((1, 2, extra, 7) for extra in range(3, 7))]


def test_a_constant_y_needs_no_term():
    X = np.random.default_rng(0).standard_normal((200, 50))
    top = icsel.top_models(X, np.full(200, 0.1), 3)
    assert [model.selected for model in top] == [(), (0,), (1,)]


def test_a_sum_can_beat_its_parts():
    X = np.random.default_rng(0).standard_normal((60, 3))
    y = X[:, 0] + X[:, 1] + 0.1 * X[:, 2]
    assert icsel.select(np.c_[X[:, :2], X[:, 0] + X[:, 1]], y, method="global").selected == (2,)


def test_copies_of_columns_cost_no_nodes():
    X, y = GLOBAL["short40"][0].data()
    plain = icsel.select(X, y, method="global")
    copied = icsel.select(np.c_[X, 3 * X[:, :30] + 7], y, method="global")
    assert copied.selected == plain.selected
    assert copied.n_evaluated < 2 * plain.n_evaluated


@pytest.mark.parametrize(
    ("name", "size", "rss"),
    [
        ("short40", 6, 3222.74002417),
        ("tangled60", 6, 6792.70141882),
        ("noisy80", 10, 7257.61786463),
        ("noisy100", 11, 13744.3355986),
        ("dense100", 63, 880.234287727),
        ("dense200", 103, 862.46939012),
    ],
)
def test_agrees_with_lmsubsets(name, size, rss):
    problem, criterion = GLOBAL[name]
    found = icsel.select(*problem.data(), criterion=criterion, method="global")
    assert (len(found.selected), found.rss) == (size, pytest.approx(rss, rel=1e-9))
    assert found.n_evaluated < 10_000
