"""The two kinds of column that are not plain arrays."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Categorical(NamedTuple):
    """A column as codes into its levels, -1 where it is missing."""

    codes: NDArray[np.int32]
    levels: tuple[Hashable, ...]
    declared: bool  # the levels are in the user's order; if not, they are sorted
    text: bool = False  # it is plain text of a stream, which is judged when all of it has come

    @classmethod
    def of(cls, codes: NDArray[Any], values: Sequence[Any], declared: bool) -> "Categorical":
        """Build from codes into `values`, which may repeat, be unsorted or hold None and NaN."""
        levels = [value for value in dict.fromkeys(values) if value is not None and value == value]
        if not declared:
            levels.sort()
        return cls(codes, tuple(values), declared).recoded(tuple(levels))

    def recoded(self, levels: tuple[Hashable, ...]) -> "Categorical":
        """Return the column in other levels; any level that they lack becomes missing."""
        if levels == self.levels:
            return Categorical(self.codes.astype(np.int32, copy=False), levels, self.declared)
        code_of = {level: code for code, level in enumerate(levels)}
        new_code = np.array([*(code_of.get(level, -1) for level in self.levels), -1], np.int32)
        return Categorical(new_code[self.codes], levels, self.declared)

    def trimmed(self) -> "Categorical":
        """Return the column without the levels that do not occur."""
        occurs = np.zeros(len(self.levels) + 1, bool)
        occurs[self.codes] = True
        return self.recoded(tuple(self.levels[code] for code in np.flatnonzero(occurs[:-1])))


class Deferred:
    """A tall column that must be converted: that is done for one slice of rows at a time."""

    def __init__(
        self, series: Any, convert: Callable[[Any], NDArray[Any]], chunk_lengths: Sequence[int] = ()
    ) -> None:
        self.chunk_lengths = chunk_lengths  # a slice within one chunk may need no copy
        self._series = getattr(series, "array", series)  # pandas' quickest slice by position
        self._convert = convert

    def __getitem__(self, rows: slice) -> NDArray[Any]:
        return self._convert(self._series[rows])


Panel = NDArray[Any] | Categorical | Deferred
