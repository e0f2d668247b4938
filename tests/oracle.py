"""The definitions, followed slowly: every model is refitted by lstsq."""

from dataclasses import dataclass, field
from functools import cache, cmp_to_key
from typing import NamedTuple

import numpy as np
from scipy.special import comb

TOLERANCE = 1e-9  # the designs of the tests leave a wide margin on both sides of this


class Fit(NamedTuple):
    terms: frozenset
    rss: float
    k: int


@dataclass(eq=False)
class Oracle:
    """A problem whose terms are blocks of columns; a categorical comes without its baseline."""

    blocks: list
    y: np.ndarray
    criterion: str = "bic"
    intercept: bool = True
    keep: frozenset = frozenset()
    max_size: float = np.inf
    cap: float = np.inf  # on the chosen columns
    weights: np.ndarray | None = None
    tolerance: float = TOLERANCE  # of ties
    moves: list = field(default_factory=list)

    def __post_init__(self):
        self.n = len(self.y)
        self.root = np.sqrt(np.ones(self.n) if self.weights is None else self.weights)
        self.fit = cache(self.fit)
        self.empty = self.fit(frozenset(self.keep))
        self.candidates = [t for t in range(len(self.blocks)) if t not in self.keep]

    def matrix(self, terms):
        columns = [np.ones((self.n, int(self.intercept)))] + [self.blocks[t] for t in sorted(terms)]
        return np.hstack(columns) * self.root[:, None]

    def fit(self, terms):
        A, y = self.matrix(terms), self.y * self.root
        A = A / np.maximum(np.linalg.norm(A, axis=0), 1e-300)
        coef, _, rank, _ = np.linalg.lstsq(A, y, rcond=TOLERANCE) if A.size else ([], 0, 0, 0)
        rss = np.sum((y - A @ coef) ** 2)
        if rss <= TOLERANCE**2 * (y @ y):
            rss = max(1e-26 * (y @ y), 1e-307)
        return Fit(terms, rss, int(rank))

    def ic(self, fit):
        n, k = self.n, fit.k
        if self.criterion == "alpha":
            return fit.rss + k * np.sqrt(n)
        if self.criterion == "cp":
            full = self.fit(frozenset(range(len(self.blocks))))
            return fit.rss + k * 2 * full.rss / (n - full.k)
        penalty = k * (2 if self.criterion in ("aic", "aicc") else np.log(n))
        if self.criterion == "aicc":
            penalty += 2 * (k + 1) * (k + 2) / (n - k - 2) if n - k - 2 > 0 else np.inf
        if self.criterion == "ebic":
            p = sum(self.blocks[t].shape[1] for t in self.candidates)
            penalty += 2 * np.log(comb(p, min(k - self.empty.k, p // 2)))
        return n * np.log(fit.rss / n) + penalty

    def compare(self, a, b):
        """Negative if a is better: by the criterion, then smaller, then with earlier terms."""
        if a.k == b.k:
            gap = np.log(a.rss / b.rss)
        else:
            gap = 0 if self.ic(a) == self.ic(b) else self.ic(a) - self.ic(b)
            gap /= max(a.rss, b.rss) if self.criterion in ("alpha", "cp") else 1
        if abs(gap) > self.tolerance:
            return gap
        keys = [(fit.k, len(fit.terms), sorted(fit.terms)) for fit in (a, b)]
        return (keys[0] > keys[1]) - (keys[0] < keys[1])

    def best(self, fits):
        return min(fits, key=cmp_to_key(self.compare), default=None)

    def allows(self, fit):
        small = fit.k - self.empty.k <= self.cap and len(fit.terms) <= self.max_size
        return small and fit.k < self.n

    def prefixes(self, terms):
        """Add these terms in order, but for those that add no rank."""
        path = [self.empty]
        for term in terms:
            if (larger := self.fit(path[-1].terms | {term})).k > path[-1].k:
                path.append(larger)
        return path

    def full(self):
        return self.prefixes(self.candidates)[-1]

    def drops(self, fit):
        return [self.fit(fit.terms - {term}) for term in fit.terms - self.keep]

    def adds(self, fit):
        larger = [self.fit(fit.terms | {term}) for term in self.candidates]
        return [other for other in larger if other.k > fit.k and self.allows(other)]

    def walk(self, fit, neighbours):
        while (best := self.best(neighbours(fit))) and (
            self.compare(best, fit) < 0 or not self.allows(fit)
        ):
            (term,) = best.terms ^ fit.terms
            self.moves.append(("add" if term in best.terms else "drop", term))
            fit = best
        return fit

    def descending(self):
        return self.walk(self.full(), self.drops)

    def forward(self):
        return self.walk(self.empty, self.adds)

    def stepwise(self):
        return self.walk(self.empty, lambda fit: self.adds(fit) + self.drops(fit))

    def nested(self):
        return self.best(filter(self.allows, self.prefixes(self.candidates)))

    def comparative(self):
        full = self.full()
        idle = [full.terms - fit.terms for fit in self.drops(full) if self.compare(fit, full) < 0]
        return self.fit(full.terms.difference(*idle))

    def reversed(self):
        better = [fit for fit in self.adds(self.empty) if self.compare(fit, self.empty) < 0]
        return self.prefixes(term for fit in better for term in fit.terms - self.keep)[-1]

    def both_paths(self):
        """What "auto" does with more than n/2 columns."""
        seen = [self.empty]
        while larger := self.best(self.adds(seen[-1])):
            seen.append(larger)
        if (fit := self.full()).k < self.n:
            while fit:
                seen.append(fit)
                fit = self.best(self.drops(fit))
        return self.best(filter(self.allows, seen))
