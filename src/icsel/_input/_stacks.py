"""The two forms that `select_many` takes: many targets on one X, and a stack of problems."""

from collections import Counter
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from icsel._input._arrays import as_numbers
from icsel._input._data import Data
from icsel._input._layout import listing
from icsel._input._read import as_table, check_indexes, read

if TYPE_CHECKING:
    from icsel._input._tables import Table

_SHAPES = "X of shape (n, d) takes Y of shape (n, m), and X of shape (m, n, d) takes (m, n)"


class Stack(NamedTuple):
    labels: NDArray[Any]
    X: NDArray[Any]
    Y: NDArray[Any]
    weights: NDArray[Any] | None  # of Y's shape


class Targets(NamedTuple):
    labels: NDArray[Any]
    panels: list[NDArray[Any]]
    weights: NDArray[Any] | None  # of Y's shape
    shared: NDArray[np.bool_]  # whether each target has the rows and weights of the others


def read_many(
    X: Any, Y: Any, weights: Any, frequency: bool, drop: bool, feature_groups: Any
) -> tuple[Data, Stack | Targets]:
    """Return the first problem, which labels them all, and the rest."""
    index = check_indexes(X=X, Y=Y, weights=weights)
    table = as_table(X)
    if isinstance(X, list | tuple) and X and as_table(X[0]) is not None:
        raise TypeError(
            "X is a list of tables, whose columns would be paired by position: join them with a "
            "key column and call select_by, or stack their values in an array"
        )
    if table is None and (X := as_numbers(X, "X")).ndim == 3:
        stack = _read_stack(X, _as_array(Y, "Y"), weights)
        return read(X[0], stack.Y[0], None, frequency, drop, feature_groups), stack
    x_shape: tuple[int, ...] = X.shape if table is None else (table.n_rows, len(table.names))
    labels, panels, taken = _read_targets(Y, table, x_shape)
    shape = (x_shape[0], len(labels))
    own_weights = np.ndim(weights) == 2 and np.shape(weights)[1] != 1
    first = panels[0][:, 0]
    common = None if own_weights else weights
    data = read(X, first, common, frequency, drop, feature_groups, exclude=taken)
    data.index = index
    if own_weights:
        weights = _as_array(weights, "weights", tuple(labels) if labels.dtype == object else ())
        if weights.shape != shape:
            raise _wrong_weights(weights, shape, shape[0])
        return data, Targets(labels, panels, weights, np.zeros(len(labels), bool))
    if data.weights is not None:
        weights = np.broadcast_to(data.weights[:, None], shape)
    # A gap or a huge value must not reach the targets that are reduced beside it.
    squares = [np.einsum("ij,ij->j", Y, Y, dtype=float, casting="unsafe") for Y in panels]
    return data, Targets(labels, panels, weights, np.concatenate(squares) < 1e200)


def _read_stack(X: NDArray[Any], Y: NDArray[Any], weights: Any) -> Stack:
    if Y.shape not in (X.shape[:2], (*X.shape[:2], 1)):
        raise ValueError(f"X has shape {X.shape}, but Y has {Y.shape}: {_SHAPES}")
    if not len(X):
        raise ValueError("X has no problems")
    Y = Y.reshape(X.shape[:2])
    if weights is not None:
        weights = _as_array(weights, "weights")
        if weights.shape not in (Y.shape, Y.shape[1:]):
            raise _wrong_weights(weights, Y.shape, X.shape[1])
        weights = np.broadcast_to(weights, Y.shape)
    return Stack(np.arange(len(X)), X, Y, weights)


def _read_targets(
    Y: Any, x_table: "Table | None", x_shape: tuple[int, ...]
) -> tuple[NDArray[Any], list[NDArray[Any]], tuple[Hashable, ...]]:
    """Return the targets' labels, their values as 2-D arrays, and the columns of X they take."""
    taken: tuple[Hashable, ...] = ()
    if x_table is not None and _lists_names(Y, x_table):
        taken = tuple(Y)
        if unknown := [name for name in taken if name not in x_table.names]:
            raise ValueError(
                f"Y has {listing(unknown)}, which is not a column of X; "
                f"the columns are {listing(x_table.names)}"
            )
    if (table := x_table if taken else as_table(Y)) is None:
        panels = [as_numbers(Y, "Y")]
        shape = panels[0].shape
        labels: NDArray[Any] = np.arange(shape[-1])
    else:
        names = taken or table.names
        if len(set(names)) < len(names):
            raise ValueError(f"Y has duplicate names among {listing(names)}: rename them")
        table.check_unique(names)
        matrix = None if taken else table.matrix()
        panels = _columns(table, names, "Y") if matrix is None else [matrix]
        shape, labels = (table.n_rows, len(names)), np.fromiter(names, object, len(names))
    if len(x_shape) != 2 or len(shape) != 2 or shape[0] != x_shape[0]:
        raise ValueError(f"X has shape {x_shape}, but Y has {shape}: {_SHAPES}")
    if not len(labels):
        raise ValueError("Y has no targets")
    return labels, panels, taken


def _lists_names(Y: Any, table: "Table") -> bool:
    if not hasattr(Y, "__len__") or len(Y) > len(table.names):
        return False
    if isinstance(Y, list) and all(type(name) is tuple and name in table.names for name in Y):
        return True
    return np.ndim(Y) == 1


def _columns(table: "Table", names: tuple[Hashable, ...], what: str) -> list[NDArray[Any]]:
    return [
        table.numbers(table.series(name), f"{what}, column {name!r},")[:, None] for name in names
    ]


def _as_array(values: Any, what: str, order: tuple[Hashable, ...] = ()) -> NDArray[Any]:
    """If a table has just the columns that `order` names, they come in that order."""
    if (table := as_table(values)) is None or not table.names:
        return as_numbers(values, what)
    names = order if Counter(order) == Counter(table.names) else table.names
    matrix = table.matrix() if names == table.names else None
    return np.hstack(_columns(table, names, what)) if matrix is None else matrix


def _wrong_weights(weights: NDArray[Any], shape: tuple[int, ...], n_rows: int) -> ValueError:
    return ValueError(f"weights must have shape ({n_rows},) or Y's {shape}, not {weights.shape}")
