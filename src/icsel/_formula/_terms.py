"""The columns of a term: the products of its variables' columns."""

import math
from collections.abc import Hashable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from icsel._formula._variables import Mask, Values, Variable
from icsel._input import Categorical


class Coding(NamedTuple):
    """How one variable enters one term."""

    variable: int
    suffixes: tuple[str, ...]  # one for each column
    skipped: int = 0  # dummies start at this level
    matrix: NDArray[np.float64] | None = None  # contrasts, levels by columns, in place of dummies

    @classmethod
    def of(cls, position: int, variable: Variable, reduced: bool) -> "Coding":
        """Code a variable; if `reduced`, other terms supply what its levels have in common."""
        if variable.levels is None:
            return cls(position, ("",) if variable.fields is None else _suffixes(variable.fields))
        if variable.contrasts is None or len(variable.levels) == 1:
            return cls(position, _suffixes(variable.levels[reduced:]), int(reduced))
        try:
            table = variable.contrasts.get_coding_matrix(variable.levels, reduced_rank=reduced)
        except ValueError as error:
            raise ValueError(f"the contrasts of {variable.what} do not fit: {error}") from None
        return cls(position, _suffixes(table.columns), 0, table.to_numpy(float))

    def columns(self, values: Values, rows: slice) -> NDArray[Any]:
        """Return the columns of some rows, transposed."""
        if not isinstance(values, Categorical):
            block = np.atleast_2d(values[rows].T)
            return block if block.dtype.kind == "f" else block.astype(np.float64)
        codes = values.codes[rows]
        if self.matrix is not None:
            block = self.matrix.T[:, codes]
        else:
            block = np.arange(self.skipped, len(values.levels), dtype=np.int32)[:, None] == codes
        if codes.min(initial=0) < 0:
            block = block.astype(np.result_type(block, np.float64))
            block[:, codes < 0] = np.nan
        return block


def _suffixes(labels: Sequence[Hashable]) -> tuple[str, ...]:
    return tuple([f"[{label}]" for label in labels])


class Term:
    """A product of variables. With the terms that it contains, it spans what R's does."""

    def __init__(self, label: str, codings: list[Coding]) -> None:
        self.label = label
        self.codings = codings
        self.shape = tuple(len(coding.suffixes) for coding in codings)
        self.width = math.prod(self.shape)
        self._cells: NDArray[np.intp] | None = None  # the combinations of levels that occurred

    def column_labels(self, variables: Sequence[Variable]) -> list[str]:
        parts = ([variables[c.variable].label + end for end in c.suffixes] for c in self.codings)
        # The first variable's columns run fastest, as in R.
        return [":".join(names[::-1]) for names in product(*list(parts)[::-1])]

    def columns(self, values: Any, rows: slice) -> NDArray[Any]:
        """Return the term's columns for some rows; `values` has those of each variable."""
        first, *others = (coding.columns(values[coding.variable], rows) for coding in self.codings)
        try:
            with np.errstate(invalid="raise", over="ignore"):
                for block in others:
                    first = (block[:, None] * first).reshape(
                        len(block) * len(first), block.shape[1]
                    )
        except FloatingPointError:  # infinity times 0 would pass for a missing value
            raise ValueError(
                f"a variable of {self.label} has an infinite value: remove the row, or mend it"
            ) from None
        return first.T

    def fitted(self, values: Any, coef: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return columns @ coef without forming dummies. Rows with missing values are left open."""
        effects = coef.reshape(self.shape, order="F")
        lookup: list[Any] = []
        blocks = []
        for axis, coding in enumerate(self.codings):
            given = values[coding.variable]
            if not isinstance(given, Categorical):
                blocks.append((axis, given))
                continue
            lookup.append(given.codes)
            if coding.matrix is not None:
                effects = np.moveaxis(np.tensordot(coding.matrix, effects, (1, axis)), 0, axis)
            elif coding.skipped:
                effects = np.insert(effects, 0, 0, axis)
        numeric = [axis for axis, _ in blocks]
        order = [axis for axis in range(effects.ndim) if axis not in numeric] + numeric
        effects = effects.transpose(order)[tuple(lookup) or None]  # rows, then numeric axes
        for _, block in reversed(blocks):
            if block.ndim == 1:
                effects = (effects[..., 0].T * block).T
            else:
                effects = np.einsum("r...j,rj->r...", effects, block)
        return effects

    def learn_cells(self, values: Any, used: Mask | None) -> None:
        if (cells := self._cell_of_row(values)) is not None:
            cells = cells if used is None else cells[used]
            self._cells = np.flatnonzero(np.bincount(cells))

    def check_cells(
        self, values: Any, variables: Mapping[int, Variable], known: Mask | None
    ) -> None:
        """Refuse a combination of levels on which the fit had no row: its effect is arbitrary."""
        if self._cells is None:
            return
        unseen = ~np.isin(self._cell_of_row(values), self._cells)  # type: ignore[arg-type]
        if known is not None:
            unseen &= known
        if unseen.any():
            row = unseen.argmax()
            levels = " with ".join(
                f"{variables[coding.variable].label} = {given.levels[given.codes[row]]!r}"
                for coding in self.codings
                if isinstance(given := values[coding.variable], Categorical)
            )
            raise ValueError(
                f"row {row} has {levels}, an unseen combination: the model has {self.label}, "
                "and was fitted on no such row"
            )

    def _cell_of_row(self, values: Any) -> NDArray[np.intp] | None:
        given = [values[coding.variable] for coding in self.codings]
        crossed = [column for column in given if isinstance(column, Categorical)]
        if len(crossed) < 2:
            return None
        sizes = [len(column.levels) for column in crossed]
        return np.ravel_multi_index([column.codes for column in crossed], sizes, mode="clip")
