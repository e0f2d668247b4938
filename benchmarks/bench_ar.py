"""Autoregression through the public calls, and simulation on the batch engine."""

import importlib

import icsel

from .problems import SERIES, autoregressive

ESTIMATORS = ["yule_walker", "ols"]


class OneSeries:
    params = (list(SERIES), ESTIMATORS)
    param_names = ("series", "estimator")

    def setup(self, name, estimator):
        n, self.max_order = SERIES[name]
        self.x = autoregressive(n)
        self.walk = self.x.cumsum()

    def time_select_ar(self, name, estimator):
        icsel.select_ar(self.x, max_order=self.max_order, estimator=estimator)

    def time_random_walk(self, name, estimator):
        icsel.select_ar(self.walk, max_order=self.max_order, estimator=estimator)

    def peakmem_select_ar(self, name, estimator):
        icsel.select_ar(self.x, max_order=self.max_order, estimator=estimator)


class ManySeries:
    params = (ESTIMATORS, ["nested", "descending"])
    param_names = ("estimator", "method")

    def setup(self, estimator, method):
        self.series = autoregressive(500, 2_000)

    def time_select_ar_many(self, estimator, method):
        icsel.select_ar_many(self.series, max_order=20, estimator=estimator, method=method)


class WideTable:
    params = (["pandas", "polars"],)
    param_names = ("library",)

    def setup(self, library):
        columns = {str(j): x for j, x in enumerate(autoregressive(200, 10_000).T)}
        columns["0"] = columns["0"].astype("int64")
        self.table = importlib.import_module(library).DataFrame(columns)

    def time_select_ar_many(self, library):
        icsel.select_ar_many(self.table)


def time_simulate():
    icsel.theory.simulate(icsel.basis.Legendre(8), [1, 0, 0.8, 0, 0, 0.6, 0, 0], 100, rng=0)
