import copy
import math
import pickle

import numpy as np
import pytest

import icsel
from icsel import AIC, BIC, EBIC, GIC, HQ, AICc, Baraud, Cp, PenalizedRSS

ALL = [GIC(3), AIC(), BIC(), HQ(1.5), AICc(), EBIC(0.5), PenalizedRSS(2), Baraud(0.5, 2), Cp(3)]


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((80, 5))
    return X, X[:, 0] - X[:, 2] + rng.standard_normal(80)


@pytest.mark.parametrize(
    ("criterion", "penalty"),
    [
        (GIC(3), 9),
        (GIC(math.sqrt), 3 * math.sqrt(80)),
        ("AIC", 6),
        ("Bic", 3 * math.log(80)),
        ("mdl", 3 * math.log(80)),
        ("hq", 6.06 * math.log(math.log(80))),
        ("hqic", 6 * math.log(math.log(80))),
        ("aicc", 6 + 2 * 4 * 5 / 75),
        ("ebic", 3 * math.log(80) + 2 * math.log(10)),
    ],
)
def test_value_in_the_log_form(problem, criterion, penalty):
    result = icsel.select(*problem, criterion=criterion, max_size=2)
    assert result.selected == (0, 2)
    assert result.ic == pytest.approx(80 * math.log(result.rss / 80) + penalty)


def test_value_in_the_rss_form(problem):
    variance = icsel.select(*problem, keep=range(5)).sigma2
    for criterion, alpha in [
        (PenalizedRSS(7), 7),
        (PenalizedRSS(lambda n: n / 10), 8),
        (Baraud(0.5, 4), 6),
        (Baraud(3), 4 * variance),
        (Cp(3), 6),
        ("cp", 2 * variance),
    ]:
        result = icsel.select(*problem, criterion=criterion)
        assert result.ic == pytest.approx(result.rss + result.k * alpha)


@pytest.mark.parametrize("p", [0, 1, 7, 5000])
def test_ebic_stops_growing_at_half_the_candidates(p):
    most = min(p, 12) + 2
    extra = EBIC(0.5).penalties(100, p, 2, most) - BIC().penalties(100, p, 2, most)
    expected = [math.log(math.comb(p, min(max(k - 2, 0), p // 2))) for k in range(most + 1)]
    np.testing.assert_allclose(extra, expected, atol=1e-12)


def test_aicc_is_infinite_without_spare_rows():
    assert AICc().penalties(6, 5, 1, 5)[3:].tolist() == [46, math.inf, math.inf]


def test_hq_needs_three_rows():
    with pytest.raises(ValueError, match="at least 3 rows"):
        icsel.select([[1], [2]], [1, 3], criterion="hq", method="forward")


@pytest.mark.parametrize("criterion", ALL, ids=repr)
def test_criteria_are_values(criterion):
    for twin in (
        pickle.loads(pickle.dumps(criterion)),
        copy.deepcopy(criterion),
        eval(repr(criterion)),
    ):
        assert twin == criterion
        assert hash(twin) == hash(criterion)
    assert ALL.count(criterion) == 1
    for name in vars(criterion):
        with pytest.raises(AttributeError):
            setattr(criterion, name, 1)


def test_a_criterion_equals_its_names():
    assert BIC() == "bic"
    assert BIC() == "MDL"
    assert HQ(1.5) != "hq"
    assert [str(HQ()), str(HQ(1)), str(HQ(2))] == ["hq", "hqic", "HQ(c=2.0)"]


@pytest.mark.parametrize("value", [-1, math.nan, math.inf, "2", True, 1j, [1]])
@pytest.mark.parametrize("make", [GIC, HQ, EBIC, PenalizedRSS, Baraud, Cp])
def test_bad_parameters(make, value):
    with pytest.raises((TypeError, ValueError), match=f"{make.__name__}'s .* must be"):
        make(value)


@pytest.mark.parametrize("value", [-1, math.nan, None, "2", np.ones(2)])
def test_bad_value_of_a_function(problem, value):
    with pytest.raises((TypeError, ValueError), match=r"penalty\(80\) must be"):
        icsel.select(*problem, criterion=GIC(lambda n: value))


def test_a_function_is_asked_afresh_and_its_errors_get_through(problem):
    prices = {80: 0}
    criterion = GIC(lambda n: prices[n])
    first = icsel.select(*problem, criterion=criterion)
    prices[80] = 1000
    assert icsel.select(*problem, criterion=criterion).selected == ()
    assert len(first.selected) == 5
    assert pickle.loads(pickle.dumps(first)).criterion == GIC(0)
    prices.clear()
    with pytest.raises(KeyError):
        icsel.select(*problem, criterion=criterion)
