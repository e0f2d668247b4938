import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, special, stats

from icsel.basis import BSpline, Fourier, Functions, Haar, Legendre, Monomial

WHOLE_LINE = (-np.inf, np.inf)


def hankel(moment, size):
    return np.array([[moment(i + j) for j in range(size)] for i in range(size)], float)


@pytest.mark.parametrize("family", [Legendre, Fourier, Haar])
@pytest.mark.parametrize("size", [1, 2, 7, 8, 65])
@pytest.mark.parametrize("domain", [(-1, 1), (3, 10.1)])
def test_orthonormal_families(family, size, domain):
    basis = family(size, domain)
    for density in (None, stats.uniform(domain[0], domain[1] - domain[0]), lambda x: 7):
        assert_allclose(basis.gram(density), np.eye(size), atol=1e-11)
    assert len(basis) == len(basis.names) == basis(domain).shape[1] == size


def test_values():
    x = np.linspace(-1, 1, 9)
    assert_allclose(Legendre(5)(x)[:, 4], 3 * special.eval_legendre(4, x))
    assert_allclose(Fourier(4, (0, 1))(abs(x))[:, 3], 2**0.5 * np.cos(4 * np.pi * x), atol=1e-14)
    assert_array_equal(Monomial(4, (-5, 5))(x), x[:, None] ** np.arange(4))
    assert_allclose(Haar(4)(x)[:, 3] / 2**0.5, [0, 0, 0, 0, 1, 1, -1, -1, -1])
    assert_allclose(BSpline(7)(x).sum(axis=1), 1)
    assert_allclose(Functions([np.exp, lambda x: 2])(x), np.column_stack([np.exp(x), 2 + 0 * x]))
    assert_array_equal((Haar(2) + Monomial(2))(x), np.hstack([Haar(2)(x), Monomial(2)(x)]))
    assert Monomial(2)(0.5).tolist() == [[1, 0.5]]
    assert BSpline(5)([]).shape == (0, 5)


@pytest.mark.parametrize(
    ("density", "domain", "moment"),
    [
        (None, (0, 1), lambda k: 1 / (k + 1)),
        (lambda x: x, (0, 1), lambda k: 2 / (k + 2)),
        (lambda x: x**-0.5, (0, 1), lambda k: 0.5 / (k + 0.5)),
        (lambda x: x < 0.3, (0, 1), lambda k: 0.3**k / (k + 1)),
        (stats.beta(0.5, 0.5), (0, 1), stats.beta(0.5, 0.5).moment),
        (stats.norm(0.3, 1e-4), (0, 1), stats.norm(0.3, 1e-4).moment),
        (stats.norm(1, 2), WHOLE_LINE, stats.norm(1, 2).moment),
        (stats.lognorm(1), (0, np.inf), lambda k: np.exp(k * k / 2)),
    ],
)
def test_gram_has_the_moments(density, domain, moment):
    assert_allclose(Monomial(4, domain).gram(density), hankel(moment, 4), rtol=1e-9)


def test_density_that_is_infinite_at_the_ends():
    gram = Monomial(2).gram(lambda x: (1 - x * x) ** -0.5)
    assert_allclose(gram, [[1, 0], [0, 0.5]], atol=1e-6)


def test_gram_of_a_sum_agrees_with_scipy():
    basis = BSpline(5, (0, 1)) + Haar(3, (0, 2)) + Functions([lambda x: abs(x - 0.123)], (0, 1))
    density = stats.beta(2, 3)
    expected, _ = integrate.quad_vec(
        lambda x: basis(x).T @ basis(x) * 12 * x * (1 - x) ** 2, 0, 1, points=[0.123, 0.5]
    )
    assert basis.domain == (0, 1)
    assert_allclose(basis.gram(density), expected, atol=1e-10)


