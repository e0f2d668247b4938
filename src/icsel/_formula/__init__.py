"""Formulas: from text to terms, to the values of their variables, to the engine's panels.

formulaic supplies the grammar, the transforms and the contrasts. Its model matrix is not used:
that is coded for the full model alone, and a search needs columns that are right in every
model that it may visit.
"""

from icsel._formula._select import select_formula
from icsel._formula._selection import FormulaSelection

__all__ = ["FormulaSelection", "select_formula"]
