"""The result of one search."""

import math
from collections.abc import Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from icsel import _plots
from icsel._criteria import Criterion
from icsel._engine import core
from icsel._input import Layout, listing
from icsel._results import _display
from icsel._results._chosen import ChosenModel, Report, frozen
from icsel._results._predict import Predictor, take_columns

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_INTERCEPT = "(Intercept)"
_MEMBERS = (
    *("criterion", "method", "selected", "support", "columns", "coef", "stderr", "intercept"),
    *("intercept_stderr", "n", "k", "rss", "sigma2", "r2", "loglik", "ic", "n_evaluated"),
    *("dropped", "exact_fit", "optimal", "gap"),
)


class Step(NamedTuple):
    """One move of a stepping search, with the RSS and the criterion's value after it."""

    action: str
    term: Hashable
    rss: float
    ic: float


class Selection(ChosenModel):
    """A chosen model and its least-squares fit, as `select` returns it.

    It is immutable and picklable, and holds nothing that grows with the number of rows.

    Examples
    --------
    >>> import icsel, numpy as np
    >>> X = np.random.default_rng(0).standard_normal((50, 3))
    >>> model = icsel.select(X, 1 + 2 * X[:, 1])
    >>> model.selected, model.exact_fit
    ((1,), True)
    >>> model.predict([[0, 10, 0]]).round(6)
    array([21.])
    """

    _steps: NDArray[np.void]
    _layout: Layout
    _fit_intercept: bool
    _allow_missing: bool
    _batch_design: NDArray[np.intp] | None

    def __init__(
        self,
        records: NDArray[np.void],
        steps: NDArray[np.void],
        layout: Layout,
        criterion: Criterion | None,
        fit_intercept: bool,
        allow_missing: bool,
        design: NDArray[np.intp] | None = None,
    ) -> None:
        # `records` is an array of one; `design` lists the slots that are a whole batch's columns.
        own = self.__dict__
        own["_records"] = records
        own["_steps"] = steps
        own["_layout"] = layout
        own["_criterion"] = criterion and criterion.at(round(records["n"][0]))
        own["_fit_intercept"] = fit_intercept
        own["_allow_missing"] = allow_missing
        own["_batch_design"] = design

    def __reduce__(self) -> tuple[Any, ...]:
        options = self._criterion, self._fit_intercept, self._allow_missing, self._batch_design
        return Selection, (self._records, self._steps, self._layout, *options)

    @property
    def terms(self) -> tuple[Hashable, ...]:
        """The labels of all the terms, chosen or not."""
        return self._layout.terms

    @cached_property
    def selected(self) -> tuple[Hashable, ...]:
        """The labels of the model's terms, kept ones included, in input order."""
        terms = self.terms
        return tuple([terms[term] for term in self._field("selected").nonzero()[0].tolist()])

    @cached_property
    def support(self) -> NDArray[np.bool_]:
        """For each candidate column of X, whether its term is in the model."""
        return frozen(self._field("selected")[self._layout.term_of_column].astype(bool))

    @cached_property
    def _design(self) -> NDArray[np.intp]:
        """The slots that are design columns: all but baselines and levels that do not occur."""
        if self._batch_design is not None:
            return self._batch_design
        if not self._layout.levels:
            return np.arange(self._layout.n_slots)
        status = self._field("status")
        return np.flatnonzero((status != core.BASELINE) & (status != core.ABSENT))

    @cached_property
    def columns(self) -> tuple[Hashable, ...]:
        """The label of each design column, such as ``"region[West]"`` for a dummy."""
        labels = self._layout.slot_labels
        return tuple([labels[slot] for slot in self._design.tolist()])

    @cached_property
    def coef(self) -> NDArray[np.float64]:
        """The coefficient of each design column; 0 where it is not in the model."""
        return frozen(self._field("coef")[self._design])

    @cached_property
    def stderr(self) -> NDArray[np.float64]:
        """Standard errors that take the model as given; NaN where a column is not in it."""
        return frozen(self._field("stderr")[self._design])

    @property
    def intercept(self) -> float:
        """The constant; 0 if none was fitted."""
        return float(self._field("intercept"))

    @property
    def intercept_stderr(self) -> float:
        """The constant's standard error; NaN if none was fitted."""
        return float(self._field("intercept_stderr"))

    @property
    def n(self) -> int:
        """The number of rows used, or the sum of their frequency weights."""
        return round(float(self._field("n")))

    @property
    def k(self) -> int:
        """The number of coefficients fitted, the intercept included."""
        return int(self._field("k"))

    @property
    def rss(self) -> float:
        """The weighted residual sum of squares."""
        return float(self._field("rss"))

    @property
    def sigma2(self) -> float:
        """The residual variance, RSS / (n - k)."""
        return self.rss / (self.n - self.k) if self.n > self.k else math.nan

    @property
    def r2(self) -> float:
        """1 - RSS / TSS. Without an intercept the TSS is not centred, as in R."""
        return 1.0 if self.exact_fit else max(0.0, 1 - self.rss / float(self._field("tss")))

    @property
    def loglik(self) -> float:
        """The Gaussian log-likelihood, as R's ``logLik``."""
        deviance = self.n * (math.log(2 * math.pi / self.n) + 1 + math.log(self.rss))
        return (float(self._field("log_weights")) - deviance) / 2

    @property
    def ic(self) -> float:
        """The criterion's value."""
        return float(self._field("ic"))

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """The moves of a stepping search, in order; empty for other searches."""
        return tuple(
            Step("add" if added else "drop", self.terms[term], rss, ic)
            for term, added, rss, ic in self._steps[["term", "added", "rss", "ic"]].tolist()
        )

    @property
    def n_evaluated(self) -> int:
        """How many values of the criterion the search compared."""
        return int(self._field("n_evaluated"))

    @property
    def dropped(self) -> dict[Hashable, str]:
        """Why each design column that was set aside was: ``"constant"`` or ``"aliased"``."""
        layout, status = self._layout, self._field("status")
        # The last two are design columns only in a batch, where other items have those levels.
        reasons = {core.CONSTANT: "constant", core.ALIASED: "aliased"}
        reasons |= {core.ABSENT: "constant", core.BASELINE: "aliased"}
        codes = zip(self.columns, status[self._design].tolist(), strict=True)
        dropped = {label: reasons[code] for label, code in codes if code in reasons}
        for column in sorted(layout.levels.keys() - set(layout.column_of_slot[self._design])):
            dropped[layout.names[column]] = "constant"  # its only level is the baseline
        return dropped

    @property
    def exact_fit(self) -> bool:
        """Whether the RSS is zero to rounding; it is then reported as that threshold."""
        return bool(self._field("exact_fit"))

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self._records[0], self._layout, self._allow_missing)

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Predict y for new rows.

        Parameters
        ----------
        X : array_like or table
            A table is matched by column name, and needs only the selected columns. An array
            has all the candidate columns, in order.

        Returns
        -------
        numpy.ndarray
            A value for each row. A missing value in a column that the model uses gives NaN
            if the model was selected with ``missing="drop"``, and is otherwise an error.
        """
        return self._predictor(X)

    def transform(self, X: Any) -> Any:
        """Return the selected columns of `X`, matched as in `predict`, in a container like it."""
        return take_columns(X, self._layout, np.flatnonzero(self.support).tolist())

    def _coefficients(self) -> list[tuple[str, str, float, float]]:
        """List the column, term, value and standard error of each fitted coefficient."""
        layout, coef, stderr = self._layout, self._field("coef"), self._field("stderr")
        rows = [(_INTERCEPT, _INTERCEPT, self.intercept, self.intercept_stderr)]
        return rows[: self._fit_intercept] + [
            (
                str(layout.slot_labels[j]),
                str(self.terms[layout.term_of_slot[j]]),
                coef[j],
                stderr[j],
            )
            for j in np.flatnonzero(self._field("status") == core.FITTED)
        ]

    def to_frame(self, *, backend: str = "pandas") -> Any:
        """Return a row for each fitted coefficient: its column, term, coef and stderr.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}, default "pandas"
            The library whose table is returned.
        """
        rows = self._coefficients()
        kinds = {"column": str, "term": str, "coef": float, "stderr": float}
        columns: dict[str, NDArray[Any]] = {
            name: np.array([row[i] for row in rows], kind)
            for i, (name, kind) in enumerate(kinds.items())
        }
        return _display.frame(columns, backend)

    def to_dict(self) -> dict[str, Any]:
        """Return every member in JSON's own types, with None for NaN."""
        members = {name: getattr(self, name) for name in _MEMBERS}
        members["steps"] = [step._asdict() for step in self.steps]
        return {name: _display.plain(value) for name, value in members.items()}

    def _report(self) -> Report:
        above = [
            f"{len(self.selected)} of {len(self.terms)} terms, "
            f"chosen by {self.criterion} and the {self.method} search",
            f"n = {self.n}, RSS = {self.rss:.6g}, R2 = {self.r2:.4f}, "
            f"log-likelihood = {self.loglik:.6g}, criterion = {self.ic:.6g}",
        ]
        cells = [
            [_display.printable(column), f"{coef:.6g}", f"{stderr:.4g}"]
            for column, _, coef, stderr in self._coefficients()
        ]
        below, dropped = [], self.dropped
        for reason in ("constant", "aliased"):
            if labels := [label for label in dropped if dropped[label] == reason]:
                below.append(f"Set aside as {reason}: {listing(labels)}.")
        if self.exact_fit:
            below.append("The fit is exact: the RSS is zero to rounding.")
        if self._field("capped"):
            below.append("The cap on the model's size may have decided the answer.")
        return above, cells, below

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the criterion along the path, or the coefficients if the search took no steps.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default a new figure that fits the labels.

        Returns
        -------
        matplotlib.axes.Axes
        """
        title = f"{len(self.selected)} of {len(self.terms)} terms, by the {self.method} search"
        if self.steps:
            start = self._field("start_ic")
            return _plots.draw_path(ax, start, self.steps, str(self.criterion), title)
        rows = self._coefficients()[self._fit_intercept :]
        ratios = [coef / stderr for _, _, coef, stderr in rows]
        return _plots.draw_coefficients(ax, [row[0] for row in rows], ratios, title)

    def __repr__(self) -> str:
        return (
            f"<Selection of {listing(self.selected)} by {self.criterion}, {self.method}: "
            f"n={self.n}, r2={self.r2:.4f}, ic={self.ic:.6g}>"
        )
