"""SufficientStats beside one shot, and 100 million rows in constant memory."""

import tracemalloc

import numpy as np

import icsel

from ..bench_streams import CHUNK, in_chunks
from ..problems import STEPPING
from ._report import under, within
from ._timing import race


def run():
    X, y = STEPPING["tall"].data()
    seconds = race({"chunks": lambda: in_chunks(X, y), "whole": lambda: icsel.select(X, y)}, 3)
    yield within("tall, in chunks of 10,000", seconds["chunks"], "one shot", seconds["whole"], 1.2)

    stats, row = icsel.SufficientStats().add(X[:1000], y[:1000]), (X[:1], y[:1])
    scalar = X[0], y[0]
    seconds = race({"2-D": lambda: stats.add(*row), "1-D": lambda: stats.add(*scalar)})
    for form, taken in seconds.items():
        yield under(f"one {form} row of 50 columns", taken * 1e6, 10, "us")
    yield from long_stream()


def long_stream():
    """Pass over a million rows 100 times: the coefficients are those of one pass."""
    X, y = STEPPING["narrow"].data()
    X = 1e3 + X
    X[:, -1] = X[:, 0] - X[:, 1]
    stats = icsel.SufficientStats()
    tracemalloc.start()
    for start in range(0, 10**8, CHUNK):
        rows = slice(start % len(y), start % len(y) + CHUNK)
        stats.add(X[rows], y[rows])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    ours, once = stats.select(keep=range(10)), icsel.select(X, y, keep=range(10))
    yield under("1e8 rows, memory", peak / 2**20, 1, "MiB")
    yield under("1e8 rows, error in coefficients", np.abs(ours.coef - once.coef).max(), 1e-12, "")
    yield under("1e8 rows, error in RSS", abs(ours.rss / once.rss / 100 - 1), 1e-12, "")
    yield under("1e8 rows, aliased columns missed", 1 - len(ours.dropped), 0, "")
