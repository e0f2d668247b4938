"""A table of models that can be applied to new rows, each by its group."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from icsel._engine import core
from icsel._input import as_matrix, as_table, listing
from icsel._input._groups import find_keys, group_rows, labels_of
from icsel._options import check_choice
from icsel._results._predict import check_values, check_width, locate
from icsel._results._table import SelectionTable

_ROWS_IN_BLOCK = 2**13
_MEND = 'To predict NaN for such rows, pass on_error="nan"'


class GroupTable(SelectionTable):
    """The `SelectionTable` that `select_by` returns: a model for each group.

    Examples
    --------
    >>> import icsel
    >>> table = icsel.select_by([[0], [1], [2]] * 2, [0, 1, 2, 0, 5, 10], list("aaabbb"))
    >>> table.predict([[4], [4]], ["b", "a"]).round(6)
    array([20.,  4.])
    """

    def _has_rivals(self) -> bool:
        return False  # even if the key is called "size"

    def predict(self, X: Any, by: Any, *, on_error: str = "raise") -> NDArray[np.float64]:
        """Predict y for new rows, each by its group's model.

        Parameters
        ----------
        X : array_like or table
            As in `Selection.predict`. A table needs only the columns that its groups use.
        by : array_like, label or list
            As in `select_by`.
        on_error : {"raise", "nan"}, default "raise"
            What a row gives if its group is unseen or failed, or if its group's model uses a
            categorical and never saw the row's level.

        Returns
        -------
        numpy.ndarray
            A value for each row. A missing label, or a missing value that the row's model
            uses, gives NaN after ``missing="drop"``, and is otherwise an error.
        """
        strict = check_choice("on_error", on_error, ("raise", "nan")) == "raise"
        keys, table = find_keys(by, X), as_table(X)
        if len(keys.names) != len(self._index_names):
            raise ValueError(
                f"by has {len(keys.names)} keys, but the groups have {len(self._index_names)}: "
                f"{listing(self._index_names)}"
            )
        if table is None:
            X = as_matrix(X)
        group, labels = group_rows(
            keys, len(X) if table is None else table.n_rows, self._allow_missing
        )
        positions = self._find(labels_of(labels), strict)
        found = positions >= 0
        if not found.all():
            group = np.append(np.where(found, found.cumsum() - 1, -1), -1).astype(np.int32)[group]
            positions = positions[found]
        # Row g of these belongs to group g of the new rows, and the last to rows with no model.
        records = self._records[positions]
        status = np.vstack([records["status"], np.full(self._layout.n_slots, core.UNUSED)])
        coef = np.vstack([records["coef"], np.zeros(self._layout.n_slots)])
        fitted: NDArray[np.float64] = np.append(records["intercept"], np.nan)[group]

        layout = self._layout
        used = np.unique(layout.column_of_slot[(status == core.FITTED).any(axis=0)]).tolist()
        if table is None:
            check_width(X.shape[1], layout)
            numbers = {column: X[:, column] for column in used}
            if names := [layout.names[column] for column in used if column in layout.levels]:
                raise TypeError(f"the models have the categorical {listing(names)}: pass a table")
        else:
            numbers = {}
            for column, place in zip(used, locate(table, layout, used), strict=True):
                series = table.series(table.names[place])
                if column not in layout.levels:
                    numbers[column] = table.numbers(series, f"column {table.names[place]!r}")
                    continue
                codes, levels, *_ = table.encode(series)
                fitted += self._effects(
                    column, codes, levels, group, positions, coef, status, strict
                )
        self._add_products(fitted, numbers, group, coef, status)
        return fitted

    def _find(self, labels: list[Any], strict: bool) -> NDArray[np.intp]:
        """Return the position of each label's model, or -1 if it has none."""
        positions = np.fromiter(map(self._position, labels), np.intp, len(labels))
        found = np.append(self.ok, False)[positions]
        if strict and not found.all():
            if unseen := [labels[i] for i in np.flatnonzero(positions < 0)]:
                raise ValueError(
                    f"by has the unseen group {listing(unseen)}; "
                    f"the groups are {listing(self._labels)}. {_MEND}"
                )
            failed = positions[found.argmin()]
            raise ValueError(
                f"{self._name(failed)} has no model: {self._failures[failed]}. {_MEND}"
            )
        return np.where(found, positions, -1)

    def _add_products(
        self,
        fitted: NDArray[np.float64],
        numbers: dict[int, NDArray[Any]],
        group: NDArray[np.int32],
        coef: NDArray[np.float64],
        status: NDArray[Any],
    ) -> None:
        slots = self._layout.first_slot[list(numbers)]
        slopes, start = np.ascontiguousarray(coef.T[slots]), fitted.copy()
        with np.errstate(invalid="ignore", over="ignore"):
            for top in range(0, len(fitted), _ROWS_IN_BLOCK):
                rows = slice(top, top + _ROWS_IN_BLOCK)
                groups = group[rows].astype(np.intp)
                for values, slope in zip(numbers.values(), slopes, strict=True):
                    fitted[rows] += values[rows] * slope.take(groups)
            if np.isfinite(fitted).all():
                return
            # A bad value counts only where the row's own model uses it.
            fitted[:] = start
            for (column, values), slot, slope in zip(numbers.items(), slots, slopes, strict=True):
                needed = np.where(status[group, slot] == core.FITTED, values, 0)
                check_values(needed, self._layout.names[column], self._allow_missing)
                fitted += needed * slope[group]

    def _effects(
        self,
        column: int,
        codes: NDArray[np.int32],
        levels: tuple[Any, ...],
        group: NDArray[np.int32],
        positions: NDArray[np.intp],
        coef: NDArray[np.float64],
        status: NDArray[Any],
        strict: bool,
    ) -> NDArray[np.float64]:
        """Return the coefficient of each row's level in its group's model."""
        name, slots = self._layout.names[column], self._layout.slots_of(column)
        slot_of = {
            level: slot for slot, level in enumerate(self._layout.levels[column], slots.start)
        }
        slot = np.array([*(slot_of.get(level, -1) for level in levels), -1])[codes]
        needed = (status[:, slots] == core.FITTED).any(axis=1)[group]
        unseen = needed & (codes >= 0) & ((slot < 0) | (status[group, slot] == core.ABSENT))
        if strict and unseen.any():
            row = unseen.argmax()
            raise ValueError(
                f"column {name!r} has the level {levels[codes[row]]!r} in row {row}, which is "
                f"unseen in {self._name(positions[group[row]])}. {_MEND}"
            )
        effects = np.where(needed, np.where(codes < 0, np.nan, coef[group, slot]), 0)
        check_values(effects, name, self._allow_missing)
        effects[unseen] = np.nan
        return effects
