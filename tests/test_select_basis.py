import json
import pickle

import numpy as np
import pytest
from designs import seeded
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import icsel
from icsel.basis import Fourier, Legendre, Monomial

UNIFORM = stats.uniform(-1, 2)


def sample(rng, n=60):
    x = rng.uniform(-1, 1, n)
    return x, 2 * x + 2 * x**2 + rng.standard_normal(n)


@pytest.mark.parametrize("method", ["auto", "global", "forward", "nested", "adapted_reversed"])
def test_is_select_on_the_design_with_no_intercept(method):
    x, y = sample(np.random.default_rng(0))
    basis, options = Monomial(5), {"criterion": "aic", "method": method}
    model = icsel.select_basis(x, y, basis, **options)
    plain = icsel.select(basis(x), y, fit_intercept=False, **options)
    assert model.selected == plain.selected
    assert_allclose(model.predict(x), plain.predict(basis(x)))
    assert_array_equal(model.transform(x), plain.transform(basis(x)))


@seeded(20)
def test_adapted_reversed_follows_the_population_directions(rng):
    x, y = sample(rng)
    basis, alpha = Monomial(4), rng.uniform(1, 8)
    Z = basis(x) @ np.linalg.inv(basis.gram())
    options = {"criterion": icsel.PenalizedRSS(alpha), "method": "adapted_reversed"}
    wanted = (y @ Z) ** 2 / (Z * Z).sum(axis=0) > alpha
    assert_array_equal(icsel.select_basis(x, y, basis, density=UNIFORM, **options).support, wanted)
    repeating = icsel.select_basis(x, y, basis + Fourier(1), density=UNIFORM, **options)
    assert_array_equal(repeating.support, [*wanted, False])
    assert repeating.dropped == {4: "aliased"}


@seeded(10)
def test_truncation_is_at_the_norm_of_the_selected_inverse(rng):
    x, y = sample(rng)
    basis, repeats = Monomial(4), rng.integers(3, size=len(x))
    options = {"weights": repeats, "weight_kind": "frequency", "keep": [1]}
    model = icsel.select_basis(x, y, basis, **options)
    X = model.transform(np.repeat(x, repeats))
    norm = np.linalg.norm(len(X) * np.linalg.inv(X.T @ X), 2)
    passed = icsel.select_basis(x, y, basis, truncate=norm * (1 + 1e-9), **options)
    assert not passed.truncated
    assert_array_equal(passed.coef, model.coef)
    zero = icsel.select_basis(x, y, basis, truncate=norm * (1 - 1e-9), **options)
    assert zero.truncated
    assert zero.selected == model.selected
    assert not zero.predict(x).any()
    assert zero.rss == pytest.approx(repeats @ y**2)
    assert "Truncated" in zero.summary()


def test_the_empty_model_is_never_truncated():
    model = icsel.select_basis([0, 0.5, 1, -1], [0] * 4, Legendre(2), truncate=1e-3)
    assert (model.selected, model.truncated) == ((), False)


def test_missing_points():
    x, y = sample(np.random.default_rng(0))
    expected = icsel.select_basis(x[1:], y[1:], Legendre(4))
    x[0] = np.nan
    with pytest.raises(ValueError, match=r'x has a missing value in row 0.*missing="drop"'):
        icsel.select_basis(x, y, Legendre(4))
    with pytest.raises(ValueError, match="x has a missing value in row 0"):
        expected.predict(x)
    weighted = icsel.select_basis(x, y, Legendre(4), weights=np.arange(60) > 0)
    model = icsel.select_basis(x, y, Legendre(4), missing="drop")
    assert_allclose([model.coef, weighted.coef], [expected.coef] * 2)
    assert np.isnan(model.predict(x)).tolist() == [True] + [False] * 59


def test_the_result_pickles_and_names_its_functions():
    x, y = sample(np.random.default_rng(0), 500)
    model = pickle.loads(pickle.dumps(icsel.select_basis(x, y, Monomial(4))))
    assert model.predict(0.5) == pytest.approx(model.coef @ 0.5 ** np.arange(4))
    assert "2: x^2" in model.summary()
    assert json.loads(json.dumps(model.to_dict()))["truncated"] is False


def test_series_must_share_their_index():
    pd = pytest.importorskip("pandas")
    x, y = map(pd.Series, sample(np.random.default_rng(0)))
    with pytest.raises(ValueError, match="x and y have different indexes"):
        icsel.select_basis(x, y[::-1], Legendre(3))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"basis": [np.sin]}, "Functions"),
        ({"x": np.full(60, 2)}, "domain="),
        ({"y": [1, 2]}, "x has 60 values, but y has 2"),
        ({"basis": Monomial(25), "density": UNIFORM, "method": "adapted_reversed"}, "collinear"),
        ({"truncate": -1}, "truncate must be"),
        ({"truncate": 0.9, "density": UNIFORM}, "must exceed 1,"),
        ({"population_gram": np.eye(3), "density": UNIFORM}, "only one"),
    ],
)
def test_refusals(changes, message):
    x, y = sample(np.random.default_rng(0))
    with pytest.raises((TypeError, ValueError), match=message):
        icsel.select_basis(**{"x": x, "y": y, "basis": Legendre(3)} | changes)


def test_a_row_that_is_left_out_may_lie_outside_the_domain():
    x = np.linspace(-1, 1, 50)
    y = x + np.random.default_rng(0).normal(size=50)
    basis = icsel.basis.Legendre(4)
    expected = icsel.select_basis(x, y, basis).coef
    for last_y, last_weight, missing in (1, 0, "raise"), (np.nan, 1, "drop"), (1, np.nan, "drop"):
        options = {"weights": [*[1] * 50, last_weight], "missing": missing}
        model = icsel.select_basis([*x, -999], [*y, last_y], basis, **options)
        assert model.coef == pytest.approx(expected)
        with pytest.raises(ValueError, match="x has inf in row 50"):
            icsel.select_basis([*x, np.inf], [*y, last_y], basis, **options)
