"""The autoregressions of many series, column by column."""

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from icsel import _plots
from icsel._ar._selection import ARSelection, forecast
from icsel._criteria import Criterion
from icsel._input import listing
from icsel._results._items import Items

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class ARTable(Items[ARSelection]):
    """Many autoregressions, as arrays with one row for each series.

    It is immutable and picklable. `at`, `get` and iteration give a series's `ARSelection`. One
    that failed under ``on_error="record"`` has order -1 and NaN for its numbers, and iteration
    gives None for it.

    Attributes
    ----------
    estimator : {"yule_walker", "ols"}

    Examples
    --------
    >>> import icsel
    >>> table = icsel.select_ar_many({"up": range(12), "flat": [5] * 9}, estimator="ols")
    >>> table.get("up").order
    1
    >>> table.forecast(2).round(6)
    array([[12., 13.],
           [ 5.,  5.]])
    """

    _STATE = ("_records", "_criteria", "estimator", "_index", "_failures")
    _HEADER = ("n", "order", "sigma2", "lags")
    _index_names = ("series",)
    estimator: str

    def __init__(
        self,
        records: NDArray[np.void],
        criterion: Criterion | None,
        estimator: str,
        index: NDArray[Any],
        failures: Mapping[int, str],
    ) -> None:
        state = records, criterion, estimator, index, failures
        vars(self).update(zip(self._STATE, state, strict=True))
        self._fix_criteria("n_compared")

    def _model(self, i: int) -> ARSelection:
        criterion = self._criterion_for(self._records["n_compared"][i])
        return ARSelection(self._records[i : i + 1].copy(), criterion, self.estimator)

    @cached_property
    def order(self) -> NDArray[np.int64]:
        """The highest lag in each model."""
        return self._column("order", -1)

    @cached_property
    def max_order(self) -> NDArray[np.int64]:
        """The highest lag tried for each series."""
        return self._column("max_order", -1)

    @cached_property
    def support(self) -> NDArray[np.bool_]:
        """For each series, whether each lag from 1 to the highest `order` is in its model."""
        return self._column("selected", False, np.arange(self.order.max()))

    @cached_property
    def coef(self) -> NDArray[np.float64]:
        """The coefficients of those lags; 0 where a lag is not in the model."""
        return self._column("coef", take=np.arange(self.order.max()))

    @cached_property
    def stderr(self) -> NDArray[np.float64]:
        """Their standard errors; NaN where a lag is not in the model."""
        return self._column("stderr", take=np.arange(self.order.max()))

    @cached_property
    def mean(self) -> NDArray[np.float64]:
        """The mean of each series."""
        return self._column("mean")

    @cached_property
    def intercept(self) -> NDArray[np.float64]:
        """Each model's constant."""
        return self._column("intercept")

    @cached_property
    def sigma2(self) -> NDArray[np.float64]:
        """Each model's noise variance."""
        return self._column("sigma2")

    @cached_property
    def n(self) -> NDArray[np.int64]:
        """The values in each series that are not missing; 0 if it failed."""
        return self._column("n", 0)

    @cached_property
    def ic(self) -> NDArray[np.float64]:
        """The criterion's value for each model."""
        return self._column("ic")

    @cached_property
    def ic_by_order(self) -> NDArray[np.float64]:
        """The criterion at each order from 0; NaN beyond a series's `max_order`."""
        return self._column("ic_by_order", take=np.arange(self.max_order.max() + 1))

    @cached_property
    def pacf(self) -> NDArray[np.float64]:
        """The partial autocorrelations from lag 1; NaN beyond a series's `max_order`."""
        return self._column("pacf", take=np.arange(self.max_order.max()))

    @cached_property
    def exact_fit(self) -> NDArray[np.bool_]:
        """Whether each model's residuals are zero to rounding."""
        return self._column("exact_fit", False)

    def forecast(self, steps: int = 1) -> NDArray[np.float64]:
        """Predict the next `steps` values of each series: a row for each series."""
        return np.where(self.ok[:, None], forecast(self._records, steps).T, np.nan)

    def to_frame(self, *, backend: str = "pandas") -> Any:
        """Return a row for each series: its label, its fit, and a ``coef_`` for each lag.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}, default "pandas"
            The library whose table is returned.
        """
        names = "ok", "n", "order", "sigma2", "ic", "mean", "intercept"
        columns = [(name, getattr(self, name)) for name in names]
        columns += [(f"coef_{lag}", coef) for lag, coef in enumerate(self.coef.T, 1)]
        return self._frame(columns, backend)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw how many series have each order.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default a new figure.

        Returns
        -------
        matplotlib.axes.Axes
        """
        return _plots.draw_order_counts(ax, self.order[self.ok], len(self._failures))

    def _cells(self, position: int) -> list[str]:
        model = self._model(position)
        return [str(model.n), str(model.order), f"{model.sigma2:.6g}", listing(model.lags, 8)]
