"""Information criteria: each is a fit term plus a penalty that depends on n and k alone."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Real
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

Rate = float | Callable[[int], float]


class Criterion(ABC):
    """The base of all criteria. As a NumPy dtype does, one that has a name equals that name."""

    log_form: ClassVar[bool] = True  # the fit term is n log(RSS / n), not RSS

    @property
    def per_variance(self) -> bool:
        """Whether the penalties are in units of the full model's RSS / (n - k)."""
        return False

    @property
    def is_fixed(self) -> bool:
        """Whether the penalties may be remembered: a user's function may change its answer."""
        return not any(map(callable, vars(self).values()))

    @abstractmethod
    def penalties(self, n: int, n_candidates: int, n_kept: int, most: int) -> NDArray[np.float64]:
        """Return the penalty for 0 to `most` coefficients; the empty model has `n_kept`."""

    def at(self, n: int) -> "Criterion":
        """Return this criterion with any function replaced by its value for `n` rows."""
        return self

    def __str__(self) -> str:
        return next((name for name, known in NAMED.items() if known == self), repr(self))

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str):
            other = NAMED.get(other.lower())
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash((type(self), *vars(self).values()))


class _Linear(Criterion):
    """A criterion that charges the same for every coefficient."""

    @abstractmethod
    def rate(self, n: int) -> float:
        """Return the penalty for one coefficient."""

    def penalties(self, n: int, n_candidates: int, n_kept: int, most: int) -> NDArray[np.float64]:
        return self.rate(n) * np.arange(most + 1.0)


def check_number(name: str, value: object, *, positive: bool = False) -> float:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a real number, not {value!r}")
    number = float(value)
    if not 0 <= number < math.inf or (positive and number == 0):
        least = "above 0" if positive else "at least 0"
        raise ValueError(f"{name} must be finite and {least}, not {number!r}")
    return number


def _check_field(criterion: Criterion, name: str, *, positive: bool = False) -> None:
    fields = vars(criterion)
    fields[name] = check_number(
        f"{type(criterion).__name__}'s {name}", fields[name], positive=positive
    )


def _evaluate(name: str, rate: Rate, n: int) -> float:
    return check_number(f"the value of {name}({n})", rate(n)) if callable(rate) else rate


@dataclass(frozen=True, eq=False)
class GIC(_Linear):
    """The general criterion n log(RSS / n) + k d_n, as R's ``extractAIC``.

    Parameters
    ----------
    penalty : float or callable
        d_n, the price of one coefficient: a number, or a function of the number of rows.

    Examples
    --------
    >>> import icsel
    >>> icsel.GIC(lambda n: n**0.5).at(100)
    GIC(penalty=10.0)
    """

    penalty: Rate

    def __post_init__(self) -> None:
        if not callable(self.penalty):
            _check_field(self, "penalty")

    def rate(self, n: int) -> float:
        return _evaluate("penalty", self.penalty, n)

    def at(self, n: int) -> "GIC":
        return GIC(self.rate(n))


@dataclass(frozen=True, eq=False)
class AIC(_Linear):
    """Akaike's criterion, n log(RSS / n) + 2 k.

    Examples
    --------
    >>> import icsel
    >>> icsel.AIC() == "aic"
    True
    """

    def rate(self, n: int) -> float:
        return 2.0


@dataclass(frozen=True, eq=False)
class BIC(_Linear):
    """Schwarz's criterion, n log(RSS / n) + k log n; also named ``"mdl"``.

    Examples
    --------
    >>> import icsel
    >>> icsel.BIC() == "mdl"
    True
    """

    def rate(self, n: int) -> float:
        return math.log(n)


@dataclass(frozen=True, eq=False)
class HQ(_Linear):
    """Hannan and Quinn's criterion, n log(RSS / n) + 2 c k log log n.

    Parameters
    ----------
    c : float, default 1.01
        The criterion is strongly consistent for c > 1. ``"hqic"`` names the textbook c = 1.

    Examples
    --------
    >>> import icsel
    >>> icsel.HQ(c=1) == "hqic"
    True
    """

    c: float = 1.01

    def __post_init__(self) -> None:
        _check_field(self, "c", positive=True)

    def rate(self, n: int) -> float:
        if n <= 2:
            raise ValueError(f"HQ needs at least 3 rows, for log log n to be positive; n is {n}")
        return 2 * self.c * math.log(math.log(n))


