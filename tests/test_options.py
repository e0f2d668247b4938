import numpy as np
import pytest

import icsel
from icsel._input import Layout
from icsel._options import prepare

rng = np.random.default_rng(1)
X = rng.standard_normal((60, 4))
y = 2 * X[:, 0] + rng.standard_normal(60)
ADAPTED = {"method": "adapted_reversed", "criterion": icsel.PenalizedRSS(8)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"criterion": "bicc"}, "'bic'.*not 'bicc'"),
        ({"criterion": len}, "icsel.GIC"),
        ({"criterion": ["bic"]}, "criterion must be"),
        ({"method": "lasso"}, "'forward'.*not 'lasso'"),
        ({"method": ["forward"]}, "method must be"),
        ({"method": "reversed"}, "PenalizedRSS"),
        ({"method": "adapted_reversed"}, "PenalizedRSS"),
        ({"fit_intercept": "no"}, "True or False"),
        ({"fit_intercept": 1}, "True or False"),
        ({"keep": [4]}, "4, which is not a term; the terms are 0, 1, 2, 3"),
        ({"keep": [-1]}, "not a term"),
        ({"keep": np.array([True, False, True, False])}, "labels of terms"),
        ({"keep": [[0]]}, "labels of terms"),
        ({"max_size": -1}, "at least 0"),
        ({"max_size": 2.0}, "whole number"),
        ({"max_size": True}, "whole number"),
        ({"max_size": 1, "keep": [0, 1]}, "counts kept terms"),
        ({"max_size": 2, "method": "comparative"}, "cannot honour max_size"),
        ({"max_size": 2, **ADAPTED}, "cannot honour max_size"),
        ({"max_size": 2, "method": "stepwise", "start": "full"}, "more than max_size"),
        ({"start": "full"}, "for method='stepwise'"),
        ({"start": "all", "method": "stepwise"}, "'full' or a list"),
        ({"start": [9], "method": "stepwise"}, "start has 9"),
        ({"population_gram": np.eye(5)}, "for method='adapted_reversed'"),
        ({"population_gram": np.eye(4), **ADAPTED}, r"shape \(5, 5\)"),
        ({"population_gram": np.ones((5, 5)), **ADAPTED}, "positive definite"),
        ({"population_gram": np.tri(5), **ADAPTED}, "symmetric"),
        ({"population_gram": np.eye(5) * np.nan, **ADAPTED}, "finite"),
        ({"feature_groups": [0, 1]}, "2 labels, but X has 4"),
        ({"feature_groups": "abcd"}, "a label for each column"),
        ({"feature_groups": [0, 0, np.nan, 1]}, "column 2 the label nan"),
        ({"feature_groups": {7: "a"}}, "has 7"),
        ({"weight_kind": "robust"}, "'precision', 'frequency'"),
        ({"missing": None}, "'raise', 'drop'"),
        ({"time_limit": -1}, "at least 0"),
        ({"time_limit": "1"}, "seconds"),
        ({"progress": "yes"}, "True or False"),
        ({"n_threads": 0}, "at least 1"),
    ],
)
def test_bad_option(options, message):
    for valid in ({}, {"max_size": 1}, {"max_size": 2}):  # equal values must not hit the cache
        icsel.select(X, y, **valid)
    with pytest.raises((TypeError, ValueError), match=message):
        icsel.select(X, y, **options)


@pytest.mark.parametrize("keep", [3, [3], (3, 3), {3}, np.array([3]), np.int64(3), range(3, 4)])
def test_keep_in_any_container(keep):
    assert icsel.select(X, y, keep=keep).selected == (0, 3)


def test_a_misspelt_term_gets_a_suggestion():
    with pytest.raises(ValueError, match="Did you mean 'weight'"):
        prepare(Layout(("height", "weight")), keep="Weight")


def test_backward_is_descending():
    assert icsel.select(X, y, method="backward").method == "descending"


def test_plans_are_shared_only_by_equal_designs():
    assert prepare(Layout(("a", "b")), keep=["a"]) is prepare(Layout(("a", "b")), keep=("a",))
    assert prepare(Layout(("a", "b")), keep="a") is not prepare(Layout(("b", "a")), keep="a")


@pytest.mark.parametrize("groups", [["b", "a", "b", 3], {0: "b", 1: "a", 2: "b"}])
def test_groups_enter_whole(groups):
    result = icsel.select(X, y, feature_groups=groups)
    assert (result.terms, result.selected) == (("b", "a", 3), ("b",))
    assert result.support.tolist() == [True, False, True, False]


@pytest.mark.parametrize("keep", [(), (1,)])
@pytest.mark.parametrize("alpha", [0.01, 0.3, 1, 8])
def test_the_sample_gram_as_population_gram_is_comparative(keep, alpha):
    Z = X @ np.triu(np.ones((4, 4))) + 3
    design = np.column_stack([np.ones(60), Z])
    options = {"criterion": icsel.PenalizedRSS(alpha), "keep": keep}
    gram = design.T @ design / 60
    result = icsel.select(Z, y, method="adapted_reversed", population_gram=gram, **options)
    assert result.selected == icsel.select(Z, y, method="comparative", **options).selected
