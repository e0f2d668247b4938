"""`select_basis`: regression on functions of one variable."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from icsel._criteria import Criterion
from icsel._engine import core
from icsel._input import Data, Layout, as_vector, check_fits, check_indexes, read
from icsel._options import (
    Labels,
    check_effort,
    check_method,
    drops_missing,
    is_frequency,
    prepare,
)
from icsel._results import Selection
from icsel._select import search_data
from icsel._threads import serial_blas
from icsel.basis._base import Basis, check_basis
from icsel.basis._population import Population, check_truncate, inverse_norm


class BasisSelection(Selection):
    """A `Selection` whose terms are positions in a basis, and whose methods take x.

    Attributes
    ----------
    basis : icsel.basis.Basis
    truncated : bool
        Whether `truncate` has replaced the fit by zero. `selected` and `ic` are still the
        search's; `coef`, `rss` and the predictions are those of the zero function.

    Examples
    --------
    >>> import icsel, numpy as np
    >>> x = np.linspace(-1, 1, 50)
    >>> model = icsel.select_basis(x, 3 * x**2, icsel.basis.Monomial(5))
    >>> model.predict([0.5, 1]).round(6)
    array([0.75, 3.  ])
    """

    basis: Basis
    truncated: bool

    def __reduce__(self) -> tuple[Any, ...]:
        return BasisSelection, super().__reduce__()[1], self._extras

    @property
    def _extras(self) -> dict[str, Any]:
        return {"basis": self.basis, "truncated": self.truncated}

    def predict(self, x: ArrayLike) -> NDArray[np.float64]:
        """Return the fitted function at each point of `x`, which must lie in the domain."""
        fitted = self.basis(x) @ self.coef
        if not self._allow_missing:
            _refuse_gaps(np.isnan(fitted))
        return fitted

    def transform(self, x: ArrayLike) -> NDArray[np.float64]:
        """Return the selected functions at each point of `x`."""
        return self.basis(x)[:, self.support]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | self._extras | {"basis": repr(self.basis)}

    def _coefficients(self) -> list[tuple[str, str, float, float]]:
        names = self.basis.names
        return [(f"{row[0]}: {names[int(row[0])]}", *row[1:]) for row in super()._coefficients()]

    def _report(self) -> tuple[list[str], list[list[str]], list[str]]:
        above, cells, below = super()._report()
        note = "Truncated to zero: the selected functions are too near collinear in this sample."
        return [*above, f"Basis: {self.basis!r}"], cells, [note] * self.truncated + below


def select_basis(
    x: ArrayLike,
    y: ArrayLike,
    basis: Basis,
    *,
    density: Any = None,
    truncate: float | None = None,
    criterion: str | Criterion = "auto",
    method: str = "auto",
    keep: Labels = (),
    feature_groups: Any = None,
    max_size: int | None = None,
    start: Labels = None,
    population_gram: ArrayLike | None = None,
    weights: Any = None,
    weight_kind: str = "precision",
    missing: str = "raise",
    time_limit: float | None = None,
    progress: bool = False,
    n_threads: int | None = None,
) -> BasisSelection:
    """Choose the functions of a basis that explain y. No intercept is added.

    Parameters
    ----------
    x, y : array_like
        The points, within the basis's domain, and the response.
    basis : icsel.basis.Basis
        The candidates. A function's label is its position.
    density : frozen scipy.stats distribution or callable, optional
        The law of x. With it, "adapted_reversed" uses the population Gram matrix M, and not
        the sample's.
    truncate : float, optional
        Coq's C: the estimate is zero unless ||n (X'X)^-1||_2 < C for the selected functions.
        It must exceed ||M^-1||_2, which is checked if `density` is given.
    criterion, method, keep, feature_groups, max_size, start, population_gram
        As in `select`.
    weights, weight_kind, missing, time_limit, progress, n_threads
        As in `select`.

    Returns
    -------
    BasisSelection

    Examples
    --------
    >>> import icsel, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> x = rng.uniform(-1, 1, 500)
    >>> y = 1 + np.sin(2 * np.pi * x) + 0.3 * rng.standard_normal(500)
    >>> icsel.select_basis(x, y, icsel.basis.Fourier(9)).selected
    (0, 4)
    """
    check_effort(time_limit, progress, n_threads)
    bound = check_truncate(truncate)
    points = as_vector(x, "x")
    check_fits(Layout(range(check_basis(basis).size)), len(points))
    response = _beside(points, y, "y")
    weighting = None if weights is None else _beside(points, weights, "weights")
    frequency, drop = is_frequency(weight_kind), drops_missing(missing)
    absent = np.isnan(response) & drop
    if weighting is not None:
        absent |= (weighting == 0) | (np.isnan(weighting) & drop)
    if absent.any():  # such a row's x need not lie in the domain
        points = np.where(absent & np.isfinite(points), np.nan, points)
    data = read(basis(points), response, weighting, frequency, drop, feature_groups)
    data.index = check_indexes(x=x, y=y, weights=weights)
    if not drop:
        _refuse_gaps(np.isnan(points) & ~absent)
    if density is not None:
        if population_gram is not None:
            raise ValueError("density and population_gram both give E[x x']: pass only one")
        population = Population(basis, density)
        population.check_bound(bound)
        population_gram = population.gram_for(check_method(method))
    search = prepare(data.layout, criterion, method, False, keep, max_size, start, population_gram)
    records, steps = search_data(data, search, time_limit, progress, n_threads)
    truncated = bound is not None and _sample_inverse_norm(data, records[0]) >= bound
    if truncated:
        records["coef"], records["stderr"] = 0, np.nan
        if records["tss"][0]:
            records["rss"], records["exact_fit"] = records["tss"], False
    model = BasisSelection(records, steps, data.layout, search.criterion, False, drop)
    vars(model).update(basis=basis, truncated=truncated)
    return model


def _beside(points: NDArray[Any], values: Any, what: str) -> NDArray[Any]:
    vector = as_vector(values, what)
    if len(vector) != len(points):
        raise ValueError(f"x has {len(points):,} values, but {what} has {len(vector):,}")
    return vector


def _refuse_gaps(gaps: NDArray[np.bool_]) -> None:
    if gaps.any():
        raise ValueError(
            f'x has a missing value in row {gaps.argmax()}: fill it, or select with missing="drop"'
        )


def _sample_inverse_norm(data: Data, record: np.void) -> float:
    """Return ||n (X'X)^-1||_2 for the fitted columns; weights count in both n and X'X."""
    with serial_blas:
        factor = data.factor(0, data.n_rows)
        root = factor.matrix / factor.matrix[0, 0]
        root[0] += factor.shift
        return float(inverse_norm(root[:, 1:-1], record["status"] == core.FITTED))
