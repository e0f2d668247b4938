"""What a separate implementation found, and whether a measure agrees with it."""

import math
from typing import NamedTuple

from icsel import theory
from icsel.papers._experiments import METHODS, RIVALS, Measure

_SIZES = (100, 1_000, 10_000)
_RECOVERY: dict[str, list[tuple[float, ...]]] = {
    "Legendre, alpha = sqrt n": [
        (0.988, 1, 1), (0.957, 1, 1), (0.474, 0.952, 1), (0.474, 0.952, 1), (0.987, 1, 1),
    ],
    "monomials, alpha = sqrt n": [
        (0.986, 1, 1), (0.902, 1, 1), (0, 0, 0), (0.679, 0.992, 1), (0.986, 1, 1),
    ],
    "Legendre, alpha = 2": [
        (0.428, 0.432, 0.428), (0.444, 0.435, 0.427), (0.038, 0.040, 0.038),
        (0.038, 0.040, 0.038), (0.425, 0.431, 0.428),
    ],
    "Legendre, BIC": [
        (0.828, 0.958, 0.986), (0.816, 0.955, 0.986), (0.594, 0.842, 0.931),
        (0.594, 0.842, 0.931), (0.825, 0.958, 0.986),
    ],
    "Legendre, HQ(c=1)": [
        (0.626, 0.780, 0.833), (0.622, 0.775, 0.834), (0.432, 0.576, 0.657),
        (0.432, 0.576, 0.657), (0.623, 0.780, 0.833),
    ],
}  # fmt: skip
_RISKS = {
    ("risk", "Legendre, alpha = sqrt n", "descending"): (1.16, 1.01, 1.00),
    ("risk", "monomials, alpha = sqrt n", "descending"): (1.19, 0.99, 0.98),
    ("nested risk", "Legendre, alpha = 2", "descending"): (2.31, 1.97, 1.96),
    ("nested risk", "monomials, alpha = 2", "descending"): (1.67, 1.56, 1.56),
}
_FORMULAS = {
    (1, "AIC", 20): (0.1988, 0.1677),
    (3, "BIC", 20): (0.0735, 0.0647),
    (1, "BIC", 100): (0.0350, 0.0339),
}


class Expected(NamedTuple):
    value: float
    digits: int  # to which it was rounded
    reps: float = 10_000


EXPECTED: dict[tuple[str, str, str, int], Expected] = {
    **{
        ("recovery", case, method, n): Expected(value, 3)
        for case, row in _RECOVERY.items()
        for method, values in zip(METHODS, row, strict=True)
        for n, value in zip(_SIZES, values, strict=True)
    },
    **{
        (*key, n): Expected(value, 2)
        for key, values in _RISKS.items()
        for n, value in zip(_SIZES, values, strict=True)
    },
    **{("risk", "monomials, alpha = sqrt n", "reversed", n): Expected(2.0, 1) for n in _SIZES[1:]},
    **{
        ("overfitting formula", f"{kind}, {extra} extra", rule, n): Expected(value, 4)
        for (extra, rule, n), values in _FORMULAS.items()
        for kind, value in zip(("exact", "chi-squared"), values, strict=True)
    },
    **{
        ("order", "AR(2)", rule, 1_000): Expected(value, 3, reps=2_000)
        for rule, value in {"AIC": 0.745, "HQ(c=1)": 0.944, "BIC": 0.993}.items()
    },
}


def expected(measure: Measure) -> Expected | None:
    if measure.quantity == "overfitting":
        chance = theory.overfit_probability(measure.size, 2, 1, criterion=RIVALS[measure.rule])
        return Expected(round(chance, 4), 4, reps=math.inf)
    return EXPECTED.get(measure[:4])


def agrees(measure: Measure, other: Expected, reps: int) -> bool:
    """Whether the two differ by no more than rounding and four standard errors."""
    variance = reps * measure.stderr**2  # of one replication
    if measure.quantity in ("recovery", "overfitting", "order"):  # it may have met no rare event
        variance = max(variance, other.value * (1 - other.value))
    stderr = math.sqrt(variance / reps + variance / other.reps)
    return abs(measure.value - other.value) <= 4 * stderr + 10.0**-other.digits / 2
