"""Choose regression variables and autoregressive orders by information criteria."""

from icsel._batches import select_by, select_many, select_rolling
from icsel._criteria import AIC, BIC, EBIC, GIC, HQ, AICc, Baraud, Cp, Criterion, PenalizedRSS
from icsel._rankings import best_per_size, top_models
from icsel._results import CapWarning, GroupTable, Selection, SelectionTable, Step, TimeLimitWarning
from icsel._select import select

__all__ = [
    "AIC",
    "BIC",
    "EBIC",
    "GIC",
    "HQ",
    "AICc",
    "Baraud",
    "CapWarning",
    "Cp",
    "Criterion",
    "GroupTable",
    "PenalizedRSS",
    "Selection",
    "SelectionTable",
    "Step",
    "TimeLimitWarning",
    "best_per_size",
    "select",
    "select_by",
    "select_many",
    "select_rolling",
    "top_models",
]
