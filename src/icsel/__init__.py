"""Choose regression variables and autoregressive orders by information criteria."""

from importlib import import_module as _import_module
from types import ModuleType as _ModuleType

from icsel import basis, theory
from icsel._ar import ARSelection, ARTable, select_ar, select_ar_many
from icsel._batches import select_by, select_many, select_rolling
from icsel._criteria import AIC, BIC, EBIC, GIC, HQ, AICc, Baraud, Cp, Criterion, PenalizedRSS
from icsel._formula import FormulaSelection, select_formula
from icsel._rankings import best_per_size, top_models
from icsel._results import CapWarning, GroupTable, Selection, SelectionTable, Step, TimeLimitWarning
from icsel._select import select
from icsel._select_basis import BasisSelection, select_basis
from icsel._streams import SufficientStats

__all__ = [
    "AIC",
    "BIC",
    "EBIC",
    "GIC",
    "HQ",
    "AICc",
    "ARSelection",
    "ARTable",
    "Baraud",
    "BasisSelection",
    "CapWarning",
    "Cp",
    "Criterion",
    "FormulaSelection",
    "GroupTable",
    "PenalizedRSS",
    "Selection",
    "SelectionTable",
    "Step",
    "SufficientStats",
    "TimeLimitWarning",
    "basis",
    "best_per_size",
    "select",
    "select_ar",
    "select_ar_many",
    "select_basis",
    "select_by",
    "select_formula",
    "select_many",
    "select_rolling",
    "theory",
    "top_models",
]


def __getattr__(name: str) -> _ModuleType:
    if name == "sklearn":  # scikit-learn is optional, and slow to import
        return _import_module("icsel.sklearn")
    raise AttributeError(f"module 'icsel' has no attribute {name!r}")
