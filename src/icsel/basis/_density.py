"""The law of x: integrals under it, and draws from it."""

import math
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from icsel._input import as_numbers

Floats = NDArray[np.float64]

_NODES = 16
_SPLIT = 0.45  # off centre, lest a symmetric error cancel in both the whole and its parts
_TOLERANCE = 1e-13
_MOST_SPLITS = 400
_MOST_CELLS = 2**24


def apply(function: Callable[[Floats], Any], x: Floats, what: str) -> Floats:
    """Return the values of a user's function, which must be finite."""
    values = as_numbers(np.atleast_1d(function(x.copy())), f"the result of {what}")
    if values.shape not in ((1,), x.shape):
        raise ValueError(f"{what} must return {len(x)} values, but gave shape {values.shape}")
    values = np.broadcast_to(values.astype(np.float64), x.shape)
    if not np.isfinite(values).all():
        row = np.isfinite(values).argmin()
        raise ValueError(f"{what} is {values[row]} at x = {x[row]}: mend it, or narrow domain=")
    return values


class Uniform:
    """The default law. Every law integrates over a variable u that runs between two `ends`."""

    def __init__(self, domain: tuple[float, float]) -> None:
        self.domain = self.ends = domain
        if math.isinf(domain[1] - domain[0]):
            raise ValueError(
                f"the domain {domain} is unbounded, so density must be a scipy.stats distribution"
            )

    def cuts(self, breaks: Floats) -> Floats:
        """Return where in u the integrand is not smooth, given where it is not in x."""
        return breaks

    def at(self, u: Floats) -> tuple[Floats, Floats]:
        """Return x, and the density of u up to a constant."""
        return u, np.ones(len(u))

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return rng.uniform(*self.domain, count)


class Weighted(Uniform):
    """A density that is given as a function."""

    def __init__(self, density: Callable[[Floats], Any], domain: tuple[float, float]) -> None:
        super().__init__(domain)
        self._density = density

    def at(self, u: Floats) -> tuple[Floats, Floats]:
        height = apply(self._density, u, "density")
        if height.min() < 0:
            raise ValueError(f"density is negative, {height.min()}, at x = {u[height.argmin()]}")
        return u, height

    @cached_property
    def _quantiles(self) -> tuple[Floats, Floats]:
        nodes, weights = quadrature(self, lambda x: x[:, None], np.linspace(*self.domain, 1025))
        return weights.cumsum() - weights / 2, nodes

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return np.interp(rng.random(count), *self._quantiles)


class Distribution(Uniform):
    """A distribution of scipy.stats. |u| is a tail's probability, the upper tail's for u < 0.

    So no peak of the density is missed, and both tails lie where doubles are finest.
    """

    def __init__(self, frozen: Any, domain: tuple[float, float]) -> None:
        self.domain, self.ends, self._frozen = domain, (-0.5, 0.5), frozen
        outside = frozen.cdf(domain[0]) + frozen.sf(domain[1])
        if not outside < 1e-9:
            raise ValueError(
                f"density puts probability {outside:.3g} outside the domain {domain}: give the "
                "basis a wider domain=, or use a distribution that lies within it"
            )

    def cuts(self, breaks: Floats) -> Floats:
        return np.concatenate([[0], self._frozen.cdf(breaks), -self._frozen.sf(breaks)])

    def at(self, u: Floats) -> tuple[Floats, Floats]:
        x = np.empty(len(u))
        x[u > 0], x[u <= 0] = self._frozen.ppf(u[u > 0]), self._frozen.isf(-u[u <= 0])
        return x.clip(*self.domain), np.ones(len(u))

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return np.asarray(self._frozen.rvs(size=count, random_state=rng)).clip(*self.domain)


def law_of(density: Any, domain: tuple[float, float]) -> Uniform:
    if density is None:
        return Uniform(domain)
    if hasattr(density, "ppf") and hasattr(getattr(density, "dist", density), "pdf"):
        return Distribution(density, domain)
    if callable(density):
        return Weighted(density, domain)
    raise TypeError(
        "density must be a frozen continuous distribution, such as scipy.stats.beta(2, 2), "
        f"or a function of x, not {density!r}"
    )


