"""The estimators and formulas, each beside `select` on the same data."""

from functools import partial

import numpy as np

import icsel

from .problems import STEPPING

PROBLEMS = ["tiny", "medium", "narrow"]


def table_of(name):
    import pandas as pd

    X, y = STEPPING[name].data()
    return pd.DataFrame(X, columns=[f"x{j}" for j in range(X.shape[1])]), y


class Interfaces:
    params = (
        PROBLEMS,
        ["select, array", "estimators, array", "select, table", "estimators, table", "formula"],
    )
    param_names = ("problem", "interface")

    def setup(self, name, interface):
        from icsel.sklearn import ICRegressor, ICSelector

        X, y = STEPPING[name].data() if interface.endswith("array") else table_of(name)
        if interface == "formula":
            self.fit = partial(icsel.select_formula, "y ~ .", X.assign(y=y))
        elif interface.startswith("select"):
            self.fit = partial(icsel.select, X, y)
        else:
            self.fit = partial(ICRegressor().fit, X, y)
        model = self.fit()
        selector = ICSelector().fit(X, y) if isinstance(model, ICRegressor) else model
        self.predict, self.transform = partial(model.predict, X), partial(selector.transform, X)

    def time_fit(self, name, interface):
        self.fit()

    def time_predict(self, name, interface):
        self.predict()

    def time_transform(self, name, interface):
        self.transform()


class Interactions:
    params = ([200, 500_000],)
    param_names = ("rows",)
    formula = "y ~ (a + b + g + h)^2 + np.log(c) + poly(d, 3)"

    def setup(self, n):
        import pandas as pd

        rng = np.random.default_rng(0)
        data = pd.DataFrame({name: rng.uniform(1, 2, n) for name in "abcd"})
        for name, size in ("g", 6), ("h", 4):
            data[name] = pd.Categorical(rng.integers(size, size=n))
        effect = data["a"] * data["g"].cat.codes + np.log(data["c"]) + data["d"] ** 2
        self.data = data.assign(y=effect + 0.1 * rng.standard_normal(n))
        self.model = icsel.select_formula(self.formula, self.data)

    def time_fit(self, n):
        icsel.select_formula(self.formula, self.data)

    def peakmem_fit(self, n):
        icsel.select_formula(self.formula, self.data)

    def time_predict(self, n):
        self.model.predict(self.data)
