"""The autoregression chosen for one series."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from icsel import _plots
from icsel._criteria import Criterion
from icsel._input import listing
from icsel._options import check_count
from icsel._results import _display
from icsel._results._chosen import ChosenModel, Report, frozen

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MEMBERS = (
    *("criterion", "method", "estimator", "order", "max_order", "lags", "coef", "stderr", "mean"),
    *("intercept", "sigma2", "n", "ic", "ic_by_order", "pacf", "exact_fit", "optimal", "gap"),
)


class ARSelection(ChosenModel):
    """The model x[t] = intercept + coef[0] x[t - 1] + ... + noise, as `select_ar` returns it.

    It is immutable and picklable, and keeps only the last `order` values of the series.

    Attributes
    ----------
    estimator : {"yule_walker", "ols"}

    Examples
    --------
    >>> import icsel
    >>> model = icsel.select_ar([2.0**t for t in range(12)], estimator="ols")
    >>> model.order, model.exact_fit, model.forecast(2).round(6)
    (1, True, array([4096., 8192.]))
    """

    estimator: str

    def __init__(
        self, records: NDArray[np.void], criterion: Criterion | None, estimator: str
    ) -> None:
        own = self.__dict__
        own["_records"] = records  # an array of one
        own["_criterion"] = criterion and criterion.at(int(records["n_compared"][0]))
        own["estimator"] = estimator

    def _vector(self, name: str, length: int) -> NDArray[np.float64]:
        return frozen(self._field(name)[:length].copy())

    @property
    def order(self) -> int:
        """The highest lag in the model, or 0."""
        return int(self._field("order"))

    @property
    def max_order(self) -> int:
        """K, the highest lag tried."""
        return int(self._field("max_order"))

    @property
    def lags(self) -> tuple[int, ...]:
        """The lags in the model, in rising order."""
        return tuple((self._field("selected").nonzero()[0] + 1).tolist())

    @property
    def coef(self) -> NDArray[np.float64]:
        """The coefficients of lags 1 to `order`; 0 where a lag is not in the model."""
        return self._vector("coef", self.order)

    @property
    def stderr(self) -> NDArray[np.float64]:
        """Their standard errors, which take the model as given; NaN where a lag is not in it."""
        return self._vector("stderr", self.order)

    @property
    def mean(self) -> float:
        """The mean of the series."""
        return float(self._field("mean"))

    @property
    def intercept(self) -> float:
        """The constant. For Yule-Walker it is ``mean * (1 - coef.sum())``."""
        return float(self._field("intercept"))

    @property
    def sigma2(self) -> float:
        """The noise variance: Yule-Walker's, or for "ols" the refit's RSS over its points."""
        return float(self._field("sigma2"))

    @property
    def n(self) -> int:
        """The number of values in the series that are not missing."""
        return int(self._field("n"))

    @property
    def ic(self) -> float:
        """The criterion's value, on the points where the models were compared."""
        return float(self._field("ic"))

    @property
    def ic_by_order(self) -> NDArray[np.float64]:
        """The criterion of the model with all lags up to p, for p from 0 to `max_order`."""
        return self._vector("ic_by_order", self.max_order + 1)

    @property
    def pacf(self) -> NDArray[np.float64]:
        """The partial autocorrelations at lags 1 to `max_order`.

        For "ols" they are the partial correlations on the points where the models were compared.
        """
        return self._vector("pacf", self.max_order)

    @property
    def exact_fit(self) -> bool:
        """Whether the residuals are zero to rounding; `sigma2` then stands for that threshold."""
        return bool(self._field("exact_fit"))

    def forecast(self, steps: int = 1) -> NDArray[np.float64]:
        """Predict the next `steps` values after the end of the series.

        Any missing values near the end are first predicted from those before them.
        """
        forecasts: NDArray[np.float64] = forecast(self._records, steps)[:, 0]
        return forecasts

    def to_frame(self, *, backend: str = "pandas") -> Any:
        """Return a row for each lag in the model: its lag, coef and stderr.

        Parameters
        ----------
        backend : {"pandas", "polars", "pyarrow"}, default "pandas"
            The library whose table is returned.
        """
        lags = np.array(self.lags, np.int64)
        columns = {"lag": lags, "coef": self.coef[lags - 1], "stderr": self.stderr[lags - 1]}
        return _display.frame(columns, backend)

    def to_dict(self) -> dict[str, Any]:
        """Return every member in JSON's own types, with None for NaN."""
        return {name: _display.plain(getattr(self, name)) for name in _MEMBERS}

    def _report(self) -> Report:
        estimator = "least squares" if self.estimator == "ols" else "Yule-Walker"
        above = [
            f"AR({self.order}) by {estimator}: {len(self.lags)} of {self.max_order} lags, "
            f"chosen by {self.criterion} and the {self.method} search",
            f"n = {self.n}, mean = {self.mean:.6g}, sigma2 = {self.sigma2:.6g}, "
            f"criterion = {self.ic:.6g}",
        ]
        coef, stderr = self.coef, self.stderr
        cells = [["(Intercept)", f"{self.intercept:.6g}", ""]]
        cells += [[f"lag {j}", f"{coef[j - 1]:.6g}", f"{stderr[j - 1]:.4g}"] for j in self.lags]
        below = []
        if self.exact_fit:
            below.append("The fit is exact: the residuals are zero to rounding.")
        elif 0 < self.order == self.max_order:
            below.append("The order is the highest tried: a larger max_order may do better.")
        return above, cells, below

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the criterion by order, with the partial autocorrelations on a twin axis.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw; by default a new figure.

        Returns
        -------
        matplotlib.axes.Axes
        """
        title = f"AR({self.order})"
        if len(self.lags) < self.order:
            title += f" with the lags {listing(self.lags, 8)}"
        return _plots.draw_orders(
            ax, self.ic_by_order, self.pacf, self.n, self.order, self.ic, str(self.criterion), title
        )

    def __repr__(self) -> str:
        return (
            f"<ARSelection of order {self.order}, lags {listing(self.lags)}, by {self.criterion}, "
            f"{self.estimator}: n={self.n}, sigma2={self.sigma2:.6g}>"
        )


def forecast(records: NDArray[np.void], steps: int) -> NDArray[np.float64]:
    """Return a row for each step ahead, and a column for each record."""
    steps, order = check_count("steps", steps, 0), records["order"].max()
    values = np.empty((order + steps, len(records)))
    values[:order] = records["recent"][:, :order].T[::-1]
    coef, intercept = records["coef"][:, :order].T[::-1].copy(), records["intercept"]
    for t in range(steps):
        values[order + t] = intercept + (coef * values[t : order + t]).sum(axis=0)
    return values[order:]
