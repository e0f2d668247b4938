"""Dask collections: each block is summarized where it lies, and the summaries merge in a tree."""

import math
from functools import partial, reduce
from typing import Any

from icsel._optional import require
from icsel._streams._settings import Settings
from icsel._streams._summary import Summary, added, merged

_BRANCHES = 8


def summarize_collection(X: Any, y: Any, weights: Any, settings: Settings) -> Summary | None:
    """Compute with the scheduler in force: a `distributed` client if there is one."""
    delayed = _dask("dask").delayed
    leaves_of = _partitions if hasattr(X, "map_partitions") else _blocks
    tasks = leaves_of(X, {"y": y, "weights": weights}, settings)
    while len(tasks) > 1:
        starts = range(0, len(tasks), _BRANCHES)
        tasks = [delayed(_merge)(*tasks[start : start + _BRANCHES]) for start in starts]
    (summary,) = tasks[0].compute()
    return summary  # type: ignore[no-any-return]


def _dask(module: str) -> Any:
    return require(module, extra="dask", purpose="a Dask collection")


def _blocks(X: Any, vectors: dict[str, Any], settings: Settings) -> list[Any]:
    arrays = _dask("dask.array")
    if not isinstance(X, arrays.Array):
        raise TypeError(f"X must be a Dask array or data frame, not {type(X).__name__}")
    if X.ndim != 2:
        raise ValueError(f"X must be 2-D, rows by columns, but has shape {X.shape}")
    X = _with_known_chunks(X)
    if X.numblocks[1] > 1:
        X = X.rechunk({0: "auto", 1: -1})
    given = {"X": X}
    for what, vector in vectors.items():
        if isinstance(vector, str):
            raise TypeError(f"{what} is the name {vector!r}, but X is an array, with no names")
        if vector is not None:
            vector = vector.to_dask_array() if hasattr(vector, "to_dask_array") else vector
            vector = _with_known_chunks(arrays.asanyarray(vector))
            if vector.shape not in ((len(X),), (len(X), 1)):
                raise ValueError(f"X has {len(X):,} rows, but {what} has shape {vector.shape}")
            given[what] = vector.rechunk({0: X.chunks[0]})
    # Optimized together, so that what they have in common is computed once.
    optimized = _dask("dask").optimize(*given.values())
    blocks = zip(*(array.to_delayed(optimize_graph=False).flat for array in optimized), strict=True)
    delayed = _dask("dask").delayed
    return [
        delayed(partial(_summarize, settings, f"block {number}"))(
            **dict(zip(given, block, strict=True))
        )
        for number, block in enumerate(blocks)
    ]


def _with_known_chunks(array: Any) -> Any:
    return array.copy().compute_chunk_sizes() if math.isnan(sum(array.shape)) else array


def _partitions(X: Any, vectors: dict[str, Any], settings: Settings) -> list[Any]:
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
    summarize = _PartitionTask(settings, names, tuple(series))
    summaries = X.map_partitions(
        summarize, *series.values(), meta=(None, object), enforce_metadata=False
    )
    return list(summaries.to_delayed())


class _PartitionTask:
    def __init__(self, settings: Settings, names: dict[str, Any], passed: tuple[str, ...]) -> None:
        self._settings, self._names, self._passed = settings, names, passed

    def __call__(self, X: Any, *series: Any, partition_info: Any = None) -> Any:
        vectors = self._names | dict(zip(self._passed, series, strict=True))
        where = f"partition {partition_info['number']}"
        return _dask("pandas").Series(_summarize(self._settings, where, X, **vectors), dtype=object)


def _summarize(
    settings: Settings, where: str, X: Any, y: Any = None, weights: Any = None
) -> list[Summary | None]:
    try:
        return [added(None, settings.read(X, y, weights, first=True), n_threads=1)]
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"in {where}, {error}") from None


def _merge(*parts: Any) -> list[Summary | None]:
    """Each part holds one summary. They are not changed, since Dask may run a task again."""
    return [reduce(merged, (summary for part in parts for summary in part))]
