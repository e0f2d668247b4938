"""The global search where separate terms are exactly dependent: sums, and full sets of dummies."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from designs import seeded
from enumeration import by_size, ranked
from oracle import Oracle

import icsel

PROBLEMS = runpy.run_path(Path(__file__).parents[1] / "benchmarks" / "problems.py")
GLOBAL = PROBLEMS["GLOBAL"]


def dummies(rng, n, levels):
    shares = rng.dirichlet(np.full(levels, rng.choice([2, 50])))
    codes = np.r_[np.arange(levels), rng.choice(levels, n - levels, p=shares)]
    return np.eye(levels)[rng.permutation(codes)]


def dependent_columns(rng, n, count):
    """Return columns with dependencies, which may share members or hold copies."""
    X = rng.standard_normal((n, rng.integers(2, 5))).cumsum(1)
    while X.shape[1] < count:
        parts = rng.choice(X.shape[1], min(rng.integers(1, 4), X.shape[1]), replace=False)
        kind = rng.integers(5)
        if kind == 0:
            more = X[:, parts] @ rng.choice([1, 1, -1, 0.3, 7], len(parts))
        elif kind == 1:
            more = X[:, parts[0]] + rng.standard_normal((2, n))
            more = np.c_[more.T, more.sum(0)]
        elif kind == 2:  # nested categoricals
            more = dummies(rng, n, 5)
            more = np.c_[more, more[:, :2].sum(1), more[:, 2:].sum(1)]
        else:
            more = dummies(rng, n, rng.integers(3, 7))
        X = np.c_[X, more] if np.ptp(more) > 1e-6 else X
    X = X[:, -count:]
    return X[:, rng.permutation(count)] if rng.random() < 0.5 else X


def response(rng, X):
    coef = rng.standard_normal(X.shape[1]) * (rng.random(X.shape[1]) < rng.choice([0.3, 1]))
    return X @ coef + rng.standard_normal(len(X)) * rng.choice([3, 1, 0.2])


def selections(table):
    return [set(model.selected) for model in table]


@seeded(40)
def test_agrees_with_enumeration(rng):
    n_terms = int(rng.integers(7, 12))
    X = dependent_columns(rng, 70, n_terms)
    y = response(rng, X) if rng.random() < 0.85 else X[:, ::2] @ rng.uniform(1, 2, len(X.T[::2]))
    blocks = list(X.T[..., None])
    if rng.random() < 0.2:
        blocks[0] = np.c_[blocks[0], rng.standard_normal(70)]
    options = {
        "criterion": str(rng.choice(["aic", "bic"])),
        "keep": frozenset(np.flatnonzero(rng.random(n_terms) < 0.04).tolist()),
    }
    if rng.random() < 0.2:
        options["max_size"] = len(options["keep"]) + int(rng.integers(3, 7))
    oracle = Oracle(blocks, y, **options)
    options |= {
        "X": np.hstack(blocks),
        "y": y,
        "keep": sorted(oracle.keep),
        "feature_groups": np.repeat(range(n_terms), [block.shape[1] for block in blocks]),
    }
    expected = [fit.terms for fit in ranked(oracle)]
    assert set(icsel.select(**options, method="global").selected) == expected[0]
    count = int(rng.choice([2, 7, 60]))
    assert selections(icsel.top_models(**options, count=count)) == expected[:count]
    assert selections(icsel.best_per_size(**options)) == [fit.terms for fit in by_size(oracle)]


def every_fit(X, y):
    """Return the RSS and size of each set with no idle column, by Gram-Schmidt on all at once."""
    rest = np.c_[X, y] - np.c_[X, y].mean(0)
    rest = np.linalg.qr(rest / np.linalg.norm(rest, axis=0), mode="r")[None]
    sizes = np.zeros(1, int)
    for _ in X.T:
        norms = np.linalg.norm(rest[..., 0], axis=1)
        adds = norms > 1e-9
        unit, others = rest[adds, :, :1] / norms[adds, None, None], rest[adds, :, 1:]
        rest = np.r_[rest[..., 1:], others - unit * (unit * others).sum(1, keepdims=True)]
        sizes = np.r_[sizes, sizes[adds] + 1]
    return (rest**2).sum((1, 2)) * y.var() * len(y), sizes


@seeded(40)
def test_the_bound_never_prunes_the_optimum(rng):
    X = dependent_columns(rng, 120, 15)
    y = response(rng, X)
    rss, sizes = every_fit(X, y)
    penalty = rng.choice([0.5, 2, 5])
    ic = np.sort(120 * np.log(rss / 120) + penalty * (1 + sizes))
    X = (X + rng.choice([0, 100])) * 10.0 ** rng.integers(-30, 30, 15)
    top = icsel.top_models(X, y, rng.choice([1, 30]), criterion=icsel.GIC(penalty))
    np.testing.assert_allclose(top.ic, ic[: len(top)], rtol=0, atol=1e-6)
    least = [rss[sizes == size].min() for size in range(sizes.max() + 1)]
    np.testing.assert_allclose(icsel.best_per_size(X, y).rss, least, rtol=1e-8)


@pytest.mark.parametrize(("levels", "effect"), [(3, 0), (4, 10)])
def test_full_sets_of_dummies_do_not_multiply_the_nodes(levels, effect):
    X, y = PROBLEMS["with_dummies"](*GLOBAL["tangled60"][0].data(), 6, levels, effect)
    assert icsel.select(X, y, method="global", n_threads=1).n_evaluated < 40_000


def test_sums_do_not_multiply_the_nodes():
    X, y = GLOBAL["tangled60"][0].data()
    summed = np.c_[X, X[:, :10] + X[:, -10:]]
    plain, found = (icsel.select(A, y, method="global", n_threads=1) for A in (X, summed))
    assert found.n_evaluated < 2 * plain.n_evaluated


def test_nested_categoricals_do_not_multiply_the_nodes():
    X, y = PROBLEMS["with_nested_dummies"](*GLOBAL["noisy80"][0].data())
    assert icsel.select(X, y, method="global", n_threads=1).n_evaluated < 15_000
