"""The values of a formula's factors in a table: numbers, a block of numbers, or categories."""

from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from icsel._formula._expressions import Expression, Marked
from icsel._formula._parse import Factor, formulaic
from icsel._input import Categorical, Deferred, as_numbers, as_table, check_levels, listing
from icsel._input._columns import Panel
from icsel._input._limits import FEW_LEVELS

if TYPE_CHECKING:
    from icsel._input._tables import Table

Values = NDArray[Any] | Categorical
Mask = NDArray[np.bool_]
_Panel = TypeVar("_Panel", bound=Panel)


def open_data(data: Any) -> "Table":
    if isinstance(data, Mapping):
        data = _pandas().DataFrame(data, copy=False)
    if (table := as_table(data)) is None:
        raise TypeError(
            "a formula needs a pandas, Polars or PyArrow table, or a dict of columns, "
            f"not {type(data).__name__}"
        )
    return table


def _pandas() -> Any:
    formulaic()  # which depends on pandas, and whose absence names the extra
    import pandas

    return pandas


class _Raw(NamedTuple):
    """A factor's values, before they are taken as numbers or as categories."""

    source: "Table | NDArray[Any]"
    name: Hashable = None  # of the values, if the source is a table
    fields: tuple[Hashable, ...] | None = None
    marked: Marked | None = None
    unknown: Mask | None = None  # rows that are missing whatever their value


class Variable:
    """One factor, and what was learnt about it from the rows of the fit."""

    levels: tuple[Hashable, ...] | None = None  # None for numbers
    fields: tuple[Hashable, ...] | None = None  # the names of a block's columns
    contrasts: Any = None

    def __init__(self, factor: Factor, context: Mapping[str, Any], n_rows: int) -> None:
        self.factor = factor
        self.label = factor.label
        self._expression = None if factor.is_column else Expression(factor, context, n_rows)

    def learn(self, table: "Table") -> Panel:
        """Return the values for the fit."""
        source, name, self.fields, marked, unknown = self._evaluated(table)
        if isinstance(source, np.ndarray):
            return _hidden(source, unknown)
        series = source.series(name)
        if marked or _is_boolean(series):
            values: Panel = _categories(source, series)
        else:
            values = source.panel(name, series)
        if isinstance(values, Categorical):
            if marked and marked.levels is not None:
                values = self._in_levels(values, tuple(marked.levels), "levels= has")
            self.contrasts = marked and _as_contrasts(marked.contrasts)
            if not values.levels:
                raise ValueError(f"{self.what} has only missing values: leave it out")
            self.levels = values.levels
        return _hidden(values, unknown)

    def narrow(self, values: Categorical, used: Mask | None, n: float) -> Categorical:
        """Keep just the levels of the rows that count, as R does."""
        part = values if used is None else values._replace(codes=values.codes[used])
        self.levels = part.trimmed().levels or values.levels
        if len(self.levels) > FEW_LEVELS:
            check_levels(self.label, len(self.levels), n)
        narrowed = values.recoded(self.levels)
        if used is not None and narrowed.levels != values.levels:
            narrowed.codes[(narrowed.codes < 0) & (values.codes >= 0)] = 0
        return narrowed

    def numbers(self, table: "Table") -> NDArray[Any]:
        """Return values that must be numbers."""
        source, name, _, marked, unknown = self._evaluated(table)
        if marked:
            raise TypeError(f"{self.what} is categorical, but must hold numbers")
        if not isinstance(source, np.ndarray):
            source = source.numbers(source.series(name), self.what)
        return _hidden(source, unknown)

    def recall(self, table: "Table") -> Values:
        """Return the values of new rows, in the levels of the fit."""
        if self.levels is None:
            return self.numbers(table)
        source, name, _, _, unknown = self._evaluated(table)
        if isinstance(source, np.ndarray):
            source, name = open_data({"": source}), ""
        values = _hidden(_categories(source, source.series(name)), unknown)
        return self._in_levels(values, self.levels, "the model was fitted on")

    @property
    def what(self) -> str:
        return f"column {self.label!r}" if self.factor.is_column else f"{self.label} in the formula"

    def _in_levels(
        self, values: Categorical, levels: tuple[Hashable, ...], whose: str
    ) -> Categorical:
        if not (known := set(levels)).issuperset(values.levels):
            values = values.trimmed()
            if unseen := [level for level in values.levels if level not in known]:
                raise ValueError(
                    f"{self.what} has the unseen level {listing(unseen)}; {whose} {listing(levels)}"
                )
        return values.recoded(levels)

    def _evaluated(self, table: "Table") -> _Raw:
        if self._expression is None:
            return _Raw(table, self.factor.columns[self.factor.code])
        columns = {
            word: _series(table, name, is_cast=word in self._expression.cast)
            for word, name in self.factor.columns.items()
        }
        value, fields, marked, unknown = self._expression(columns), None, None, None
        if self._expression.compared:
            gaps = [_pandas().isna(columns[word].array) for word in self._expression.compared]
            unknown = np.any(gaps, axis=0)
        if isinstance(value, Marked):
            value, marked = value.values, value
        if isinstance(value, formulaic().FactorValues):
            metadata, value = value.__formulaic_metadata__, value.__wrapped__
            fields = metadata.column_names
            if metadata.kind.value == "categorical":
                marked = marked or Marked(None)
        if isinstance(value, dict | _pandas().DataFrame):
            fields = tuple(value)
            value = np.array([value[field] for field in fields]).T
        shape = np.shape(value)
        if shape[:1] != (table.n_rows,) or len(shape) > (1 if marked else 2):
            raise ValueError(
                f"{self.what} must give a value for each of the {table.n_rows:,} rows, "
                f"but has shape {shape}"
            )
        if len(shape) == 2:
            fields = tuple(fields or range(shape[1]))
            return _Raw(as_numbers(value, self.what), None, fields, None, unknown)
        if not marked and str(getattr(value, "dtype", "")) in ("float64", "float32"):
            return _Raw(np.asarray(value), unknown=unknown)
        return _Raw(open_data({self.label: value}), self.label, None, marked, unknown)


