"""Labels as JSON, and back: text, whole numbers and None as they are, the rest as [tag, ...]."""

import datetime as dt
from collections.abc import Callable, Hashable
from decimal import Decimal
from fractions import Fraction
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np

from icsel._optional import require

_PLAIN = (str, int, bool, type(None))
_NUMPY_KINDS = "biufmMSU"


def _pandas() -> Any:
    return require("pandas", extra="pandas", purpose="a file with pandas' labels")


def _zone(moment: Any) -> str | None:
    """The name of the time zone, from zoneinfo or pytz."""
    return getattr(moment.tzinfo, "key", None) or getattr(moment.tzinfo, "zone", None)


def _in_zone(moment: Any, zone: str | None) -> Any:
    return moment.astimezone(ZoneInfo(zone)) if zone else moment


def _numpy_scalar(dtype: str, digits: str) -> Any:
    if np.dtype(dtype).kind not in _NUMPY_KINDS:
        raise ValueError(f"no label has the dtype {dtype}")
    (scalar,) = np.frombuffer(bytes.fromhex(digits), dtype)
    return scalar


# By tag, which is the type's library and name: a label's fields, and the label from them.
_FORMS: dict[str, tuple[Callable[[Any], Any], Callable[..., Any]]] = {
    "builtins.float": (lambda x: [repr(x)], float),
    "builtins.bytes": (lambda x: [x.hex()], bytes.fromhex),
    "builtins.tuple": (tuple, lambda *items: items),
    "builtins.frozenset": (tuple, lambda *items: frozenset(items)),
    "decimal.Decimal": (lambda x: [str(x)], Decimal),
    "fractions.Fraction": (Fraction.as_integer_ratio, lambda a, b: Fraction(a, b)),
    "uuid.UUID": (lambda x: [str(x)], UUID),
    "datetime.date": (lambda x: [x.isoformat()], dt.date.fromisoformat),
    "datetime.time": (lambda x: [x.isoformat()], dt.time.fromisoformat),
    "datetime.timedelta": (lambda x: [x.days, x.seconds, x.microseconds], dt.timedelta),
    "datetime.datetime": (
        lambda x: [x.isoformat(), _zone(x)],
        lambda text, zone: _in_zone(dt.datetime.fromisoformat(text), zone),
    ),
    "numpy": (lambda x: [np.array(x).dtype.str, np.array(x).tobytes().hex()], _numpy_scalar),
    "pandas.Timestamp": (
        lambda x: [x.isoformat(), _zone(x), x.unit],
        lambda text, zone, unit: _in_zone(_pandas().Timestamp(text), zone).as_unit(unit),
    ),
    "pandas.Timedelta": (lambda x: [x.to_timedelta64()], lambda x: _pandas().Timedelta(x)),
    "pandas.Period": (
        lambda x: [x.ordinal, x.freqstr],
        lambda ordinal, freq: _pandas().Period(ordinal=ordinal, freq=freq),
    ),
    "pandas.Interval": (
        lambda x: [x.left, x.right, x.closed],
        lambda *fields: _pandas().Interval(*fields),
    ),
}


def encode(label: Any) -> Any:
    kind = type(label)
    if kind in _PLAIN:
        return label
    tag = f"{kind.__module__.partition('.')[0]}.{kind.__name__}"
    if isinstance(label, np.generic) and label.dtype.kind in _NUMPY_KINDS:
        tag = "numpy"
    if tag not in _FORMS:
        raise TypeError(
            f"the label {label!r} cannot be saved, since its type is {tag}: "
            "name columns, groups and levels by text, numbers, dates or tuples of them"
        )
    return [tag, *map(encode, _FORMS[tag][0](label))]


def decode(value: Any) -> Hashable:
    if type(value) in _PLAIN:
        return value  # type: ignore[no-any-return]
    tag, *fields = value
    return _FORMS[tag][1](*map(decode, fields))  # type: ignore[no-any-return]
