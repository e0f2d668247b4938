"""The options that a stream is made with, and by which it reads each piece."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from icsel._input import Data, read
from icsel._options import check_flag, drops_missing, is_frequency

_NUMBERS = (float, int, np.number, np.bool_)


@dataclass(frozen=True)
class Settings:
    fit_intercept: bool
    feature_groups: dict[Hashable, Hashable] | tuple[Hashable, ...] | None
    frequency: bool
    drop: bool

    @classmethod
    def checked(
        cls, fit_intercept: bool, feature_groups: Any, weight_kind: str, missing: str
    ) -> "Settings":
        if isinstance(feature_groups, Mapping):
            feature_groups = dict(feature_groups)
        elif isinstance(feature_groups, Iterable) and not isinstance(feature_groups, str | set):
            feature_groups = tuple(feature_groups)
        elif feature_groups is not None:
            raise TypeError(
                f"feature_groups must list a label for each column, not {feature_groups!r}"
            )
        intercept = check_flag("fit_intercept", fit_intercept)
        return cls(intercept, feature_groups, is_frequency(weight_kind), drops_missing(missing))

    def as_options(self) -> dict[str, Any]:
        return {
            "fit_intercept": self.fit_intercept,
            "feature_groups": self.feature_groups,
            "weight_kind": "frequency" if self.frequency else "precision",
            "missing": "drop" if self.drop else "raise",
        }

    def read(self, X: Any, y: Any, weights: Any, first: bool) -> Data:
        """Read a piece, which may be one row with a number for y. The first sets the groups."""
        if isinstance(y, _NUMBERS) and isinstance(X, np.ndarray | list | tuple) and np.ndim(X) == 1:
            X, y = np.asanyarray(X)[None], np.array([y])
            if isinstance(weights, _NUMBERS):
                weights = np.array([weights])
        groups = self.feature_groups if first else None
        return read(X, y, weights, self.frequency, self.drop, groups, piece=True)
