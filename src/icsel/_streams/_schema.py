"""The columns of a stream, and how those of its pieces are brought to agree."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from icsel._input import Layout, check_levels, listing
from icsel._input._text import check_spelling, check_text

Order = tuple[Hashable, ...]


class Schema(NamedTuple):
    """A layout with only the levels that occur, and what it takes to admit more."""

    layout: Layout
    counts: NDArray[np.float64]  # for each slot, the rows of its level; 0 for numbers
    orders: Mapping[Hashable, Order]  # by name, declared orders other than the sorted one
    texts: frozenset[Hashable]  # the names of the columns that came as plain text

    @classmethod
    def numeric(cls, layout: Layout) -> "Schema":
        return cls(layout, np.zeros(layout.n_slots), {}, frozenset())

    def union(self, other: "Schema") -> "Schema":
        """Return the schema of both sets of rows, with the columns in this one's order."""
        names, texts = self.layout.names, self.texts | other.texts
        theirs = match_columns(self.layout, other.layout)
        orders, levels = dict(self.orders), {}
        for column, ours in self.layout.levels.items():
            name = names[column]
            if name in other.orders:
                orders[name] = _join(orders.get(name, ()), other.orders[name])
            both = dict.fromkeys((*ours, *other.layout.levels[theirs[column]]))
            if len(both) == len(ours) and orders.get(name) == self.orders.get(name):
                levels[column] = ours
                continue
            if name in orders:
                orders[name] = tuple(dict.fromkeys((*orders[name], *both)))
                levels[column] = tuple(level for level in orders[name] if level in both)
            else:
                levels[column] = _sorted(name, both)
            if name in texts:
                check_spelling(name, [level for level in both if isinstance(level, str)])
        layout = self.layout
        if levels != layout.levels:
            layout = Layout(names, levels, layout.groups)
        return Schema(layout, self.counts_in(layout) + other.counts_in(layout), orders, texts)

    def with_counts(self, counts: NDArray[np.float64]) -> "Schema":
        """Return the schema without the levels that have no rows left."""
        old = self.layout
        levels = {
            column: tuple(levels[code] for code in np.flatnonzero(counts[old.slots_of(column)]))
            for column, levels in old.levels.items()
        }
        layout = old if levels == old.levels else Layout(old.names, levels, old.groups)
        return self._replace(
            layout=layout, counts=counts[(counts > 0) | (old.category_of_slot < 0)]
        )

    def counts_in(self, layout: Layout) -> NDArray[np.float64]:
        return np.append(self.counts, 0)[match_slots(layout, self.layout)]

    def judge(self) -> None:
        """Refuse the columns that only all the rows together show to be no categories."""
        for column, levels in self.layout.levels.items():
            name = self.layout.names[column]
            if name in self.texts:
                check_text(name, [level for level in levels if isinstance(level, str)])
            check_levels(name, len(levels), self.counts[self.layout.slots_of(column)].sum())


def match_columns(ours: Layout, theirs: Layout) -> Sequence[int]:
    """Return where each of our columns is among theirs, or say how they differ.

    An array's columns go by position.
    """
    positions: Sequence[int] = range(len(ours.names))
    if not theirs.by_name and len(theirs.names) != len(positions):
        raise ValueError(
            f"the new rows have {len(theirs.names)} columns, but the earlier ones {len(positions)}"
        )
    if theirs.by_name and ours.names != theirs.names:
        position_of = {name: position for position, name in enumerate(theirs.names)}
        known = set(ours.names)
        lacking = [name for name in ours.names if name not in position_of]
        extra = [name for name in theirs.names if name not in known]
        if lacking or extra:
            faults = [f"lack {listing(lacking)}"] * bool(lacking)
            faults += [f"also have {listing(extra)}"] * bool(extra)
            raise ValueError(
                "the new rows must have the columns of the earlier ones, but they "
                + ", and ".join(faults)
            )
        positions = [position_of[name] for name in ours.names]
    for column, position in enumerate(positions if ours.levels or theirs.levels else ()):
        if (column in ours.levels) != (position in theirs.levels):
            kinds = ["numbers", "categories"][:: 1 if column in ours.levels else -1]
            raise TypeError(
                f"column {ours.names[column]!r} has {kinds[0]} in the new rows, but {kinds[1]} in "
                "the earlier ones: give it the same dtype in every piece"
            )
    return positions


def have_same_groups(ours: Layout, theirs: Layout) -> bool:
    positions = match_columns(ours, theirs)
    if ours.groups is None and theirs.groups is None:
        return True
    labels = theirs.groups or theirs.names
    return list(ours.groups or ours.names) == [labels[position] for position in positions]


def match_slots(ours: Layout, theirs: Layout) -> NDArray[np.intp]:
    """Return their slot for each of ours, or -1 for a level that they lack."""
    if ours is theirs or (ours.names, ours.levels) == (theirs.names, theirs.levels):
        return np.arange(ours.n_slots)
    slots: list[int] = []
    for column, position in enumerate(match_columns(ours, theirs)):
        first = int(theirs.first_slot[position])
        if column in ours.levels:
            slot_of = {level: first + code for code, level in enumerate(theirs.levels[position])}
            slots += [slot_of.get(level, -1) for level in ours.levels[column]]
        else:
            slots.append(first)
    return np.array(slots, np.intp)


def is_sorted(levels: Sequence[Any]) -> bool:
    try:
        return all(a < b for a, b in pairwise(levels))
    except TypeError:
        return False


def _join(first: Order, second: Order) -> Order:
    """Of two declared orders, one that has every level prevails."""
    return second if set(first) < set(second) else tuple(dict.fromkeys(first + second))


def _sorted(name: Hashable, levels: Iterable[Any]) -> Order:
    try:
        return tuple(sorted(levels))
    except TypeError:
        examples = list({type(level): level for level in levels}.values())
        raise TypeError(
            f"column {name!r} has levels of different types, such as {listing(examples)}: "
            "give it the same dtype in every piece"
        ) from None
