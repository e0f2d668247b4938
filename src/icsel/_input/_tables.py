"""The columns of pandas, Polars and PyArrow tables.

narwhals tells the rarer dtypes apart and converts them. Plain numbers, text and categoricals go
straight to each library, since narwhals would cost more than a small search does.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import narwhals as nw
import numpy as np
from narwhals import dependencies
from numpy.typing import NDArray

from icsel._input._arrays import DATE_MEND, REAL_KINDS, as_numbers, is_number
from icsel._input._columns import Categorical, Deferred, Panel
from icsel._input._layout import listing
from icsel._input._limits import FEW_LEVELS
from icsel._input._text import check_spelling, check_text

_CHEAP_CELLS = 2**18  # a table this small may be copied
_CHEAP_ROWS = 2**15  # and so may a column this short
_FEW_ROWS = 256  # Python codes these sooner than Polars does
_TEXT_TYPES = {"str", "string", "large_string", "string_view"}  # of pandas and Arrow
_POLARS_PLAIN = {"Float32", "Float64", "Int32", "Int64", "UInt32", "UInt64"}
_POLARS_NARROW = {"Boolean", "Int8", "Int16", "UInt8", "UInt16"}  # nulls give objects or float32


class Table(ABC):
    """A library's table. The static methods take its series, which need not be in a table."""

    def __init__(self, native: Any, names: Sequence[Hashable]) -> None:
        self.native, self.names, self.n_rows = native, tuple(names), len(native)

    @abstractmethod
    def series(self, name: Hashable) -> Any: ...

    @abstractmethod
    def take(self, positions: list[int]) -> Any:
        """Return a native table of some columns."""

    @staticmethod
    @abstractmethod
    def is_plain(series: Any) -> bool:
        """Whether `to_numpy` takes the series."""

    @staticmethod
    @abstractmethod
    def is_categorical(series: Any) -> bool: ...

    @staticmethod
    @abstractmethod
    def is_text(series: Any) -> bool: ...

    @staticmethod
    def to_numpy(series: Any) -> NDArray[Any]:
        """Return numbers, with NaN for null. The dtype tells the engine their precision."""
        array: NDArray[Any] = series.to_numpy()
        return array

    @staticmethod
    @abstractmethod
    def is_view(series: Any) -> bool:
        """Whether `to_numpy` can spare the copy."""

    @staticmethod
    def chunk_lengths(series: Any) -> list[int]:
        return [len(series)]

    @staticmethod
    @abstractmethod
    def encode(series: Any) -> Categorical: ...

    def matrix(self) -> NDArray[Any] | None:
        """Return all the columns as one array of numbers, if that is cheap and loses nothing."""
        return None

    @abstractmethod
    def stacked(self) -> NDArray[Any] | None:
        """Copy all the columns to one array in one call, if they are numbers of one precision."""

    def check_unique(self, names: Sequence[Hashable]) -> None:
        """Refuse if any of `names` is the name of several columns."""
        if len(set(self.names)) < len(self.names):
            counts = Counter(self.names)
            if repeated := [name for name in dict.fromkeys(names) if counts[name] > 1]:
                raise ValueError(f"X has duplicate column names, {listing(repeated)}: rename them")

    def panel(self, name: Hashable, series: Any = None, *, piece: bool = False) -> Panel:
        """Return a candidate column; pass its series if that is at hand.

        A few values in a `piece` of a stream do not show what its text holds.
        """
        if series is None:
            series = self.series(name)
        if self.is_plain(series):
            if self.n_rows > _CHEAP_ROWS and not self.is_view(series):
                return Deferred(series, self.to_numpy, self.chunk_lengths(series))
            return self.to_numpy(series)
        if self.is_categorical(series):
            return self.encode(series)
        if self.is_text(series):
            column = self.encode(series)
            check = check_spelling if piece and len(column.levels) <= FEW_LEVELS else check_text
            check(name, column.levels)
            return column._replace(text=piece)
        wrapped = nw.from_native(series, series_only=True)
        if self.n_rows > _CHEAP_ROWS and _is_numeric(wrapped.dtype):
            return Deferred(wrapped, _to_floats)
        return self.numbers(series, f"column {name!r}")

    @classmethod
    def numbers(cls, series: Any, what: str) -> NDArray[Any]:
        """Return a series that must hold numbers, with NaN for null."""
        if cls.is_plain(series):
            return cls.to_numpy(series)
        wrapped = nw.from_native(series, series_only=True)
        dtype = wrapped.dtype
        if _is_numeric(dtype):
            return _to_floats(wrapped)
        if wrapped.null_count() == len(wrapped):
            return np.full(len(wrapped), np.nan)
        if dtype.is_temporal():
            raise TypeError(f"{what} holds dates or times ({dtype}): {DATE_MEND}")
        if dtype == nw.Object or (dtype == nw.String and not cls.is_text(series)):
            return _from_objects(series, what)
        if dtype == nw.String:
            texts = wrapped.drop_nulls()
            odd = texts.filter(~texts.str.contains(r"^-?[0-9]*\.?[0-9]+$"))
            example = (odd if len(odd) else texts)[0]
            raise TypeError(f"{what} holds text, such as {example!r}: convert it to numbers")
        if cls.is_categorical(series):
            raise TypeError(f"{what} is categorical, but must hold numbers: convert it")
        native_dtype = series.dtype if hasattr(series, "dtype") else series.type
        raise TypeError(f"{what} has the dtype {native_dtype}: convert it to dense, real numbers")


