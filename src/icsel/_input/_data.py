"""One problem's rows, as the engine will read them."""

import math
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from icsel._engine import core
from icsel._errors import BadValue
from icsel._input._columns import Categorical, Deferred, Panel
from icsel._input._layout import Layout

_ROWS_IN_CHUNK = 2**13  # on average, at least, for chunks to be read one by one


class Data:
    """Views of the user's X, y and weights, whose shapes agree. No value has been read yet."""

    __slots__ = ("drop", "frequency", "index", "layout", "n_rows", "panels", "weights", "y")

    def __init__(
        self,
        layout: Layout,
        panels: list[Panel],
        y: NDArray[Any],
        weights: NDArray[Any] | None,
        frequency: bool,
        drop: bool,
        index: Any = None,
    ) -> None:
        self.layout = layout
        self.panels = panels
        self.y = y
        self.weights = weights
        self.frequency = frequency
        self.drop = drop
        self.index = index  # pandas' labels of the rows, for messages
        self.n_rows = len(y)

    def whole_panels(self) -> list[Any]:
        """Return X as the engine takes it; deferred columns are converted whole."""
        if self.layout.by_name:
            return [_cut(panel, slice(None)) for panel in self.panels]
        return self.panels

    def rows(self) -> core.Rows:
        """Return all the rows."""
        return core.Rows(self.whole_panels(), self.y, self.weights, self.frequency, self.drop)

    def factor(self, start: int, stop: int) -> core.Factor:
        """Return the factor of rows `start` to `stop` - 1."""
        factor = core.Factor(self.layout.n_slots)
        for first, last in pairwise([start, *self._seams(start, stop), stop]):
            span = slice(first, last)
            weights = None if self.weights is None else self.weights[span]
            panels = [_cut(panel, span) for panel in self.panels]
            rows = core.Rows(panels, self.y[span], weights, self.frequency, self.drop)
            try:
                factor.add(rows, 0, last - first)
            except BadValue as bad:
                raise BadValue(first + bad.row, bad.slot, bad.value) from None
        return factor

    def _seams(self, start: int, stop: int) -> list[int]:
        """Return the rows at which a table's chunks meet, unless they are too small."""
        chunked = (panel.chunk_lengths for panel in self.panels if isinstance(panel, Deferred))
        lengths = max(chunked, key=len, default=())
        if len(lengths) * _ROWS_IN_CHUNK > self.n_rows:
            return []
        return [row for row in accumulate(lengths) if start < row < stop]

    def explain(self, bad: BadValue) -> ValueError:
        """Reword the engine's complaint with the user's labels."""
        layout = self.layout
        if bad.slot < layout.n_slots:
            what = f"column {layout.names[layout.column_of_slot[bad.slot]]!r} of X"
        else:
            what = "y" if bad.slot == layout.n_slots else "weights"
        where = f"in row {bad.row}"
        if self.index is not None:
            (label,) = self.index[bad.row : bad.row + 1].tolist()
            where += "" if repr(label) == str(bad.row) else f" (index {label!r})"
        if math.isnan(bad.value):
            return self.explain_empty() or ValueError(
                f'{what} has a missing value {where}: fill it, or pass missing="drop" '
                "to leave out every row with a NaN or null"
            )
        if math.isinf(bad.value):
            mend = "remove the row, or mend the value"
            return ValueError(f"{what} has an infinite value, {bad.value}, {where}: {mend}")
        if bad.value < 0:
            return ValueError(f"weights must not be negative, but have {bad.value} {where}")
        return ValueError(
            f"frequency weights must be whole numbers, but have {bad.value} {where}; "
            'for other weights, pass weight_kind="precision"'
        )

    def explain_empty(self) -> ValueError | None:
        """Name a column with no value at all, which dropping rows cannot mend."""
        column = 0
        for panel in self.panels if self.n_rows > 1 else ():
            for empty in _all_missing(panel):
                if empty:
                    name = self.layout.names[column]
                    return ValueError(f"column {name!r} of X has only missing values: leave it out")
                column += 1
        return None


def _all_missing(panel: Panel) -> list[bool]:
    if isinstance(panel, Categorical):
        return [bool(panel.codes.max() < 0)]
    # fmax passes over NaN unless there is nothing else.
    return list(np.isnan(np.fmax.reduce(panel[:], axis=0)).flat)


def _cut(panel: Panel, span: slice) -> NDArray[Any] | tuple[NDArray[np.int32], int]:
    if isinstance(panel, Categorical):
        return panel.codes[span], len(panel.levels)
    return panel[span]
