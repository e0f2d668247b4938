"""From the user's arrays and tables to the engine's panels, and the labels that go with them."""

from icsel._input._arrays import as_matrix, as_numbers
from icsel._input._columns import Categorical, Deferred
from icsel._input._data import Data
from icsel._input._layout import Layout, listing, suggestion
from icsel._input._limits import check_fits, check_levels
from icsel._input._read import as_table, as_vector, check_indexes, is_dask, read

__all__ = [
    "Categorical",
    "Data",
    "Deferred",
    "Layout",
    "as_matrix",
    "as_numbers",
    "as_table",
    "as_vector",
    "check_fits",
    "check_indexes",
    "check_levels",
    "is_dask",
    "listing",
    "read",
    "suggestion",
]
