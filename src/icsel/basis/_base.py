"""What all bases share: the domain, sums, and the population Gram matrix."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from icsel._input import as_numbers, as_vector
from icsel._options import check_count
from icsel.basis._density import Floats, law_of, quadrature


class Basis(ABC):
    """Functions on an interval. Call a basis for its design matrix; ``a + b`` joins two.

    Attributes
    ----------
    size : int
        The number of functions, which is also ``len(basis)``.
    domain : tuple of float
        The ends of the interval. A sum has the part that its domains share.

    Examples
    --------
    >>> from icsel.basis import Fourier, Monomial
    >>> (Monomial(2) + Fourier(3)).names
    ('1', 'x', '1', 'cos 1', 'sin 1')
    """

    _may_be_unbounded = False

    def __init__(self, size: int, domain: tuple[float, float] = (-1, 1)) -> None:
        self.size = check_count("size", size, 1)
        ends = as_numbers(domain, "domain")
        if ends.shape != (2,) or not ends[0] < ends[1]:
            raise ValueError(f"domain must be (low, high) with low < high, not {domain!r}")
        self.domain = float(ends[0]), float(ends[1])
        if math.isinf(self.domain[1] - self.domain[0]) and not self._may_be_unbounded:
            raise ValueError(f"{type(self).__name__} needs a finite domain, not {domain!r}")

    @property
    @abstractmethod
    def names(self) -> tuple[str, ...]:
        """A short name for each function."""

    @abstractmethod
    def _evaluate(self, x: Floats) -> Floats:
        """Return the design matrix of points that lie in the domain."""

    def _breaks(self) -> Floats:
        """Return the points where a function is not smooth."""
        return np.empty(0)

    def _position(self, x: Floats) -> Floats:
        """Map the domain onto [0, 1]."""
        low, high = self.domain
        return (x - low) / (high - low)

    def _past_rounding(self, x: Floats) -> Floats:
        """Move x up by its rounding, so that a point on a jump lies in the piece to its right."""
        low, high = self.domain
        return np.minimum(x + 4 * math.ulp(max(-low, high)), high)

    def __call__(self, x: ArrayLike) -> Floats:
        """Return a row for each point of `x` and a column for each function.

        A missing point gives a row of NaN. A point outside the domain is an error.
        """
        given = as_vector(np.atleast_1d(x) if np.isscalar(x) else x, "x")
        low, high = self.domain
        outside = (given < low) | (given > high) | np.isinf(given)
        if outside.any():
            row = outside.argmax()
            mend = "mend the value" if np.isinf(given[row]) else "give the basis a wider domain="
            raise ValueError(
                f"x has {given[row]} in row {row}, outside the domain {self.domain}: {mend}"
            )
        points = given.astype(np.float64).clip(low, high)  # float32 may round past an end
        known = ~np.isnan(points)
        if known.all() and len(points):
            return self._evaluate(points)
        design = np.full((len(points), self.size), np.nan)
        if known.any():
            design[known] = self._evaluate(points[known])
        return design

    def gram(self, density: Any = None) -> Floats:
        """Return the population Gram matrix, E[f_j(x) f_l(x)].

        Parameters
        ----------
        density : frozen scipy.stats distribution or callable, optional
            The law of x; by default uniform on the domain. A distribution must lie within
            the domain. A function of x is scaled to have integral 1 there.

        Examples
        --------
        >>> import icsel, numpy as np, scipy.stats
        >>> basis = icsel.basis.Monomial(3, domain=(-np.inf, np.inf))
        >>> basis.gram(scipy.stats.norm()).diagonal().round(9)
        array([1., 1., 3.])
        """
        root = self._root(density)
        return root.T @ root

    def _root(self, density: Any) -> Floats:
        """Return a matrix A with A'A = gram(density), and half its loss of digits."""
        nodes, weights = quadrature(law_of(density, self.domain), self._evaluate, self._breaks())
        return self._evaluate(nodes) * np.sqrt(weights)[:, None]

    def __add__(self, other: "Basis") -> "Basis":
        return Sum(self, other) if isinstance(other, Basis) else NotImplemented

    def __len__(self) -> int:
        return self.size

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __hash__(self) -> int:
        return hash((type(self), self.size, self.domain))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.size}, domain={self.domain})"


class Sum(Basis):
    """The functions of one basis, then those of another."""

    _may_be_unbounded = True

    def __init__(self, left: Basis, right: Basis) -> None:
        low, high = max(left.domain[0], right.domain[0]), min(left.domain[1], right.domain[1])
        if low >= high:
            raise ValueError(f"{left} and {right} share no interval: give them the same domain=")
        super().__init__(left.size + right.size, (low, high))
        self._parts = left, right

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for part in self._parts for name in part.names)

    def _evaluate(self, x: Floats) -> Floats:
        return np.hstack([part._evaluate(x) for part in self._parts])

    def _breaks(self) -> Floats:
        return np.concatenate([part._breaks() for part in self._parts])

    def __repr__(self) -> str:
        return " + ".join(map(repr, self._parts))


def check_basis(basis: object) -> Basis:
    if not isinstance(basis, Basis):
        raise TypeError(
            f"basis must be one of icsel.basis, such as icsel.basis.Legendre(8), not {basis!r}; "
            "for functions of your own, pass icsel.basis.Functions([f, g])"
        )
    return basis
