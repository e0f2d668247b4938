"""`select`: one problem, from the user's data to a Selection."""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from icsel._criteria import Criterion
from icsel._engine import core
from icsel._errors import BadValue
from icsel._global import BEST, Goal, search_globally
from icsel._input import Data, check_fits, is_dask, read
from icsel._options import (
    Labels,
    Search,
    check_criterion,
    check_effort,
    check_method,
    drops_missing,
    is_frequency,
    prepare,
)
from icsel._results import Selection, warn_capped
from icsel._threads import count_parts, reduce_rows, serial_blas

if TYPE_CHECKING:
    from icsel._streams import SufficientStats

Found = tuple[NDArray[np.void], NDArray[np.void]]  # the records, and the steps of a single one


def select(
    X: Any,
    y: Any,
    *,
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
    time_limit: float | None = None,
    progress: bool = False,
    n_threads: int | None = None,
) -> Selection:
    """Choose the terms of a linear regression by an information criterion.

    A term is a numeric or boolean column, a text or categorical column with all its dummies,
    or a group of columns. Its label is the column's name, its position in an array, or the
    group's label.

    Parameters
    ----------
    X : array_like or table
        A 2-D array of any real dtype and layout, a pandas, Polars or PyArrow table, or a Dask
        array or data frame.
    y : array_like or label
        The response, or the name of a column of `X`, which is then no candidate.
    criterion : str or Criterion, default "auto"
        "aic", "aicc", "bic", "mdl", "hq", "hqic", "ebic", "cp", or an object such as
        ``HQ(c=1.5)``. "auto" is BIC while the design has at most n/2 columns, and beyond
        that EBIC under a cap on the model's size.
    method : str, default "auto"
        "descending" (or "backward"), "forward", "stepwise", "global" (or "exhaustive"),
        "nested", "comparative", "reversed" or "adapted_reversed". "auto" is "descending"
        while the design has at most n/2 columns, and beyond that the best model on the
        forward and descending paths.
    fit_intercept : bool, default True
        Whether every model has a constant.
    keep : labels, optional
        Terms that every model has.
    feature_groups : sequence or mapping, optional
        A label for each column; columns with the same label form one term. A mapping from
        column to label may leave out the columns that stand alone.
    max_size : int, optional
        The most terms, kept ones included.
    start : "full" or labels, optional
        Where "stepwise" starts; by default at the empty model.
    population_gram : array_like, optional
        For "adapted_reversed": E[x x'], the constant first if there is an intercept.
    weights : array_like or label, optional
        A weight for each row, or the name of a column of `X`.
    weight_kind : {"precision", "frequency"}, default "precision"
        Precision weights are those of R's ``lm``; frequency weights repeat rows.
    missing : {"raise", "drop"}, default "raise"
        "drop" leaves out, for all models, each row with a NaN or null in X, y or weights.
    time_limit : float, optional
        Seconds after which "global" returns the best model so far.
    progress : bool, default False
        Whether "global" shows a progress bar.
    n_threads : int, optional
        The most threads; by default as many as BLAS is allowed.

    Returns
    -------
    Selection

    Warns
    -----
    CapWarning
        If the cap on the model's size may have decided the answer.
    TimeLimitWarning
        If "global" ran out of time before it had proved the answer.

    Examples
    --------
    >>> import icsel, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((200, 5))
    >>> y = 2 * X[:, 0] - X[:, 3] + rng.standard_normal(200)
    >>> icsel.select(X, y).selected
    (0, 3)
    """
    check_effort(time_limit, progress, n_threads)
    if is_dask(X):
        check_criterion(criterion)  # before the long pass
        check_method(method)
        stats = stats_of(X, y, weights, fit_intercept, feature_groups, weight_kind, missing)
        return stats.select(
            criterion=criterion,
            method=method,
            keep=keep,
            max_size=max_size,
            start=start,
            population_gram=population_gram,
            time_limit=time_limit,
            progress=progress,
            n_threads=n_threads,
        )
    data = read(X, y, weights, is_frequency(weight_kind), drops_missing(missing), feature_groups)
    layout = data.layout
    if layout.n_slots >= core.BLAS_FROM:
        check_fits(layout, data.n_rows)
    search = prepare(
        layout, criterion, method, fit_intercept, keep, max_size, start, population_gram
    )
    record, steps = search_data(data, search, time_limit, progress, n_threads)
    return Selection(record, steps, layout, search.criterion, search.fit_intercept, data.drop)


def stats_of(
    X: Any, y: Any, weights: Any, intercept: bool, groups: Any, weight_kind: str, missing: str
) -> "SufficientStats":
    """Reduce a Dask collection where it lies."""
    from icsel._streams import SufficientStats  # which searches by this module

    return SufficientStats._of_collection(X, y, weights, intercept, groups, weight_kind, missing)


def search_data(
    data: Data,
    search: Search,
    time_limit: float | None,
    progress: bool,
    n_threads: int | None,
    goal: Goal = BEST,
) -> Found:
    """Search rows, on threads if they are many, and name any bad value among them."""
    n_slots = data.layout.n_slots
    try:
        if n_slots < core.BLAS_FROM:
            return search_source(
                source_of(data, n_threads), search, time_limit, progress, n_threads, goal
            )
        with serial_blas:
            return search_source(
                source_of(data, n_threads), search, time_limit, progress, n_threads, goal
            )
    except BadValue as bad:
        raise data.explain(bad) from None
    except ValueError:
        if data.drop and (cause := data.explain_empty()):
            raise cause from None
        raise


def source_of(data: Data, n_threads: int | None) -> core.Rows | core.Factor:
    """Return the rows as they are, or their factor if they are many enough to split."""
    if count_parts(data.n_rows, data.layout.n_slots) == 1:
        return data.rows()
    return reduce_rows(data, n_threads)


def search_source(
    source: core.Rows | core.Factor,
    search: Search,
    time_limit: float | None,
    progress: bool,
    n_threads: int | None,
    goal: Goal = BEST,
) -> Found:
    """Run the search. From `core.BLAS_FROM` slots, the caller holds `serial_blas`."""
    if search.method == "global":
        records = search_globally(source, search.plan, goal, time_limit, progress, n_threads)
        return records, np.empty(0, core.STEP_DTYPE)
    found = core.select(source, search.plan)
    if found[0]["capped"][0]:
        warn_capped(found[0])
    return found
