"""The results of many searches, column by column."""

from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from icsel import _plots
from icsel._criteria import Criterion, resolve
from icsel._engine import core
from icsel._input import Layout, listing
from icsel._results import _display
from icsel._results._chosen import frozen
from icsel._results._items import Items
from icsel._results._selection import Selection

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class SelectionTable(Items[Selection]):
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
    _HEADER = ("n", "rss", "ic", "selected")

    _steps: NDArray[np.void]
    _layout: Layout
    _fit_intercept: bool
    _allow_missing: bool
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
        self._fix_criteria("n")

    def _model(self, i: int) -> Selection:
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

    @cached_property
    def _step_ends(self) -> NDArray[np.int64]:
        return np.cumsum(self._records["n_steps"])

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
    def terms(self) -> tuple[Hashable, ...]:
        """The labels of all the terms."""
        return self._layout.terms

    @cached_property
    def columns(self) -> tuple[Hashable, ...]:
        """The labels of the design columns, which are the columns of `coef`."""
        labels = self._layout.slot_labels
        return tuple([labels[slot] for slot in self._design.tolist()])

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
        return frozen(self._column("n", 0).round().astype(np.int64))

    @cached_property
    def k(self) -> NDArray[np.int64]:
        """How many coefficients each model has, the intercept included; 0 if it failed."""
        return self._column("k", 0)

    @cached_property
    def criterion(self) -> NDArray[np.object_]:
        """Each item's criterion, with "auto" resolved. One that has a name equals that name."""
        if isinstance(self._criteria, dict):
            criteria = np.fromiter(map(self._criteria.get, self.n.tolist()), object, len(self))
            return frozen(criteria)
        either = [resolve(self._criteria, wide) for wide in (False, True)]
        return self._decoded(self._records["wide"], either)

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
        return frozen(weights / weights.sum())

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
        coefs = zip(self.columns, self.coef.T, strict=True)
        return self._frame([*fit.items(), *((f"coef_{label}", c) for label, c in coefs)], backend)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw a grid that shows which terms each model has.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default a new figure that fits the labels.

        Returns
        -------
        matplotlib.axes.Axes
        """
        selected = self._records["selected"]
        name = ", ".join(map(str, self._index_names))
        if self._has_rivals():
            criterion = str(self.criterion[0])
            return _plots.draw_rivals(
                ax, selected, self.terms, self.ic, self._index, name, criterion
            )
        return _plots.draw_items(ax, selected, self.terms, self.ok, self._index, name)

    def _has_rivals(self) -> bool:
        """Whether the items are models of the same rows, whose criteria can be compared."""
        return self._ranked or self._index_names == ("size",)

    def _title(self) -> str:
        return f"{super()._title()}, {len(self.terms):,} terms"

    def _cells(self, position: int) -> list[str]:
        record = self._records[position]
        selected = [self.terms[term] for term in np.flatnonzero(record["selected"])]
        numbers = f"{record['n']:.0f}", f"{record['rss']:.6g}", f"{record['ic']:.6g}"
        return [*numbers, _display.printable(listing(selected, 8))]
