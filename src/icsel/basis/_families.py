"""The named bases."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from icsel._options import check_count
from icsel.basis._base import Basis
from icsel.basis._density import Floats, apply

Function = Callable[[Floats], Any]


class Legendre(Basis):
    """Legendre polynomials of degree 0 to `size` - 1, orthonormal for uniform x.

    Parameters
    ----------
    size : int
        The number of functions.
    domain : tuple of float, default (-1, 1)

    Examples
    --------
    >>> import icsel
    >>> icsel.basis.Legendre(3, domain=(0, 10))([10]) ** 2
    array([[1., 3., 5.]])
    """

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"P{degree}" for degree in range(self.size))

    def _evaluate(self, x: Floats) -> Floats:
        design: NDArray[Any] = np.polynomial.legendre.legvander(
            2 * self._position(x) - 1, self.size - 1
        )
        design *= np.sqrt(2 * np.arange(self.size) + 1)
        return design


class Fourier(Basis):
    """The constant, then a cosine and a sine of each frequency, orthonormal for uniform x.

    With u running from 0 to 1 over the domain, they are 1, sqrt(2) cos(2 pi u),
    sqrt(2) sin(2 pi u), sqrt(2) cos(4 pi u), and so on.

    Parameters
    ----------
    size : int
        The number of functions.
    domain : tuple of float, default (-1, 1)
        One period.

    Examples
    --------
    >>> import icsel
    >>> icsel.basis.Fourier(3, domain=(0, 24))([3]).round(9)
    array([[1., 1., 1.]])
    """

    @property
    def names(self) -> tuple[str, ...]:
        waves = (f"{'cos' if j % 2 else 'sin'} {(j + 1) // 2}" for j in range(1, self.size))
        return "1", *waves

    def _evaluate(self, x: Floats) -> Floats:
        angles = np.outer(np.arange(1, self.size // 2 + 1), 2 * np.pi * self._position(x))
        waves = np.ones((self.size, len(x)))
        waves[1::2] = math.sqrt(2) * np.cos(angles)
        waves[2::2] = math.sqrt(2) * np.sin(angles[: (self.size - 1) // 2])
        return waves.T


class Haar(Basis):
    """The constant, then Haar wavelets from coarse to fine, orthonormal for uniform x.

    Parameters
    ----------
    size : int
        The number of functions. A power of two completes the finest level.
    domain : tuple of float, default (-1, 1)

    Examples
    --------
    >>> import icsel
    >>> icsel.basis.Haar(2)([-1, 0, 1])
    array([[ 1.,  1.],
           [ 1., -1.],
           [ 1., -1.]])
    """

    @property
    def _levels(self) -> int:
        return (self.size - 1).bit_length()

    @property
    def names(self) -> tuple[str, ...]:
        wavelets = [f"H{level},{i}" for level in range(self._levels) for i in range(2**level)]
        return "1", *wavelets[: self.size - 1]

    def _evaluate(self, x: Floats) -> Floats:
        position = self._position(self._past_rounding(x))
        design = np.zeros((len(x), self.size))
        design[:, 0] = 1
        for level in range(self._levels):
            halves = 2 ** (level + 1)
            half = np.minimum(position * halves, halves - 1).astype(np.intp)
            column = 2**level + half // 2
            rows = np.flatnonzero(column < self.size)
            design[rows, column[rows]] = 2 ** (level / 2) * (1 - 2 * (half[rows] % 2))
        return design

    def _breaks(self) -> Floats:
        return np.linspace(*self.domain, 2**self._levels + 1)


class Monomial(Basis):
    """The powers 1, x, x^2, and so on, unscaled.

    Parameters
    ----------
    size : int
        The number of functions.
    domain : tuple of float, default (-1, 1)
        Its ends may be infinite.

    Examples
    --------
    >>> import icsel
    >>> icsel.basis.Monomial(4, domain=(0, 5))([2])
    array([[1., 2., 4., 8.]])
    """

    _may_be_unbounded = True

    @property
    def names(self) -> tuple[str, ...]:
        return ("1", "x", *(f"x^{power}" for power in range(2, self.size)))[: self.size]

    def _evaluate(self, x: Floats) -> Floats:
        return np.asarray(np.polynomial.polynomial.polyvander(x, self.size - 1), np.float64)


class BSpline(Basis):
    """B-splines on evenly spaced knots. They sum to 1.

    Parameters
    ----------
    size : int
        The number of functions; more than `degree`.
    domain : tuple of float, default (-1, 1)
    degree : int, default 3

    Examples
    --------
    >>> import icsel
    >>> icsel.basis.BSpline(3, degree=1)([0.5])
    array([[0. , 0.5, 0.5]])
    """

    def __init__(
        self, size: int, domain: tuple[float, float] = (-1, 1), *, degree: int = 3
    ) -> None:
        super().__init__(size, domain)
        self.degree = check_count("degree", degree, 0)
        if self.size <= self.degree:
            raise ValueError(
                f"B-splines of degree {degree} need a size of at least {degree + 1}, not {size}: "
                "raise the size, or lower degree="
            )

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"B{j}" for j in range(self.size))

    def _evaluate(self, x: Floats) -> Floats:
        from scipy import interpolate

        knots = np.pad(self._breaks(), self.degree, mode="edge")
        x = x if self.degree else self._past_rounding(x)
        return np.asarray(interpolate.BSpline.design_matrix(x, knots, self.degree).toarray())

    def _breaks(self) -> Floats:
        return np.linspace(*self.domain, self.size - self.degree + 1)

    def __repr__(self) -> str:
        return f"BSpline({self.size}, domain={self.domain}, degree={self.degree})"


class Functions(Basis):
    """Functions of your own.

    Parameters
    ----------
    functions : sequence or mapping of callables
        Each takes an array of points, and returns a value for each or one for all. The keys
        of a mapping name them.
    domain : tuple of float, default (-1, 1)
        Its ends may be infinite.

    Examples
    --------
    >>> import icsel, numpy as np
    >>> icsel.basis.Functions({"1": lambda x: 1, "root": np.sqrt}, domain=(0, 9))([4])
    array([[1., 2.]])
    """

    _may_be_unbounded = True

    def __init__(
        self,
        functions: Iterable[Function] | Mapping[str, Function],
        domain: tuple[float, float] = (-1, 1),
    ) -> None:
        if isinstance(functions, Mapping):
            named = [(str(name), function) for name, function in functions.items()]
        elif isinstance(functions, Iterable):
            names = ((getattr(each, "__name__", ""), each) for each in functions)
            named = [
                (name if name.isidentifier() else f"f{j}", function)
                for j, (name, function) in enumerate(names)
            ]
        else:
            named = []
        if not named or not all(callable(function) for _, function in named):
            raise TypeError(f"functions must be a list or dict of functions, not {functions!r}")
        super().__init__(len(named), domain)
        self._named = named

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self._named)

    def _evaluate(self, x: Floats) -> Floats:
        return np.array([apply(each, x, f"the function {name!r}") for name, each in self._named]).T

    def __repr__(self) -> str:
        return f"Functions({list(self.names)}, domain={self.domain})"
