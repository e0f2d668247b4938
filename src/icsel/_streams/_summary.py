"""What a stream keeps of its rows, and how rows enter and leave it.

Each function returns the summary that follows. It changes the old one only by a single call of
the engine, as its last act, so that neither an error nor Ctrl-C can leave a change half made.
"""

from typing import NamedTuple

import numpy as np

from icsel._engine import core
from icsel._errors import BadRemoval, BadValue
from icsel._input import Data, Layout, check_fits
from icsel._streams._factors import Tiers, in_slots
from icsel._streams._pieces import in_layout, numbers_of, schema_of
from icsel._streams._schema import Schema, match_slots
from icsel._threads import count_parts, reduce_rows, serial_blas


class Summary(NamedTuple):
    """Stands for at least one row; None stands for none."""

    schema: Schema
    tiers: Tiers

    def copy(self) -> "Summary":
        return Summary(self.schema, self.tiers.copy())

    def widened(self, other: Schema) -> "Summary":
        """Return a copy that has counted the other's rows, and is ready to take them in."""
        schema = self.schema.union(other)
        if schema.layout is self.schema.layout:
            return Summary(schema, self.tiers.copy().counted())
        check_fits(schema.layout)
        tiers = self.tiers.in_slots(match_slots(schema.layout, self.schema.layout))
        return Summary(schema, tiers.counted())


def added(summary: Summary | None, data: Data, n_threads: int | None) -> Summary | None:
    if summary and _fits_as_it_is(data, summary.schema.layout):
        tiers = summary.tiers.counted()
        _add_rows(tiers.factors[0], data, n_threads)
        return summary if tiers is summary.tiers else Summary(summary.schema, tiers)
    schema = _checked_schema(data, summary)
    if schema is None:
        return summary
    if summary:
        summary = summary.widened(schema)
    else:
        check_fits(schema.layout)
        summary = Summary(schema, Tiers.of(core.Factor(schema.layout.n_slots)))
    _add_rows(summary.tiers.factors[0], in_layout(data, summary.schema.layout), n_threads)
    return summary if any(factor.n for factor in summary.tiers.factors) else None


def merged(first: Summary | None, second: Summary | None) -> Summary | None:
    """Return a new summary of both, with the first one's order of columns and groups."""
    if not (first and second):
        either = first or second
        return either and either.copy()
    total = first.widened(second.schema)
    factor = in_slots(second.tiers.total(), match_slots(total.schema.layout, second.schema.layout))
    total.tiers.factors[0].merge(factor)
    return total


def removed(summary: Summary | None, data: Data) -> Summary | None:
    if summary and _fits_as_it_is(data, summary.schema.layout):
        factor = summary.tiers.total()
        _remove_rows(factor, data, summary.schema.layout)
        return Summary(summary.schema, Tiers.of(factor)) if factor.n else None
    leaving = _checked_schema(data, summary)
    if leaving is None:
        return summary
    if summary is None:
        raise ValueError("these rows cannot be removed: the statistics are empty")
    layout = summary.schema.layout
    counts = summary.schema.counts - leaving.counts_in(layout)
    for slot in np.flatnonzero(leaving.counts > summary.schema.counts_in(leaving.layout)):
        raise _refusal(BadRemoval(int(slot), True), leaving.layout)
    factor = summary.tiers.total()
    _remove_rows(factor, in_layout(data, layout), layout)
    if not factor.n:
        return None
    # The counts know which levels have gone, and the factor must agree with them.
    gone = (
        (layout.category_of_slot >= 0) & ~factor.matrix[:, 1:-1].any(0) & (factor.shift[1:-1] == 0)
    )
    for slot in np.flatnonzero((layout.category_of_slot >= 0) & (gone != (counts == 0))):
        raise _refusal(BadRemoval(int(slot), not gone[slot]), layout)
    if gone.any():
        factor = in_slots(factor, np.flatnonzero(~gone))
    return Summary(summary.schema.with_counts(counts), Tiers.of(factor))


def _fits_as_it_is(data: Data, layout: Layout) -> bool:
    """Whether both are all numbers, in one order. An array's columns go by position."""
    given = data.layout
    if layout.levels or given.levels or given.n_slots != layout.n_slots:
        return False
    return given is layout or not given.by_name or given.names == layout.names


def _checked_schema(data: Data, summary: Summary | None) -> Schema | None:
    schema = schema_of(data, summary.schema.layout if summary else None)
    if schema is None:  # rows that are left out may still hold an infinity
        _add_rows(core.Factor(len(data.layout.names)), numbers_of(data), 1)
    return schema


def _add_rows(factor: core.Factor, data: Data, n_threads: int | None) -> None:
    n_rows, n_slots = data.n_rows, factor.n_slots
    try:
        if n_rows > n_slots and count_parts(n_rows, n_slots) > 1:
            with serial_blas:
                rows = reduce_rows(data, n_threads)
            factor.merge(rows)
        elif n_rows > 1 and n_slots >= core.BLAS_FROM:
            with serial_blas:
                factor.add(data.rows(), 0, n_rows)
        else:
            factor.add(data.rows(), 0, n_rows)
    except BadValue as bad:
        raise data.explain(bad) from None


def _remove_rows(factor: core.Factor, data: Data, layout: Layout) -> None:
    try:
        if data.n_rows > 1 and factor.n_slots >= core.BLAS_FROM:
            with serial_blas:
                factor.remove(data.rows(), 0, data.n_rows)
        else:
            factor.remove(data.rows(), 0, data.n_rows)
    except BadValue as bad:
        raise data.explain(bad) from None
    except BadRemoval as bad:
        raise _refusal(bad, layout) from None


def _refusal(bad: BadRemoval, layout: Layout) -> ValueError:
    if bad.slot < 0:
        what = "their count or their weights"
    elif bad.slot == layout.n_slots:
        what = "y"
    else:
        what = f"column {layout.slot_labels[bad.slot]!r}"
    if bad.impossible:
        return ValueError(
            f"these rows cannot be removed: {what} shows that they are not among those added. "
            "Pass the values and weights that were added, and remove each row once"
        )
    return ValueError(
        f"removing these rows would leave too few correct digits in {what}, as when an outlier "
        "leaves or barely more rows than columns stay. Nothing was removed: add the rows that stay "
        "to a new SufficientStats, or use select_rolling, which does so by itself"
    )
