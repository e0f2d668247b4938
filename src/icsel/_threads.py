"""Threads: keep BLAS to one, and share tall data among Python's own."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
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


class _SerialBlas:
    """Hold BLAS to one thread, since its own threads collapse on a busy machine.

    The limit is process-wide, so the first user sets it and the last restores it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._allowed: list[int] = []
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(
                before=self._lock.acquire,
                after_in_parent=self._lock.release,
                after_in_child=self._forget_users,
            )

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._allowed = [library.num_threads for library in _blas_libraries()]
                for library, allowed in zip(_blas_libraries(), self._allowed, strict=True):
                    if allowed != 1:
                        library.set_num_threads(1)
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._restore()

    def allowed(self) -> int:
        """Return how many threads BLAS may use when this limit is not in force."""
        with self:
            return min(self._allowed, default=os.cpu_count() or 1)

    def _restore(self) -> None:
        for library, allowed in zip(_blas_libraries(), self._allowed, strict=True):
            if allowed != 1:
                library.set_num_threads(allowed)

    def _forget_users(self) -> None:
        """Lift the limit in a forked child, where the threads that held it do not exist."""
        if self._users:
            self._users = 0
            self._restore()
        self._lock.release()


serial_blas = _SerialBlas()


def thread_count(n_threads: int | None) -> int:
    """Resolve the option: by default, as many threads as BLAS is allowed."""
    return serial_blas.allowed() if n_threads is None else n_threads


def in_order(
    work: Callable[[_Item], _Result], items: Sequence[_Item], n_threads: int | None
) -> Iterator[_Result]:
    """Yield `work(item)` for each item, computed on threads. An error cancels the rest."""
    workers = min(len(items), thread_count(n_threads)) if len(items) > 1 else 1
    if workers == 1:
        yield from map(work, items)
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(workers, thread_name_prefix="icsel") as pool:
        yield from pool.map(work, items)


def count_parts(n_rows: int, n_slots: int) -> int:
    """Return a power of two. Only the shape decides, so the threads cannot change the answer."""
    most_rows = _CELLS_IN_PART // (n_slots + 2) + _ROWS_PER_SLOT * n_slots
    return 1 if n_rows <= most_rows else 1 << ((n_rows - 1) // most_rows).bit_length()


def reduce_rows(data: Data, n_threads: int | None) -> core.Factor:
    """Return the factor of all the rows. The caller holds `serial_blas` and rewords BadValue."""
    n_parts = count_parts(data.n_rows, data.layout.n_slots)
    edges = [data.n_rows * part // n_parts for part in range(n_parts + 1)]
    factors = in_order(lambda span: data.factor(*span), list(pairwise(edges)), n_threads)
    total = next(factors)
    for factor in factors:
        total.merge(factor)
    return total
