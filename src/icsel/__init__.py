"""Choose regression variables and autoregressive orders by information criteria."""

from icsel._criteria import AIC, BIC, EBIC, GIC, HQ, AICc, Baraud, Cp, Criterion, PenalizedRSS
from icsel._results import CapWarning, Selection, SelectionTable, Step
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
    "PenalizedRSS",
    "Selection",
    "SelectionTable",
    "Step",
    "select",
]
