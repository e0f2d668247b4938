"""Batches through their public calls: stacks, targets, groups and windows."""

import sys
from functools import partial

import numpy as np

import icsel

from .problems import STEPPING

N_GROUPS = 10_000


def stack():
    X, y = STEPPING["narrow"].data()
    return X.reshape(-1, 100, 10), y.reshape(-1, 100)


def targets():
    X, y = STEPPING["small"].data()
    return X, y[:, None] + np.random.default_rng(1).standard_normal((len(y), 1000))


def groups():
    X, y = STEPPING["narrow"].data()
    return X, y, np.random.default_rng(1).integers(N_GROUPS, size=len(y))


def grouped_table():
    import pandas as pd

    X, y, group = groups()
    return pd.DataFrame({**dict(zip("abcdefghij", X.T, strict=True)), "y": y, "group": group})


def series(n_rows=100_000):
    return STEPPING["narrow"]._replace(n=n_rows).data()


CALLS = {
    "stack": lambda: partial(icsel.select_many, *stack()),
    "targets": lambda: partial(icsel.select_many, *targets()),
    "groups": lambda: partial(icsel.select_by, *groups()),
    "groups of a table": lambda: partial(icsel.select_by, grouped_table(), "y", "group"),
    "windows": lambda: partial(icsel.select_rolling, *series(), 250),
}


class Batches:
    params = (list(CALLS), [1, 2])
    param_names = ("batch", "threads")

    def setup(self, name, n_threads):
        self.call = CALLS[name]()

    def time_batch(self, name, n_threads):
        self.call(n_threads=n_threads)


class WindowLength:
    """The same 20,000 windows, of different lengths."""

    params = ([50, 100_000],)
    param_names = ("window",)

    def setup(self, window):
        self.X, self.y = series(window + 19_999)

    def time_rolling(self, window):
        icsel.select_rolling(self.X, self.y, window, n_threads=1)

    def peakmem_rolling(self, window):
        icsel.select_rolling(self.X, self.y, window, n_threads=1)


class TextLabels:
    def setup(self):
        self.X, self.y, group = groups()
        self.store = np.array([f"store {number}" for number in range(N_GROUPS)])[group]
        self.table = icsel.select_by(self.X, self.y, self.store)

    def time_select_by(self):
        icsel.select_by(self.X, self.y, self.store, n_threads=1)

    def time_predict(self):
        self.table.predict(self.X, self.store)


def track_growth_over_a_million_calls():
    """Peak resident memory after a million calls, less that after the first 100,000."""
    from resource import RUSAGE_SELF, getrusage

    X, y = STEPPING["tiny"].data()
    peaks = []
    for count in (100_000, 900_000):
        for call in range(count):
            rows = 40 + call % 60
            if call % 100:
                icsel.select(X[:rows], y[:rows])
            else:
                icsel.select_rolling(X, y, rows, step=10)
        peaks.append(getrusage(RUSAGE_SELF).ru_maxrss)
    return (peaks[1] - peaks[0]) * (1 if sys.platform == "darwin" else 1024)


track_growth_over_a_million_calls.unit = "bytes"
