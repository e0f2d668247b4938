"""What a saved stream holds. docs/file-format.md is the specification."""

import json
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from icsel._engine import core
from icsel._input import Layout
from icsel._streams import _file
from icsel._streams._factors import Tiers
from icsel._streams._labels import decode, encode
from icsel._streams._schema import Schema
from icsel._streams._settings import Settings
from icsel._streams._summary import Summary

_PAST = ("given", "updates", "wear", "peak", "latest", "log_steps", "steps")  # in the file
_PAST_ROWS = [core.PAST.index(name) for name in _PAST]
_MALFORMED = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


def save(path: _file.StrPath, settings: Settings, summary: Summary | None) -> None:
    options, groups = settings.as_options(), settings.feature_groups
    by_column = isinstance(groups, dict)
    options["feature_groups"] = encode(
        tuple(groups.items()) if isinstance(groups, dict) else groups
    )
    header: dict[str, Any] = {"options": options, "groups_by_column": by_column, "columns": None}
    if summary is None:
        return _file.write(path, header, np.empty(0))
    schema, factor = summary.schema, summary.tiers.total()
    header["named"] = schema.layout.by_name
    header["columns"] = [_describe(schema, column) for column in range(len(schema.layout.names))]
    parts: list[Any] = [
        [factor.n, factor.log_weights],
        schema.counts,
        factor.shift,
        factor.tolerance,
        *factor.past[_PAST_ROWS],
        *(row[j:] for j, row in enumerate(factor.matrix)),
    ]
    return _file.write(path, header, np.concatenate(parts))


def load(path: _file.StrPath) -> tuple[Settings, Summary | None]:
    text, numbers = _file.read(path)
    try:
        header = json.loads(text)
        groups: Any = decode(header["options"]["feature_groups"])
        groups = dict(groups) if header["groups_by_column"] else groups
        settings = Settings.checked(**header["options"] | {"feature_groups": groups})
        if header["columns"] is None:
            _require(not len(numbers), "it has numbers but no columns")
            return settings, None
        return settings, _summary(header["columns"], header["named"], numbers)
    except _MALFORMED as error:
        raise _file.damaged(path, f"its contents do not fit together ({error!r:.200})") from None


def _describe(schema: Schema, column: int) -> dict[str, Any]:
    layout = schema.layout
    name = layout.names[column]
    entry = {"name": encode(name)}
    if layout.groups is not None:
        entry["group"] = encode(layout.groups[column])
    if column in layout.levels:
        entry["levels"] = list(map(encode, layout.levels[column]))
        entry["text"] = name in schema.texts
    if name in schema.orders:
        entry["order"] = list(map(encode, schema.orders[name]))
    return entry


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ValueError(fault)


def _distinct(values: list[Any]) -> tuple[Hashable, ...]:
    labels = tuple(map(decode, values))
    _require(len(set(labels)) == len(labels), "a label is repeated")
    return labels


def _summary(columns: list[dict[str, Any]], named: bool, numbers: NDArray[np.float64]) -> Summary:
    names: Sequence[Hashable] = _distinct([entry["name"] for entry in columns])
    levels = {j: _distinct(entry["levels"]) for j, entry in enumerate(columns) if "levels" in entry}
    orders = {names[j]: _distinct(columns[j]["order"]) for j in levels if "order" in columns[j]}
    texts = frozenset(names[j] for j in levels if columns[j]["text"])
    groups = tuple(decode(entry["group"]) for entry in columns if "group" in entry)
    _require(len(groups) in (0, len(names)), "a column has no group")
    _require(all(levels.values()) and (named or not levels), "a categorical is impossible")
    layout = Layout(names if named else range(len(names)), levels, groups or None)

    width = layout.n_slots + 2
    n_vectors = 3 + len(_PAST)
    _require(len(numbers) == n_vectors * width + width * (width + 1) // 2, "wrong count of numbers")
    vectors, triangle = np.split(numbers, [n_vectors * width])
    sizes, shift, tolerance, *past = vectors.reshape(n_vectors, width)
    factor = core.Factor(layout.n_slots)
    factor.n, factor.log_weights, counts = sizes[0], sizes[1], sizes[2:].copy()
    factor.shift[:], factor.tolerance[:], factor.past[_PAST_ROWS] = shift, tolerance, past
    factor.matrix[np.triu(np.ones((width, width), bool))] = triangle

    del past[_PAST.index("latest")]  # which may be NaN or infinite
    finite = all(np.isfinite(part).all() for part in (sizes, shift, tolerance, past, triangle))
    _require(finite and triangle[0] and not shift[0] and tolerance.min() > 0, "impossible numbers")
    _require(factor.n >= 1 and factor.n.is_integer(), "impossible count of rows")
    _require(np.array_equal(counts > 0, layout.category_of_slot >= 0), "impossible counts")
    return Summary(Schema(layout, counts, orders, texts), Tiers.of(factor))