@pytest.mark.parametrize("basis", [Haar(3), BSpline(4), Monomial(2), Functions([np.cos])])
def test_missing_points_give_missing_rows(basis):
    design = basis([0.5, None])
    assert_array_equal(design[0], basis(0.5)[0])
    assert np.isnan(design[1]).all()


def test_a_function_cannot_change_the_points():
    basis = Functions([lambda x: np.multiply(x, 2, out=x)]) + Monomial(2)
    assert basis([0.5]).tolist() == [[1, 1, 0.5]]


def test_float32_at_an_end_of_the_domain():
    assert_allclose(BSpline(4, (0, 0.1))(np.float32([0.1])), [[0, 0, 0, 1]])


def test_pickling_and_repr():
    basis = Legendre(3) + BSpline(4, degree=2) + Functions({"wave": np.sin})
    assert pickle.loads(pickle.dumps(basis)) == basis != Legendre(3)
    assert "BSpline(4, domain=(-1.0, 1.0), degree=2) + Functions(['wave']" in repr(basis)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Legendre(0), "at least 1"),
        (lambda: Legendre(2.5), "whole number"),
        (lambda: Legendre(3, (1, 1)), "low < high"),
        (lambda: Fourier(3, (0, np.inf)), "finite domain"),
        (lambda: BSpline(3), "at least 4"),
        (lambda: Functions(np.sin), "list or dict"),
        (lambda: Functions([lambda x: x[:2]])([0, 0, 0]), "3 values"),
        (lambda: Functions({"f": lambda x: np.where(x > 0, x, np.nan)})([0]), "'f' is nan"),
        (lambda: Haar(2, (0, 1)) + Haar(2, (2, 3)), "share no interval"),
        (lambda: Legendre(3)([0, 1.5]), "1.5 in row 1.*domain="),
        (lambda: Monomial(3, WHOLE_LINE)([np.inf]), "mend the value"),
        (lambda: Legendre(3)(np.zeros((2, 2))), "1-D"),
        (lambda: Monomial(3, WHOLE_LINE).gram(), "unbounded"),
        (lambda: Legendre(3).gram(stats.norm()), "0.317 outside.*domain="),
        (lambda: Legendre(3).gram(stats.poisson(1)), "continuous"),
        (lambda: Legendre(3).gram(lambda x: x), "negative"),
        (lambda: Legendre(3).gram(lambda x: 0), "zero"),
        (lambda: Legendre(3, (0, 1)).gram(lambda x: 1 / x), "converge"),
        (lambda: Monomial(2, WHOLE_LINE).gram(stats.cauchy()), "converge"),
    ],
)
def test_refusals(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@pytest.mark.parametrize("domain", [(0, 0.8), (0, 2 * np.pi), (-3, 0.7), (2000, 2020.3)])
def test_a_grid_on_the_jumps_has_one_point_in_each_piece(domain):
    grid = np.linspace(*domain, 64, endpoint=False)
    design = Haar(64, domain)(grid)
    assert_allclose(design.T @ design / 64, np.eye(64), atol=1e-12)


def test_a_decimal_on_a_knot_lies_in_the_piece_to_its_right():
    assert_array_equal(BSpline(10, (0, 1), degree=0)(np.arange(10) / 10), np.eye(10))


@pytest.mark.parametrize("cut", [-0.9999, -0.1251, 1e-4, 0.37, 0.50005, 0.9999])
def test_the_quadrature_finds_a_jump_wherever_it_lies(cut):
    def step(x):
        return x > cut

    assert_allclose(Functions([step]).gram(), (1 - cut) / 2, rtol=1e-7)
    assert_allclose(Monomial(2).gram(step)[0, 1], (1 + cut) / 2, rtol=1e-7)


def test_the_quadrature_finds_a_jump_far_in_a_tail():
    rare = Functions([lambda x: x > 4], (-np.inf, np.inf))
    assert_allclose(rare.gram(stats.norm()), stats.norm.sf(4), rtol=1e-9)
