"""The global search on one thread: its seconds, and its nodes, which are free of noise."""

import numpy as np

import icsel

from .problems import GLOBAL, with_dummies, with_nested_dummies


class Named:
    params = (list(GLOBAL),)
    param_names = ("problem",)

    def setup(self, name):
        problem, criterion = GLOBAL[name]
        self.data = problem.data()
        self.options = {"criterion": criterion, "n_threads": 1}

    def time_select(self, name):
        icsel.select(*self.data, method="global", **self.options)

    def time_top_models(self, name):
        icsel.top_models(*self.data, **self.options)

    def track_nodes(self, name):
        return icsel.select(*self.data, method="global", **self.options).n_evaluated

    track_nodes.unit = "nodes"


class Awkward:
    """Designs that the bound must go round."""

    params = (["groups", "sums", "chained_sums", "copies", "wide"],)
    param_names = ("design",)

    def setup(self, design):
        X, self.y = GLOBAL["tangled60"][0].data()
        noise = np.random.default_rng(1).standard_normal((len(X), 240))
        self.X, self.options = {
            "groups": (np.c_[X, noise[:, :20]], {"feature_groups": [*range(60), *[60, 61] * 10]}),
            "sums": (np.c_[X, X[:, :10] + X[:, -10:]], {}),
            "chained_sums": (np.c_[X, X[:, :10] + X[:, 1:11]], {}),
            "copies": (np.c_[X, X[:, :20]], {}),
            "wide": (np.c_[X, noise], {"max_size": 3}),
        }[design]

    def select(self):
        return icsel.select(self.X, self.y, method="global", n_threads=1, **self.options)

    def time_select(self, design):
        self.select()

    def track_nodes(self, design):
        return self.select().n_evaluated

    track_nodes.unit = "nodes"


class Dummies:
    """Full sets of 0/1 columns as separate terms, which is what `get_dummies` gives."""

    params = (["idle", "weak", "strong", "nested"],)
    param_names = ("sets",)

    def setup(self, sets):
        X, y = GLOBAL["tangled60"][0].data()
        self.data = {
            "idle": with_dummies(X, y, count=6, levels=3, effect=0),
            "weak": with_dummies(X, y, count=6, levels=5, effect=1),
            "strong": with_dummies(X, y, count=6, levels=4, effect=10),
            "nested": with_nested_dummies(*GLOBAL["noisy80"][0].data()),
        }[sets]

    def time_select(self, sets):
        icsel.select(*self.data, method="global", n_threads=1)

    def track_nodes(self, sets):
        return icsel.select(*self.data, method="global", n_threads=1).n_evaluated

    track_nodes.unit = "nodes"


class EachSize:
    def setup(self):
        self.data = GLOBAL["short40"][0].data()

    def time_best_per_size(self):
        icsel.best_per_size(*self.data, n_threads=1)

    def track_nodes(self):
        return icsel.best_per_size(*self.data, n_threads=1).at(0).n_evaluated

    track_nodes.unit = "nodes"
