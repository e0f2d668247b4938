"""Refuse designs that are too large, before anything large is allocated."""

import math
import os
from collections.abc import Hashable
from functools import cache

from icsel._input._layout import Layout

FEW_LEVELS = 50
_MOST_CELLS = 2**31 - 1  # BLAS indexes with 32-bit integers
_BYTES_PER_CELL = 32  # a search holds up to four matrices of doubles


def check_levels(name: Hashable, n_levels: int, n_rows: float) -> None:
    """Refuse a column that looks like an identifier."""
    if n_levels > FEW_LEVELS and n_levels > n_rows / 2:
        raise ValueError(
            f"column {name!r} has {n_levels:,} levels in {n_rows:,.0f} rows, like an identifier: "
            "leave it out, or merge its rare levels. A column may have "
            f"{FEW_LEVELS} levels, or half as many as there are rows"
        )


@cache
def _most_cells() -> int:
    if not hasattr(os, "sysconf"):  # Windows, which refuses an allocation that it cannot back
        return _MOST_CELLS
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min(_MOST_CELLS, memory // _BYTES_PER_CELL)


def check_fits(layout: Layout, n_rows: int | None = None) -> None:
    """Refuse a design whose square factor, or copy if its rows are fewer, would not fit."""
    n_slots, most_cells = layout.n_slots, _most_cells()
    height = n_slots if n_rows is None else min(n_rows, n_slots)
    if height * n_slots <= most_cells:
        return
    limit = max(math.isqrt(most_cells), most_cells // height)
    mend = "screen the columns first"
    if layout.levels:
        column = max(layout.levels, key=lambda column: len(layout.levels[column]))
        mend += (
            f", or merge levels: column {layout.names[column]!r} has {len(layout.levels[column]):,}"
        )
    rows = "" if n_rows is None else f" for {n_rows:,} rows"
    raise ValueError(
        f"the design has {n_slots:,} columns, but the limit{rows} in this machine's memory is "
        f"{limit:,}; {mend}"
    )
