"""`top_models` and `best_per_size`: many models of one problem, from one global search."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from icsel._criteria import Criterion
from icsel._global import Goal
from icsel._input import Layout, is_dask, read
from icsel._options import (
    Labels,
    Search,
    check_count,
    check_effort,
    drops_missing,
    is_frequency,
    prepare,
)
from icsel._results import SelectionTable
from icsel._select import search_data, stats_of

_MOST_MODELS = 100_000

EACH_SIZE = Goal(by_terms=True)


def top_models(
    X: Any,
    y: Any,
    count: int = 10,
    *,
    criterion: str | Criterion = "auto",
    fit_intercept: bool = True,
    keep: Labels = (),
    feature_groups: Iterable[Hashable] | None = None,
    max_size: int | None = None,
    weights: Any = None,
    weight_kind: str = "precision",
    missing: str = "raise",
    time_limit: float | None = None,
    progress: bool = False,
    n_threads: int | None = None,
) -> SelectionTable:
    """Find the `count` sets of terms with the lowest criterion, exactly.

    A set with a term that adds no rank to the others is the same fit as one without it, and
    is not listed. The arguments not described here are those of `select`.

    Parameters
    ----------
    count : int, default 10
        How many models, at most 100,000. The table is shorter if there are fewer.

    Returns
    -------
    SelectionTable
        Best first, indexed by rank from 0.

    Examples
    --------
    >>> import icsel, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((200, 5))
    >>> y = 2 * X[:, 0] - X[:, 3] + rng.standard_normal(200)
    >>> table = icsel.top_models(X, y, 3)
    >>> len(table), table.at(0).selected
    (3, (0, 3))
    """
    return _rank(
        top(count), X, y, criterion, fit_intercept, keep, feature_groups, max_size,
        weights, weight_kind, missing, time_limit, progress, n_threads,
    )  # fmt: skip


def best_per_size(
    X: Any,
    y: Any,
    *,
    criterion: str | Criterion = "auto",
    fit_intercept: bool = True,
    keep: Labels = (),
    feature_groups: Iterable[Hashable] | None = None,
    max_size: int | None = None,
    weights: Any = None,
    weight_kind: str = "precision",
    missing: str = "raise",
    time_limit: float | None = None,
    progress: bool = False,
    n_threads: int | None = None,
) -> SelectionTable:
    """Find the set of terms with the least RSS, for each number of terms, exactly.

    The arguments are those of `select`; the criterion only fills in `ic`. Sizes run from the
    kept terms alone up to `max_size`, or as far as each term adds rank. If the full model
    would leave no residual, they stop at the cap.

    Returns
    -------
    SelectionTable
        Indexed by the number of terms, kept ones included.

    Examples
    --------
    >>> import icsel, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((200, 5))
    >>> y = 2 * X[:, 0] - X[:, 3] + rng.standard_normal(200)
    >>> [model.selected for model in icsel.best_per_size(X, y, max_size=2)]
    [(), (0,), (0, 3)]
    """
    return _rank(
        EACH_SIZE, X, y, criterion, fit_intercept, keep, feature_groups, max_size,
        weights, weight_kind, missing, time_limit, progress, n_threads,
    )  # fmt: skip


def _rank(
    goal: Goal,
    X: Any,
    y: Any,
    criterion: str | Criterion,
    fit_intercept: bool,
    keep: Labels,
    feature_groups: Iterable[Hashable] | None,
    max_size: int | None,
    weights: Any,
    weight_kind: str,
    missing: str,
    time_limit: float | None,
    progress: bool,
    n_threads: int | None,
) -> SelectionTable:
    check_effort(time_limit, progress, n_threads)
    if is_dask(X):
        stats = stats_of(X, y, weights, fit_intercept, feature_groups, weight_kind, missing)
        return stats._rank(goal, criterion, keep, max_size, time_limit, progress, n_threads)
    data = read(X, y, weights, is_frequency(weight_kind), drops_missing(missing), feature_groups)
    search = prepare(data.layout, criterion, "global", fit_intercept, keep, max_size)
    records, _ = search_data(data, search, time_limit, progress, n_threads, goal)
    return tabulate(records, goal, data.layout, search, data.drop)


def top(count: int) -> Goal:
    if check_count("count", count, 1) > _MOST_MODELS:
        raise ValueError(f"count must be at most {_MOST_MODELS:,}, not {count:,}")
    return Goal(int(count))


def tabulate(
    records: NDArray[np.void], goal: Goal, layout: Layout, search: Search, allow_missing: bool
) -> SelectionTable:
    return SelectionTable(
        records,
        None,
        layout,
        search.criterion,
        search.fit_intercept,
        allow_missing,
        index=records["selected"].sum(axis=1) if goal.by_terms else None,
        index_names=("size" if goal.by_terms else "rank",),
        ranked=not goal.by_terms,
    )
