"""Many problems in one call: compiled loops over the reduction and the searches of `select`."""

from icsel._batches._by import select_by
from icsel._batches._many import select_many
from icsel._batches._rolling import select_rolling

__all__ = ["select_by", "select_many", "select_rolling"]