def _is_numeric(dtype: nw.dtypes.DType) -> bool:
    return dtype.is_numeric() or dtype == nw.Boolean


def _to_floats(series: nw.Series[Any]) -> NDArray[Any]:
    return series.cast(nw.Float64).to_numpy()


def _from_objects(series: Any, what: str) -> NDArray[Any]:
    values = series.to_numpy()
    kinds = set(map(type, values))
    if str in kinds and any(map(is_number, kinds)):
        row = next(row for row, value in enumerate(values) if isinstance(value, str))
        raise TypeError(
            f"{what} mixes numbers with text, such as {values[row]!r} in row {row}: "
            "convert it to numbers, or give it a categorical dtype"
        )
    return as_numbers(values, what)


class _Pandas(Table):
    def __init__(self, native: Any) -> None:
        super().__init__(native, native.columns.tolist())

    def series(self, name: Hashable) -> Any:
        return self.native[name]

    def take(self, positions: list[int]) -> Any:
        return self.native.take(positions, axis=1)

    def matrix(self) -> NDArray[Any] | None:
        dtypes = set(self.native.dtypes.tolist())
        if len(dtypes) != 1 or not _is_real(dtypes.pop()):
            return None
        # One row comes as a view only if the whole table does.
        cheap = self.n_rows * len(self.names) <= _CHEAP_CELLS or np.may_share_memory(
            self.native.iloc[:1].to_numpy(), self.native.iloc[:, 0].to_numpy()
        )
        return np.asarray(self.native.to_numpy()) if cheap else None

    def stacked(self) -> NDArray[Any] | None:
        dtypes = {getattr(each, "numpy_dtype", each) for each in set(self.native.dtypes.tolist())}
        if not all(map(_is_real, dtypes)):
            return None
        floats = {np.float32 if dtype.type is np.float32 else np.float64 for dtype in dtypes}
        if len(floats) != 1:
            return None
        return np.asarray(self.native.to_numpy(floats.pop(), na_value=np.nan))

    @staticmethod
    def is_plain(series: Any) -> bool:
        dtype = series.dtype
        return _is_real(getattr(dtype, "numpy_dtype", dtype))

    @staticmethod
    def is_categorical(series: Any) -> bool:
        return bool(series.dtype.name == "category" or series.dtype.name.startswith("dictionary<"))

    @staticmethod
    def is_text(series: Any) -> bool:
        if series.dtype.name == "object":
            infer = dependencies.get_pandas().api.types.infer_dtype
            return bool(infer(series.dropna()) == "string")
        return series.dtype.name.removesuffix("[pyarrow]") in _TEXT_TYPES

    @staticmethod
    def to_numpy(series: Any) -> NDArray[Any]:
        dtype = series.dtype
        if isinstance(dtype, np.dtype):
            return np.asarray(series.values)
        floats = dtype.numpy_dtype if dtype.kind == "f" else np.float64
        values = getattr(series, "array", series)  # a deferred slice is an array already
        return np.asarray(values.to_numpy(floats, na_value=np.nan))

    @staticmethod
    def is_view(series: Any) -> bool:
        return isinstance(series.dtype, np.dtype)

    @staticmethod
    def encode(series: Any) -> Categorical:
        if series.dtype.name == "category":
            return Categorical.of(series.array.codes, series.dtype.categories.tolist(), True)
        if hasattr(series.dtype, "pyarrow_dtype"):
            return _Arrow.encode(series.array.__arrow_array__())
        codes, values = series.array.factorize()
        return Categorical.of(codes, values.tolist(), False)


