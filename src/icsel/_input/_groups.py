"""From the user's `by` to a group number for each row."""

from collections.abc import Hashable, Iterator, Mapping, Set
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from icsel._engine import core
from icsel._input._arrays import as_array
from icsel._input._layout import _equals_itself, listing
from icsel._input._read import _table_reader, as_table, check_indexes

if TYPE_CHECKING:
    from icsel._input._tables import Table


class Keys(NamedTuple):
    """The series or arrays that rows are grouped by."""

    names: tuple[Hashable, ...]
    values: list[Any]
    columns: tuple[Hashable, ...]  # those of the names that are columns of X


class Grouping(NamedTuple):
    """Each row's position among the sorted labels, which all occur; -1 if it has no label."""

    codes: NDArray[np.int32]
    labels: NDArray[Any]


def find_keys(by: Any, X: Any, **aligned: Any) -> Keys:
    """Tell labels from names of X's columns, and one key from several."""
    table = as_table(X)
    names = () if table is None else table.names
    if getattr(by, "nlevels", 1) > 1:  # pandas' MultiIndex
        by = [by.get_level_values(level) for level in range(by.nlevels)]
    if (own := as_table(by)) is not None:
        check_indexes(X=X, **aligned, by=by)
        own.check_unique(own.names)
        return Keys(own.names, list(map(own.series, own.names)), ())
    if _is_label(by) and (not isinstance(by, tuple) or by in names):
        parts = [by]
    elif isinstance(by, np.ndarray) and by.ndim == 2:
        parts = list(by.T)
    elif isinstance(by, list | tuple) and _lists_keys(by, table):
        parts = list(by)
    else:
        parts = [by if not isinstance(by, tuple) else list(by)]
    keys = []
    for number, part in enumerate(parts):
        if part is None or isinstance(part, Mapping | Set | Iterator) or callable(part):
            raise TypeError(f"by must have a label for each row, not be a {type(part).__name__}")
        if not _is_label(part):
            check_indexes(X=X, **aligned, by=part)
            name = getattr(part, "name", None)
            unnamed = f"group_{number}" if len(parts) > 1 else "group"
            keys.append((unnamed if name in (None, "") else name, part))
        elif table is None:
            raise TypeError(f"by is the name {part!r}, but X is not a table with named columns")
        elif part not in names:
            raise ValueError(
                f"by has {part!r}, which is not a column of X; the columns are {listing(names)}"
            )
        else:
            table.check_unique([part])
            keys.append((part, table.series(part)))
    columns = tuple(filter(_is_label, parts))
    return Keys(tuple(name for name, _ in keys), [values for _, values in keys], columns)


def _is_label(value: object) -> bool:
    return isinstance(value, str | bytes | tuple) or not hasattr(value, "__len__")


def _lists_keys(by: Any, table: "Table | None") -> bool:
    """Whether a list has keys, not a label for each row."""
    if not all(map(_is_label, by[:8])):
        return True
    if table is None or len(by) > len(table.names):
        return False
    return len(by) != table.n_rows or all(name in table.names for name in by)


def group_rows(
    keys: Keys, n_rows: int, allow_missing: bool, weights: NDArray[Any] | None = None
) -> Grouping:
    """Number the groups. With several keys, the labels are tuples. Weightless rows need none."""
    if not keys.values:
        raise ValueError("by is empty: it needs a label for each row, or the name of a column")
    groupings = []
    for name, values in zip(keys.names, keys.values, strict=True):
        what = f"by, key {name!r}," if len(keys.names) > 1 else "by"
        try:
            grouping = _group_by_one(values, what)
        except TypeError as error:
            raise TypeError(f"{what} must have labels of one kind, which sort: {error}") from None
        if len(grouping.codes) != n_rows:
            raise ValueError(f"X has {n_rows:,} rows, but {what} has {len(grouping.codes):,}")
        if not allow_missing and grouping.codes.min(initial=0) < 0:
            unlabelled = (grouping.codes < 0) & (weights is None or weights != 0)
            if unlabelled.any():
                raise ValueError(
                    f"{what} has a missing value in row {unlabelled.argmax()}: fill it, or "
                    'select with missing="drop" to leave out every row that has one'
                )
        groupings.append(grouping)
    return groupings[0] if len(groupings) == 1 else _crossed(groupings)


def _crossed(groupings: list[Grouping]) -> Grouping:
    codes, parts = groupings[0].codes, [groupings[0].labels]
    for inner, labels in groupings[1:]:
        pairs = codes * np.int64(len(labels)) + inner.astype(np.int64)
        pairs[(codes < 0) | (inner < 0)] = -1
        numbered, found = core.number_labels(pairs)
        codes, found = _sorted(numbered, found, found >= 0)
        outer, own = np.divmod(found, max(len(labels), 1))
        parts = [*(part[outer] for part in parts), labels[own]]
    tuples = zip(*map(labels_of, parts), strict=True)
    return Grouping(codes, np.fromiter(tuples, object, len(parts[0])))


def labels_of(index: NDArray[Any]) -> list[Any]:
    """Return Python's own values; but NumPy's times, which `tolist` may turn into integers."""
    labels: list[Any] = list(index) if index.dtype.kind in "Mm" else index.tolist()
    return labels


def _group_by_one(values: Any, what: str) -> Grouping:
    if isinstance(values, list):  # NumPy would turn 1 beside "a" into "1"
        values = np.fromiter(values, object, len(values))
    elif not isinstance(values, np.ndarray):
        values = _table_reader().series_labels(values)
        if isinstance(values, tuple):
            codes, levels, *_ = values.trimmed()  # type: ignore[attr-defined]
            return Grouping(codes, _narrowed(np.fromiter(levels, object, len(levels))))
    array = as_array(values, what)
    if array.ndim != 1:
        raise ValueError(f"{what} must have one label for each row, but has shape {array.shape}")
    if np.ma.is_masked(array) or array.dtype.kind in "VT":
        array = np.fromiter(array.tolist(), object, len(array))
    codes, found = core.number_labels(np.asarray(array))
    if found.dtype != object:
        return _sorted(codes, found, found == found)
    present = [label is not None and _equals_itself(label) for label in found]
    codes, found = _sorted(codes, found, np.array(present, bool))
    return Grouping(codes, _narrowed(found))


def _sorted(codes: NDArray[np.int32], found: NDArray[Any], present: NDArray[np.bool_]) -> Grouping:
    """Renumber by sorted label. Labels with other bytes may yet be equal, as 0.0 and -0.0 are."""
    new_code = np.full(len(found), -1, np.int32)
    labels, new_code[present] = np.unique(found[present], return_inverse=True)
    core.renumber(codes, new_code)
    return Grouping(codes, labels)


def _narrowed(labels: NDArray[np.object_]) -> NDArray[Any]:
    """Return numbers in their own dtype, where that keeps their values."""
    values = labels.tolist()
    if set(map(type, values)) in ({int}, {float}, {bool}):
        numbers = np.array(values)
        if type(numbers.item(0)) is type(values[0]):
            return numbers
    return labels
