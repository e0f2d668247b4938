"""What the tests of streams share."""

import numpy as np
import pytest


def assert_same_model(ours, theirs, rtol=1e-7):
    for member in ("selected", "columns", "dropped", "n", "k", "exact_fit", "method"):
        assert getattr(ours, member) == getattr(theirs, member), member
    scale = abs(np.r_[theirs.coef, theirs.intercept]).max()
    np.testing.assert_allclose(
        np.r_[ours.coef, ours.intercept], np.r_[theirs.coef, theirs.intercept], rtol, rtol * scale
    )
    if not theirs.exact_fit:
        assert (ours.rss, ours.loglik) == pytest.approx((theirs.rss, theirs.loglik), rtol)


def shops(n, seed=0):
    """A table in which the baseline and another level come late."""
    pd = pytest.importorskip("pandas")
    rng = np.random.default_rng(seed)
    region = rng.choice(["north", "west"], n).astype(object)
    region[n // 2 :] = rng.choice(["east", "north", "south", "west"], n - n // 2)
    sizes = ["small", "medium", "large", "vast"]
    table = pd.DataFrame(
        {
            "price": rng.standard_normal(n),
            "region": region,
            "noise": rng.standard_normal(n),
            "size": pd.Categorical(rng.choice(sizes[:3], n), sizes),
            "w": rng.integers(0, 4, n),
        }
    )
    effects = 2 * (table["region"] == "west") + (table["size"] == "large") - table["price"]
    return table.assign(sales=effects + rng.standard_normal(n))
