"""Selections against 80-digit arithmetic, and what must not change them."""

from dataclasses import dataclass

import numpy as np
import pytest
from designs import random_problem, seeded
from enumeration import allowed_models
from hypothesis import assume
from oracle import Fit, Oracle

import icsel

METHODS = ["descending", "forward", "stepwise", "comparative", "nested", "global"]


@dataclass(eq=False)
class ExactOracle(Oracle):
    """Fits the doubles as they are, under the rule for what is zero to rounding."""

    t: float = 1e-13
    tie: float = 0  # residual norms this close, relative to y's, tie

    def __post_init__(self):
        self.mp = pytest.importorskip("mpmath").mp.clone()
        self.mp.dps = 80
        columns = np.column_stack([np.ones(len(self.y)), *self.blocks, self.y]).T.tolist()
        self.gram = np.array([[self.mp.fdot(a, b) for a in columns] for b in columns])
        self.norms = np.linalg.norm(columns, axis=1)
        super().__post_init__()

    def fit(self, terms):
        swept, basis = self.gram.copy(), []

        def is_zero(j):
            noise = self.norms[j] + sum(abs(swept[i, j]) * self.norms[i] for i in basis)
            return swept[j, j] <= (self.t * noise) ** 2

        for j in [0, *(term + 1 for term in sorted(terms))]:
            if not is_zero(j):
                row = swept[j] / swept[j, j]
                swept -= np.outer(swept[:, j], row)
                swept[j] = row
                basis.append(j)
        rss = (1e-13 * self.norms[-1]) ** 2 if is_zero(-1) else float(swept[-1, -1])
        return Fit(terms, rss, len(basis))

    def compare(self, a, b):
        if a.k == b.k and abs(a.rss**0.5 - b.rss**0.5) < self.tie * self.norms[-1]:
            b = b._replace(rss=a.rss)
        return super().compare(a, b)


def conditioned_problem(rng, n=40, d=5):
    """Return X with a condition number from 1 to 1e14, and a y that needs its weak directions."""
    left, right = (np.linalg.qr(rng.standard_normal((rows, d)))[0] for rows in (n, d))
    spread = np.sort(rng.random(d)) if rng.random() < 0.5 else np.arange(d) == d - 1
    X = left * 10.0 ** (-rng.uniform(0, 14) * spread / spread.max()) @ right
    signal = left @ rng.choice([0, 3, 8], d) + X @ rng.choice([0, 0, 10], d)
    return X, signal + rng.standard_normal(n) * rng.choice([1, 1, 1e-6])


def exact_answer(rng, X, y, method):
    """Return the exact selection, unless rounding the input or the rule's t could change it."""
    answers = set()
    for t, error in [(1e-13, 0), (3e-14, 1e-15), (3e-13, 1e-15), (1e-13, 1e-15)]:
        rounded = X + error * rng.standard_normal(X.shape) * np.abs(X).max(axis=0)
        oracle = ExactOracle(list(rounded.T[:, :, None]), y, t=t, tie=10 * error)
        oracle.tolerance = 1e4 * error
        fit = (
            oracle.best(allowed_models(oracle)) if method == "global" else getattr(oracle, method)()
        )
        answers.add(fit.terms)
    assume(len(answers) == 1)
    return tuple(sorted(answers.pop()))


