"""`select_by`: a model for each group of rows."""

from collections.abc import Hashable, Iterable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from icsel._batches._driver import Effort, item_cost, solve_all, tabulate
from icsel._criteria import Criterion
from icsel._engine import core
from icsel._errors import BadValue
from icsel._input import check_fits, read
from icsel._input._groups import find_keys, group_rows
from icsel._options import Labels, drops_missing, is_frequency, prepare
from icsel._results import GroupTable
from icsel._threads import in_order

_MOST_COPIED_BYTES = 2**28
_BYTES_IN_PART = 2**24
_LONG_RUN = 16  # rows


def select_by(
    X: Any,
    y: Any,
    by: Any,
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
    on_error: str = "raise",
    time_limit: float | None = None,
    progress: bool = False,
    n_threads: int | None = None,
) -> GroupTable:
    """Choose a model for each group of rows.

    Each is the model that `select` gives on the group's rows, which need not be adjacent.

    Parameters
    ----------
    X, y, weights
        As in `select`.
    by : array_like, label or list
        A label of any kind for each row, or the name of a column of `X`, which is then no
        candidate. Several keys come as a list of either, or as a table. A row with no label
        is an error, or is left out under ``missing="drop"``.
    criterion, method, fit_intercept, keep, feature_groups, max_size, start, population_gram
        As in `select`, for each group.
    weight_kind, missing, time_limit
        As in `select`, for each group.
    on_error : {"raise", "record"}, default "raise"
        Whether a group that has no model is an error naming it, or is noted in the table's
        `ok` and `errors`.
    progress : bool, default False
        Whether a bar counts the groups.
    n_threads : int, optional
        The most threads; by default as many as BLAS is allowed. It changes no answer.

    Returns
    -------
    GroupTable
        A `SelectionTable` with `predict`. Its index has the sorted labels, or tuples of them
        for several keys. A categorical key sorts in its declared order.

    Examples
    --------
    >>> import icsel, numpy as np
    >>> X = np.random.default_rng(0).standard_normal((100, 3))
    >>> store = np.tile(["north", "east"], 50)
    >>> table = icsel.select_by(X, np.where(store == "east", X[:, 0], 2 * X[:, 1]), store)
    >>> table.index.tolist(), table.get("north").selected
    (['east', 'north'], (1,))
    >>> table.predict([[1, 1, 1], [1, 1, 1]], ["north", "east"]).round(6)
    array([2., 1.])
    """
    effort = Effort.of(on_error, time_limit, progress, n_threads)
    frequency, drop = is_frequency(weight_kind), drops_missing(missing)
    keys = find_keys(by, X, y=y, weights=weights)
    data = read(X, y, weights, frequency, drop, feature_groups, exclude=keys.columns)
    codes, labels = group_rows(keys, data.n_rows, drop, data.weights)
    if not len(labels):
        raise ValueError("there are no groups: no row has a label in by")
    rank, edges, n_runs = core.rank_rows(codes, len(labels))
    sizes = np.diff(edges)
    check_fits(data.layout, int(sizes.max()))
    search = prepare(
        data.layout, criterion, method, fit_intercept, keep, max_size, start, population_gram
    )
    rows = data.rows()
    copy = _sorted_copy(rows, rank, n_runs, n_threads)
    groups = partial(core.Groups, search.plan, copy or rows, edges, None if copy else _order(rank))
    solved = solve_all(groups, search.plan.dtype, len(labels), item_cost(search, sizes), effort)
    if copy and solved.errors:
        order = _order(rank)
        for error in solved.errors.values():
            if isinstance(error, BadValue):
                error.row = int(order[error.row])
    return tabulate(GroupTable, solved, data, search, effort, labels, keys.names)


def _sorted_copy(
    rows: core.Rows, rank: NDArray[np.intp], n_runs: int, n_threads: int | None
) -> core.Rows | None:
    """Return the rows by group, if they are shuffled and a copy is small enough.

    Read where it lies, each entry of a shuffled table would cost a whole cache line.
    """
    copy = core.SortedCopy(rows, rank)
    size = rows.n_rows * copy.row_bytes
    if n_runs * _LONG_RUN < rows.n_rows or size > _MOST_COPIED_BYTES:
        return None
    copy.allocate()
    n_parts = 1 << (size // _BYTES_IN_PART).bit_length()
    edges = [rows.n_rows * part // n_parts for part in range(n_parts + 1)]
    list(in_order(lambda span: copy.fill(*span), list(pairwise(edges)), n_threads))
    return copy.rows


def _order(rank: NDArray[np.intp]) -> NDArray[np.intp]:
    """Invert the permutation."""
    order = np.empty_like(rank)
    order[rank] = np.arange(len(rank))
    return order
