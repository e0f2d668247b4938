"""Batches, beside the loops that they replace."""

from functools import partial

import numpy as np

import icsel

from .. import bench_batch as problems
from ._report import faster, under
from ._timing import race

SAMPLE = 500  # of the stack's problems, which abess solves one by one


def load_abess():
    """abess is told a range of sizes, up to twice the true one."""
    from abess import LinearRegression

    return lambda X, y: LinearRegression(support_size=range(5), ic_type="bic").fit(X, y)


def run():
    yield from stack()
    yield from targets()
    yield from groups()
    yield from windows()
    for name, make in problems.CALLS.items():
        call = make()
        seconds = race({count: partial(call, n_threads=count) for count in [1, 2]}, budget=2)
        yield faster(f"{name}, two threads", seconds[2], "one thread", seconds[1], 1.7)


def stack():
    X, Y = problems.stack()
    abess = load_abess()
    seconds = race(
        {
            "icsel": partial(icsel.select_many, X, Y, n_threads=1),
            "abess": lambda: list(map(abess, X[:SAMPLE], Y[:SAMPLE])),
        },
        budget=2,
    )
    ours, theirs = seconds["icsel"] / len(X), seconds["abess"] / SAMPLE
    yield faster("select_many, each of 10,000", ours, "abess", theirs, 100)


def targets():
    X, Y = problems.targets()
    columns = np.ascontiguousarray(Y.T)
    seconds = race(
        {
            "batch": partial(icsel.select_many, X, Y, n_threads=1),
            "loop": lambda: [icsel.select(X, y, n_threads=1) for y in columns],
        }
    )
    yield faster(
        "select_many, 1,000 targets", seconds["batch"], "select in a loop", seconds["loop"], 3
    )


def groups():
    table, abess = problems.grouped_table(), load_abess()

    def fit(rows):  # abess checks a DataFrame for longer than it takes to fit it
        values = rows.to_numpy()
        return abess(values[:, :-2], values[:, -2])

    seconds = race(
        {
            "table": partial(icsel.select_by, table, "y", "group", n_threads=1),
            "arrays": partial(icsel.select_by, *problems.groups(), n_threads=1),
            "loop": lambda: [fit(rows) for _, rows in table.groupby("group")],
        }
    )
    for form in ("table", "arrays"):
        label = f"select_by, 10,000 groups, {form}"
        yield faster(label, seconds[form], "groupby over abess", seconds["loop"], 50)


def windows():
    X, y = problems.series()
    lengths = [250, 2_500, 25_000]
    seconds = race({n: partial(icsel.select_rolling, X, y, n, n_threads=1) for n in lengths})
    for n in lengths:
        yield under(
            f"select_rolling, a window of {n:,}", seconds[n] / (len(y) - n + 1) * 1e6, 5, "us"
        )
