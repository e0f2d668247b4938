"""What all tables of results share: labelled items, some of which may have failed."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, ClassVar, Generic, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from icsel._criteria import Criterion
from icsel._engine import core
from icsel._input import listing
from icsel._input._groups import labels_of
from icsel._results import _display
from icsel._results._chosen import frozen

_Model = TypeVar("_Model")

_ROWS_AT_EACH_END = 5


class Items(ABC, Generic[_Model]):
    """A record for each item. It is immutable, and pickles the attributes in `_STATE`."""

    _STATE: ClassVar[tuple[str, ...]]
    _HEADER: ClassVar[tuple[str, ...]]

    _records: NDArray[np.void]
    _criteria: Criterion | dict[int, Criterion] | None  # by n, where there was a function of it
    _index: NDArray[Any]
    _index_names: tuple[Hashable, ...]
    _failures: Mapping[int, str]

    @abstractmethod
    def _model(self, i: int) -> _Model:
        """Return an item that has not failed."""

    @abstractmethod
    def _cells(self, position: int) -> list[str]:
        """Describe such an item under `_HEADER`."""

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"this {type(self).__name__} is immutable: cannot set {name!r}")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"this {type(self).__name__} is immutable: cannot delete {name!r}")

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._STATE}

    def __len__(self) -> int:
        return len(self._records)

    def __iter__(self) -> Iterator[_Model | None]:
        return (None if i in self._failures else self.at(i) for i in range(len(self)))

    def __contains__(self, label: Hashable) -> bool:
        return self._position(label) >= 0

    def at(self, position: int) -> _Model:
        """Return the item at a position, which counts from the end if it is negative."""
        i = operator.index(position)
        if not -len(self) <= i < len(self):
            raise IndexError(f"position {i} is outside a table of {len(self):,} items")
        i %= len(self)
        if i in self._failures:
            raise ValueError(f"{self._name(i)} has no model: {self._failures[i]}")
        return self._model(i)

    def get(self, label: Hashable) -> _Model:
        """Return the item that has a label of `index`."""
        position = self._position(label)
        if position < 0:
            raise KeyError(f"no item has the label {label!r}; they are {listing(self._labels)}")
        return self.at(position)

    def _position(self, label: Any) -> int:
        """Return the position of a label, or -1."""
        if self._index.dtype.kind not in "Mm":
            return self._position_of_label.get(label, -1)
        # NumPy's times equal those of other units and libraries, but need not hash as they do.
        try:
            time = self._index.dtype.type(getattr(label, "asm8", label))
        except ValueError:
            return -1
        position = int(self._index.searchsorted(time))
        return position if position < len(self) and self._index[position] == time else -1

    @cached_property
    def _labels(self) -> list[Any]:
        return labels_of(self._index)

    @cached_property
    def _position_of_label(self) -> dict[Hashable, int]:
        return {label: position for position, label in enumerate(self._labels)}

    def _name(self, position: int) -> str:
        return name_item(self._index, self._index_names, position)

    def _fix_criteria(self, rows: str) -> None:
        """Replace a penalty function by its value for each number of rows in this field."""
        if isinstance(criterion := self._criteria, Criterion) and not criterion.is_fixed:
            sizes = np.unique(self._records[rows][self.ok]).tolist()
            vars(self)["_criteria"] = {round(n): criterion.at(round(n)) for n in sizes}

    def _criterion_for(self, n: int) -> Criterion | None:
        return self._criteria[n] if isinstance(self._criteria, dict) else self._criteria

    def _column(self, name: str, failed: object = np.nan, take: Any = None) -> NDArray[Any]:
        field = self._records[name]
        column = field.copy() if take is None else field.take(take, axis=1)
        column[list(self._failures)] = failed
        return frozen(column)

    @property
    def index(self) -> NDArray[Any]:
        """The label of each item."""
        return frozen(self._index.view())

    @cached_property
    def ok(self) -> NDArray[np.bool_]:
        """Whether each item has a model."""
        ok = np.ones(len(self), bool)
        ok[list(self._failures)] = False
        return frozen(ok)

    @cached_property
    def errors(self) -> Mapping[Hashable, str]:
        """Why each item that failed did, by its label."""
        labels = labels_of(self._index[list(self._failures)])
        return MappingProxyType(dict(zip(labels, self._failures.values(), strict=True)))

    @cached_property
    def method(self) -> NDArray[np.object_]:
        """The search that found each model."""
        return self._decoded(self._records["method"], core.METHODS)

    def _decoded(self, codes: NDArray[Any], values: Sequence[object]) -> NDArray[np.object_]:
        return frozen(np.array([*values, None])[np.where(self.ok, codes.astype(np.intp), -1)])

    def _frame(self, columns: Sequence[tuple[str, Any]], backend: str) -> Any:
        """Return a table of the labels, then the columns; a name that is taken gets underscores."""
        keys: dict[str, Any] = {}
        values: dict[str, Any] = {}

        def unused(name: str) -> str:
            return unused(name + "_") if name in values or name in keys else name

        for name, column in columns:
            values[unused(name)] = column
        parts: Any = [self._labels if self._index.dtype == object else self._index]
        if len(self._index_names) > 1:
            parts = map(list, zip(*self._labels, strict=True))
        for key, part in zip(self._index_names, parts, strict=True):
            keys[unused(str(key))] = part
        return _display.frame(keys | values, backend)

    def _title(self) -> str:
        return f"{type(self).__name__} of {len(self):,} item{'s' * (len(self) != 1)}"

    def _row(self, position: int) -> list[str]:
        (label,) = map(_display.printable, labels_of(self._index[position : position + 1]))
        if position in self._failures:
            return [label, *[""] * (len(self._HEADER) - 1), "(failed)"]
        return [label, *self._cells(position)]

    def _report(self) -> tuple[list[str], list[str], list[list[str]], list[str]]:
        """Return the lines above the table, its header and cells, and the lines below."""
        count, end = len(self), _ROWS_AT_EACH_END
        header = [", ".join(map(_display.printable, self._index_names)), *self._HEADER]
        if count > 2 * end + 1:
            last = range(count - end, count)
            cells = [*map(self._row, range(end)), ["..."] * len(header), *map(self._row, last)]
        else:
            cells = list(map(self._row, range(count)))
        below = [f"{len(self._failures):,} failed: see errors."] if self._failures else []
        return [self._title()], header, cells, below

    def _repr_html_(self) -> str:
        above, header, cells, below = self._report()
        return _display.html_block(above, _display.html_table(header, cells), below)

    def __repr__(self) -> str:
        above, header, cells, below = self._report()
        lines = _display.text_table(header[:-1], [row[:-1] for row in cells]).split("\n")
        rows = (f"{line}  {row[-1]}" for line, row in zip(lines, [header, *cells], strict=True))
        return "\n".join([*above, *rows, *below])


def name_item(index: NDArray[Any], index_names: tuple[Hashable, ...], position: int) -> str:
    """Name an item for a message, as in ``store 'Leeds'``."""
    (label,) = labels_of(index[position : position + 1])
    values = label if len(index_names) > 1 else (label,)
    return ", ".join(f"{name} {value!r}" for name, value in zip(index_names, values, strict=True))
