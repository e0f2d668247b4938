"""The summary of rows that are known only by their covariances and means."""

from collections.abc import Hashable, Iterable, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from icsel._engine import core
from icsel._input import Layout, as_matrix, as_table, as_vector, check_fits, check_indexes, listing
from icsel._input._layout import check_groups
from icsel._streams._factors import Tiers
from icsel._streams._schema import Schema
from icsel._streams._summary import Summary
from icsel._threads import serial_blas

_ROUNDING = 400  # units in the last place by which a long sum may be off
_MOST_ERROR = 1e-6  # in a correlation
_MARGIN = 4


def summarize_covariance(cov: Any, mean: Any, n: Any, names: Any, feature_groups: Any) -> Summary:
    matrix = as_matrix(cov, "cov")
    size = len(matrix)
    if not size or matrix.shape != (size, size):
        raise ValueError(
            f"cov must be square, over the columns of X and then y, not {matrix.shape}"
        )
    means = as_vector(mean, "mean")
    if len(means) != size:
        raise ValueError(f"mean must have {size} entries, as cov does, y's last, not {len(means)}")
    check_indexes(cov=cov, mean=mean)
    if not (np.isfinite(matrix).all() and np.isfinite(means).all()):
        raise ValueError("cov and mean must be finite, with no missing value")
    if isinstance(n, bool) or not isinstance(n, Real):
        raise TypeError(f"n must be the number of rows, not {n!r}")
    if not (2 <= float(n) <= 2**53 and float(n).is_integer()):
        raise ValueError(f"n must be a whole number of rows, at least 2, not {n}")
    if names is None and (table := as_table(cov)) is not None:
        names = table.names
    labels = _labels(names, size)
    columns = labels[: size - 1]
    layout = Layout(columns, None, check_groups(feature_groups, columns, labels))
    check_fits(layout)
    with serial_blas:
        factor = _factor(matrix, means.astype(float), float(n))
    return Summary(Schema.numeric(layout), Tiers.of(factor))


def _labels(names: Any, size: int) -> Sequence[Hashable]:
    if names is None:
        return range(size)
    if isinstance(names, str | set) or not isinstance(names, Iterable):
        raise TypeError(f"names must list the columns of X, not {names!r}")
    labels = tuple(names.tolist() if hasattr(names, "tolist") else names)
    if len(labels) not in (size - 1, size) or len(set(labels)) < len(labels):
        raise ValueError(
            f"names must have a different name for each of the {size - 1} columns of X, and "
            f"perhaps one for y, but has {listing(labels)}"
        )
    return labels


def _factor(cov: NDArray[Any], means: NDArray[np.float64], n: float) -> core.Factor:
    precision = float(np.finfo(cov.dtype if cov.dtype == np.float32 else np.float64).eps)
    rounding = min(_ROUNDING * precision, _MOST_ERROR)
    # The one-pass formula can give a constant a variance just below zero.
    variances = cov.diagonal().astype(float)
    if (np.sqrt(np.maximum(-variances, 0) / rounding) > abs(means)).any():
        raise ValueError(f"cov has a negative variance, {variances.min()}")
    spreads = np.sqrt(np.maximum(variances, 0))
    scales = np.where(spreads > 0, spreads, abs(means) + spreads.max() + 1e-300)
    correlations = cov / scales / scales[:, None]
    if not np.allclose(correlations, correlations.T, rtol=0, atol=_MOST_ERROR):
        raise ValueError("cov must be symmetric: fill both of its triangles")
    values, vectors = linalg.eigh(correlations)
    if values[0] < -_MOST_ERROR:
        raise ValueError(
            f"cov is no covariance matrix: scaled, it has the eigenvalue {values[0]:.3g}. Compute "
            "every entry from the same complete rows, and keep all its digits"
        )
    rounding = max(rounding, -4 * values[0])
    # A direction taken for zero may hold a residual, whose chance correlations are still there.
    lost = values < rounding
    hidden = np.sqrt(vectors[:, lost] ** 2 @ np.maximum(abs(values[lost]), precision))
    values[lost] = 0
    (triangle,) = linalg.qr((vectors * np.sqrt(values)).T, mode="r")

    factor = core.Factor(len(cov) - 1)
    factor.n = n
    factor.matrix[0, 0] = np.sqrt(n)
    factor.matrix[1:, 1:] = triangle * (spreads * np.sqrt(n - 1))
    factor.shift[1:] = means
    # An error e in the correlations moves a residual by e over the root of the least eigenvalue.
    error = 4 * rounding / np.sqrt(values[values > 0].min(initial=1)) * spreads
    sizes = np.hypot(scales, means)
    factor.tolerance[1:] += error / sizes
    factor.past[core.PAST.index("given")] = factor.tolerance
    factor.tolerance[1:] += _MARGIN * hidden * spreads / sizes
    factor.past[core.PAST.index("wear"), 1:] = error * np.sqrt(n) / _ROUNDING
    return factor
