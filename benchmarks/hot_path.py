"""The engine's inner operations, for timing and for counting instructions.

Each entry of OPERATIONS prepares its state and returns a function, which may be called once.
"""

from functools import cache, partial

import numpy as np

import icsel
from icsel._engine import core

from .problems import Problem, ill_conditioned

PROBLEM = Problem(n=2_000, d=100, size=20, rho=0.5, snr=2)
ROWS = range(100)  # a row update or downdate is repeated for each of these
TERMS = range(PROBLEM.d)  # and a column's for each of these
METHODS = [
    "comparative",
    "descending",
    "reversed",
    "adapted_reversed",
    "forward",
    "stepwise",
    "nested",
]

data = cache(Problem.data)


def as_rows(X, y):
    return core.Rows([X], y, None, False, False)


def reduce(rows):
    factor = core.Factor(rows.n_slots)
    factor.add(rows, 0, rows.n_rows)
    return factor


def bic_plan(method):
    return core.Plan(
        term_of_slot=TERMS,
        category_of_slot=[-1] * PROBLEM.d,
        n_terms=PROBLEM.d,
        method=method,
        intercept=True,
        penalties=lambda wide, n, n_candidates, n_kept, most: np.log(n) * np.arange(most + 1),
        log_form=True,
    )


def reduction(problem, spoil=np.asarray):
    X, y = data(problem)
    return partial(reduce, as_rows(spoil(X), y))


def row_changes(change):
    rows = as_rows(*data(PROBLEM))
    factor = reduce(rows)
    return lambda: [change(factor, rows, row, row + 1) for row in ROWS]


def column_changes(*, drop, by_sweeps):
    model = core.Model(reduce(as_rows(*data(PROBLEM))), bic_plan("stepwise"), by_sweeps)
    for term in TERMS if drop else ():
        model.toggle(term)
    # These orders meet the triangle at its far end, where each change costs most.
    order = TERMS if drop else reversed(TERMS)
    return lambda: [model.toggle(term) for term in order]


def search(method):
    return partial(core.select, reduce(as_rows(*data(PROBLEM))), bic_plan(method))


def small_calls():
    """The public call, where its Python layer counts most."""
    X, y = data(Problem(n=100, d=10, size=2))
    icsel.select(X, y)
    return lambda: [icsel.select(X, y) for _ in range(100)]


OPERATIONS = {
    "reduce": partial(reduction, PROBLEM),
    "reduce narrow": partial(reduction, Problem(n=20_000, d=10, size=2)),
    "reduce stably": partial(reduction, PROBLEM, ill_conditioned),
    "update 100 rows": lambda: row_changes(core.Factor.add),
    "downdate 100 rows": lambda: row_changes(core.Factor.remove),
    "add 100 columns": partial(column_changes, drop=False, by_sweeps=False),
    "drop 100 columns": partial(column_changes, drop=True, by_sweeps=False),
    "sweep in 100 columns": partial(column_changes, drop=False, by_sweeps=True),
    "sweep out 100 columns": partial(column_changes, drop=True, by_sweeps=True),
    **{method: partial(search, method) for method in METHODS},
    "100 small calls": small_calls,
}
