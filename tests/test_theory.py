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


@pytest.mark.parametrize("n", [4, 40])
@pytest.mark.parametrize("method", ["forward", "adapted_reversed"])
def test_simulate_repeats_select_basis(n, method):
    basis, coef, density = Monomial(3), np.array([0, 2, 1]), stats.beta(2, 2, -1, 2)
    gram, reps, rng = basis.gram(density), 40, np.random.default_rng(5)
    options = {"criterion": "aic", "method": method, "density": density, "truncate": 24}
    x = density.rvs(reps * n, random_state=rng)
    y = basis(x) @ coef + 0.5 * rng.standard_normal(reps * n)
    samples = zip(x.reshape(reps, n), y.reshape(reps, n), strict=True)
    models = [icsel.select_basis(*sample, basis, **options) for sample in samples]
    assert any(model.truncated for model in models)
    found = [model.selected == (1, 2) for model in models]
    losses = [(model.coef - coef) @ gram @ (model.coef - coef) for model in models]
    expected = np.mean(found), np.mean(losses), stats.sem(found), stats.sem(losses)
    simulated = theory.simulate(basis, coef, n, sigma2=0.25, reps=reps, rng=5, **options)
    assert simulated == pytest.approx(expected)


def test_simulate_draws_from_a_density_that_is_a_function():
    # The risk of a known support tends to sigma2 |S| / n only if x follows the Gram matrix's law.
    rule = {"criterion": icsel.PenalizedRSS(0), "method": "descending"}
    basis, density = Monomial(3, (0, 1)), lambda x: x**4
    result = theory.simulate(basis, [1, 1, 1], 2000, density=density, reps=400, rng=0, **rule)
    assert result.risk == pytest.approx(3 / 2000, abs=4 * result.risk_stderr)


def test_overfitting_is_as_frequent_as_the_formula_says():
    rules = [("aic", "nested"), ("aicc", "nested"), ("hq", "nested")]
    results = theory.compare(Legendre(3), [9, 9, 0], 15, rules, reps=20_000, rng=0)
    for (criterion, _), result in zip(rules, results, strict=True):
        expected = theory.overfit_probability(15, 2, 1, criterion=criterion)
        assert 1 - result.recovery == pytest.approx(expected, abs=4 * result.recovery_stderr)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"coef": [1]}, "3 functions, but coef has 1"),
        ({"reps": 1}, "reps must be at least 2"),
        ({"truncate": 0.5}, "must exceed 1,"),
        ({"n": 3, "method": "descending"}, "needs the full model"),
    ],
)
def test_simulate_refuses(changes, message):
    with pytest.raises(ValueError, match=message):
        theory.simulate(**{"basis": Legendre(3), "coef": [1, 0, 1], "n": 30} | changes)
