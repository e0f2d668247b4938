"""`select_formula`: from a formula and a table to a Selection."""

import sys
from collections import ChainMap
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from icsel._criteria import Criterion
from icsel._formula._design import build
from icsel._formula._parse import parse
from icsel._formula._selection import FormulaSelection
from icsel._formula._variables import open_data
from icsel._options import Labels, as_labels, check_effort, drops_missing, is_frequency, prepare
from icsel._select import search_data


def select_formula(
    formula: str,
    data: Any,
    *,
    criterion: str | Criterion = "auto",
    method: str = "auto",
    keep: Labels = (),
    max_size: int | None = None,
    start: Labels = None,
    weights: Any = None,
    weight_kind: str = "precision",
    missing: str = "raise",
    time_limit: float | None = None,
    progress: bool = False,
    n_threads: int | None = None,
    context: Mapping[str, Any] | None = None,
) -> FormulaSelection:
    """Choose among the terms of a formula, as R's ``step`` does.

    An interaction is in a model only with every term of the formula that it contains. A formula
    is Python code: never take one from an untrusted source. The data's column names are not code.

    Parameters
    ----------
    formula : str
        The largest model, in formulaic's grammar, such as ``"y ~ a * b + np.log(c)"``.
        It also says whether there is an intercept.
    data : table or dict
        A pandas, Polars or PyArrow table, or a dict of columns.
    criterion, method, max_size, weights, weight_kind, missing, time_limit, progress, n_threads
        As in `select`. "comparative" and both reversed methods refuse a formula in which one
        term contains another.
    keep, start : labels, optional
        As in `select`. An interaction brings the terms that it contains.
    context : mapping, optional
        The functions and constants that the formula names; by default the caller's variables.

    Returns
    -------
    FormulaSelection

    Examples
    --------
    >>> import icsel, numpy as np
    >>> rng = np.random.default_rng(0)
    >>> data = {"x": rng.uniform(1, 9, 200), "g": rng.choice(["a", "b"], 200)}
    >>> data["y"] = data["x"] * (data["g"] == "b") + rng.standard_normal(200)
    >>> icsel.select_formula("y ~ x * g + np.sin(x)", data).selected
    ('x', 'g', 'x:g')
    """
    if not isinstance(formula, str):
        raise TypeError(f"formula must be text, such as 'y ~ a + b', not {type(formula).__name__}")
    if context is None:
        caller = sys._getframe(1)
        context = ChainMap(caller.f_locals, caller.f_globals)
    elif not isinstance(context, Mapping):
        raise TypeError(f"context must map names to values, not {context!r}")
    check_effort(time_limit, progress, n_threads)
    frequency, drop = is_frequency(weight_kind), drops_missing(missing)
    table = open_data(data)
    taken: tuple[Hashable, ...] = (weights,) if isinstance(weights, str | int | np.integer) else ()
    parsed = parse(formula, table.names, taken)
    rows, variables, terms = build(parsed, table, context, weights, frequency, drop)
    layout = rows.layout
    keep = tuple(map(parsed.label_of, as_labels("keep", keep, layout)))
    if start is not None and not isinstance(start, str):
        start = tuple(map(parsed.label_of, as_labels("start", start, layout)))
    search = prepare(
        layout, criterion, method, parsed.intercept, keep, max_size, start, parents=parsed.parents
    )
    record, steps = search_data(rows, search, time_limit, progress, n_threads)
    chosen = {t: terms[t] for t in np.flatnonzero(record["selected"][0]).tolist()}
    read = {c.variable: variables[c.variable] for term in chosen.values() for c in term.codings}
    arguments = (record, steps, layout, search.criterion, search.fit_intercept, drop)
    return FormulaSelection(arguments, parsed.response, read, chosen)
