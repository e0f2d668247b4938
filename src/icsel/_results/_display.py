"""Results as text, HTML, plain data and tables. Users' labels are only ever text."""

import html
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from icsel._optional import require

Cells = Sequence[Sequence[str]]


def printable(label: object) -> str:
    """Keep a label on one line, with no control characters."""
    text = str(label)
    return text if text.isprintable() else repr(text)


def text_table(header: Sequence[str], rows: Cells) -> str:
    """Align a column of labels to the left, and columns of numbers to the right."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return "\n".join(
        "  ".join([label.ljust(widths[0]), *map(str.rjust, numbers, widths[1:])])
        for label, *numbers in (header, *rows)
    )


def html_table(header: Sequence[str], rows: Cells) -> str:
    def line(cells: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(line(row, "td") for row in rows)
    return f"<table><thead>{line(header, 'th')}</thead><tbody>{body}</tbody></table>"


def html_block(before: Sequence[str], table: str, after: Sequence[str]) -> str:
    """Put lines of text round a table, in classes that MathJax leaves alone."""
    top, bottom = ("<br>".join(map(escape, lines)) for lines in (before, after))
    return f'<div class="tex2jax_ignore mathjax_ignore"><p>{top}</p>{table}<p>{bottom}</p></div>'


def escape(text: str) -> str:
    # Notebooks' own renderers also read $...$ as mathematics.
    return html.escape(text).replace("$", "<span>$</span>")


def plain(value: Any) -> Any:
    """Return JSON's types: None for NaN and infinity, and text for any unusual label."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)


def frame(columns: dict[str, Any], backend: str) -> Any:
    """Return a table of the library that `backend` names."""
    constructors = {"pandas": "DataFrame", "polars": "DataFrame", "pyarrow": "table"}
    if backend not in constructors:
        raise ValueError(f"backend must be one of {list(constructors)}, not {backend!r}")
    library = require(backend, extra=backend, purpose=f"to_frame(backend={backend!r})")
    return getattr(library, constructors[backend])(columns)
