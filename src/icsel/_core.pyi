"""The compiled engine. A *slot* is a numeric column, or one level of a categorical."""

from collections.abc import Callable, Sequence
from threading import Event
from typing import Any

import numpy as np
from numpy.typing import NDArray

METHODS: tuple[str, ...]  # a record's `method` indexes this; "auto" is first
BLAS_FROM: int  # BLAS is called only for designs with at least this many slots
PAST: tuple[str, ...]  # the rows of `Factor.past`
STEP_DTYPE: np.dtype[np.void]  # term, added, rss, ic

# A record's `status` of each slot.
UNUSED: int  # a candidate that is not in the model
FITTED: int
CONSTANT: int
ALIASED: int
BASELINE: int  # the first level that occurs, where there is an intercept
ABSENT: int  # a level that does not occur

def faster_builds() -> list[str]:
    """Name the other builds of this module that the processor can run, best first."""

def record_dtype(n_slots: int, n_terms: int) -> np.dtype[np.void]:
    """Describe one result.

    Numbers: n, k, rss, tss, ic, start_ic (before the first step),
    log_weights, intercept, intercept_stderr, gap (NaN
    but for the global search), n_evaluated, n_steps, method. Flags: wide (the design has
    more than n/2 columns), exact_fit, capped (the cap may have decided). For each slot:
    coef, stderr, status. For each term: selected.
    """

class Rows:
    """A view of the user's arrays, of any real dtype and layout; nothing is copied.

    A panel is a 1-D or 2-D array of numbers, or a categorical: int32 codes (-1 where
    missing) and the number of levels. Reading a bad number raises `_errors.BadValue`.
    """

    n_rows: int
    n_slots: int
    def __init__(
        self,
        panels: Sequence[NDArray[Any] | tuple[NDArray[np.int32], int]],
        y: NDArray[Any],
        weights: NDArray[Any] | None,
        frequency: bool,
        drop_missing: bool,
    ) -> None: ...

class Factor:
    """The triangular factor of sqrt(w) [1, X - shift, y - shift]: all that a search needs."""

    n_slots: int
    n: float
    log_weights: float
    matrix: NDArray[np.float64]  # these three are writable views, n_slots + 2 wide
    shift: NDArray[np.float64]
    tolerance: NDArray[np.float64]
    @property
    def past(self) -> NDArray[np.float64]:
        """What removals need to know of each column; `PAST` names the rows."""
    def __init__(self, n_slots: int) -> None: ...
    def copy(self) -> Factor: ...
    def add(self, rows: Rows, start: int, stop: int) -> None:
        """Take in rows start to stop - 1, all or nothing."""
    def remove(self, rows: Rows, start: int, stop: int) -> None:
        """Take out rows that were added, or raise `_errors.BadRemoval` and change nothing."""
    def merge(self, other: Factor) -> None: ...

class Plan:
    """What to search and how. Immutable, so calls and threads may share one.

    `penalties(wide, n, n_candidates, n_kept, most)` returns the penalty for k = 0 to `most`
    coefficients; `n_kept` counts those of the empty model. With `per_variance`, the engine
    multiplies the penalties by the full model's RSS / (n - k).
    """

    n_slots: int
    n_terms: int
    dtype: np.dtype[np.void]  # of a record
    def __init__(
        self,
        *,
        term_of_slot: Sequence[int],
        category_of_slot: Sequence[int],  # -1 for numbers; equal for one categorical's levels
        n_terms: int,
        method: str,
        intercept: bool,
        penalties: Callable[[bool, float, int, int, int], NDArray[np.float64]],
        log_form: bool,
        per_variance: bool = False,
        auto_criterion: bool = False,
        keep: Sequence[int] = (),
        start: Sequence[int] = (),
        start_full: bool = False,
        max_size: int | None = None,
        parents: Sequence[Sequence[int]] | None = None,  # the terms that each term needs
        directions: NDArray[np.float64] | None = None,  # M^-1, slots x slots
    ) -> None: ...

class Model:
    """The set of terms that a search changes, open to tests and benchmarks. It starts empty."""

    swept: bool  # whether moves are sweeps of the Gram matrix, not rotations of the factor
    rss: float
    triangle: tuple[list[int], NDArray[np.float64]]  # of rotations: the slots in order, and R
    def __init__(self, factor: Factor, plan: Plan, may_sweep: bool) -> None: ...
    def toggle(self, term: int) -> None: ...

