"""What every chosen model offers, whether a regression or an autoregression."""

import math
from abc import ABC, abstractmethod
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from icsel._criteria import Criterion, resolve
from icsel._engine import core
from icsel._results import _display

_Scalar = TypeVar("_Scalar", bound=np.generic)

_HEADER = ("", "coef", "stderr")

# The lines above the table of coefficients, its cells, and the lines below.
Report = tuple[list[str], list[list[str]], list[str]]


def frozen(array: NDArray[_Scalar]) -> NDArray[_Scalar]:
    array.flags.writeable = False
    return array


class ChosenModel(ABC):
    """An immutable view of one of the engine's records."""

    _records: NDArray[np.void]  # an array of one
    _criterion: Criterion | None

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable: cannot set {name!r}")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"{type(self).__name__} is immutable: cannot delete {name!r}")

    def _field(self, name: str) -> Any:
        return self._records[name][0]

    @property
    def criterion(self) -> Criterion:
        """The criterion used. It equals its name; a penalty function appears as its value."""
        return resolve(self._criterion, self._field("wide"))

    @property
    def method(self) -> str:
        """The search that found the model."""
        return core.METHODS[int(self._field("method"))]

    @property
    def gap(self) -> float | None:
        """For the global search, how far `ic` can be above the optimum; else None."""
        gap = float(self._field("gap"))
        return None if math.isnan(gap) else gap

    @property
    def optimal(self) -> bool | None:
        """For the global search, whether the optimum is proven; else None."""
        return None if self.gap is None else self.gap == 0

    @abstractmethod
    def _report(self) -> Report: ...

    def _cautions(self) -> list[str]:
        lines = ["Standard errors take this model as given. Selection invalidates p-values."]
        if self.gap:
            lines.insert(0, f"Not proven optimal: the optimum may be up to {self.gap:.4g} lower.")
        return lines

    def summary(self) -> str:
        """Return the model and its fit as text."""
        above, cells, below = self._report()
        table = _display.text_table(_HEADER, cells)
        return "\n".join([*above, "", table, "", *below, *self._cautions()])

    def _repr_html_(self) -> str:
        above, cells, below = self._report()
        table = _display.html_table(_HEADER, cells)
        return _display.html_block(above, table, below + self._cautions())
