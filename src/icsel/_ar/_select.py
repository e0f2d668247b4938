"""`select_ar` and `select_ar_many`: one series is a batch of one."""

import math
import sys
from collections.abc import Iterator
from functools import lru_cache, partial
from numbers import Integral
from typing import Any

from icsel._ar._read import explain, read_many_series, read_series
from icsel._ar._selection import ARSelection
from icsel._ar._table import ARTable
from icsel._batches._driver import Effort, settle, solve_all
from icsel._criteria import Criterion
from icsel._engine import core
from icsel._errors import BadValue
from icsel._input import Layout, check_fits
from icsel._options import (
    Labels,
    as_labels,
    check_choice,
    check_count,
    check_criterion,
    check_effort,
    check_method,
    drops_missing,
    prepare,
)
from icsel._results import warn_capped, warn_unproven
from icsel._threads import serial_blas


def select_ar(
    x: Any,
    *,
    max_order: int | None = None,
    criterion: str | Criterion = "bic",
    estimator: str = "yule_walker",
    method: str = "nested",
    keep: Labels = (),
    max_size: int | None = None,
    start: Labels = None,
    missing: str = "raise",
    time_limit: float | None = None,
) -> ARSelection:
    """Choose the order of an autoregression, or a subset of its lags.

    Parameters
    ----------
    x : array_like
        The series, oldest first and evenly spaced: an array, a list, or a pandas, Polars or
        PyArrow series.
    max_order : int, optional
        K, the highest lag tried. By default 10 log10(n), but less than n, and for "ols" low
        enough to leave three points for each coefficient.
    criterion : str or Criterion, default "bic"
        As in `select`.
    estimator : {"yule_walker", "ols"}, default "yule_walker"
        "yule_walker" is R's ``ar.yw``. "ols" is statsmodels' ``ar_select_order``: least squares
        with an intercept, compared on the last n - K points, and refitted on all that have the
        chosen lags.
    method : str, default "nested"
        "nested" chooses the lags 1 to p. Any other search of `select` chooses a subset.
    keep, max_size, start, time_limit
        As in `select`; each lag is a term, labelled by its number.
    missing : {"raise", "drop"}, default "raise"
        "drop" leaves out missing values at either end. With "ols" it also leaves out each
        point whose lags touch a gap; the two sides of a gap are never joined.

    Returns
    -------
    ARSelection

    Examples
    --------
    >>> import icsel, numpy as np, scipy.signal
    >>> noise = np.random.default_rng(0).standard_normal(2000)
    >>> model = icsel.select_ar(scipy.signal.lfilter([1], [1, -0.6, 0.3], noise))
    >>> model.order, model.coef.round(1)
    (2, array([ 0.6, -0.3]))
    """
    check_effort(time_limit, False, None)
    options = _Options(max_order, criterion, estimator, method, keep, max_size, start, missing)
    batch = options.new_batch(core.SeriesList((read_series(x),)))
    records = batch.new_records()
    seconds = math.inf if time_limit is None else time_limit
    if batch.width < core.BLAS_FROM:
        _, errors = batch.solve(records, 0, 1, False, seconds)
    else:
        with serial_blas:
            _, errors = batch.solve(records, 0, 1, False, seconds)
    for error in errors.values():
        raise explain(error) if isinstance(error, BadValue) else error
    if options.method != "nested" or options.criterion is None:
        warn_capped(records)
        warn_unproven(records)
    return ARSelection(records, options.criterion, options.estimator)


def select_ar_many(
    series: Any,
    *,
    max_order: int | None = None,
    criterion: str | Criterion = "bic",
    estimator: str = "yule_walker",
    method: str = "nested",
    keep: Labels = (),
    max_size: int | None = None,
    start: Labels = None,
    missing: str = "raise",
    on_error: str = "raise",
    time_limit: float | None = None,
    progress: bool = False,
    n_threads: int | None = None,
) -> ARTable:
    """Choose an autoregression for each of many series, as `select_ar` would.

    Parameters
    ----------
    series : array_like, table, list or dict
        The columns of a 2-D array or a table; or series of any lengths, in a list, a dict, a
        pandas ``groupby``, or a pandas or Polars column of lists.
    max_order, criterion, estimator, method, keep, max_size, start, missing, time_limit
        As in `select_ar`, for each series.
    on_error : {"raise", "record"}, default "raise"
        Whether a series that has no model is an error naming it, or is noted in the table's
        `ok` and `errors`.
    progress : bool, default False
        Whether a bar counts the series.
    n_threads : int, optional
        The most threads; by default as many as BLAS is allowed. It changes no answer.

    Returns
    -------
    ARTable
        Its index has the columns' names, the keys of the dict or groups, or else the positions.

    Examples
    --------
    >>> import icsel, numpy as np
    >>> noise = np.random.default_rng(0).standard_normal(500)
    >>> icsel.select_ar_many({"noise": noise, "walk": noise.cumsum()}, estimator="ols").order
    array([0, 1])
    """
    effort = Effort.of(on_error, time_limit, progress, n_threads)
    options = _Options(max_order, criterion, estimator, method, keep, max_size, start, missing)
    index, panels = read_many_series(series)
    items = core.SeriesList(panels)
    first = options.new_batch(items)
    options.plan_for(first.width)  # a bad option is no failure of one series
    searching = 0 if (options.method, options.estimator) == ("nested", "yule_walker") else 40
    cost = 500 + items.lengths * (2 + first.width / 16) + (1 + searching) * first.width**2
    solved = solve_all(partial(options.new_batch, items), first.dtype, len(index), cost, effort)
    failures = settle(solved, explain, effort, index, ("series",))
    return ARTable(solved.records, options.criterion, options.estimator, index, failures)


class _Options:
    """The checked options. The engine asks for a plan once it knows a series's K."""

    def __init__(
        self,
        max_order: int | None,
        criterion: str | Criterion,
        estimator: str,
        method: str,
        keep: Labels,
        max_size: int | None,
        start: Labels,
        missing: str,
    ) -> None:
        if max_order is not None:
            max_order = min(check_count("max_order", max_order, 0), sys.maxsize)
        self.criterion = check_criterion(criterion)
        self.estimator = check_choice("estimator", estimator, ("yule_walker", "ols"))
        self.method = check_method(method)
        self._max_order, self._drop = max_order, drops_missing(missing)
        keep = tuple(keep) if isinstance(keep, Iterator) else keep  # each K reads them again
        start = tuple(start) if isinstance(start, Iterator) else start
        self._search = criterion, method, self.estimator == "ols", keep, max_size, start
        self._named = {"keep": keep, "start": start}

    def plan_for(self, max_order: int) -> core.Plan:
        layout = _lag_layout(max_order)
        try:
            return prepare(layout, *self._search).plan
        except ValueError:
            for name, given in self._named.items():
                for lag in as_labels(name, given, layout):
                    if isinstance(lag, Integral) and int(lag) > max_order:
                        raise ValueError(
                            f"{name} has lag {lag}, but the highest lag tried is {max_order}: "
                            "raise max_order"
                        ) from None
            raise

    def new_batch(self, items: core.SeriesList) -> core.Autoregressions:
        least_squares = self.estimator == "ols"
        return core.Autoregressions(
            items, self.plan_for, self._max_order, least_squares, self._drop
        )


@lru_cache(maxsize=64)
def _lag_layout(max_order: int) -> Layout:
    layout = Layout(range(1, max_order + 1))
    try:
        check_fits(layout)
    except ValueError as error:
        raise ValueError(f"lower max_order: {str(error).partition(';')[0]}") from None
    return layout
