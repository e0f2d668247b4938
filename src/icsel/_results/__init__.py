"""From the engine's records to results with labels."""

from icsel._results._selection import Selection, Step
from icsel._results._table import SelectionTable
from icsel._results._warnings import CapWarning, warn, warn_capped

__all__ = ["CapWarning", "Selection", "SelectionTable", "Step", "warn", "warn_capped"]
