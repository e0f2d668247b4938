"""Autoregression through the public calls, and simulation on the batch engine."""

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


def time_simulate():
    icsel.theory.simulate(icsel.basis.Legendre(8), [1, 0, 0.8, 0, 0, 0.6, 0, 0], 100, rng=0)
