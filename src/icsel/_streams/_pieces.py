"""One piece of a stream: which levels its rows have, and those rows in the stream's slots."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from icsel._errors import BadValue
from icsel._input import Categorical, Data, Layout
from icsel._input._columns import Panel
from icsel._streams._schema import Schema, is_sorted, match_columns


def schema_of(data: Data, like: Layout | None) -> Schema | None:
    """Describe the rows that count; None if none does, for then their dtypes mean nothing."""
    layout = data.layout
    if not (layout.levels or (like and like.levels)):
        return Schema.numeric(layout) if data.n_rows else None
    columns, counted = _columns(data), _counted(data)
    if not counted.any():
        return None
    rows = slice(None) if counted.all() else counted
    repeats = data.weights[rows] if data.frequency and data.weights is not None else None
    were_levels = {like.names[column] for column in like.levels} if like else set()
    counts: list[float] = []
    levels, orders, texts = {}, {}, set()
    for position, (name, column) in enumerate(zip(layout.names, columns, strict=True)):
        if not data.drop and (isinstance(column, Categorical) or name in were_levels):
            _check_complete(data, position, _gaps(column) & counted)
        if not isinstance(column, Categorical):
            counts.append(0)
            continue
        tally = np.bincount(column.codes[rows], repeats)
        occurring = np.flatnonzero(tally)
        counts += tally[occurring].tolist()
        levels[position] = tuple([column.levels[code] for code in occurring.tolist()])
        if column.declared and not is_sorted(column.levels):
            orders[name] = column.levels
        if column.text:
            texts.add(name)
    layout = Layout(layout.names, levels, layout.groups)
    return Schema(layout, np.array(counts, float), orders, frozenset(texts))


def in_layout(data: Data, layout: Layout) -> Data:
    """Return the rows with the layout's order of columns and levels."""
    panels = data.panels
    if layout.levels or layout.names != data.layout.names:
        columns = _columns(data)
        panels = [columns[position] for position in match_columns(layout, data.layout)]
        for position, column in enumerate(panels):
            if isinstance(column, Categorical):
                panels[position] = column.recoded(layout.levels[position])
    return Data(layout, panels, data.y, data.weights, data.frequency, data.drop, data.index)


def numbers_of(data: Data) -> Data:
    """Return the rows with zeros for their categoricals, which may have no level at all."""
    zeros = np.broadcast_to(0.0, data.n_rows)
    panels: list[Panel] = [zeros if isinstance(one, Categorical) else one for one in data.panels]
    layout = Layout(data.layout.names)
    return Data(layout, panels, data.y, data.weights, data.frequency, data.drop, data.index)


def _columns(data: Data) -> list[Panel]:
    columns: list[Panel] = []
    for panel in data.panels:
        is_matrix = isinstance(panel, np.ndarray) and panel.ndim == 2
        columns += list(panel[:].T) if is_matrix else [panel]  # type: ignore[union-attr]
    return columns


def _gaps(column: Panel) -> NDArray[Any]:
    return column.codes < 0 if isinstance(column, Categorical) else np.isnan(column[:])


def _counted(data: Data) -> NDArray[np.bool_]:
    """Mark the rows that the engine will take, if it does not refuse them."""
    counted = np.ones(data.n_rows, bool) if data.weights is None else data.weights != 0
    if data.drop:
        for column in [*_columns(data), data.y, *([] if data.weights is None else [data.weights])]:
            counted &= ~_gaps(column)
    return counted


def _check_complete(data: Data, column: int, gaps: NDArray[np.bool_]) -> None:
    if gaps.any():
        raise numbers_of(data).explain(BadValue(int(gaps.argmax()), column, math.nan))
