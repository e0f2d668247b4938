"""Dask collections: each block is summarized where it lies, and the summaries merge in a tree."""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from icsel._input import Data, check_fits, check_indexes, is_dask
from icsel._input._read import _table_reader
from icsel._optional import require
from icsel._streams._pieces import schema_of
from icsel._streams._schema import Schema
from icsel._streams._settings import Settings
from icsel._streams._summary import Summary, added, merged

_BRANCHES = 8
_COSTLY_LEVELS = 500


class _SuspectedIdentifierError(Exception):
    """A partition has nearly a level for each row, and its factor would be slow to find."""


def summarize_collection(
    X: Any, y: Any, weights: Any, settings: Settings, *, whole: bool = False
) -> Summary | None:
    """Compute with the scheduler in force: a `distributed` client if there is one.

    If these are the `whole` data, an identifier is refused before its dummies are factored.
    """
    fold = partial(_fold, X, {"y": y, "weights": weights}, settings)
    try:
        summary = fold(_summarize_warily if whole else _summarize, merged)
    except _SuspectedIdentifierError:
        schema: Schema = fold(_describe, _united)
        schema.judge()
        summary = fold(_summarize, merged)
    return summary  # type: ignore[no-any-return]


def _summarize(data: Data) -> Summary | None:
    return added(None, data, n_threads=1)


def _summarize_warily(data: Data) -> Summary | None:
    for levels in schema.layout.levels.values() if (schema := _describe(data)) else ():
        if len(levels) > max(_COSTLY_LEVELS, data.n_rows / 2):
            raise _SuspectedIdentifierError
    return _summarize(data)


def _describe(data: Data) -> Schema | None:
    return schema_of(data, None)


def _united(first: Schema | None, second: Schema | None) -> Schema | None:
    if not (first and second):
        return first or second
    both = first.union(second)
    check_fits(both.layout)
    return both


def _fold(
    X: Any,
    vectors: dict[str, Any],
    settings: Settings,
    work: Callable[[Data], Any],
    combine: Callable[[Any, Any], Any],
) -> Any:
    """Do the work on each block of rows, and combine the results in a tree."""
    leaves_of = _partitions if hasattr(X, "map_partitions") else _blocks
    tasks = leaves_of(X, vectors, partial(_leaf, settings, work))
    branch = _dask("dask").delayed(partial(_branch, combine))
    while len(tasks) > 1:
        starts = range(0, len(tasks), _BRANCHES)
        tasks = [branch(*tasks[start : start + _BRANCHES]) for start in starts]
    (result,) = tasks[0].compute()
    return result


def _dask(module: str) -> Any:
    return require(module, extra="dask", purpose="a Dask collection")


def _blocks(X: Any, vectors: dict[str, Any], leaf: Callable[..., Any]) -> list[Any]:
    arrays = _dask("dask.array")
    if not isinstance(X, arrays.Array):
        raise TypeError(f"X must be a Dask array or data frame, not {type(X).__name__}")
    if X.ndim != 2:
        raise ValueError(f"X must be 2-D, rows by columns, but has shape {X.shape}")
    X = _with_known_chunks(X)
    if X.numblocks[1] > 1:
        X = X.rechunk({0: "auto", 1: -1})
    check_indexes(**{what: vector for what, vector in vectors.items() if not is_dask(vector)})
    given = {"X": X}
    for what, vector in vectors.items():
        if isinstance(vector, str):
            raise TypeError(f"{what} is the name {vector!r}, but X is an array, with no names")
        if vector is not None:
            if hasattr(vector, "to_dask_array"):
                vector = vector.to_dask_array()
            elif not is_dask(vector):
                numbers = _table_reader().series_numbers(vector, what)
                vector = vector if numbers is None else numbers
            vector = _with_known_chunks(arrays.asanyarray(vector))
            if vector.shape not in ((len(X),), (len(X), 1)):
                raise ValueError(f"X has {len(X):,} rows, but {what} has shape {vector.shape}")
            given[what] = vector.rechunk({0: X.chunks[0]})
    # Optimized together, so that what they have in common is computed once.
    optimized = _dask("dask").optimize(*given.values())
    blocks = zip(*(array.to_delayed(optimize_graph=False).flat for array in optimized), strict=True)
    delayed = _dask("dask").delayed
    return [
        delayed(partial(leaf, f"block {number}"))(**dict(zip(given, block, strict=True)))
        for number, block in enumerate(blocks)
    ]


def _with_known_chunks(array: Any) -> Any:
    return array.copy().compute_chunk_sizes() if math.isnan(sum(array.shape)) else array


def _partitions(X: Any, vectors: dict[str, Any], leaf: Callable[..., Any]) -> list[Any]:
    if X.ndim != 2:
        raise ValueError("X must be a data frame; for one column, pass X.to_frame()")
    names, series = {}, {}
    for what, vector in vectors.items():
        if not hasattr(vector, "__len__") or isinstance(vector, str | tuple):
            names[what] = vector
        elif getattr(vector, "divisions", None) == X.divisions:
            series[what] = vector
        else:
            raise ValueError(
                f"{what} must share the partitions of X: name one of its columns, or pass a Dask "
                "series taken from the same data frame"
            )
    task = _PartitionTask(leaf, names, tuple(series))
    results = X.map_partitions(task, *series.values(), meta=(None, object), enforce_metadata=False)
    return list(results.to_delayed())


class _PartitionTask:
    def __init__(
        self, leaf: Callable[..., Any], names: dict[str, Any], passed: tuple[str, ...]
    ) -> None:
        self._leaf, self._names, self._passed = leaf, names, passed

    def __call__(self, X: Any, *series: Any, partition_info: Any = None) -> Any:
        vectors = self._names | dict(zip(self._passed, series, strict=True))
        where = f"partition {partition_info['number']}"
        return _dask("pandas").Series(self._leaf(where, X, **vectors), dtype=object)


def _leaf(
    settings: Settings,
    work: Callable[[Data], Any],
    where: str,
    X: Any,
    y: Any = None,
    weights: Any = None,
) -> list[Any]:
    try:
        return [work(settings.read(X, y, weights, first=True))]
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"in {where}, {error}") from None


def _branch(combine: Callable[[Any, Any], Any], *parts: Any) -> list[Any]:
    """Each part holds one result. They are not changed, since Dask may run a task again."""
    return [reduce(combine, (result for part in parts for result in part))]