@dataclass(frozen=True, eq=False)
class AICc(Criterion):
    """AIC for small samples: AIC + 2 (k + 1)(k + 2) / (n - k - 2), infinite from k = n - 2.

    Examples
    --------
    >>> import icsel
    >>> icsel.AICc() == "aicc"
    True
    """

    def penalties(self, n: int, n_candidates: int, n_kept: int, most: int) -> NDArray[np.float64]:
        k = np.arange(most + 1.0)
        spare = n - k - 2
        return np.where(spare > 0, 2 * k + 2 * (k + 1) * (k + 2) / np.maximum(spare, 1), np.inf)


@dataclass(frozen=True, eq=False)
class EBIC(Criterion):
    """The extended BIC, for many columns: BIC + 2 gamma log C(p, min(s, p // 2)).

    Of p candidate columns, s are chosen; neither counts the intercept or kept columns.

    Parameters
    ----------
    gamma : float, default 1
        The weight of the number of models of each size. Zero gives BIC.

    Examples
    --------
    >>> import icsel
    >>> icsel.EBIC(0.5)
    EBIC(gamma=0.5)
    """

    gamma: float = 1.0

    def __post_init__(self) -> None:
        _check_field(self, "gamma")

    def penalties(self, n: int, n_candidates: int, n_kept: int, most: int) -> NDArray[np.float64]:
        k: NDArray[np.intp] = np.arange(most + 1)
        s = np.arange(1, min(most, n_candidates // 2) + 1)
        # C(p, s) = C(p, s - 1) (p - s + 1) / s
        log_choose = np.append(0.0, np.cumsum(np.log((n_candidates - s + 1) / s)))
        table: NDArray[np.float64] = log_choose.take(k - n_kept, mode="clip")
        return 2 * self.gamma * table + math.log(n) * k


@dataclass(frozen=True, eq=False)
class PenalizedRSS(_Linear):
    """Coq's criterion, RSS + k alpha(n). It is consistent if log log n << alpha << n.

    Parameters
    ----------
    alpha : float or callable
        The price of one coefficient in the units of y squared: a number, or a function of n.

    Examples
    --------
    >>> import icsel, math
    >>> icsel.PenalizedRSS(math.sqrt).at(400)
    PenalizedRSS(alpha=20.0)
    """

    log_form: ClassVar[bool] = False
    alpha: Rate

    def __post_init__(self) -> None:
        if not callable(self.alpha):
            _check_field(self, "alpha")

    def rate(self, n: int) -> float:
        return _evaluate("alpha", self.alpha, n)

    def at(self, n: int) -> "PenalizedRSS":
        return PenalizedRSS(self.rate(n))


@dataclass(frozen=True, eq=False)
class Baraud(_Linear):
    """Baraud's criterion, RSS + k (1 + theta) sigma2.

    Parameters
    ----------
    theta : float
        How far the price of a coefficient exceeds the noise variance, as a share of it.
    sigma2 : float, optional
        The noise variance; by default RSS / (n - k) of the full model.

    Examples
    --------
    >>> import icsel
    >>> icsel.Baraud(0.5)
    Baraud(theta=0.5, sigma2=None)
    """

    log_form: ClassVar[bool] = False
    theta: float
    sigma2: float | None = None

    def __post_init__(self) -> None:
        _check_field(self, "theta")
        if self.sigma2 is not None:
            _check_field(self, "sigma2", positive=True)

    @property
    def per_variance(self) -> bool:
        return self.sigma2 is None

    def rate(self, n: int) -> float:
        return (1 + self.theta) * (self.sigma2 or 1.0)


@dataclass(frozen=True, eq=False)
class Cp(Baraud):
    """RSS + 2 k sigma2, which ranks models as Mallows' Cp does.

    Parameters
    ----------
    sigma2 : float, optional
        The noise variance; by default RSS / (n - k) of the full model.

    Examples
    --------
    >>> import icsel
    >>> icsel.Cp(4)
    Cp(sigma2=4.0)
    """

    theta: float = field(default=1.0, init=False, repr=False)

    def __post_init__(self) -> None:
        vars(self)["theta"] = 1.0
        super().__post_init__()


NAMED: dict[str, Criterion] = {
    "aic": AIC(),
    "aicc": AICc(),
    "bic": BIC(),
    "mdl": BIC(),
    "hq": HQ(),
    "hqic": HQ(c=1),
    "ebic": EBIC(),
    "cp": Cp(),
}


def resolve(criterion: Criterion | None, wide: bool) -> Criterion:
    """Return the criterion in force, where None is "auto"."""
    return criterion or NAMED["ebic" if wide else "bic"]


def tabulate(
    criterion: Criterion | None, wide: bool, n: float, n_candidates: int, n_kept: int, most: int
) -> NDArray[np.float64]:
    """Answer the engine's call for a table of penalties."""
    return resolve(criterion, wide).penalties(round(n), n_candidates, n_kept, most)
