"""A factor that rows have left is the factor of the rows that stay."""

import pickle

import numpy as np
import pytest

from icsel._engine import core
from icsel._errors import BadRemoval, BadValue


def rows_of(data, weights=None):
    return core.Rows([data[:, :-1]], data[:, -1], weights, False, False)


def factor_of(data, weights=None):
    factor = core.Factor(data.shape[1] - 1)
    factor.add(rows_of(data, weights), 0, len(data))
    return factor


def assert_is_factor_of(factor, data, weights=None, atol=1e-9):
    weights = np.ones(len(data)) if weights is None else weights
    design = np.c_[np.ones(len(data)), data - factor.shift[1:]] * np.sqrt(weights)[:, None]
    norms = np.maximum(np.linalg.norm(design, axis=0), np.abs(np.r_[1, data[0]]) + 1e-300)
    ours, design = factor.matrix / norms, design / norms
    np.testing.assert_allclose(ours.T @ ours, design.T @ design, rtol=0, atol=atol)
    assert factor.n == len(data)
    assert factor.log_weights == pytest.approx(np.log(weights).sum(), abs=1e-8)


def singular_data(rng, n):
    """Dummies that sum to one, a constant, a sum, a sparse column, and wild units."""
    x = rng.standard_normal((n, 4))
    dummies = np.eye(4)[rng.choice(4, n, p=[0.5, 0.4, 0.05, 0.05])]
    sparse = rng.standard_normal(n) * (rng.random(n) < 0.05)
    return np.c_[
        x[:, 0], dummies, np.full(n, 0.1), x[:, 1], x[:, 0] + x[:, 1], sparse, 1e8 * x[:, 2],
        1e3 + x[:, 0] + x[:, 3],
    ]  # fmt: skip


@pytest.mark.parametrize("seed", range(40))
def test_any_block_leaves(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([3, 8, 14, 40, 300]))
    data, cut = singular_data(rng, n), int(rng.integers(1, n))
    weights = rng.uniform(0.1, 3, n) if seed % 2 else np.ones(n)
    factor = factor_of(data, weights)
    factor.remove(rows_of(data, weights), 0, cut)
    assert_is_factor_of(factor, data[cut:], weights[cut:])
    assert not factor.matrix[:, 1:][:, ~data[cut:].any(axis=0)].any()
    factor.remove(rows_of(data, weights), cut, n)
    assert factor.n == 0
    assert not factor.matrix.any()


@pytest.mark.parametrize(("window", "steps"), [(5, 10), (30, 20_000), (250, 20_000)])
def test_a_window_slides(window, steps):
    data = singular_data(np.random.default_rng(window), window + steps)
    factor, rows = factor_of(data[:window]), rows_of(data)
    for first in range(steps):
        factor.add(rows, first + window, first + window + 1)
        factor.remove(rows, first, first + 1)
    assert_is_factor_of(factor, data[steps:], atol=1e-8)


@pytest.mark.parametrize("column", [0, 2, 3])
@pytest.mark.parametrize("outlier", [1e7, 1e9, 1e13, 1e20, 1e37])
def test_an_outlier_does_not_take_its_column_along(column, outlier):
    data = np.random.default_rng(0).standard_normal((100, 4))
    data[0, column] = outlier
    factor = factor_of(data)
    before = pickle.dumps(factor)
    with pytest.raises(BadRemoval) as caught:
        factor.remove(rows_of(data), 0, 1)
    assert (caught.value.slot, caught.value.impossible) == (column, False)
    assert pickle.dumps(factor) == before


@pytest.mark.parametrize("count", [1, 30, 50, 51])
def test_strangers_are_refused(count):
    rng = np.random.default_rng(1)
    factor = factor_of(rng.standard_normal((50, 4)))
    with pytest.raises(BadRemoval) as caught:
        factor.remove(rows_of(20 * rng.standard_normal((count, 4))), 0, count)
    assert caught.value.impossible


def test_a_bad_value_is_located():
    data = np.random.default_rng(2).standard_normal((50, 4))
    factor = factor_of(data)
    data[2, 1] = np.nan
    with pytest.raises(BadValue) as caught:
        factor.remove(rows_of(data), 0, 3)
    assert (caught.value.row, caught.value.slot, factor.n) == (2, 1, 50)
