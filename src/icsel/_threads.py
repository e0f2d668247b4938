"""Threads: keep BLAS to one, and share tall data among Python's own."""

import os
import threading
from collections import ChainMap
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

from icsel._engine import core
from icsel._input import Data

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

# A part must repay a thread's start, and the O(d^3) of merging its factor.
_CELLS_IN_PART = 2**21
_ROWS_PER_SLOT = 256


@cache
def _blas_libraries() -> list[Any]:
    from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _is_per_thread(library: Any) -> bool:
    return library.internal_api == "mkl" or getattr(library, "threading_layer", "") == "openmp"


def _set_threads(counts: dict[Any, int]) -> None:
    for library, count in counts.items():
        library.set_num_threads(count)
        # From 3.8, threadpoolctl ignores all threads but the first to set OpenBLAS's count,
        # until that one lets go. Here another thread may be the one to restore it.
        if hasattr(library, "clear_controlling_thread"):
            library.clear_controlling_thread()


def _limit(*, per_thread: bool) -> dict[Any, int]:
    """Limit the libraries of one kind; return the former counts of those that changed."""
    former = {
        library: count
        for library in _blas_libraries()
        if _is_per_thread(library) == per_thread and (count := library.num_threads) != 1
    }
    _set_threads(dict.fromkeys(former, 1))
    return {library: count for library, count in former.items() if library.num_threads == 1}


class _ThreadLimits(threading.local):
    def __init__(self) -> None:
        self.former: list[dict[Any, int]] = []


class _SerialBlas:
    """Hold BLAS to one thread, since its own threads collapse on a busy machine.

    Where the limit is process-wide, the first user sets it and the last restores it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._former: dict[Any, int] = {}
        self._own = _ThreadLimits()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(
                before=self._lock.acquire,
                after_in_parent=self._lock.release,
                after_in_child=self._forget_other_threads,
            )

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._former = _limit(per_thread=False)
            self._own.former.append(_limit(per_thread=True))
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            _set_threads(self._own.former.pop())
            if not self._users:
                _set_threads(self._former)

    def allowed(self) -> int:
        """Return how many threads BLAS may use when this limit is not in force."""
        with self._lock:
            former = ChainMap(*self._own.former, self._former if self._users else {})
            counts = [former.get(library) or library.num_threads for library in _blas_libraries()]
        return min(filter(None, counts), default=os.cpu_count() or 1)

    def _forget_other_threads(self) -> None:
        """Lift their limit in a forked child, where they do not exist."""
        before, self._users = self._users, len(self._own.former)
        if before and not self._users:
            _set_threads(self._former)
        self._lock.release()


serial_blas = _SerialBlas()


def thread_count(n_threads: int | None) -> int:
    """Resolve the option: by default, as many threads as BLAS is allowed."""
    return serial_blas.allowed() if n_threads is None else n_threads


def in_order(
    work: Callable[[_Item], _Result], items: Sequence[_Item], n_threads: int | None
) -> Generator[_Result, None, None]:
    """Yield `work(item)` for each item, computed on threads. An error cancels the rest."""
    workers = min(len(items), thread_count(n_threads)) if len(items) > 1 else 1
    if workers == 1:
        yield from map(work, items)
        return
    from concurrent.futures import ThreadPoolExecutor

    def work_alone(item: _Item) -> _Result:
        with serial_blas:
            return work(item)

    stop = threading.Event()
    with ThreadPoolExecutor(workers, "icsel", core.stop_on, (stop,)) as pool:
        try:
            yield from pool.map(work_alone, items)
        finally:
            stop.set()


def count_parts(n_rows: int, n_slots: int) -> int:
    """Return a power of two. Only the shape decides, so the threads cannot change the answer."""
    most_rows = _CELLS_IN_PART // (n_slots + 2) + _ROWS_PER_SLOT * n_slots
    return 1 if n_rows <= most_rows else 1 << ((n_rows - 1) // most_rows).bit_length()


def reduce_rows(data: Data, n_threads: int | None) -> core.Factor:
    """Return the factor of all the rows. The caller holds `serial_blas` and rewords BadValue."""
    n_parts = count_parts(data.n_rows, data.layout.n_slots)
    edges = [data.n_rows * part // n_parts for part in range(n_parts + 1)]
    spans = list(pairwise(edges))
    with closing(in_order(lambda span: data.factor(*span), spans, n_threads)) as factors:
        total = next(factors)
        for factor in factors:
            total.merge(factor)
    return total
