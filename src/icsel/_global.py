"""Drive the global search in slices, with threads, a time limit and a progress bar."""

import math
import time
from collections.abc import Generator
from contextlib import ExitStack, closing
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from icsel._engine import core
from icsel._optional import require
from icsel._results import warn_capped, warn_unproven
from icsel._threads import thread_count

_SLICE = 0.02  # seconds between looks at Ctrl-C, the bar and idle threads


class Goal(NamedTuple):
    """The best `n_models`, or with `by_terms` the best with each number of terms."""

    n_models: int = 1
    by_terms: bool = False


BEST = Goal()


def search_globally(
    source: core.Rows | core.Factor,
    plan: core.Plan,
    goal: Goal,
    time_limit: float | None,
    progress: bool,
    n_threads: int | None,
) -> NDArray[np.void]:
    """Return a record for each model of the goal, and warn if any is capped or unproven."""
    deadline = time.monotonic() + (math.inf if time_limit is None else time_limit)
    with ExitStack() as stack:
        bar = stack.enter_context(_progress_bar()) if progress else None
        search = core.GlobalSearch(source, plan, *goal)
        for _ in stack.enter_context(closing(_slices(search, deadline, n_threads))):
            if bar is not None:
                bar.set_postfix_str(f"gap {search.gap:.3g}", refresh=False)
                bar.update(search.n_nodes - bar.n)
    records = search.records()
    warn_capped(records)
    warn_unproven(records, search.may_lack_rows)
    return records


def _progress_bar() -> Any:
    tqdm = require("tqdm.auto", extra="progress", purpose="progress=True").tqdm
    return tqdm(desc="global search", unit=" nodes", unit_scale=True, miniters=0)


def _slices(
    search: core.GlobalSearch, deadline: float, n_threads: int | None
) -> Generator[None, None, None]:
    """Search, and yield after each slice. Only what outlasts the first slice gets threads."""
    search.explore(0, min(_SLICE, deadline - time.monotonic()))
    yield
    if not search.share(1):
        return
    from concurrent.futures import ThreadPoolExecutor

    n_threads = thread_count(n_threads)
    with ThreadPoolExecutor(n_threads, thread_name_prefix="icsel") as pool:
        while (busy := search.share(n_threads)) and (left := deadline - time.monotonic()) > 0:
            others = [pool.submit(search.explore, i, min(_SLICE, left)) for i in busy[1:]]
            search.explore(busy[0], min(_SLICE, left))
            for other in others:
                other.result()
            yield
