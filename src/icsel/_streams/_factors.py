"""Factors in other slots, and a running sum of factors in which rounding does not pile up."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from icsel._engine import core
from icsel._threads import serial_blas

_UPDATES_IN_TIER = 1024
_PEAK = core.PAST.index("peak")


class Tiers(NamedTuple):
    """Factors whose sum is that of the rows. The first takes the updates, in place.

    Each is emptied into the next after a thousand updates, so no sum has more terms than that.
    """

    factors: tuple[core.Factor, ...]
    updates: list[int]  # one number: how many there have been; a miscount does no harm

    @classmethod
    def of(cls, factor: core.Factor) -> "Tiers":
        return cls((factor,), [0])

    def total(self) -> core.Factor:
        """Return a new factor of all the rows."""
        total = self.factors[-1].copy()
        for factor in self.factors[-2::-1]:
            total.merge(factor)
        return total

    def copy(self) -> "Tiers":
        return Tiers((self.factors[0].copy(), *self.factors[1:]), self.updates.copy())

    def counted(self) -> "Tiers":
        """Count a coming update, and return the tiers that are ready for it."""
        self.updates[0] = updates = self.updates[0] + 1
        if updates % _UPDATES_IN_TIER:
            return self
        factors, tier = list(self.factors), 0
        while updates % _UPDATES_IN_TIER == 0:
            empty = core.Factor(factors[0].n_slots)
            above = factors[tier + 1].copy() if tier + 1 < len(factors) else empty.copy()
            above.merge(factors[tier])
            factors[tier : tier + 2] = empty, above
            updates, tier = updates // _UPDATES_IN_TIER, tier + 1
        return Tiers(tuple(factors), self.updates)

    def in_slots(self, slots: NDArray[np.intp]) -> "Tiers":
        return Tiers(tuple(in_slots(factor, slots) for factor in self.factors), self.updates.copy())


def in_slots(factor: core.Factor, slots: NDArray[np.intp]) -> core.Factor:
    """Return a new factor whose slot j is `slots[j]` of this one, or all zero for -1.

    Only slots that are zero in both their row and their column may be left out.
    """
    source = np.r_[0, np.where(slots < 0, -1, slots + 1), factor.n_slots + 1]
    target = np.flatnonzero(source >= 0)
    source = source[target]
    moved = core.Factor(len(slots))
    moved.n, moved.log_weights = factor.n, factor.log_weights
    moved.shift[target] = factor.shift[source]
    moved.tolerance[target] = factor.tolerance[source]
    moved.past[:, target] = factor.past[:, source]
    if (np.diff(source) > 0).all():
        moved.matrix[np.ix_(target, target)] = factor.matrix[np.ix_(source, source)]
        return moved
    with serial_blas:
        (triangle,) = linalg.qr(factor.matrix[:, source], mode="r")
    moved.matrix[np.ix_(target, target)] = triangle[: len(target)]
    # Other pivots: take each to have shrunk as much as any of the old ones.
    peaks, pivots = factor.past[_PEAK], abs(factor.matrix.diagonal())
    shrinkage = np.max(peaks[pivots > 0] / pivots[pivots > 0], initial=0)
    moved.past[_PEAK] = abs(moved.matrix.diagonal()) * shrinkage * (shrinkage > 1)
    return moved
