"""Data in pieces: rows that come and go, statistics kept in files, and Dask collections."""

from icsel._streams._stats import SufficientStats

__all__ = ["SufficientStats"]
