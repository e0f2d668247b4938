"""How columns, slots and terms relate, and what each is called."""

import difflib
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Levels = Mapping[int, tuple[Hashable, ...]]


class Layout:
    """The labels of a design. Never changed, so results and plans may share one.

    A *column* is a candidate column of X. It has one *slot* in the engine, or one for each
    level if it is categorical. A *term* is a column, or a group of columns.
    """

    def __init__(
        self,
        names: Sequence[Hashable],
        levels: Levels | None = None,
        groups: tuple[Hashable, ...] | None = None,
    ) -> None:
        self.names = names  # a tuple for a table, a range for an array
        self.levels = levels or {}  # by the position of each categorical column
        self.groups = groups
        self.n_slots = len(names) + sum(map(len, self.levels.values())) - len(self.levels)
        self._key = (names, tuple(self.levels.items()), groups)
        self._hash = hash(self._key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Layout) and self._key == other._key

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return Layout, (self.names, self.levels, self.groups)

    @property
    def by_name(self) -> bool:
        """Whether the columns came from a table."""
        return not isinstance(self.names, range)

    @cached_property
    def terms(self) -> tuple[Hashable, ...]:
        return tuple(self.names if self.groups is None else dict.fromkeys(self.groups))

    @cached_property
    def position_of_term(self) -> dict[Hashable, int]:
        return {term: position for position, term in enumerate(self.terms)}

    @cached_property
    def term_of_column(self) -> NDArray[np.intp]:
        if self.groups is None:
            return np.arange(len(self.names))
        return np.array([self.position_of_term[group] for group in self.groups], np.intp)

    @cached_property
    def first_slot(self) -> NDArray[np.intp]:
        """Column j has the slots from first_slot[j] up to first_slot[j + 1]."""
        widths = np.ones(len(self.names) + 1, np.intp)
        widths[0] = 0
        for column, levels in self.levels.items():
            widths[column + 1] = len(levels)
        return np.cumsum(widths, out=widths)

    @cached_property
    def column_of_slot(self) -> NDArray[np.intp]:
        return np.repeat(np.arange(len(self.names)), np.diff(self.first_slot))

    @cached_property
    def term_of_slot(self) -> NDArray[np.intp]:
        return self.term_of_column[self.column_of_slot]

    @cached_property
    def category_of_slot(self) -> NDArray[np.intp]:
        categories = np.full(len(self.names), -1, np.intp)
        categories[list(self.levels)] = np.arange(len(self.levels))
        return categories[self.column_of_slot]

    @cached_property
    def slot_labels(self) -> tuple[Hashable, ...]:
        labels: list[Hashable] = []
        for column, name in enumerate(self.names):
            if column in self.levels:
                labels.extend(f"{name}[{level}]" for level in self.levels[column])
            else:
                labels.append(name)
        return tuple(labels)

    def slots_of(self, column: int) -> slice:
        return slice(self.first_slot[column], self.first_slot[column + 1])


@lru_cache(maxsize=16)
def array_layout(n_columns: int) -> Layout:
    return Layout(range(n_columns))


def check_groups(
    feature_groups: Any, names: Sequence[Hashable], all_names: Sequence[Hashable]
) -> tuple[Hashable, ...] | None:
    """Return the group of each of `names`; `all_names` also has any columns of y and weights."""
    if feature_groups is None:
        return None
    if isinstance(feature_groups, Mapping):
        known = set(names)
        if unknown := [name for name in feature_groups if name not in known]:
            raise ValueError(
                f"feature_groups must map columns to labels, but has {listing(unknown)}; "
                f"the columns are {listing(names)}"
            )
        groups = [feature_groups.get(name, name) for name in names]
    elif isinstance(feature_groups, str | set) or not isinstance(feature_groups, Iterable):
        raise TypeError(f"feature_groups must list a label for each column, not {feature_groups!r}")
    else:
        groups = list(feature_groups)
    if len(groups) == len(all_names) != len(names):
        group_of = dict(zip(all_names, groups, strict=True))
        groups = [group_of[name] for name in names]
    if len(groups) != len(names):
        raise ValueError(
            f"feature_groups has {len(groups)} labels, but X has {len(names)} candidate columns"
        )
    for name, group in zip(names, groups, strict=True):
        if group is None or not isinstance(group, Hashable) or not _equals_itself(group):
            raise ValueError(
                f"feature_groups gives column {name!r} the label {group!r}; "
                "each column needs one label, such as a string or a number"
            )
    return tuple(group.item() if isinstance(group, np.generic) else group for group in groups)


def _equals_itself(label: object) -> bool:
    """NaN does not, and pandas' NA will not say."""
    return isinstance(same := label == label, bool | np.bool_) and bool(same)


def listing(labels: Sequence[object], most: int = 10) -> str:
    """List labels for a message."""
    shown = ", ".join(map(repr, labels[:most])) or "none"
    return shown if len(labels) <= most else f"{shown} and {len(labels) - most:,} more"


def suggestion(label: Hashable, known: Sequence[Hashable]) -> str:
    """End a message about an unknown label with the nearest known one, if any is near."""
    texts = {name.casefold(): name for name in known if isinstance(name, str)}
    close = difflib.get_close_matches(str(label).casefold(), texts, n=1)
    return f". Did you mean {texts[close[0]]!r}?" if close else ""
