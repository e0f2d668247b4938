"""Rows in chunks, one at a time, through a window and through a file."""

import tempfile
from pathlib import Path

import icsel

from .problems import STEPPING

CHUNK = 10_000


def in_chunks(X, y):
    stats = icsel.SufficientStats()
    for start in range(0, len(y), CHUNK):
        stats.add(X[start : start + CHUNK], y[start : start + CHUNK])
    return stats.select()


class Chunks:
    def setup(self):
        self.X, self.y = STEPPING["tall"].data()

    def time_add(self):
        in_chunks(self.X, self.y)

    def peakmem_add(self):
        in_chunks(self.X, self.y)


class Rows:
    def setup(self):
        X, y = STEPPING["small"].data()
        self.stats, self.row = icsel.SufficientStats().add(X, y), (X[:1], y[:1])

    def time_add(self):
        self.stats.add(*self.row)

    def time_add_and_remove(self):
        self.stats.add(*self.row).remove(*self.row)

    def time_select(self):
        self.stats.select()

    def time_save_and_load(self):
        with tempfile.TemporaryDirectory() as folder:
            self.stats.save(Path(folder, "stats"))
            icsel.SufficientStats.load(Path(folder, "stats"))
