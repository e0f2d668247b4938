"""Other layouts, types and tables beside a float64 C array, and the stable route."""

from functools import partial

import numpy as np

import icsel

from ..problems import STEPPING, aliased, ill_conditioned
from ._report import within
from ._timing import race


def run():
    for name, problem in STEPPING.items():
        yield from containers(name, *problem.data())
    for name in ["medium", "tall"]:
        yield from stable_route(name, *STEPPING[name].data())


def containers(name, X, y):
    import pandas as pd
    import polars as pl

    columns = {f"x{j}": np.ascontiguousarray(column) for j, column in enumerate(X.T)}
    tables = {"pandas": pd.DataFrame(columns), "Polars": pl.DataFrame(columns)}
    arrays = {"array": X, "Fortran order": np.asfortranarray(X), "float32": X.astype(np.float32)}
    calls = {kind: partial(icsel.select, data, y) for kind, data in (arrays | tables).items()}
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    calls["weights"] = partial(icsel.select, X, y, weights=weights)

    seconds = race(calls)
    array = seconds.pop("array")
    allowance = 100e-6 + 15e-6 * X.shape[1]  # for reading a table's names and types
    for kind, taken in seconds.items():
        target = round(1.3 + allowance / array, 2) if kind in tables else 1.3
        yield within(f"{name}, {kind}", taken, "float64 C array", array, target)


def stable_route(name, X, y):
    designs = {"ill-conditioned": ill_conditioned(X), "aliased": aliased(X)}
    calls = {kind: partial(icsel.select, design, y) for kind, design in designs.items()}
    seconds = race(calls | {"floor": lambda: X.T @ X})
    for kind in designs:
        yield within(f"{name}, {kind}", seconds[kind], "X.T @ X", seconds["floor"], 4)