def _is_real(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in REAL_KINDS


class _Polars(Table):
    def __init__(self, native: Any) -> None:
        super().__init__(native, native.columns)

    def series(self, name: Hashable) -> Any:
        return self.native.get_column(name)

    def take(self, positions: list[int]) -> Any:
        # Selecting by name would read "*" and "^a$" as patterns.
        return type(self.native)([self.native.to_series(position) for position in positions])

    def stacked(self) -> NDArray[Any] | None:
        dtypes = {kind.__name__ for kind in set(map(type, self.native.dtypes))}
        if "Float64" in dtypes and "Float32" not in dtypes:
            dtypes -= _POLARS_PLAIN | _POLARS_NARROW  # Polars converts these to Float64
        elif len(dtypes) == 1:
            dtypes -= _POLARS_PLAIN
        return None if dtypes else np.asarray(self.native.to_numpy())

    @staticmethod
    def is_plain(series: Any) -> bool:
        dtype = type(series.dtype).__name__
        return dtype in _POLARS_PLAIN or (dtype in _POLARS_NARROW and not series.null_count())

    @staticmethod
    def is_categorical(series: Any) -> bool:
        return type(series.dtype).__name__ in ("Categorical", "Enum")

    @staticmethod
    def is_text(series: Any) -> bool:
        return type(series.dtype).__name__ == "String"

    @staticmethod
    def is_view(series: Any) -> bool:
        return bool(series.n_chunks() == 1 and not series.null_count())

    @staticmethod
    def chunk_lengths(series: Any) -> list[int]:
        return list(series.chunk_lengths())

    @staticmethod
    def encode(series: Any) -> Categorical:
        pl = dependencies.get_polars()
        series = series.alias("")
        if declared := series.dtype == pl.Enum:
            values, codes = series.dtype.categories, series.to_physical()
        elif series.dtype in (pl.String, pl.Categorical):
            if len(series) <= _FEW_ROWS:
                return Categorical.of(np.arange(len(series)), series.to_list(), False)
            values = series.unique().drop_nulls().cast(pl.String).sort()
            codes = series.cast(pl.Enum(values)).to_physical()
        else:
            values, codes = series.unique().drop_nulls().sort(), series.rank("dense") - 1
        codes = codes.cast(pl.Int32)
        if codes.null_count():
            codes = codes.fill_null(-1)
        return Categorical.of(codes.to_numpy(), values.to_list(), declared)


class _Arrow(Table):
    def __init__(self, native: Any) -> None:
        super().__init__(native, native.schema.names)

    def series(self, name: Hashable) -> Any:
        return self.native.column(name)

    def take(self, positions: list[int]) -> Any:
        return self.native.select(positions)

    def stacked(self) -> NDArray[Any] | None:
        kinds = set(map(str, set(self.native.schema.types)))
        if not (self.n_rows and kinds) or not (kinds == {"float"} or kinds <= {"double", "int64"}):
            return None
        (batch,) = self.native.combine_chunks().to_batches()
        return np.asarray(batch.to_tensor(null_to_nan=True, row_major=False).to_numpy())

    @staticmethod
    def is_plain(series: Any) -> bool:
        types, kind = dependencies.get_pyarrow().types, series.type
        if types.is_floating(kind) or types.is_integer(kind):
            return True
        return types.is_boolean(kind) and not series.null_count

    @staticmethod
    def is_categorical(series: Any) -> bool:
        return bool(dependencies.get_pyarrow().types.is_dictionary(series.type))

    @staticmethod
    def is_text(series: Any) -> bool:
        return str(series.type) in _TEXT_TYPES

    @staticmethod
    def is_view(series: Any) -> bool:
        return bool(series.num_chunks == 1 and not series.null_count)

    @staticmethod
    def chunk_lengths(series: Any) -> list[int]:
        return list(map(len, series.chunks))

    @staticmethod
    def encode(series: Any) -> Categorical:
        column = series.dictionary_encode().combine_chunks()
        codes = column.indices.cast("int32")
        if codes.null_count:
            codes = codes.fill_null(-1)
        # An unordered dictionary lists its values as they came, which declares nothing.
        return Categorical.of(codes.to_numpy(), column.dictionary.to_pylist(), column.type.ordered)


def open_table(value: Any) -> Table | None:
    """Return `value` as a table, or None if it is none."""
    if dependencies.is_pandas_dataframe(value):
        return _Pandas(value)
    if dependencies.is_polars_dataframe(value):
        return _Polars(value)
    if dependencies.is_pyarrow_table(value):
        return _Arrow(value)
    if (pa := dependencies.get_pyarrow()) and isinstance(value, pa.RecordBatch):
        return _Arrow(pa.table(value))
    frame = nw.from_native(value, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError(f"a {type(value).__name__} is lazy: collect it into a table first")
    if isinstance(frame, nw.DataFrame):
        return open_table(frame.to_native() if frame is value else frame.to_arrow())
    return None


def _open_series(value: Any) -> tuple[type[Table] | None, Any]:
    """Return the reader for a library's series, or None, and the series as that takes it."""
    if dependencies.is_pandas_series(value):
        return _Pandas, value
    if dependencies.is_polars_series(value):
        return _Polars, value
    if (pa := dependencies.get_pyarrow()) and isinstance(value, pa.Array | pa.ChunkedArray):
        return _Arrow, pa.chunked_array([value]) if isinstance(value, pa.Array) else value
    return None, value


def series_labels(value: Any) -> Any:
    """Return a series of labels as a Categorical or an array, and anything else as it is."""
    if (pd := dependencies.get_pandas()) and isinstance(
        value, pd.Index | pd.api.extensions.ExtensionArray
    ):
        value = pd.Series(value)
    reader, series = _open_series(value)
    if reader is None:
        return value
    # As floats, large whole numbers with a null among them would run together.
    if reader.is_plain(series) and reader.is_view(series):
        return reader.to_numpy(series)
    # So would Polars' nanoseconds as Python's times, which lack them.
    in_nanoseconds = reader is _Polars and getattr(series.dtype, "time_unit", None) == "ns"
    if in_nanoseconds and (series.to_physical() % 1000 != 0).any():
        return series.to_numpy()
    return reader.encode(series)


def series_numbers(value: Any, what: str) -> NDArray[Any] | None:
    """Return the numbers of a series or of a table of one column, or None if it is neither."""
    reader, series = _open_series(value)
    if reader is not None:
        return reader.numbers(series, what)
    if (table := open_table(value)) is None:
        return None
    if len(table.names) != 1:
        raise ValueError(f"{what} must be one column, but has {listing(table.names)}")
    return table.numbers(table.series(table.names[0]), what)
