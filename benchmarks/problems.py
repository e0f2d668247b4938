"""The named problems on which speed is measured."""

from typing import NamedTuple

import numpy as np


class Problem(NamedTuple):
    """A Gaussian regression with an intercept of 1, and `size` coefficients of 1 among `d`."""

    n: int
    d: int
    size: int
    rho: float = 0.0  # columns i and j correlate as rho ** |i - j|
    snr: float | None = None  # the signal's variance over the noise's; None for unit noise
    seed: int = 0

    def data(self):
        """Return X and y."""
        rng = np.random.default_rng(self.seed)
        X = rng.standard_normal((self.n, self.d))
        innovation = np.sqrt(1 - self.rho**2)
        for previous, column in zip(X.T, X.T[1:], strict=False):
            column *= innovation
            column += self.rho * previous
        active = np.isin(np.arange(self.d), rng.choice(self.d, self.size, replace=False))
        signal = X @ active.astype(float)
        noise = rng.standard_normal(self.n)
        if self.snr is not None:
            noise *= signal.std() / np.sqrt(self.snr)
        return X, 1 + signal + noise


# For the stepping searches.
STEPPING = {
    name: Problem(n, d, size=d // 5, rho=0.5, snr=2)
    for name, n, d in [
        ("tiny", 100, 10),
        ("small", 1_000, 50),
        ("medium", 10_000, 200),
        ("narrow", 1_000_000, 10),
        ("tall", 1_000_000, 50),
        ("wide", 5_000, 1_000),
    ]
}

# For the global search, each with its criterion.
GLOBAL = {
    "short40": (Problem(150, 40, 8, rho=0.85, snr=1, seed=10), "bic"),
    "tangled60": (Problem(200, 60, 10, rho=0.9, snr=1), "bic"),
    "noisy80": (Problem(500, 80, 10, rho=0.7, snr=1), "bic"),
    "noisy100": (Problem(1_000, 100, 10, rho=0.7, snr=1), "bic"),
    "dense100": (Problem(1_000, 100, 50), "aic"),
    "dense200": (Problem(1_000, 200, 100), "bic"),
}


def aliased(X):
    """Return a copy of X whose last column is the sum of the first two."""
    return np.column_stack([X[:, :-1], X[:, 0] + X[:, 1]])


def ill_conditioned(X):
    """Return a copy of X whose last column is within 1e-7 of the first."""
    return np.column_stack([X[:, :-1], X[:, 0] + 1e-7 * X[:, -1]])


# The length of a series, and the highest order tried.
SERIES = {"short": (500, 20), "long": (100_000, 50)}


def autoregressive(*shape):
    """Return an AR(2) series, or one in each column."""
    from scipy.signal import lfilter

    return lfilter([1], [1, -0.6, 0.3], np.random.default_rng(0).standard_normal(shape), axis=0)


def with_dummies(X, y, count, levels, effect):
    """Add `count` full sets of 0/1 columns, whose levels move y by about `effect`."""
    rng = np.random.default_rng(1)
    codes = rng.choice(levels, (count, len(y)), p=np.full(levels, 1 / levels))
    dummies = np.hstack(np.eye(levels)[codes])
    return np.c_[X, dummies], y + effect * dummies @ rng.standard_normal(count * levels)


def with_nested_dummies(X, y):
    """Add the 0/1 columns of three categoricals of nine levels, and of their groups of three."""
    rng = np.random.default_rng(1)
    codes = rng.integers(9, size=(3, len(y)))
    dummies = np.hstack([*np.eye(9)[codes], *np.eye(3)[codes // 3]])
    return np.c_[X, dummies], y + dummies @ rng.standard_normal(36)
