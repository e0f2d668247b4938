"""`SufficientStats`: all that a search needs to know of rows that come in pieces."""

import threading
from collections.abc import Hashable, Iterable
from contextlib import nullcontext
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from icsel import _rankings
from icsel._criteria import Criterion
from icsel._engine import core
from icsel._global import BEST, Goal
from icsel._input import Layout, is_dask
from icsel._options import Labels, Search, check_effort, prepare
from icsel._results import Selection, SelectionTable
from icsel._select import Found, search_source
from icsel._streams import _saved
from icsel._streams._covariance import summarize_covariance
from icsel._streams._dask import summarize_collection
from icsel._streams._file import StrPath
from icsel._streams._schema import have_same_groups
from icsel._streams._settings import Settings
from icsel._streams._summary import Summary, added, merged, removed
from icsel._threads import serial_blas

_UPDATE_ROUNDING = 4e-16


class SufficientStats:
    """A summary of rows, whose size does not depend on their number, to select from.

    However the rows are cut, ordered and merged, the answer is that of `select` on them all.
    Threads may share one, and it can be pickled. The arguments are those of `select`.

    Attributes
    ----------
    n : int
        The number of rows, as `Selection.n` counts them.
    terms : tuple
        The labels of the terms; empty until there are rows.

    Examples
    --------
    >>> import icsel, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> stats = icsel.SufficientStats()
    >>> for _ in range(10):
    ...     X = rng.standard_normal((100, 5))
    ...     stats = stats.add(X, 2 * X[:, 0] - X[:, 3] + rng.standard_normal(100))
    >>> stats.n, stats.select().selected
    (1000, (0, 3))
    """

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        feature_groups: Iterable[Hashable] | None = None,
        weight_kind: str = "precision",
        missing: str = "raise",
    ) -> None:
        self.__setstate__(
            (Settings.checked(fit_intercept, feature_groups, weight_kind, missing), None)
        )

    def __getstate__(self) -> tuple[Settings, Summary | None]:
        return self._settings, self._snapshot()

    def __setstate__(self, state: tuple[Settings, Summary | None]) -> None:
        self._settings, self._summary = state
        self._lock = threading.RLock()  # re-entrant, so that a signal handler may save

    @classmethod
    def _of(cls, settings: Settings, summary: Summary | None) -> Self:
        stats = cls.__new__(cls)
        stats.__setstate__((settings, summary))
        return stats

    @classmethod
    def _of_collection(cls, X: Any, y: Any, weights: Any, *options: Any) -> Self:
        """Reduce a Dask collection that holds all the rows."""
        settings = Settings.checked(*options)
        return cls._of(settings, summarize_collection(X, y, weights, settings, whole=True))

    def _snapshot(self) -> Summary | None:
        with self._lock:
            return self._summary and self._summary.copy()

    @property
    def n(self) -> int:
        with self._lock:
            factors = self._summary.tiers.factors if self._summary else ()
            return round(sum(factor.n for factor in factors))

    @property
    def terms(self) -> tuple[Hashable, ...]:
        summary = self._summary
        return summary.schema.layout.terms if summary else ()

    def __repr__(self) -> str:
        return f"<SufficientStats of {self.n:,} rows and {len(self.terms):,} terms>"

    def add(self, X: Any, y: Any, weights: Any = None, *, n_threads: int | None = None) -> Self:
        """Take in rows, all or none of them, and return these statistics.

        The arguments are those of `select`, Dask collections included. Tables are matched by
        column name, and may bring new levels. One row may be a 1-D `X` with a number for `y`.

        Examples
        --------
        >>> import icsel
        >>> icsel.SufficientStats().add([[1, 2], [3, 5]], [1, 0]).add([4, 4], 2.5).n
        3
        """
        if n_threads is not None:
            check_effort(None, False, n_threads)
        if is_dask(X):
            summary = summarize_collection(X, y, weights, self._settings)
            with self._lock:
                self._summary = merged(self._summary, summary)
            return self
        with self._lock:
            data = self._settings.read(X, y, weights, self._summary is None)
            self._summary = added(self._summary, data, n_threads)
        return self

    def remove(self, X: Any, y: Any, weights: Any = None) -> Self:
        """Take out rows that were added, all or none of them, and return these statistics.

        Raises
        ------
        ValueError
            If the rows cannot be among those added, or too few correct digits would be left,
            as when a gross outlier leaves. Rows that could have been added, but were not, pass.

        Examples
        --------
        >>> import icsel
        >>> icsel.SufficientStats().add([[1], [3], [4]], [1, 0, 2]).remove([3], 0).n
        2
        """
        with self._lock:
            self._summary = removed(self._summary, self._settings.read(X, y, weights, False))
        return self

    def __add__(self, other: "SufficientStats") -> Self:
        """Return new statistics, of the rows of both."""
        if not isinstance(other, SufficientStats):
            return NotImplemented
        ours, theirs = self._settings.as_options(), other._settings.as_options()
        for name in ("fit_intercept", "weight_kind", "missing"):
            if ours[name] != theirs[name]:
                raise ValueError(
                    f"statistics with {name}={ours[name]!r} and {theirs[name]!r} cannot be added"
                )
        first, second = self._snapshot(), other._snapshot()
        if first and second:
            alike = have_same_groups(first.schema.layout, second.schema.layout)
        else:
            alike = ours["feature_groups"] == theirs["feature_groups"]
        if not alike:
            raise ValueError("statistics with different feature_groups cannot be added")
        return self._of(self._settings, merged(first, second))

    def __radd__(self, zero: int) -> Self:
        """Let `sum` start from 0."""
        return self.copy() if type(zero) is int and zero == 0 else NotImplemented

    def copy(self) -> Self:
        """Return statistics of the same rows, which change independently."""
        return self._of(*self.__getstate__())

    def select(
        self,
        *,
        criterion: str | Criterion = "auto",
        method: str = "auto",
        keep: Labels = (),
        max_size: int | None = None,
        start: Labels = None,
        population_gram: ArrayLike | None = None,
        time_limit: float | None = None,
        progress: bool = False,
        n_threads: int | None = None,
    ) -> Selection:
        """Choose a model for the rows so far, as `icsel.select` does."""
        factor, layout = self._problem()
        intercept, drop = self._settings.fit_intercept, self._settings.drop
        search = prepare(
            layout, criterion, method, intercept, keep, max_size, start, population_gram
        )
        record, steps = _search(factor, search, time_limit, progress, n_threads, BEST)
        return Selection(record, steps, layout, search.criterion, search.fit_intercept, drop)

    def top_models(
        self,
        count: int = 10,
        *,
        criterion: str | Criterion = "auto",
        keep: Labels = (),
        max_size: int | None = None,
        time_limit: float | None = None,
        progress: bool = False,
        n_threads: int | None = None,
    ) -> SelectionTable:
        """Find the `count` best models for the rows so far, as `icsel.top_models` does."""
        goal = _rankings.top(count)
        return self._rank(goal, criterion, keep, max_size, time_limit, progress, n_threads)

    def best_per_size(
        self,
        *,
        criterion: str | Criterion = "auto",
        keep: Labels = (),
        max_size: int | None = None,
        time_limit: float | None = None,
        progress: bool = False,
        n_threads: int | None = None,
    ) -> SelectionTable:
        """Find the best model of each size for the rows so far, as `icsel.best_per_size` does."""
        goal = _rankings.EACH_SIZE
        return self._rank(goal, criterion, keep, max_size, time_limit, progress, n_threads)

    def _rank(
        self,
        goal: Goal,
        criterion: str | Criterion,
        keep: Labels,
        max_size: int | None,
        time_limit: float | None,
        progress: bool,
        n_threads: int | None,
    ) -> SelectionTable:
        factor, layout = self._problem()
        search = prepare(layout, criterion, "global", self._settings.fit_intercept, keep, max_size)
        records, _ = _search(factor, search, time_limit, progress, n_threads, goal)
        return _rankings.tabulate(records, goal, layout, search, self._settings.drop)

    def _problem(self) -> tuple[core.Factor, Layout]:
        summary = self._snapshot()
        if summary is None:
            raise ValueError(
                "there are no rows to fit: add some that are complete and have a positive weight"
                + ". A column with only missing values leaves none" * self._settings.drop
            )
        factor = summary.tiers.total()
        summary.schema.judge()
        # Tiers bound the updates of one stream, but not a long chain of saves or sums.
        factor.tolerance[:] += _UPDATE_ROUNDING * np.sqrt(factor.past[core.PAST.index("updates")])
        return factor, summary.schema.layout

    def save(self, path: StrPath) -> None:
        """Write a file for `load`. Whenever the process dies, `path` is the old file or the new.

        Examples
        --------
        >>> import icsel, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     icsel.SufficientStats().add([[1], [3]], [1, 0]).save(f"{folder}/day.icsel")
        ...     icsel.SufficientStats.load(f"{folder}/day.icsel")
        <SufficientStats of 2 rows and 1 terms>
        """
        _saved.save(path, *self.__getstate__())

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a file that `save` wrote. Nothing in it is run.

        Raises
        ------
        ValueError
            If the file is damaged, of another kind, or from a newer icsel.
        """
        return cls._of(*_saved.load(path))

    @classmethod
    def from_covariance(
        cls,
        cov: Any,
        mean: Any,
        n: int,
        names: Iterable[Hashable] | None = None,
        *,
        fit_intercept: bool = True,
        feature_groups: Iterable[Hashable] | None = None,
        weight_kind: str = "precision",
        missing: str = "raise",
    ) -> Self:
        """Make the statistics of rows from their moments, as a database can compute them.

        Covariances hold half the digits that rows do: a column that the others fit to about
        1e-6 of its spread counts as aliased.

        Parameters
        ----------
        cov : array_like or table
            The covariances of the columns of X and then y, with the divisor n - 1.
        mean : array_like
            Their means, in the same order.
        n : int
            The number of rows.
        names : sequence, optional
            The names of X's columns, with or without y's; by default those of a table `cov`.

        Examples
        --------
        >>> import icsel, numpy as np
        >>> data = np.random.default_rng(0).standard_normal((100, 3))
        >>> data[:, 2] += data[:, 1]
        >>> moments = np.cov(data, rowvar=False), data.mean(axis=0), len(data)
        >>> icsel.SufficientStats.from_covariance(*moments, ["a", "b"]).select().selected
        ('b',)
        """
        settings = Settings.checked(fit_intercept, feature_groups, weight_kind, missing)
        return cls._of(settings, summarize_covariance(cov, mean, n, names, settings.feature_groups))


def _search(
    factor: core.Factor,
    search: Search,
    time_limit: float | None,
    progress: bool,
    n_threads: int | None,
    goal: Goal,
) -> Found:
    check_effort(time_limit, progress, n_threads)
    with serial_blas if factor.n_slots >= core.BLAS_FROM else nullcontext():
        return search_source(factor, search, time_limit, progress, n_threads, goal)
