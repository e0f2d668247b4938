"""The public call on the named problems, checks and result included."""

import icsel

from .hot_path import METHODS
from .problems import STEPPING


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


def timeraw_import():
    return "import icsel", "import scipy.linalg"
