"""Families of functions of one variable, for `icsel.select_basis` and `icsel.theory`."""

from icsel.basis._base import Basis
from icsel.basis._families import BSpline, Fourier, Functions, Haar, Legendre, Monomial

__all__ = ["BSpline", "Basis", "Fourier", "Functions", "Haar", "Legendre", "Monomial"]
