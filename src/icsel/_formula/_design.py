"""A formula's terms on a table, as the engine's panels and their labels."""

from collections.abc import Hashable, Mapping
from functools import partial, reduce
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from icsel._formula._parse import Formula
from icsel._formula._terms import Coding, Term
from icsel._formula._variables import Mask, Variable, is_missing, whole
from icsel._input import Categorical, Data, Deferred, Layout, as_vector, check_fits, check_indexes
from icsel._input._columns import Panel
from icsel._input._read import vector_or_column

if TYPE_CHECKING:
    from icsel._input._tables import Table


def build(
    formula: Formula,
    table: "Table",
    context: Mapping[str, Any],
    weights: Any,
    frequency: bool,
    drop: bool,
) -> tuple[Data, list[Variable], list[Term]]:
    """Evaluate a formula. The products of variables are formed a slice of rows at a time."""
    n_rows = table.n_rows
    if not n_rows:
        raise ValueError("the data has no rows")
    factors = (formula.response, *formula.factors)
    table.check_unique([name for factor in factors for name in factor.columns.values()])
    index = check_indexes(data=table.native, weights=weights)
    if weights is not None:
        weights = vector_or_column(table, weights, "weights", set())
    response, *variables = (Variable(factor, context, n_rows) for factor in factors)
    y = as_vector(response.numbers(table), response.what, n_rows)
    values = [variable.learn(table) for variable in variables]
    for position in {member for members in formula.terms if members[1:] for member in members}:
        values[position] = whole(values[position])

    used = None
    if any(variable.levels for variable in variables):
        used = _rows_that_count(values, y, weights, drop)
        n = max(n_rows, np.nansum(weights, dtype=float) if frequency and weights is not None else 0)
        for position, given in enumerate(values):
            if isinstance(given, Categorical):
                values[position] = variables[position].narrow(given, used, n)

    terms = [_term(formula, t, variables) for t in range(len(formula.terms))]
    check_fits(Layout(range(sum(term.width for term in terms))), n_rows)
    names: list[Hashable] = []
    groups: list[Hashable] = []
    panels: list[Panel] = []
    levels = {}
    for term in terms:
        variable, given = variables[term.codings[0].variable], values[term.codings[0].variable]
        if len(term.codings) == 1 and variable.contrasts is None and variable.fields != ():
            panels.append(given)
            if variable.levels:
                levels[len(names)] = variable.levels
            labels = term.column_labels(variables) if variable.fields else [term.label]
        elif term.width:
            panels.append(Deferred(range(n_rows), partial(_columns, term, values)))
            labels = term.column_labels(variables)
        else:  # a variable has one level, so the terms that it contains span this one
            panels.append(np.broadcast_to(0.0, n_rows))
            labels = [term.label]
        term.learn_cells(values, used)
        names += labels
        groups += [term.label] * len(labels)
    layout = Layout(tuple(names), levels, tuple(groups))
    return Data(layout, panels, y, weights, frequency, drop, index), variables, terms


def _term(formula: Formula, position: int, variables: list[Variable]) -> Term:
    """Leave out a variable's baseline only where the term without it is in every model too."""
    members = formula.terms[position]
    codings = []
    for member in members:
        rest = frozenset(members) - {member}
        reduced = rest in formula.position_of_term if rest else formula.intercept
        codings.append(Coding.of(member, variables[member], reduced))
    return Term(formula.labels[position], codings)


def _columns(term: Term, values: list[Panel], rows: range) -> NDArray[Any]:
    return term.columns(values, slice(rows.start, rows.stop))


def _rows_that_count(
    values: list[Panel], y: NDArray[Any], weights: NDArray[Any] | None, drop: bool
) -> Mask | None:
    masks = [~is_missing(whole(given)) for given in (y, *values)] if drop else []
    if weights is not None:
        masks.append(weights > 0)
    return reduce(np.logical_and, masks) if masks else None
