"""Coq's risk of a support, and the supports that minimise it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from icsel._criteria import PenalizedRSS, check_number
from icsel._input import as_numbers, as_vector
from icsel._options import check_count
from icsel._select import select

Floats = NDArray[np.float64]


class Oracle(NamedTuple):
    """A support, as a boolean for each function, and its risk.

    Examples
    --------
    >>> import icsel
    >>> icsel.theory.oracle([1.0], [[1.0]], 1, 10)
    Oracle(support=array([ True]), risk=0.1)
    """

    support: NDArray[np.bool_]
    risk: float


def risk(support: ArrayLike, coef: ArrayLike, gram: ArrayLike, sigma2: float, n: int) -> float:
    """Return R(S) = dist^2(f, span S) + sigma2 |S| / n, Coq's (4.2).

    Parameters
    ----------
    support : array_like
        S: a boolean for each function, or the positions of its functions.
    coef : array_like
        The coefficients of the true function f.
    gram : array_like
        The population Gram matrix, as from ``basis.gram(density)``.
    sigma2 : float
        The noise variance.
    n : int
        The number of points.

    Examples
    --------
    >>> import icsel, numpy as np
    >>> round(icsel.theory.risk([0], [1, 0.5], np.eye(2), 1, 100), 9)
    0.26
    """
    problem = _Problem(coef, gram, sigma2, n)
    return problem.risk(_as_mask(support, len(problem.coef)))


def oracle(coef: ArrayLike, gram: ArrayLike, sigma2: float, n: int) -> Oracle:
    """Return the support of least `risk` among all, and that risk: Coq's (4.3).

    Parameters
    ----------
    coef, gram, sigma2, n
        As in `risk`.

    Examples
    --------
    >>> import icsel, numpy as np
    >>> icsel.theory.oracle([1, 0.05, 0.5], np.eye(3), 1, 100).support
    array([ True, False,  True])
    """
    return _Problem(coef, gram, sigma2, n).search("global")


def nested_oracle(coef: ArrayLike, gram: ArrayLike, sigma2: float, n: int) -> Oracle:
    """Return where dropping functions one by one stops lowering `risk`: Coq's (4.6) to (4.8).

    Parameters
    ----------
    coef, gram, sigma2, n
        As in `risk`.

    Examples
    --------
    >>> import icsel
    >>> gram = icsel.basis.Monomial(4).gram()
    >>> icsel.theory.nested_oracle([0, 2, 2, 0], gram, 1, 100).support
    array([False,  True,  True, False])
    """
    return _Problem(coef, gram, sigma2, n).search("descending")


def check_coef(coef: ArrayLike) -> Floats:
    values = as_vector(coef, "coef").astype(np.float64)
    if not len(values) or not np.isfinite(values).all():
        raise ValueError(f"coef must have a finite number for each function, not {coef!r}")
    return values


class _Problem:
    """With A'A = gram, R(S) is the criterion RSS + |S| sigma2 / n for regressing A coef on A."""

    def __init__(self, coef: ArrayLike, gram: ArrayLike, sigma2: float, n: int) -> None:
        self.coef = check_coef(coef)
        self.price = check_number("sigma2", sigma2) / check_count("n", n, 1)
        root, norms = _unit_root(gram, len(self.coef))
        self.root, self.loadings = root, self.coef * norms

    def risk(self, support: NDArray[np.bool_]) -> float:
        inside, left_out = self.root[:, support], self.root @ (self.loadings * ~support)
        residual = left_out - inside @ np.linalg.lstsq(inside, left_out, rcond=None)[0]
        return float(residual @ residual + self.price * support.sum())

    def search(self, method: str) -> Oracle:
        A = np.pad(self.root, ((0, 1), (0, 0)))  # a search needs more rows than coefficients
        criterion = PenalizedRSS(self.price)
        model = select(
            A, A @ self.loadings, criterion=criterion, method=method, fit_intercept=False
        )
        return Oracle(model.support.copy(), self.risk(model.support))


def _unit_root(gram: ArrayLike, size: int) -> tuple[Floats, Floats]:
    """Return the functions' norms, after a root of their Gram matrix scaled by those."""
    matrix = as_numbers(gram, "gram").astype(np.float64)
    if matrix.shape != (size, size):
        raise ValueError(
            f"coef has {size} entries, so gram must be {size} x {size}, not {matrix.shape}"
        )
    if not np.isfinite(matrix).all():
        raise ValueError("gram must be finite")
    norms = np.sqrt(abs(matrix.diagonal()))
    norms[norms == 0] = 1
    scaled = matrix / np.outer(norms, norms)
    values, vectors = np.linalg.eigh(scaled)
    if values[0] < -1e-9 or not np.allclose(scaled, scaled.T, rtol=0, atol=1e-6):
        raise ValueError("gram must be symmetric and positive semidefinite: it is E[f(x) f(x)']")
    values[values < size * np.finfo(float).eps * values[-1]] = 0
    return np.sqrt(values)[:, None] * vectors.T, norms


def _as_mask(support: ArrayLike, size: int) -> NDArray[np.bool_]:
    given = as_vector(
        sorted(support) if isinstance(support, set | frozenset) else support, "support"
    )
    if given.dtype == bool and len(given) == size:
        return given
    mask = np.isin(np.arange(size), given)
    if given.dtype == bool or mask.sum() != len(given):
        raise ValueError(
            f"support must be {size} booleans, or distinct positions from 0 to {size - 1}, "
            f"not {support!r}"
        )
    return mask
