from itertools import product

import numpy as np
import pytest
from designs import seeded
from scipy import stats

import icsel
from icsel import theory
from icsel.basis import Fourier, Legendre, Monomial


@pytest.mark.parametrize(
    ("sizes", "criterion", "exact", "approximate"),
    [
        ((20, 2, 1), "aic", 0.1988, 0.1677),
        ((20, 2, 3), "bic", 0.0735, 0.0647),
        ((100, 2, 1), "bic", 0.0350, 0.0339),
    ],
)
def test_overfit_probability(sizes, criterion, exact, approximate):
    found = [
        theory.overfit_probability(*sizes, criterion=criterion, exact=e) for e in (True, False)
    ]
    assert found == pytest.approx([exact, approximate], abs=5e-5)


def test_overfit_probability_is_an_f_test():
    n, p, m = 15, 2, 3
    gap = 2 * m + 2 * 6 * 7 / (n - 7) - 2 * 3 * 4 / (n - 4)
    expected = stats.f.sf(np.expm1(gap / n) * (n - p - m) / m, m, n - p - m)
    assert theory.overfit_probability(n, p, m, criterion="aicc") == pytest.approx(expected)
    assert theory.overfit_probability(6, 4, 1, criterion="aicc") == 0
    limit = stats.chi2.sf(2, 1)
    assert theory.overfit_probability(10**12, 2, 1, criterion="aic") == pytest.approx(limit)


def slow_risk(support, coef, gram, price):
    S = np.array(support)
    projection = gram[S] @ coef
    explained = (
        projection @ np.linalg.pinv(gram[np.ix_(S, S)], 1e-11) @ projection if S.any() else 0
    )
    return coef @ gram @ coef - explained + price * S.sum()


@seeded(60)
def test_oracles_agree_with_enumeration(rng):
    d, n = rng.integers(1, 7), int(rng.choice([2, 20, 500]))
    A = rng.standard_normal((d + 2, d)) + rng.standard_normal((d + 2, 1))
    gram, coef = A.T @ A / d, rng.standard_normal(d) * rng.choice([0, 0.1, 1], d)
    risks = {S: slow_risk(S, coef, gram, 2 / n) for S in product([False, True], repeat=d)}
    units = 10.0 ** rng.integers(-6, 7, d)
    problem = coef / units, gram * np.outer(units, units), 2, n

    support, risk = theory.oracle(*problem)
    assert tuple(support) == min(risks, key=risks.get)
    assert risk == pytest.approx(min(risks.values()))

    S = (True,) * d
    while True:
        assert theory.risk(np.flatnonzero(S), *problem) == pytest.approx(risks[S])
        best = min(((*S[:j], False, *S[j + 1 :]) for j in range(d)), key=risks.get)
        if best == S or risks[best] > risks[S]:
            break
        S = best
    support, risk = theory.nested_oracle(*problem)
    assert (tuple(support), risk) == (S, pytest.approx(risks[S]))


def test_oracles_of_a_basis_that_repeats_a_function():
    problem = [1, 0, 1, 0.5], (Legendre(2) + Fourier(2)).gram(), 1, 100
    for support, risk in (theory.oracle(*problem), theory.nested_oracle(*problem)):
        assert (support.tolist(), risk) == ([True, False, False, True], pytest.approx(0.02))
    assert theory.risk({0, 2}, *problem) == pytest.approx(0.25 + 0.02)


def test_without_noise_the_oracle_is_the_true_support():
    support, risk = theory.oracle([0, 2, 2, 0], Monomial(4).gram(), 0, 10)
    assert (support.tolist(), risk) == ([False, True, True, False], 0)
    assert theory.risk([], [2], [[3]], 1, 10) == pytest.approx(12)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: theory.overfit_probability(5, 3, 2), "n must exceed"),
        (lambda: theory.overfit_probability(50, 3, 0), "extra must be at least 1"),
        (lambda: theory.overfit_probability(50, 3, 1, criterion=icsel.Cp()), "n log"),
        (lambda: theory.overfit_probability(50, 3, 1, criterion="ebic"), "n and k alone"),
        (lambda: theory.risk([2], [1, 1], np.eye(2), 1, 9), "positions from 0 to 1"),
        (lambda: theory.risk([1, 0, 1], [1, 1, 1], np.eye(3), 1, 9), "distinct"),
        (lambda: theory.risk([True], [1, 1], np.eye(2), 1, 9), "2 booleans"),
        (lambda: theory.oracle([1, 1], np.eye(3), 1, 9), "2 x 2"),
        (lambda: theory.oracle([1, 1], [[1, 2], [2, 1]], 1, 9), "semidefinite"),
        (lambda: theory.oracle([1, np.nan], np.eye(2), 1, 9), "finite"),
        (lambda: theory.oracle([1, 1], np.eye(2), -1, 9), "sigma2"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()
