"""`select_rolling`: a model for each position of a moving window."""

from collections.abc import Hashable, Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from icsel._batches._driver import Effort, item_cost, solve_all, tabulate
from icsel._criteria import Criterion
from icsel._engine import core
from icsel._input import check_fits, read
from icsel._options import Labels, check_count, drops_missing, is_frequency, prepare
from icsel._results import SelectionTable


def select_rolling(
    X: Any,
    y: Any,
    window: int,
    *,
    step: int = 1,
    criterion: str | Criterion = "auto",
    method: str = "auto",
    fit_intercept: bool = True,
    keep: Labels = (),
    feature_groups: Iterable[Hashable] | None = None,
    max_size: int | None = None,
    start: Labels = None,
    population_gram: ArrayLike | None = None,
    weights: Any = None,
    weight_kind: str = "precision",
    missing: str = "raise",
    on_error: str = "raise",
    time_limit: float | None = None,
    progress: bool = False,
    n_threads: int | None = None,
) -> SelectionTable:
    """Choose a model for each window of consecutive rows.

    Each is the model that `select` gives on the window's rows. A long window costs little more
    than a short one, and an outlier or a gap affects only the windows that hold it.

    Parameters
    ----------
    X, y, weights
        As in `select`, with the rows in order.
    window : int
        The rows in a window, counted before any with missing values are dropped.
    step : int, default 1
        The rows from one window to the next. The first window starts at the first row.
    criterion, method, fit_intercept, keep, feature_groups, max_size, start, population_gram
        As in `select`, for each window.
    weight_kind, missing, time_limit
        As in `select`, for each window.
    on_error : {"raise", "record"}, default "raise"
        Whether a window that has no model is an error naming it, or is noted in the table's
        `ok` and `errors`.
    progress : bool, default False
        Whether a bar counts the windows.
    n_threads : int, optional
        The most threads; by default as many as BLAS is allowed. It changes no answer.

    Returns
    -------
    SelectionTable
        Its index is the position of each window's last row.

    Examples
    --------
    >>> import icsel, numpy as np
    >>> X = np.random.default_rng(0).standard_normal((200, 3))
    >>> y = np.where(np.arange(200) < 100, X[:, 0], X[:, 2])
    >>> table = icsel.select_rolling(X, y, 50)
    >>> table.get(99).selected, table.get(149).selected
    ((0,), (2,))
    """
    effort = Effort.of(on_error, time_limit, progress, n_threads)
    window, step = check_count("window", window, 1), check_count("step", step, 1)
    data = read(X, y, weights, is_frequency(weight_kind), drops_missing(missing), feature_groups)
    if window > data.n_rows:
        raise ValueError(f"window is {window:,} rows, but X has only {data.n_rows:,}")
    step = min(step, data.n_rows)
    check_fits(data.layout, window)
    search = prepare(
        data.layout, criterion, method, fit_intercept, keep, max_size, start, population_gram
    )
    last_rows = np.arange(window - 1, data.n_rows, step)
    windows = partial(core.Windows, search.plan, data.rows(), window, step)
    cost = item_cost(search, window, min(window, 32 * step))
    solved = solve_all(windows, search.plan.dtype, len(last_rows), cost, effort)
    return tabulate(SelectionTable, solved, data, search, effort, last_rows, ("last_row",))
