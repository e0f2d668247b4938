"""Array-likes as NumPy arrays of real numbers, copied only if they hold something else."""

from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

REAL_KINDS = "fiub"
TEXT_MEND = "convert it to numbers or, for categories, pass X as a pandas, Polars or PyArrow table"
DATE_MEND = (
    "convert it to a number, such as days since a start, or to a category, such as the month"
)


def as_array(values: Any, what: str) -> NDArray[Any]:
    """Return an array of any dtype; a masked array stays masked."""
    if hasattr(values, "nnz"):
        raise TypeError(f"{what} is sparse, but must be dense: pass {what}.toarray()")
    try:
        array: NDArray[Any] = np.asanyarray(values)
    except ValueError as error:
        raise ValueError(f"{what} must be rectangular, with rows of one length: {error}") from None
    if array.ndim == 0:
        raise TypeError(f"{what} must be an array or a table, not {type(values).__name__}")
    return array


def as_numbers(values: Any, what: str) -> NDArray[Any]:
    """Return a plain array of a real dtype, with NaN for None and for masked entries."""
    array = as_array(values, what)
    if type(array) is not np.ndarray:
        if np.ma.is_masked(array) and array.dtype.kind in REAL_KINDS + "O":
            filled = np.array(array, array.dtype if array.dtype.kind in "fO" else np.float64)
            filled[np.ma.getmaskarray(array)] = np.nan
            array = filled
        array = np.asarray(array)
    kind = array.dtype.kind
    if kind in REAL_KINDS:
        return array
    if kind == "O":
        return _from_objects(array, what)
    mend = {
        **dict.fromkeys("UST", TEXT_MEND),
        **dict.fromkeys("Mm", DATE_MEND),
        "c": "pass the real and imaginary parts as separate columns",
    }.get(kind, "for records with named fields, pass a pandas, Polars or PyArrow table")
    held = "text" if kind in "UST" else array.dtype
    raise TypeError(f"{what} must hold real numbers, not {held}: {mend}")


def as_matrix(values: Any, what: str = "X") -> NDArray[Any]:
    array = as_numbers(values, what)
    if array.ndim != 2:
        mend = "; for one column, pass np.reshape(X, (-1, 1))" if array.ndim == 1 else ""
        raise ValueError(f"{what} must be 2-D, rows by columns, but has shape {array.shape}{mend}")
    return array


def _is_null(kind: type) -> bool:
    return kind.__name__ in ("NoneType", "NAType", "MaskedConstant")


def is_number(kind: type) -> bool:
    return kind is not np.timedelta64 and issubclass(kind, Real | Decimal | np.bool_)


def _from_objects(array: NDArray[Any], what: str) -> NDArray[np.float64]:
    # astype alone would read the text "1.5" as a number.
    kinds = set(map(type, array.flat))
    if wrong := {kind for kind in kinds if not (is_number(kind) or _is_null(kind))}:
        place, value = next(item for item in np.ndenumerate(array) if type(item[1]) in wrong)
        where = f"row {place[0]}" + (f" of column {place[1]}" if array.ndim == 2 else "")
        mend = DATE_MEND if hasattr(value, "isoformat") else "convert it to a number, or to None"
        raise TypeError(
            f"{what} must hold real numbers, but {where} is {value!r}: "
            + (TEXT_MEND if isinstance(value, str) else mend)
        )
    if nulls := set(filter(_is_null, kinds)):
        values = (np.nan if type(value) in nulls else value for value in array.flat)
        return np.fromiter(values, np.float64, array.size).reshape(array.shape)
    return array.astype(np.float64)
