"""Read X, y and weights together, and check that they belong together."""

from collections.abc import Hashable
from functools import cache
from itertools import pairwise
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from icsel._input._arrays import REAL_KINDS, as_matrix, as_numbers
from icsel._input._columns import Categorical, Panel
from icsel._input._data import Data
from icsel._input._layout import Layout, array_layout, check_groups, listing, suggestion
from icsel._input._limits import FEW_LEVELS, check_levels

if TYPE_CHECKING:
    from icsel._input._tables import Table

_NEVER_TABLES = (np.ndarray, list, tuple)


@cache
def _table_reader() -> ModuleType:
    """Load narwhals only when a table may have come."""
    from icsel._input import _tables

    return _tables


def is_dask(X: Any) -> bool:
    return type(X) is not np.ndarray and hasattr(type(X), "__dask_graph__")


def as_table(X: Any) -> "Table | None":
    return None if isinstance(X, _NEVER_TABLES) else _table_reader().open_table(X)


def as_vector(values: Any, what: str, n_rows: int | None = None) -> NDArray[Any]:
    """Return a 1-D array of numbers from an array-like, a series or a table of one column."""
    if type(values) is np.ndarray and values.dtype.kind in REAL_KINDS and values.shape == (n_rows,):
        return values
    if isinstance(values, str):
        raise TypeError(f"{what} is the name {values!r}, but X is not a table with named columns")
    array = (
        None if isinstance(values, _NEVER_TABLES) else _table_reader().series_numbers(values, what)
    )
    if array is None:
        array = as_numbers(values, what)
    if array.shape[1:] not in ((), (1,)):
        raise ValueError(f"{what} must be 1-D or one column, but has shape {array.shape}")
    if n_rows is not None and len(array) != n_rows:
        raise ValueError(f"X has {n_rows:,} rows, but {what} has {len(array):,}")
    return array if array.ndim == 1 else array[:, 0]


def check_indexes(**given: Any) -> Any:
    """Return the index that all the pandas objects among `given` share, or None."""
    indexes = [(what, value.index) for what, value in given.items() if hasattr(type(value), "iloc")]
    for (what, index), (other_what, other) in pairwise(indexes):
        if not index.equals(other):
            raise ValueError(
                f"{what} and {other_what} have different indexes: align them with "
                f"{other_what}.loc[{what}.index], or pair them by position with "
                f"{other_what}.to_numpy()"
            )
    return indexes[0][1] if indexes else None


def read(
    X: Any,
    y: Any,
    weights: Any,
    frequency: bool,
    drop: bool,
    feature_groups: Any = None,
    *,
    exclude: tuple[Hashable, ...] = (),
    piece: bool = False,
) -> Data:
    """Check the shapes and dtypes of a problem, and label its columns.

    `exclude` names columns of a table that are no candidates. A `piece` of a stream may be
    empty, keeps the levels that it does not use, and is not judged by their number.
    """
    if type(X) is not np.ndarray or X.ndim != 2 or X.dtype.kind not in REAL_KINDS:
        if (table := as_table(X)) is not None:
            return _read_table(table, y, weights, frequency, drop, feature_groups, exclude, piece)
        X = as_matrix(X)
    n_rows, n_columns = X.shape
    if not n_rows and not piece:
        raise ValueError("X has no rows")
    layout = array_layout(n_columns)
    if feature_groups is not None:
        names = layout.names
        layout = Layout(names, None, check_groups(feature_groups, names, names))
    response, index = as_vector(y, "y", n_rows), None
    if weights is not None:
        given, weights = weights, as_vector(weights, "weights", n_rows)
        if type(given) is not np.ndarray:
            index = check_indexes(y=y, weights=given)
    return Data(layout, [X], response, weights, frequency, drop, index)


def _read_table(
    table: "Table",
    y: Any,
    weights: Any,
    frequency: bool,
    drop: bool,
    feature_groups: Any,
    exclude: tuple[Hashable, ...],
    piece: bool,
) -> Data:
    if not table.n_rows and not piece:
        raise ValueError("X has no rows")
    table.check_unique(table.names)
    taken = set(exclude)
    response = vector_or_column(table, y, "y", taken)
    weighting = None if weights is None else vector_or_column(table, weights, "weights", taken)
    index = check_indexes(X=table.native, y=y, weights=weights)
    names = tuple(name for name in table.names if name not in taken) if taken else table.names
    groups = check_groups(feature_groups, names, table.names)

    panels: list[Panel] = []
    levels = {}
    if (matrix := table.matrix()) is not None:
        gaps = [-1, *sorted(map(table.names.index, taken)), len(table.names)]
        panels += [matrix[:, gap + 1 : stop] for gap, stop in pairwise(gaps) if stop > gap + 1]
    else:
        for column, name in enumerate(names):
            panel = table.panel(name, piece=piece)
            if isinstance(panel, Categorical):
                if not piece and len(panel.levels) > FEW_LEVELS:
                    panel = panel.trimmed()
                    repeats = weighting if frequency else None
                    n = table.n_rows if repeats is None else np.nansum(repeats, dtype=float)
                    check_levels(name, len(panel.levels), max(float(n), table.n_rows))
                if panel.levels or piece:
                    levels[column] = panel.levels
                else:
                    panel = np.full(table.n_rows, np.nan)
            panels.append(panel)
    return Data(Layout(names, levels, groups), panels, response, weighting, frequency, drop, index)


def vector_or_column(table: "Table", given: Any, what: str, taken: set[Hashable]) -> NDArray[Any]:
    """Return y or the weights; if `given` names a column, add it to `taken`."""
    if isinstance(given, str | int | np.integer) or (type(given) is tuple and given in table.names):
        if given not in table.names:
            hint = suggestion(given, table.names)
            if len(table.names) == 1:
                hint = ". Was the file read with its own separator and header row?"
            raise ValueError(
                f"{what} is {given!r}, which is not a column of X; "
                f"the columns are {listing(table.names)}{hint}"
            )
        taken.add(given)
        return table.numbers(table.series(given), f"{what}, column {given!r},")
    return as_vector(given, what, table.n_rows)
