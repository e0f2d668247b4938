"""Share a batch's items among threads, in chunks, and gather their results and errors."""

import math
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from icsel._engine import core
from icsel._errors import BadValue
from icsel._input import Data
from icsel._optional import require
from icsel._options import Search, check_choice, check_effort
from icsel._results import SelectionTable, warn_capped, warn_unproven
from icsel._results._items import name_item
from icsel._threads import in_order, serial_blas

_Table = TypeVar("_Table", bound=SelectionTable)

# Nanoseconds: a chunk repays its handing over, and is short enough to keep the threads level.
_SHORTEST_CHUNK, _LONGEST_CHUNK = 1e6, 2e7
_CHUNKS = 32


class Effort(NamedTuple):
    """The checked options that govern a batch's run."""

    go_on: bool  # after an item has failed
    time_limit: float  # for each item
    progress: bool
    n_threads: int | None

    @classmethod
    def of(
        cls, on_error: str, time_limit: float | None, progress: bool, n_threads: int | None
    ) -> "Effort":
        check_effort(time_limit, progress, n_threads)
        go_on = check_choice("on_error", on_error, ("raise", "record")) == "record"
        return cls(
            go_on, math.inf if time_limit is None else float(time_limit), progress, n_threads
        )


class Solved(NamedTuple):
    """A record for each item, their steps end to end, and the errors by position."""

    records: NDArray[np.void]
    steps: NDArray[np.void]
    errors: dict[int, ValueError]


def item_cost(search: Search, n_rows: Any, rows_read: Any = None) -> Any:
    """Guess the nanoseconds that an item takes; `n_rows` may be an array, for each item."""
    width = search.plan.n_slots + 2.0
    depth = np.minimum(n_rows, width)
    reducing = (n_rows if rows_read is None else rows_read) * width * (depth + 30) / 60
    searching = 1000 + depth * width * (depth + 300) / 40
    if search.method == "global":
        searching *= 1 + min(search.plan.n_terms / 12, 10) ** 5
    return reducing + searching


def _chunk_edges(n_items: int, cost: Any, unit: int) -> list[int]:
    total = np.sum(cost) if np.ndim(cost) else cost * n_items
    chunk = min(max(total / _CHUNKS, _SHORTEST_CHUNK), _LONGEST_CHUNK)
    if np.ndim(cost):
        edges = np.cumsum(cost).searchsorted(np.arange(0, total, chunk))
        return [*np.unique(edges[edges < n_items]).tolist(), n_items]
    return [*range(0, n_items, unit * max(1, round(chunk / cost / unit))), n_items]


def solve_all(
    new_batch: Callable[[], core.Batch],
    dtype: np.dtype[np.void],
    n_items: int,
    cost: Any,
    effort: Effort,
    unit: int = 1,
) -> Solved:
    """Solve each item, or unless `effort.go_on` those up to the first that fails.

    Each thread calls `new_batch` once. `cost` is the nanoseconds of an item, roughly, or an
    array of them. With one cost for all, chunks are multiples of `unit` items.
    """
    records = np.zeros(n_items, dtype)
    chunks = list(pairwise(_chunk_edges(n_items, cost, unit)))
    batches: dict[int, core.Batch] = {}

    def solve(chunk: tuple[int, int]) -> tuple[NDArray[np.void], dict[int, ValueError]]:
        if (thread := threading.get_ident()) not in batches:
            batches[thread] = new_batch()
        return batches[thread].solve(records, *chunk, effort.go_on, effort.time_limit)

    paths, errors = [], {}
    with serial_blas, ExitStack() as stack:
        if effort.progress:
            tqdm = require("tqdm.auto", extra="progress", purpose="progress=True").tqdm
            bar = stack.enter_context(tqdm(total=n_items, unit=" models"))
        results = stack.enter_context(closing(in_order(solve, chunks, effort.n_threads)))
        for (start, stop), (path, failed) in zip(chunks, results, strict=True):
            paths.append(path.view(np.uint8))  # NumPy would copy records a field at a time
            errors.update(failed)
            if failed and not effort.go_on:
                break
            if effort.progress:
                bar.update(stop - start)
    return Solved(records, np.concatenate(paths).view(core.STEP_DTYPE), errors)


def settle(
    solved: Solved,
    explain: Callable[[BadValue], ValueError],
    effort: Effort,
    index: NDArray[Any],
    index_names: tuple[Any, ...],
) -> dict[int, str]:
    """Warn, and return the failures' messages; or raise the first with its item's name."""
    failures = {
        position: str(explain(error) if isinstance(error, BadValue) else error)
        for position, error in solved.errors.items()
    }
    if failures and not effort.go_on:
        position = min(failures)
        raise ValueError(
            f"{name_item(index, index_names, position)}: {failures[position]}. "
            'To go on past the items that fail, pass on_error="record"'
        )
    warn_capped(solved.records)
    warn_unproven(solved.records)
    return failures


def tabulate(
    kind: type[_Table],
    solved: Solved,
    data: Data,
    search: Search,
    effort: Effort,
    index: NDArray[Any],
    index_names: tuple[Any, ...],
) -> _Table:
    """Label the results."""
    failures = settle(solved, data.explain, effort, index, index_names)
    return kind(
        solved.records,
        solved.steps,
        data.layout,
        search.criterion,
        search.fit_intercept,
        data.drop,
        index=index,
        index_names=index_names,
        failures=failures,
    )