@cache
def _rules() -> tuple[tuple[Floats, Floats], tuple[Floats, Floats]]:
    """Return the abscissas and weights of Gauss's rule on [-1, 1], and of one that checks it.

    Gauss's is blind to a jump near an end. The other is Lobatto's, with its end points drawn in
    just enough to spare a singularity there.
    """
    legendre = np.polynomial.legendre
    inner = np.real(legendre.Legendre.basis(_NODES - 1).deriv().roots())
    points = np.concatenate([[-1 + 1e-6], inner, [1 - 1e-6]])
    weights = np.linalg.solve(legendre.legvander(points, _NODES - 1).T, 2 * np.eye(_NODES)[0])
    return legendre.leggauss(_NODES), (points, weights)


def quadrature(
    law: Uniform, functions: Callable[[Floats], Floats], breaks: Floats
) -> tuple[Floats, Floats]:
    """Return sorted nodes, and weights that sum to 1, for the mean of any two functions' product.

    Gauss-Legendre rules are split until each function's mean and mean square have settled. The
    Gram matrix is then one product; SciPy's `quad_vec` would form a matrix at every node.
    """
    gauss, lobatto = _rules()

    def rule(
        low: Floats, high: Floats, abscissas: Floats, unit_weights: Floats
    ) -> tuple[Floats, Floats, Floats]:
        low, high = low[:, None], high[:, None]
        half, blur = (high - low) / 2, 16 * np.spacing(np.maximum(-low, high))
        u = (low + half * (1 + abscissas)).clip(low + blur, high - blur)  # an edge may be a jump
        x, height = law.at(u.ravel().clip(*law.ends))
        weights = half * unit_weights * height.reshape(len(low), _NODES)
        values = np.column_stack([np.ones(len(x)), functions(x)]).reshape(*weights.shape, -1)
        moments = np.einsum("in,pinj->ipj", weights, [values, values**2])
        return x.reshape(weights.shape), weights, moments

    edges = np.unique(np.append(np.linspace(*law.ends, 17), law.cuts(breaks)).clip(*law.ends))
    low, high = edges[:-1], edges[1:]
    nodes, weights, settled = [], [], 0.0
    with np.errstate(over="ignore", invalid="ignore"):
        for _ in range(_MOST_SPLITS):
            middle = low + _SPLIT * (high - low)
            x, weight, whole = rule(low, high, *gauss)
            error = abs(rule(low, middle, *lobatto)[2] + rule(middle, high, *lobatto)[2] - whole)
            squares = settled + whole[:, 1].sum(axis=0)
            sizes = np.array([np.sqrt(squares) * np.sqrt(squares[0]), squares])
            narrow = high - low < 1e-12 * np.maximum(abs(low), abs(high))  # doubles run out
            allowed = np.multiply.outer(np.where(narrow, 1e-6, _TOLERANCE), sizes)
            done = (error <= allowed).all(axis=(1, 2))
            if not np.isfinite(sizes).all() or (narrow > done).any():
                break
            nodes.append(x[done])
            weights.append(weight[done])
            settled = settled + whole[done, 1].sum(axis=0)
            if done.all():
                return _normalised(np.concatenate(nodes).ravel(), np.concatenate(weights).ravel())
            if _NODES * whole.size > _MOST_CELLS:
                break
            low, high = np.append(low[~done], middle[~done]), np.append(middle[~done], high[~done])
    raise ValueError(
        "the Gram matrix's integrals do not converge: the density must be integrable, and each "
        "function must have a finite mean square under it"
    )


def _normalised(nodes: Floats, weights: Floats) -> tuple[Floats, Floats]:
    if not weights.any():
        raise ValueError("density is zero wherever it was tried in the domain: check domain=")
    order = nodes.argsort()
    return nodes[order], weights[order] / weights.sum()
