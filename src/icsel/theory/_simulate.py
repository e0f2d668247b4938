"""Repeat a selection on random samples from a known function."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from icsel._batches import select_many
from icsel._criteria import Criterion, check_number
from icsel._options import check_count, check_criterion, check_method
from icsel._threads import serial_blas
from icsel.basis._base import Basis, check_basis
from icsel.basis._density import Floats, Uniform, law_of
from icsel.basis._population import Population, check_truncate, inverse_norm
from icsel.theory._risk import check_coef

_CELLS_DRAWN = 2**17  # at a time, so that they stay in the cache
_CELLS_SEARCHED = 2**20


class Simulation(NamedTuple):
    """How often the true support was selected, the mean loss, and their standard errors.

    Examples
    --------
    >>> import icsel
    >>> basis = icsel.basis.Legendre(3)
    >>> recovery, risk, recovery_stderr, risk_stderr = icsel.theory.simulate(
    ...     basis, [1, 0, 1], 50, criterion="bic", method="forward", reps=100, rng=0
    ... )
    """

    recovery: float
    risk: float
    recovery_stderr: float
    risk_stderr: float


def simulate(
    basis: Basis,
    coef: ArrayLike,
    n: int,
    *,
    sigma2: float = 1,
    density: Any = None,
    criterion: str | Criterion = "auto",
    method: str = "auto",
    truncate: float | None = None,
    reps: int = 1000,
    rng: Any = None,
) -> Simulation:
    """Estimate how often a selection finds the true support, and its risk.

    Each replication draws n points x, and y = f(x) plus Gaussian noise, and selects as
    `select_basis` does with a density. The loss of its estimate b is (b - a)' M (b - a), for the
    true coefficients a and the population Gram matrix M.

    Parameters
    ----------
    basis : icsel.basis.Basis
    coef : array_like
        The coefficients of f; those that are not zero form the true support.
    n : int
        The points in each sample.
    sigma2 : float, default 1
        The noise variance.
    density : frozen scipy.stats distribution or callable, optional
        The law of x; by default uniform on the basis's domain.
    criterion, method, truncate
        As in `select_basis`.
    reps : int, default 1000
        The number of samples.
    rng : int or numpy.random.Generator, optional
        The source of randomness, or its seed.

    Returns
    -------
    Simulation

    Examples
    --------
    >>> import icsel
    >>> basis = icsel.basis.Legendre(5)
    >>> found = icsel.theory.simulate(basis, [1, 0, 1, 0, 0], 1000, criterion="bic", rng=0)
    >>> found.recovery > 0.95, round(1000 * found.risk)
    (True, 2)
    """
    (simulation,) = compare(
        basis,
        coef,
        n,
        [(criterion, method)],
        sigma2=sigma2,
        density=density,
        truncate=truncate,
        reps=reps,
        rng=rng,
    )
    return simulation


def compare(
    basis: Basis,
    coef: ArrayLike,
    n: int,
    rules: Iterable[tuple[str | Criterion, str]],
    *,
    sigma2: float = 1,
    density: Any = None,
    truncate: float | None = None,
    reps: int = 1000,
    rng: Any = None,
) -> list[Simulation]:
    """Run `simulate` for several rules on the same samples, which are drawn and reduced once.

    Parameters
    ----------
    rules : iterable of (criterion, method)
    basis, coef, n, sigma2, density, truncate, reps, rng
        As in `simulate`.

    Returns
    -------
    list of Simulation
        One for each rule.

    Examples
    --------
    >>> import icsel
    >>> rules = [("aic", "global"), ("bic", "global")]
    >>> aic, bic = icsel.theory.compare(icsel.basis.Haar(4), [1, 1, 0, 0], 200, rules, rng=0)
    >>> aic.recovery < bic.recovery
    True
    """
    truth, bound = check_coef(coef), check_truncate(truncate)
    if len(truth) != check_basis(basis).size:
        raise ValueError(f"the basis has {basis.size} functions, but coef has {len(truth)} entries")
    n, reps = check_count("n", n, 1), check_count("reps", reps, 2)
    searches = [_check_rule(rule) for rule in rules]
    sampler = _Sampler(basis, truth, n, check_number("sigma2", sigma2), density, rng)
    population = Population(basis, density)
    population.check_bound(bound)

    outcomes = np.empty((len(searches), 2, reps))
    with serial_blas:
        for some, rows in sampler.batches(reps):
            X, y = rows[..., :-1], rows[..., -1]
            if bound is not None:  # no subset of the columns has a larger norm than all have
                doubtful = n * inverse_norm(X, np.ones_like(X[:, 0], bool)) >= bound
            for (criterion, method), (found, loss) in zip(searches, outcomes, strict=True):
                table = select_many(
                    X,
                    y,
                    criterion=criterion,
                    method=method,
                    fit_intercept=False,
                    population_gram=population.gram_for(method),
                    weights=sampler.repeats,
                    weight_kind="frequency",
                    on_error="record",
                )
                if table.errors:
                    raise ValueError(next(iter(table.errors.values())))
                estimate = table.coef.copy()
                if bound is not None:
                    norms = n * inverse_norm(X[doubtful], ~np.isnan(table.stderr[doubtful]))
                    estimate[doubtful] *= (norms < bound)[:, None]
                found[some] = (table.support == (truth != 0)).all(axis=1)
                loss[some] = np.square((estimate - truth) @ population.root.T).sum(axis=1)
    means, errors = outcomes.mean(axis=2), outcomes.std(axis=2, ddof=1) / math.sqrt(reps)
    return [Simulation(*figures) for figures in np.hstack([means, errors]).tolist()]


def _check_rule(rule: object) -> tuple[str | Criterion, str]:
    if not isinstance(rule, tuple | list) or len(rule) != 2:
        raise TypeError(f"rules must list pairs such as ('bic', 'descending'), not {rule!r}")
    return check_criterion(rule[0]) or "auto", check_method(rule[1])


class _Sampler:
    """Draws samples as the triangular factors of [X, y], which have the same least squares.

    A row of zeros, repeated, restores the number of rows.
    """

    def __init__(
        self, basis: Basis, coef: Floats, n: int, sigma2: float, density: Any, rng: Any
    ) -> None:
        self._basis, self._coef, self._n, self._sigma = basis, coef, n, math.sqrt(sigma2)
        self._law: Uniform = law_of(density, basis.domain)
        self._rng = np.random.default_rng(rng)
        self._width = basis.size + 1
        self._depth = min(n, self._width)
        self.repeats = np.append(np.ones(self._depth), n - self._depth)

    def batches(self, reps: int) -> Iterator[tuple[slice, Floats]]:
        """Yield which replications come next, and their rows."""
        size = _CELLS_SEARCHED // (self._depth * self._width) + 1
        drawn = _CELLS_DRAWN // (self._n * self._width) + 1
        for start in range(0, reps, size):
            rows = np.zeros((min(size, reps - start), self._depth + 1, self._width))
            for part in np.split(rows, range(drawn, len(rows), drawn)):
                part[:, :-1] = self._factors(len(part))
            yield slice(start, start + len(rows)), rows

    def _factors(self, count: int) -> Floats:
        X = self._basis._evaluate(self._law.draw(count * self._n, self._rng))
        y = X @ self._coef + self._sigma * self._rng.standard_normal(len(X))
        columns = np.vstack([X.T, y]).reshape(self._width, count, self._n)
        return np.asarray(np.linalg.qr(columns.transpose(1, 2, 0), mode="r"))
