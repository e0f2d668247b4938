"""What Coq's methods need of the population Gram matrix M."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from icsel._criteria import check_number
from icsel.basis._base import Basis
from icsel.basis._density import Floats


class Population:
    """A basis under a density. A sum of bases may repeat a function, such as the constant."""

    def __init__(self, basis: Basis, density: Any) -> None:
        self.root: Floats = np.asarray(np.linalg.qr(basis._root(density), mode="r"))
        self.gram = self.root.T @ self.root
        self._independent = abs(self.root.diagonal()) > 1e-12 * np.sqrt(self.gram.diagonal())

    def gram_for(self, method: str) -> Floats | None:
        """Return M if the method uses it. A repeat gets a unit row: the search sets it aside."""
        if method != "adapted_reversed":
            return None
        columns = self.root[:, self._independent]
        if columns.size and np.linalg.cond(columns / np.linalg.norm(columns, axis=0)) > 1e7:
            raise ValueError(
                "the basis is too near collinear under this density for 'adapted_reversed' to "
                "invert its Gram matrix: use fewer functions, or an orthonormal basis"
            )
        both = np.outer(self._independent, self._independent)
        return np.where(both, self.gram, np.eye(len(both)))

    def check_bound(self, bound: float | None) -> None:
        """Refuse a truncation that large samples would never pass."""
        least = float(inverse_norm(self.root, self._independent))
        if bound is not None and bound <= least:
            raise ValueError(
                f"truncate must exceed {least:.6g}, the norm of the inverse of the population "
                f"Gram matrix, not {bound:g}; try {10 * least:.3g}"
            )


def check_truncate(truncate: object) -> float | None:
    return None if truncate is None else check_number("truncate", truncate, positive=True)


def inverse_norm(root: Floats, fitted: NDArray[np.bool_]) -> Floats:
    """Return ||inv(A'A)||_2 for A = root[:, fitted], or 0 for no columns; both may be stacks."""
    singular = np.linalg.svd(root * fitted[..., None, :], compute_uv=False)
    singular = np.insert(singular, singular.shape[-1], 0, axis=-1)  # for more columns than rows
    count = fitted.sum(axis=-1)
    index = np.clip(count - 1, 0, singular.shape[-1] - 1)
    least = np.take_along_axis(singular, index[..., None], axis=-1)[..., 0]
    with np.errstate(divide="ignore", over="ignore"):
        return np.where(count > 0, least**-2.0, 0)
