"""From the engine's records to results with labels."""

from icsel._results._grouped import GroupTable
from icsel._results._selection import Selection, Step
from icsel._results._table import SelectionTable
from icsel._results._warnings import CapWarning, TimeLimitWarning, warn, warn_capped, warn_unproven

__all__ = [
    "CapWarning",
    "GroupTable",
    "Selection",
    "SelectionTable",
    "Step",
    "TimeLimitWarning",
    "warn",
    "warn_capped",
    "warn_unproven",
]
