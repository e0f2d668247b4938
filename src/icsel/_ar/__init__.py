"""Autoregression: choose the order, or any subset of the lags, for one series or many."""

from icsel._ar._select import select_ar, select_ar_many
from icsel._ar._selection import ARSelection
from icsel._ar._table import ARTable

__all__ = ["ARSelection", "ARTable", "select_ar", "select_ar_many"]
