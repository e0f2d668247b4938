"""The result of a search over a formula's terms."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from icsel._engine import core
from icsel._formula._parse import Factor, is_plain, quoted
from icsel._formula._terms import Term
from icsel._formula._variables import Mask, Values, Variable, is_missing, open_data
from icsel._input import Categorical, listing
from icsel._results import Selection, _display
from icsel._results._chosen import frozen

if TYPE_CHECKING:
    from icsel._input._tables import Table


class FormulaSelection(Selection):
    """A `Selection` that applies its formula's transforms to new rows.

    It can be pickled if the caller's functions that the chosen terms name can be.

    Examples
    --------
    >>> import icsel
    >>> data = {"x": [1, 2, 3, 4, 5, 6], "y": [1, 4, 9, 16, 25, 36]}
    >>> model = icsel.select_formula("y ~ x + I(x**2)", data)
    >>> model.formula
    'y ~ I(x ** 2)'
    >>> model.predict({"x": [10]}).round(6)
    array([100.])
    """

    _response: Factor
    _variables: dict[int, Variable]  # these two hold just what the model uses, by position
    _terms: dict[int, Term]

    def __init__(
        self,
        arguments: tuple[Any, ...],
        response: Factor,
        variables: dict[int, Variable],
        terms: dict[int, Term],
    ) -> None:
        super().__init__(*arguments)
        vars(self).update(_response=response, _variables=variables, _terms=terms)

    def __reduce__(self) -> tuple[Any, ...]:
        _, arguments = super().__reduce__()
        return FormulaSelection, (arguments, self._response, self._variables, self._terms)

    @property
    def formula(self) -> str:
        """The chosen model as a formula."""
        parts = [
            ":".join(_written(self._variables[coding.variable].factor) for coding in term.codings)
            for term in self._terms.values()
        ]
        if not (parts and self._fit_intercept):
            parts.insert(0, str(int(self._fit_intercept)))
        return f"{_written(self._response)} ~ {' + '.join(parts)}"

    @cached_property
    def support(self) -> NDArray[np.bool_]:
        """For each of `terms`, whether it is in the model."""
        return frozen(self._field("selected").copy())

    @cached_property
    def _slots(self) -> dict[int, NDArray[np.intp]]:
        """Each term's slots. They end its columns: a lone categorical has one for its baseline."""
        edges = np.searchsorted(self._layout.term_of_slot, np.arange(len(self.terms)), "right")
        return {t: np.arange(edges[t] - term.width, edges[t]) for t, term in self._terms.items()}

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Predict the response for new rows.

        Parameters
        ----------
        X : table or dict
            Raw data, with the columns that the selected terms read.

        Returns
        -------
        numpy.ndarray
            A value for each row, on the scale of the formula's left side. A missing value
            gives NaN if the model was selected with ``missing="drop"``, and is otherwise an error.
        """
        table = open_data(X)
        values, known = self._values(table)
        coef = self._field("coef")
        fitted = np.full(table.n_rows, self.intercept)
        with np.errstate(invalid="ignore", over="ignore"):
            for position, term in self._terms.items():
                fitted += term.fitted(values, coef[self._slots[position]])
        if known is not None:
            fitted[~known] = np.nan
        return fitted

    def transform(self, X: Any) -> Any:
        """Return the model's design columns for raw data, as a table of the same library."""
        table = open_data(X)
        values, _ = self._values(table)
        status, labels = self._field("status"), self._layout.slot_labels
        columns = {}
        for position, term in self._terms.items():
            block = term.columns(values, slice(None))
            for slot, column in zip(self._slots[position].tolist(), block.T, strict=True):
                if status[slot] == core.FITTED:
                    columns[str(labels[slot])] = column.astype(np.float64, copy=False)
        library = type(table.native).__module__.partition(".")[0]
        if not columns:
            return table.take([])
        frame = _display.frame(columns, library if library in ("polars", "pyarrow") else "pandas")
        return frame.set_axis(table.native.index) if hasattr(frame, "iloc") else frame

    def _values(self, table: "Table") -> tuple[dict[int, Values], Mask | None]:
        """Evaluate and check the model's variables; the mask has the complete rows, if not all."""
        factors = (variable.factor for variable in self._variables.values())
        names = list(dict.fromkeys(name for f in factors for name in f.columns.values()))
        present = set(table.names)
        if lacking := [name for name in names if name not in present]:
            raise ValueError(
                f"the model uses the column {listing(lacking)}, but X has {listing(table.names)}"
            )
        table.check_unique(names)
        values, known = {}, None
        for position, variable in self._variables.items():
            given = values[position] = variable.recall(table)
            if isinstance(given, Categorical):
                if given.codes.min(initial=0) >= 0:
                    continue
            elif np.isfinite(given).all():
                continue
            elif (rows := np.isinf(given).nonzero()[0]).size:
                raise ValueError(f"{variable.what} has an infinite value in row {rows[0]}")
            missing = is_missing(given)
            if not self._allow_missing:
                raise ValueError(
                    f"{variable.what} has a missing value in row {missing.argmax()}: fill it, or "
                    'select with missing="drop" to predict NaN for such rows'
                )
            known = ~missing if known is None else known & ~missing
        for term in self._terms.values():
            term.check_cells(values, self._variables, known)
        return values, known


def _written(factor: Factor) -> str:
    if factor.is_column:
        (name,) = factor.columns.values()
        return str(name) if is_plain(name) else quoted(name)
    return factor.label if factor.is_call else f"{{{factor.label}}}"