def select(source: Rows | Factor, plan: Plan) -> tuple[NDArray[np.void], NDArray[np.void]]:
    """Return an array of one record, and its steps.

    Rows with fewer rows than slots are searched on one working copy, with no square factor.
    """

class GlobalSearch:
    """A global search in slices: for the best `count` models, or the best of each size.

    It has explorers, each with open nodes of its own. Only `explore` may run on several
    threads at once, with a different index on each.
    """

    n_nodes: int
    gap: float  # the largest among the records
    may_lack_rows: bool  # whether going on could add records, and not just better them
    def __init__(self, source: Rows | Factor, plan: Plan, count: int, by_terms: bool) -> None: ...
    def explore(self, index: int, seconds: float) -> None:
        """Take a step, and go on until the time is up or any explorer has stopped."""
    def share(self, n_threads: int) -> list[int]:
        """Begin a slice: give work to idle explorers, and list those that have any."""
    def records(self) -> NDArray[np.void]:
        """Return the models found so far: best first, or by size."""

def stop_on(event: Event) -> None:
    """Make long work on this thread raise KeyboardInterrupt once the event is set."""

class Batch:
    """Items to be solved in a compiled loop, with scratch space for one thread."""

    n_items: int
    dtype: np.dtype[np.void]
    def solve(
        self, records: NDArray[np.void], start: int, stop: int, go_on: bool, time_limit: float
    ) -> tuple[NDArray[np.void], dict[int, ValueError]]:
        """Fill records[start:stop]; return their steps, end to end, and the errors by item.

        The record of an item that fails is zero. Unless `go_on`, it is the last one tried.
        """

class Problems(Batch):
    def __init__(
        self,
        plan: Plan,
        X: NDArray[Any],  # (m, n, d)
        Y: NDArray[Any],  # (m, n), as are the weights
        weights: NDArray[Any] | None,
        frequency: bool,
        drop_missing: bool,
    ) -> None: ...

class Targets(Batch):
    def __init__(
        self,
        plan: Plan,
        panels: Sequence[NDArray[Any] | tuple[NDArray[np.int32], int]],
        targets: Sequence[NDArray[Any]],  # side by side, (n, m), as are the weights
        weights: NDArray[Any] | None,
        frequency: bool,
        drop_missing: bool,
        shared: NDArray[np.bool_],  # those that are finite, and have the first one's weights
        panel_width: int,
    ) -> None: ...

class Groups(Batch):
    def __init__(
        self, plan: Plan, rows: Rows, edges: NDArray[np.intp], order: NDArray[np.intp] | None
    ) -> None: ...

class Windows(Batch):
    def __init__(self, plan: Plan, rows: Rows, window: int, step: int) -> None: ...

def number_labels(labels: NDArray[Any]) -> tuple[NDArray[np.int32], NDArray[Any]]:
    """Return each row's code, and the distinct labels (by their bytes) as they first occur."""

def renumber(codes: NDArray[np.int32], new_code: NDArray[np.int32]) -> None:
    """Set codes to new_code[codes] in place; NumPy would first widen them to 64 bits."""

def rank_rows(
    codes: NDArray[np.int32], n_groups: int
) -> tuple[NDArray[np.intp], NDArray[np.intp], int]:
    """Return each row's place when sorted by code, the groups' edges, and the runs of one code.

    Rows with code -1 come after the last group.
    """

class SortedCopy:
    """A copy in which row i has moved to rank[i]. Threads may each fill a part."""

    rows: Rows
    row_bytes: int
    def __init__(self, source: Rows, rank: NDArray[np.intp]) -> None: ...
    def allocate(self) -> None: ...
    def fill(self, start: int, stop: int) -> None: ...

class SeriesList:
    """A view of 1-D arrays of any lengths, and of the columns of 2-D ones."""

    lengths: NDArray[np.intp]
    def __init__(self, panels: Sequence[NDArray[Any]]) -> None: ...

class Autoregressions(Batch):
    """Choose the lags of each series. `plan_for(K)` has a term for each of the lags 1 to K.

    A record's numbers: mean, intercept, sigma2, ic, gap, n, n_compared, k, order, max_order,
    method. Flags: wide, exact_fit, capped. For each lag up to `width`: coef, stderr, pacf,
    selected, and recent, the end of the series. For each order from 0: ic_by_order.
    """

    width: int
    def __init__(
        self,
        items: SeriesList,
        plan_for: Callable[[int], Plan],
        max_order: int | None,
        least_squares: bool,
        drop_missing: bool,
    ) -> None: ...
    def new_records(self) -> NDArray[np.void]: ...
