"""`select_many`: many targets on one X, or a stack of problems."""

import math
from collections.abc import Hashable, Iterable
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from icsel._batches._driver import Effort, item_cost, solve_all, tabulate
from icsel._criteria import Criterion
from icsel._engine import core
from icsel._input import check_fits
from icsel._input._stacks import Stack, read_many
from icsel._options import Labels, drops_missing, is_frequency, prepare
from icsel._results import SelectionTable


def select_many(
    X: Any,
    Y: Any,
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
) -> SelectionTable:
    """Choose a model for each of many targets on one X, or for each of a stack of problems.

    Each is the model that `select` gives on that problem alone: under ``missing="drop"``, a
    gap in one target removes the row for no other.

    Parameters
    ----------
    X : array_like or table
        Of shape (n, d), as in `select`; or an array of shape (m, n, d), for m problems.
    Y : array_like, table or list of labels
        Of shape (n, m), or the names of m columns of `X`; for m problems, of shape (m, n).
    weights : array_like or label, optional
        One for each of the n rows, as in `select`, or an array of the shape of `Y`. A table
        with the targets' names is matched to them by name.
    criterion, method, fit_intercept, keep, feature_groups, max_size, start, population_gram
        As in `select`, for each problem.
    weight_kind, missing, time_limit
        As in `select`, for each problem.
    on_error : {"raise", "record"}, default "raise"
        Whether a problem that has no model is an error naming it, or is noted in the table's
        `ok` and `errors`.
    progress : bool, default False
        Whether a bar counts the problems.
    n_threads : int, optional
        The most threads; by default as many as BLAS is allowed. It changes no answer.

    Returns
    -------
    SelectionTable
        Its index has the targets' names if they come from a table, and else the positions.

    Examples
    --------
    >>> import icsel, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((1000, 50, 4))
    >>> table = icsel.select_many(X, 3 * X[:, :, 1] + rng.standard_normal((1000, 50)))
    >>> len(table), bool(table.support[:, 1].all())
    (1000, True)
    """
    effort = Effort.of(on_error, time_limit, progress, n_threads)
    frequency, drop = is_frequency(weight_kind), drops_missing(missing)
    data, many = read_many(X, Y, weights, frequency, drop, feature_groups)
    check_fits(data.layout, data.n_rows)
    search = prepare(
        data.layout, criterion, method, fit_intercept, keep, max_size, start, population_gram
    )
    plan, count = search.plan, len(many.labels)
    if isinstance(many, Stack):
        problems = partial(core.Problems, plan, many.X, many.Y, many.weights, frequency, drop)
        solved = solve_all(problems, plan.dtype, count, item_cost(search, data.n_rows), effort)
        return tabulate(SelectionTable, solved, data, search, effort, many.labels, ("problem",))
    # Targets go in equal panels, each wide enough to repay a pass over X.
    width = math.ceil(count / math.ceil(count / max(plan.n_slots, 42)))
    targets = partial(
        core.Targets,
        plan,
        data.whole_panels(),
        many.panels,
        many.weights,
        frequency,
        drop,
        many.shared,
        width,
    )
    cost = item_cost(search, data.n_rows, 4 * data.n_rows / width)
    solved = solve_all(targets, plan.dtype, count, cost, effort, width if many.shared.any() else 1)
    return tabulate(SelectionTable, solved, data, search, effort, many.labels, ("target",))
