"""The results of many searches, column by column."""

import operator
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, ClassVar, NoReturn

import numpy as np
from numpy.typing import NDArray

from icsel._criteria import Criterion, resolve
from icsel._engine import core
from icsel._input import Layout, listing
from icsel._input._groups import labels_of
from icsel._results import _display
from icsel._results._selection import Selection, _frozen

_ROWS_AT_EACH_END = 5


class SelectionTable:
    """Many chosen models, as arrays with one row for each item.

    It is immutable and picklable. `at`, `get` and iteration give an item as a `Selection`.
    There is no ``[]``, since an integer could be a position or a label. An item that failed
    under ``on_error="record"`` has NaN for its numbers, and iteration gives None for it.

    Examples
    --------
    >>> import icsel, numpy as np
    >>> X = np.random.default_rng(0).standard_normal((50, 3))
    >>> table = icsel.select_many(X, 2 * X[:, ::2])
    >>> table.coef.round(6)
    array([[2., 0., 0.],
           [0., 0., 2.]])
    >>> table.at(-1).selected
    (2,)
    """

    _STATE: ClassVar[tuple[str, ...]] = (
        *("_records", "_steps", "_layout", "_criteria", "_fit_intercept", "_allow_missing"),
        *("_index", "_index_names", "_failures", "_ranked"),
    )

    _records: NDArray[np.void]
    _steps: NDArray[np.void]
    _layout: Layout
    _criteria: Criterion | dict[int, Criterion] | None  # by n, where there was a function of it
    _fit_intercept: bool
    _allow_missing: bool
    _index: NDArray[Any]
    _index_names: tuple[Hashable, ...]
    _failures: Mapping[int, str]
    _ranked: bool

    def __init__(
        self,
        records: NDArray[np.void],
        steps: NDArray[np.void] | None,
        layout: Layout,
        criterion: Criterion | None,
        fit_intercept: bool,
        allow_missing: bool,
        *,
        index: NDArray[Any] | None = None,
        index_names: tuple[Hashable, ...] = ("item",),
        failures: Mapping[int, str] | None = None,
        ranked: bool = False,
    ) -> None:
        # `steps` has the items' paths end to end. With several `index_names`, labels are
        # tuples. `failures` has messages by position. `ranked` items compete on the same rows.
        vars(self).update(
            _records=records,
            _steps=np.empty(0, core.STEP_DTYPE) if steps is None else steps,
            _layout=layout,
            _criteria=criterion,
            _fit_intercept=fit_intercept,
            _allow_missing=allow_missing,
            _index=np.arange(len(records)) if index is None else index,
            _index_names=index_names,
            _failures=failures or {},
            _ranked=ranked,
        )
        if criterion and not criterion.is_fixed:
            sizes = np.unique(self.n[self.ok]).tolist()
            vars(self)["_criteria"] = {n: criterion.at(n) for n in sizes}

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"a SelectionTable is immutable: cannot set {name!r}")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"a SelectionTable is immutable: cannot delete {name!r}")

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._STATE}

    def __len__(self) -> int:
        return len(self._records)

    def __iter__(self) -> Iterator[Selection | None]:
        return (None if i in self._failures else self.at(i) for i in range(len(self)))

    def at(self, position: int) -> Selection:
        """Return the item at a position, which counts from the end if it is negative."""
        i = operator.index(position)
        if not -len(self) <= i < len(self):
            raise IndexError(f"position {i} is outside a table of {len(self):,} items")
        i %= len(self)
        if i in self._failures:
            raise ValueError(f"{self._name(i)} has no model: {self._failures[i]}")
        end = self._step_ends[i]
        return Selection(
            self._records[i : i + 1].copy(),
            self._steps[end - self._records["n_steps"][i] : end].copy(),
            self._layout,
            self._criterion_for(self.n[i]),
            self._fit_intercept,
            self._allow_missing,
            self._design,
        )

    def get(self, label: Hashable) -> Selection:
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

    @cached_property
    def _step_ends(self) -> NDArray[np.int64]:
        return np.cumsum(self._records["n_steps"])

    def _criterion_for(self, n: int) -> Criterion | None:
        return self._criteria[n] if isinstance(self._criteria, dict) else self._criteria

    def _column(self, name: str, failed: object = np.nan, take: Any = None) -> NDArray[Any]:
        field = self._records[name]
        column = field.copy() if take is None else field.take(take, axis=1)
        column[list(self._failures)] = failed
        return _frozen(column)

    @cached_property
    def _design(self) -> NDArray[np.intp]:
        """The slots that are design columns: of the levels in any item, all but the first."""
        in_design = np.ones(self._layout.n_slots, bool)
        for column in self._layout.levels:
            slots = self._layout.slots_of(column)
            occurs = (self._records["status"][self.ok, slots] != core.ABSENT).any(axis=0)
            occurs[occurs.argmax()] &= not self._fit_intercept
            in_design[slots] = occurs
        return np.flatnonzero(in_design)

    @property
    def index(self) -> NDArray[Any]:
        """The label of each item."""
        return _frozen(self._index.view())

    @property
    def terms(self) -> tuple[Hashable, ...]:
        """The labels of all the terms."""
        return self._layout.terms

    @cached_property
    def columns(self) -> tuple[Hashable, ...]:
        """The labels of the design columns, which are the columns of `coef`."""
        labels = self._layout.slot_labels
        return tuple([labels[slot] for slot in self._design.tolist()])

    @cached_property
    def ok(self) -> NDArray[np.bool_]:
        """Whether each item has a model."""
        ok = np.ones(len(self), bool)
        ok[list(self._failures)] = False
        return _frozen(ok)

    @cached_property
    def errors(self) -> Mapping[Hashable, str]:
        """Why each item that failed did, by its label."""
        labels = labels_of(self._index[list(self._failures)])
        return MappingProxyType(dict(zip(labels, self._failures.values(), strict=True)))

    @cached_property
    def support(self) -> NDArray[np.bool_]:
        """For each item and each candidate column of X, whether its term is in the model."""
        return self._column("selected", False, self._layout.term_of_column)

    @cached_property
    def coef(self) -> NDArray[np.float64]:
        """For each item, the coefficient of each design column; 0 where it is not in the model."""
        return self._column("coef", take=self._design)

    @cached_property
    def stderr(self) -> NDArray[np.float64]:
        """Standard errors that take each model as given; NaN where a column is not in it."""
        return self._column("stderr", take=self._design)

    @cached_property
    def intercept(self) -> NDArray[np.float64]:
        """Each model's constant; 0 if none was fitted."""
        return self._column("intercept")

    @cached_property
    def rss(self) -> NDArray[np.float64]:
        """Each model's weighted residual sum of squares."""
        return self._column("rss")

    @cached_property
    def ic(self) -> NDArray[np.float64]:
        """The criterion's value for each model."""
        return self._column("ic")

    @cached_property
    def gap(self) -> NDArray[np.float64]:
        """For the global search, how far each `ic` can be above its optimum; else NaN."""
        return self._column("gap")

    @cached_property
    def n(self) -> NDArray[np.int64]:
        """The rows that each item used, or the sum of their frequency weights; 0 if it failed."""
        return _frozen(self._column("n", 0).round().astype(np.int64))

    @cached_property
    def k(self) -> NDArray[np.int64]:
        """How many coefficients each model has, the intercept included; 0 if it failed."""
        return self._column("k", 0)

    @cached_property
    def criterion(self) -> NDArray[np.object_]:
        """Each item's criterion, with "auto" resolved. One that has a name equals that name."""
        if isinstance(self._criteria, dict):
            criteria = np.fromiter(map(self._criteria.get, self.n.tolist()), object, len(self))
            return _frozen(criteria)
        either = [resolve(self._criteria, wide) for wide in (False, True)]
        return self._decoded(self._records["wide"], either)

    @cached_property
    def method(self) -> NDArray[np.object_]:
        """The search that found each model."""
        return self._decoded(self._records["method"], core.METHODS)

    def _decoded(self, codes: NDArray[Any], values: Sequence[object]) -> NDArray[np.object_]:
        return _frozen(np.array([*values, None])[np.where(self.ok, codes.astype(np.intp), -1)])

    @cached_property
    def relative_weights(self) -> NDArray[np.float64]:
        """From `top_models`: exp(-ic / 2), normalised over the listed models only."""
        if not self._ranked:
            raise AttributeError("relative_weights compare the models that top_models lists")
        if not self.criterion[0].log_form:
            raise AttributeError(
                f"relative_weights need a criterion of the form n log(RSS / n) + penalty, such "
                f"as 'aic' or 'bic', not {self.criterion[0]}"
            )
        best = self.ic.min()
        with np.errstate(invalid="ignore"):  # AICc may be infinite for every model
            weights = np.where(self.ic == best, 1, np.exp((best - self.ic) / 2))
        return _frozen(weights / weights.sum())

    def to_frame(self, *, backend: str = "pandas") -> Any:
        """Return a row for each item: its label, its fit, and a ``coef_`` for each design column.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}, default "pandas"
            The library whose table is returned.
        """
        names = {value: str(value or "") for value in {*self.criterion, *self.method}}
        fit: dict[str, Any] = {"ok": self.ok}
        for name in ("criterion", "method"):
            fit[name] = [names[value] or None for value in getattr(self, name)]
        fit |= {name: getattr(self, name) for name in ("n", "k", "rss", "ic", "intercept")}

        def unused(name: str) -> str:
            return unused(name + "_") if name in fit or name in keys else name

        keys: dict[str, Any] = {}
        for label, coef in zip(self.columns, self.coef.T, strict=True):
            fit[unused(f"coef_{label}")] = coef
        parts: Any = [self._labels if self._index.dtype == object else self._index]
        if len(self._index_names) > 1:
            parts = map(list, zip(*self._labels, strict=True))
        for key, part in zip(self._index_names, parts, strict=True):
            keys[unused(str(key))] = part
        return _display.frame(keys | fit, backend)

    def _report(self) -> tuple[list[str], list[str], list[list[str]], list[str]]:
        """Return the lines above the table, its header and cells, and the lines below."""
        count, end = len(self), _ROWS_AT_EACH_END
        above = [f"SelectionTable of {count:,} item{'s' * (count != 1)}, {len(self.terms):,} terms"]
        header = [", ".join(map(_display.printable, self._index_names)), "n", "rss", "ic"]
        if count > 2 * end + 1:
            last = range(count - end, count)
            cells = [*map(self._cells, range(end)), ["..."] * 5, *map(self._cells, last)]
        else:
            cells = list(map(self._cells, range(count)))
        below = [f"{len(self._failures):,} failed: see errors."] if self._failures else []
        return above, [*header, "selected"], cells, below

    def _cells(self, position: int) -> list[str]:
        (label,) = map(_display.printable, labels_of(self._index[position : position + 1]))
        if position in self._failures:
            return [label, "", "", "", "(failed)"]
        record = self._records[position]
        selected = [self.terms[term] for term in np.flatnonzero(record["selected"])]
        numbers = f"{record['n']:.0f}", f"{record['rss']:.6g}", f"{record['ic']:.6g}"
        return [label, *numbers, _display.printable(listing(selected, 8))]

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
