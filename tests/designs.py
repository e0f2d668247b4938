"""Seeded problems with the flaws of real data, in the forms that icsel and the oracle take."""

import os

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import Oracle

import icsel

CRITERIA = {name: name for name in ("aic", "bic", "aicc", "ebic", "cp")}
CRITERIA["alpha"] = icsel.PenalizedRSS(np.sqrt)


def seeded(cases):
    """Run a test on random generators; ICSEL_THOROUGH multiplies the number of cases."""
    examples = cases * int(os.environ.get("ICSEL_THOROUGH", 1))
    rule = settings(max_examples=examples, derandomize=True, deadline=None, database=None)
    return lambda test: rule(given(rng=st.integers(0, 2**32).map(np.random.default_rng))(test))


def random_block(rng, n, blocks, flaws):
    """Return a term's columns; with flaws they may repeat or combine earlier ones."""
    earlier = np.hstack([rng.standard_normal((n, 1)), *blocks])
    kind = rng.choice(8 if flaws else 4)
    if kind < 2:
        return rng.standard_normal((n, 1)) + earlier[:, [-1]] * rng.choice([0, 0.7])
    if kind == 2:
        return rng.standard_normal((n, rng.integers(2, 4)))
    if kind == 3:
        return (rng.integers(4, size=(n, 1)) == [1, 2, 3]).astype(float)
    if kind == 4:
        return np.full((n, 1), rng.choice([0, 0.1]))
    if kind == 5:
        return earlier[:, [-1]] + 1e-3 * rng.standard_normal((n, 1))
    mixed = earlier[:, rng.integers(earlier.shape[1], size=2)] @ rng.choice([0, 1, -2], (2, 1))
    return mixed if kind == 6 else np.hstack([rng.standard_normal((n, 1)), mixed])


def random_problem(rng, n=None, most_terms=8):
    """Return an oracle, and the arguments of the same problem for `icsel.select`."""
    n = n or rng.integers(30, 90)
    flaws, blocks = rng.random() < 0.6, []
    for _ in range(rng.integers(1, most_terms + 1)):
        blocks.append(random_block(rng, n, blocks, flaws))
    X = np.hstack(blocks)
    groups = [term for term, block in enumerate(blocks) for _ in block.T]
    effect = rng.choice([0, 0, 0.3, 1], len(blocks))[groups] * rng.standard_normal(len(groups))
    y = 1 + X @ effect + rng.standard_normal(n) * rng.choice([1, 1, 1, 1e-3, 0])
    oracle = Oracle(
        blocks,
        y,
        criterion=rng.choice(list(CRITERIA)),
        intercept=bool(rng.random() < 0.8),
        keep=frozenset(np.flatnonzero(rng.random(len(blocks)) < 0.1).tolist()),
        weights=rng.uniform(0.1, 3, n) if rng.random() < 0.3 else None,
    )
    return oracle, {
        "X": X,
        "y": y,
        "feature_groups": groups,
        "criterion": CRITERIA[oracle.criterion],
        "fit_intercept": oracle.intercept,
        "keep": sorted(oracle.keep),
        "weights": oracle.weights,
    }
