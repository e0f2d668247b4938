"""Series as the engine takes them: 1-D arrays, and the columns of 2-D ones."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence, ValuesView
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from icsel._errors import BadValue
from icsel._input import as_numbers, as_table, as_vector
from icsel._input._arrays import REAL_KINDS

if TYPE_CHECKING:
    from icsel._input._tables import Table

_FORMS = "the columns of a 2-D array or a table, or a list or dict of series"
_PIVOT = "If the rows hold several series, pivot them to a column each, for select_ar_many"
_SHORT = 2**10  # a column this short is quicker to copy than to take from its table


def read_series(x: Any, what: str = "x") -> NDArray[Any]:
    if type(x) is np.ndarray and x.ndim == 1 and x.dtype.kind in REAL_KINDS:
        return x
    if isinstance(x, str):
        raise TypeError(f"{what} must be a series of numbers, not the text {x!r}")
    _check_time_order(x, what)
    return as_vector(x, what)


def read_many_series(series: Any) -> tuple[NDArray[Any], Sequence[NDArray[Any]]]:
    """Return the label of each series, and the arrays that hold them."""
    labels, series = _unpack(series)
    if isinstance(series, list | tuple):
        if series and np.isscalar(series[0]):
            raise ValueError(f"series must be {_FORMS}; for one series, call select_ar")
        panels, count = series, len(series)
        if not _are_plain(series):
            named = zip(labels or range(count), series, strict=True)
            panels = [read_series(x, f"series {label!r}") for label, x in named]
    elif (table := as_table(series)) is not None:
        table.check_unique(table.names)
        _check_time_order(series, "series")
        labels, count = list(table.names), len(table.names)
        panels = _columns(table)
    else:
        matrix = as_numbers(series, "series")
        if matrix.ndim != 2:
            mend = "; for one series, call select_ar" if matrix.ndim == 1 else ""
            raise ValueError(f"series must be {_FORMS}, but has shape {matrix.shape}{mend}")
        panels, count = [matrix], matrix.shape[1]
    if not count:
        raise ValueError("there are no series")
    return np.arange(count) if labels is None else np.fromiter(labels, object, count), panels


def _unpack(series: Any) -> tuple[list[Hashable] | None, Any]:
    """Return a collection of series as its labels, if any, and a list; anything else as it is."""
    if hasattr(type(series), "ngroups"):  # pandas' groupby
        series = dict(iter(series))
    if isinstance(series, Mapping):
        return list(series), list(series.values())
    if isinstance(series, Iterator | ValuesView):
        return None, list(series)
    if len(getattr(series, "shape", ())) == 1:  # a column with a series in each cell
        labels = series.index.tolist() if hasattr(type(series), "iloc") else None
        return labels, list(np.asarray(series))
    return None, series


def _columns(table: "Table") -> list[NDArray[Any]]:
    matrix = table.matrix()
    if matrix is None and table.n_rows <= _SHORT:
        matrix = table.stacked()
    return [_column(table, name) for name in table.names] if matrix is None else [matrix]


def _column(table: "Table", name: Hashable) -> NDArray[Any]:
    try:
        return table.numbers(table.series(name), f"column {name!r}")
    except TypeError as error:
        cause = str(error).rpartition(": ")[0]  # its mend is for a regression
        raise TypeError(
            f"{cause}, but each column must be one series of numbers: leave out dates and labels, "
            f"and convert other text. {_PIVOT}"
        ) from None


def _are_plain(series: Sequence[Any]) -> bool:
    """Whether all are 1-D arrays of real numbers, found with no Python for each."""
    return set(map(type, series)) == {np.ndarray} and all(
        ndim == 1 and kind in REAL_KINDS
        for ndim, kind in set(map(attrgetter("ndim", "dtype.kind"), series))
    )


def _check_time_order(values: Any, what: str) -> None:
    if not hasattr(type(values), "iloc"):
        return
    for index in map(values.index.get_level_values, range(values.index.nlevels)):
        if index.inferred_type not in ("datetime64", "date", "period", "timedelta64"):
            continue
        if not index.is_unique:
            raise ValueError(
                f"the dates that index {what} repeat. {_PIVOT}; or pass .to_numpy() to take the "
                "values as they stand"
            )
        if not index.is_monotonic_increasing:
            raise ValueError(
                f"the dates that index {what} are not in order: pass .sort_index(), or "
                ".to_numpy() to take the values as they stand"
            )


def explain(bad: BadValue) -> ValueError:
    """Reword the engine's complaint about a value of a series."""
    if math.isnan(bad.value):
        return ValueError(
            f"the series has a missing value at position {bad.row}: fill it, or pass "
            'missing="drop", and for a gap within the series also estimator="ols"'
        )
    return ValueError(
        f"the series has an infinite value, {bad.value}, at position {bad.row}: mend the value"
    )