def entry_points(rng, X, y, **options):
    """Yield a name and the selection for each way in. A batch also has other, easy items."""
    pd = pytest.importorskip("pandas")
    pytest.importorskip("formulaic")
    pytest.importorskip("sklearn")
    from icsel.sklearn import ICSelector

    n, d = X.shape
    yield "array", icsel.select(X, y, **options)
    names = [f"x{j}" for j in range(d)]
    table = pd.DataFrame(X, columns=names).assign(y=y)
    yield "table", icsel.select(table, "y", **options)
    yield "formula", icsel.select_formula("y ~ " + " + ".join(names), table, **options)
    yield "sklearn", ICSelector(**options).fit(X, y).selection_

    rows, pieces = icsel.SufficientStats(), []
    for row in zip(X, y, strict=True):
        rows.add(*row)
    yield "rows", rows.select(**options)
    for own in np.split(rng.permutation(n), np.sort(rng.integers(n, size=3))):
        columns = table.columns if not pieces or not pieces[0].n else rng.permutation(table.columns)
        pieces.append(icsel.SufficientStats().add(table.iloc[own][columns], "y"))
    yield "pieces", sum(pieces).select(**options)

    for count in (3, 50):  # with more than a panel of targets, X is factored once
        Y = rng.standard_normal((n, count))
        Y[:, -2] = y
        yield f"{count} targets", icsel.select_many(X, Y, **options).at(-2)
    stack, Y = rng.standard_normal((3, n, d)), rng.standard_normal((3, n))
    stack[1], Y[1] = X, y
    yield "stack", icsel.select_many(stack, Y, **options).at(1)
    X, y, order = stack.reshape(-1, d), Y.ravel(), rng.permutation(3 * n)
    yield "groups", icsel.select_by(X[order], y[order], order // n, **options).get(1)
    yield "windows", icsel.select_rolling(X, y, n, **options).at(n)


@pytest.mark.parametrize("method", METHODS)
@seeded(8)
def test_selections_are_the_exact_ones(method, rng):
    X, y = conditioned_problem(rng)
    expected = exact_answer(rng, X, y, method)
    found = {
        name: tuple(np.flatnonzero(result.support))
        for name, result in entry_points(rng, X, y, method=method, criterion="bic")
    }
    assert found == dict.fromkeys(found, expected)


@pytest.mark.parametrize("method", METHODS)
@seeded(40)
def test_units_shifts_row_order_and_layout_change_nothing(method, rng):
    oracle, arguments = random_problem(rng)
    arguments["criterion"] = "bic"
    expected = icsel.select(**arguments, method=method).selected
    X, y, order = arguments["X"], arguments["y"], rng.permutation(oracle.n)
    shifts = rng.choice([0, 50, -1e3], X.shape[1]) * oracle.intercept
    units = 10.0 ** rng.integers(-30, 30, X.shape[1])
    arguments["X"] = np.asfortranarray(((X + shifts) * units)[order])
    arguments["y"] = (y[order] + 100 * oracle.intercept) * 10.0 ** rng.integers(-30, 30)
    if oracle.weights is not None:
        arguments["weights"] = oracle.weights[order] * 10.0 ** rng.integers(-30, 30)
    assert icsel.select(**arguments, method=method).selected == expected


@pytest.mark.parametrize("method", ["descending", "forward", "stepwise"])
@seeded(20)
def test_a_rescaled_copy_ties_and_the_earlier_column_wins(method, rng):
    x, other, noise = rng.standard_normal((3, 60))
    for pair in [(x, 50 * x + 1.7e9), (50 * x + 1.7e9, x)]:
        X = np.column_stack([*pair, other])
        assert icsel.select(X, 2 * x + other + 0.3 * noise, method=method).selected == (0, 2)


@pytest.mark.parametrize("method", ["descending", "forward"])
def test_equal_effects_in_a_balanced_design_keep_the_earlier_columns(method):
    X = 1.0 * (np.arange(64)[:, None] >> np.arange(6) & 1)
    y = X.sum(axis=1) + 0.1 * (X[:, 0] == X[:, 1])
    assert icsel.select(X * 0.7, y, method=method, max_size=2).selected == (0, 1)


def test_the_drop_that_mends_a_near_alias_is_the_best_one():
    """All five drops leave an RSS of 41.0161; the full model's own is good to fewer digits."""
    X, y = conditioned_problem(np.random.default_rng(129))
    assert icsel.select(X, y).selected == (0, 1, 2, 4)


@seeded(30)
def test_an_exact_fit_is_still_seen_after_near_aliases_have_left(rng):
    X = rng.standard_normal((60, 8))
    X[:, 4:] = X[:, :4] @ rng.standard_normal((4, 4)) + 10 ** -rng.uniform(2, 5) * X[:, 4:]
    order = rng.permutation(8)
    result = icsel.select(X[:, order], 2 * X[:, 0] + 1)
    assert (result.selected, result.exact_fit) == ((order.argmin(),), True)


@pytest.mark.parametrize("route", ["square", "flat", "levels"])
def test_an_outlier_among_the_sampled_rows_hides_no_alias(route):
    rng = np.random.default_rng(0)
    n = 400 if route == "levels" else 16
    X, weights = rng.integers(100, size=(n, 3)) / 63, np.ones(n)
    X[n // 16 :: n // 8] *= 2.0**40
    weights[n // 16 :: n // 8] = 2.0**-80
    X[:, 2] = X[:, 0] + X[:, 1]
    if route == "flat":
        X = np.column_stack([X, np.zeros((n, n))])
    if route == "levels":
        pd = pytest.importorskip("pandas")
        X = pd.DataFrame(X).assign(site=pd.Categorical(np.arange(n) % 60))
    result = icsel.select(X, rng.standard_normal(n), weights=weights, keep=[0, 1, 2])
    assert (result.k, result.dropped[2]) == (3, "aliased")
