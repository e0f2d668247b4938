"""Apply a fitted model to new rows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from icsel._engine import core
from icsel._input import Layout, as_matrix, as_table, listing
from icsel._input._arrays import as_array

if TYPE_CHECKING:
    from icsel._input._tables import Table

_CELLS_IN_BLOCK = 2**16


class Predictor:
    """One model, reduced to the columns that it uses."""

    def __init__(self, record: np.void, layout: Layout, allow_missing: bool) -> None:
        self._layout = layout
        self._allow_missing = allow_missing
        self._intercept = float(record["intercept"])
        self._status = record["status"]
        fitted = self._status == core.FITTED
        self._coef = np.where(fitted, record["coef"], 0.0)
        self._used = np.unique(layout.column_of_slot[fitted])
        self._slopes = self._coef[layout.first_slot[self._used]]
        self._categorical = [j for j in self._used.tolist() if j in layout.levels]

    def __call__(self, X: Any) -> NDArray[np.float64]:
        table = as_table(X)
        with np.errstate(invalid="ignore", over="ignore"):
            return self._from_array(as_matrix(X)) if table is None else self._from_table(table)

    def _from_array(self, X: NDArray[Any]) -> NDArray[np.float64]:
        check_width(X.shape[1], self._layout)
        if self._categorical:
            names = [self._layout.names[column] for column in self._categorical]
            raise TypeError(f"the model has the categorical {listing(names)}: pass X as a table")
        # A row is read by cache lines, so one product over all of it beats picking from it.
        whole = X.dtype == np.float64 and X.flags.c_contiguous and not self._layout.levels
        if whole and X.shape[1] <= 32 * len(self._used):
            fitted: NDArray[np.float64] = X @ self._coef
            fitted += self._intercept
            if np.isfinite(fitted).all():
                return fitted
        return self._from_columns(X, self._used)

    def _from_columns(self, X: NDArray[Any], positions: Any) -> NDArray[np.float64]:
        fitted = np.full(len(X), self._intercept)
        step = _CELLS_IN_BLOCK // (len(positions) + 1) + 1
        for start in range(0, len(X), step):
            fitted[start : start + step] += X[start : start + step, positions] @ self._slopes
        if not np.isfinite(fitted).all():
            for column, position in zip(self._used, positions, strict=True):
                check_values(X[:, position], self._layout.names[column], self._allow_missing)
        return fitted

    def _from_table(self, table: "Table") -> NDArray[np.float64]:
        used = self._used.tolist()
        positions = locate(table, self._layout, used)
        if not self._categorical and (matrix := table.matrix()) is not None:
            return self._from_columns(matrix, positions)
        fitted = np.full(table.n_rows, self._intercept)
        parts = []
        for column, position, slope in zip(used, positions, self._slopes, strict=True):
            name = table.names[position]
            if column in self._layout.levels:
                values = self._effects(table, column)
                fitted += values
            else:
                values = table.numbers(table.series(name), f"column {name!r}")
                fitted += np.multiply(values, slope, dtype=np.float64)
            parts.append(values)
        if not np.isfinite(fitted).all():
            for column, values in zip(used, parts, strict=True):
                check_values(values, self._layout.names[column], self._allow_missing)
        return fitted

    def _effects(self, table: "Table", column: int) -> NDArray[np.float64]:
        """Return the coefficient of each row's level."""
        name, slots = self._layout.names[column], self._layout.slots_of(column)
        fit = zip(self._layout.levels[column], self._coef[slots], self._status[slots], strict=True)
        effect = {level: coef for level, coef, status in fit if status != core.ABSENT}
        new = table.encode(table.series(name))
        if not effect.keys() >= set(new.levels):
            new = new.trimmed()
            if unseen := [level for level in new.levels if level not in effect]:
                raise ValueError(
                    f"column {name!r} has the unseen level {listing(unseen)}; "
                    f"the model was fitted on {listing(list(effect))}"
                )
        return np.array([*map(effect.get, new.levels), np.nan])[new.codes]


def check_values(values: NDArray[Any], name: object, allow_missing: bool) -> None:
    """Refuse a bad value in a column that a model uses."""
    bad = np.isinf(values) if allow_missing else ~np.isfinite(values)
    if bad.any():
        row = bad.argmax()
        if np.isinf(values[row]):
            raise ValueError(f"column {name!r} of X has an infinite value in row {row}")
        raise ValueError(
            f"column {name!r} of X has a missing value in row {row}: fill it, or select "
            'with missing="drop" to predict NaN for such rows'
        )


def take_columns(X: Any, layout: Layout, columns: list[int]) -> Any:
    """Return some of the layout's columns from X, as a table or an array like X."""
    if (table := as_table(X)) is not None:
        return table.take(locate(table, layout, columns))
    array = as_array(X, "X")
    if array.ndim != 2:
        raise ValueError(f"X must be 2-D, rows by columns, but has shape {array.shape}")
    check_width(array.shape[1], layout)
    return array[:, columns]


def check_width(width: int, layout: Layout) -> None:
    if width != len(layout.names):
        raise ValueError(
            f"X has {width} columns, but the model was chosen from {len(layout.names)}"
        )


def locate(table: "Table", layout: Layout, columns: Sequence[int]) -> list[int]:
    """Find the layout's `columns` in a table: by name, unless the model came from an array."""
    if layout.by_name:
        position = {name: position for position, name in enumerate(table.names)}
        names = [layout.names[column] for column in columns]
        if lacking := [name for name in names if name not in position]:
            raise ValueError(
                f"the model uses the column {listing(lacking)}, but X has {listing(table.names)}"
            )
        columns = [position[name] for name in names]
    else:
        check_width(len(table.names), layout)
    table.check_unique([table.names[column] for column in columns])
    return list(columns)
