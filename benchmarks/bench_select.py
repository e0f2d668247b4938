"""The public call on the named problems, checks and result included."""

import numpy as np

import icsel

from .hot_path import METHODS
from .problems import STEPPING, Problem


class Default:
    params = (list(STEPPING),)
    param_names = ("problem",)

    def setup(self, name):
        self.X, self.y = STEPPING[name].data()

    def time_select(self, name):
        icsel.select(self.X, self.y)

    def peakmem_select(self, name):
        icsel.select(self.X, self.y)


class Searches:
    params = (["tiny", "wide"], METHODS)
    param_names = ("problem", "method")

    def setup(self, name, method):
        self.X, self.y = STEPPING[name].data()

    def time_select(self, name, method):
        icsel.select(self.X, self.y, criterion="bic", method=method)

    def peakmem_select(self, name, method):
        icsel.select(self.X, self.y, criterion="bic", method=method)


class Dtypes:
    params = (["f4", "f2", ">f8", "i8", "?"],)
    param_names = ("dtype",)

    def setup(self, dtype):
        X, self.y = Problem(200_000, 23, size=4).data()
        self.X = (10 * X).clip(0).astype(dtype)

    def time_select(self, dtype):
        icsel.select(self.X, self.y)


class ManyLevels:
    def setup(self):
        import pandas as pd

        X, y = STEPPING["narrow"].data()
        level = np.random.default_rng(1).integers(1_000, size=len(y))
        self.table = pd.DataFrame(X).add_prefix("x").assign(level=pd.Categorical(level))
        self.y = y + np.sin(level)

    def time_select(self):
        icsel.select(self.table, self.y)

    def peakmem_select(self):
        icsel.select(self.table, self.y)


class MoreColumnsThanRows:
    params = (["auto", "forward"],)
    param_names = ("method",)

    def setup(self, method):
        self.X, self.y = Problem(500, 100_000, size=8).data()

    def time_select(self, method):
        icsel.select(self.X, self.y, method=method)

    def peakmem_select(self, method):
        icsel.select(self.X, self.y, method=method)


def timeraw_import():
    return "import icsel", "import scipy.linalg"