def _series(table: "Table", name: Hashable, is_cast: bool) -> Any:
    """Return a column as code sees it: a pandas series, whichever library holds the table."""
    pandas, series = _pandas(), table.series(name)
    is_pandas = isinstance(series, pandas.Series)
    if _is_boolean(series):
        values = series if is_pandas else pandas.Series(np.asarray(series))
        return values.astype("boolean" if values.hasnans else bool)
    if table.is_plain(series):
        array = table.to_numpy(series)
        if (
            array.dtype.kind in "iu"
            and not is_cast  # a.astype(str) must give "1", and not "1.0"
            and max(-int(array.min(initial=0)), array.max(initial=0)) < 2**53
        ):
            array = array.astype(np.float64)  # a power of an integer would overflow in silence
        elif is_pandas and isinstance(series.dtype, np.dtype):
            return series
        return pandas.Series(array, series.index if is_pandas else None, copy=False)
    if is_pandas:
        return series
    import narwhals as nw

    wrapped = nw.from_native(series, series_only=True)
    if wrapped.dtype.is_numeric():
        return pandas.Series(table.numbers(series, f"column {name!r}"), copy=False)
    if isinstance(wrapped.dtype, nw.Categorical | nw.Enum):
        codes, levels, *_ = table.encode(series)
        return pandas.Series(pandas.Categorical.from_codes(codes, levels))
    return pandas.Series(wrapped.to_numpy())


def _is_boolean(series: Any) -> bool:
    dtype = series.dtype if hasattr(series, "dtype") else series.type
    if isinstance(dtype, np.dtype):
        if dtype.kind != "O":
            return dtype.kind == "b"
        return bool(_pandas().api.types.infer_dtype(series) == "boolean")
    return str(dtype).lower().startswith("bool")


def _categories(table: "Table", series: Any) -> Categorical:
    values = table.encode(series)
    if all(type(level) is float and level.is_integer() for level in values.levels):
        return values._replace(levels=tuple(map(int, values.levels)))  # type: ignore[arg-type]
    return values


def _as_contrasts(given: Any) -> Any:
    contrasts = formulaic().transforms.contrasts
    if isinstance(given, type):
        given = given()
    if given is None or isinstance(given, contrasts.Contrasts):
        return given
    return contrasts.CustomContrasts(given)


def _hidden(values: _Panel, unknown: Mask | None) -> _Panel:
    """Make some rows missing."""
    if unknown is None or not unknown.any():
        return values
    hidden: Any
    if isinstance(values, Categorical):
        hidden = values._replace(codes=np.where(unknown, np.int32(-1), values.codes))
    else:
        hidden = np.where(unknown, np.nan, whole(values).T).T
    return cast(_Panel, hidden)


def whole(values: Panel) -> Any:
    return values[:] if isinstance(values, Deferred) else values


def is_missing(values: Values) -> Mask:
    if isinstance(values, Categorical):
        return values.codes < 0
    missing: Mask = np.isnan(values)
    return missing if missing.ndim == 1 else np.asarray(missing.any(axis=1))
