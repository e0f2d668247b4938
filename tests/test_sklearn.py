"""The scikit-learn estimators."""

import inspect
import pickle
import subprocess
import sys

import numpy as np
import pytest

import icsel

pytest.importorskip("sklearn")
pd = pytest.importorskip("pandas")

from sklearn.base import clone  # noqa: E402
from sklearn.datasets import load_diabetes  # noqa: E402
from sklearn.linear_model import LinearRegression  # noqa: E402
from sklearn.model_selection import GridSearchCV  # noqa: E402
from sklearn.pipeline import make_pipeline  # noqa: E402
from sklearn.preprocessing import StandardScaler  # noqa: E402
from sklearn.utils import estimator_checks as checks  # noqa: E402

from icsel.sklearn import ICRegressor, ICSelector  # noqa: E402

both = pytest.mark.parametrize("kind", [ICSelector, ICRegressor])
# The checks fit noise, on which nothing is worth selecting, and tables wider than they are tall.
quiet = pytest.mark.filterwarnings("ignore:No features were selected", "ignore::icsel.CapWarning")
X, y = load_diabetes(return_X_y=True, as_frame=True)
CHOSEN = ["sex", "bmi", "bp", "s1", "s2", "s5"]


@both
@quiet
@pytest.mark.parametrize("weight_kind", ["frequency", "precision"])
def test_check_estimator(kind, weight_kind, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    results = checks.check_estimator(kind(weight_kind=weight_kind), on_fail=None, on_skip=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    repeats = {"check_sample_weight_equivalence_on_dense_data"}
    assert len(results) > 40
    assert set(failed) == (repeats if weight_kind == "precision" else set()), failed


@both
@quiet
def test_column_names_are_checked(kind):
    checks.check_dataframe_column_names_consistency(kind.__name__, kind())


@quiet
@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    [
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_get_feature_names_out_error",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_set_output_transform_polars",
    ],
)
def test_output_checks(check):
    getattr(checks, check)("ICSelector", ICSelector(criterion=icsel.GIC(0.01)))


@both
def test_parameters_are_the_options_of_select(kind):
    options = inspect.signature(icsel.select).parameters
    defaults = {name: options[name].default for name in options.keys() - {"X", "y", "weights"}}
    assert kind().get_params() == defaults


def test_regressor_is_select():
    weights = np.arange(len(y)) % 3
    options = {"criterion": icsel.HQ(c=1.5), "method": "global", "keep": ["age"]}
    fitted = clone(ICRegressor(**options)).fit(X, y, sample_weight=weights)
    fitted = pickle.loads(pickle.dumps(fitted))
    model = icsel.select(X, y, weights=weights, **options)
    assert fitted.selection_.to_dict() == model.to_dict()
    np.testing.assert_allclose(fitted.predict(X), X @ fitted.coef_ + fitted.intercept_)


def test_pipeline_and_grid_search():
    steps = make_pipeline(StandardScaler(), ICSelector(), LinearRegression())
    steps.set_output(transform="pandas")
    assert steps.fit(X, y)[-1].feature_names_in_.tolist() == CHOSEN
    grid = {"icselector__criterion": [icsel.GIC(60), "aic"]}
    assert GridSearchCV(steps, grid, cv=3).fit(X, y).best_params_ == {
        "icselector__criterion": "aic"
    }


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_tables(library):
    module = pytest.importorskip(library)
    make = module.table if library == "pyarrow" else module.DataFrame
    columns = {name: X[name].to_numpy() for name in X}
    numbers, response = make(columns), y.to_numpy()
    selector = ICSelector().fit(numbers, response)
    assert selector.get_feature_names_out().tolist() == CHOSEN
    assert type(selector.transform(numbers)) is np.ndarray
    np.testing.assert_array_equal(selector.transform(numbers), X[CHOSEN])
    for output in "pandas", "polars":
        pytest.importorskip(output)
        chosen = selector.set_output(transform=output).transform(numbers)
        assert (type(chosen).__module__.partition(".")[0], list(chosen.columns)) == (output, CHOSEN)
        np.testing.assert_array_equal(chosen, X[CHOSEN])
    mixed = make(columns | {"sex": np.where(X["sex"] > 0, "one", "other").tolist()})
    steps = make_pipeline(ICSelector(), ICRegressor()).fit(mixed, response)
    assert steps[-1].selection_.selected == tuple(CHOSEN)
    np.testing.assert_allclose(steps.predict(mixed), icsel.select(X, y).predict(X))
    assert steps[0].set_output(transform="pandas").transform(mixed)["sex"][0] == "one"


def test_missing_values():
    gappy = X.to_numpy().copy()
    gappy[3, 2] = np.nan
    masked = np.ma.masked_array(X, np.isnan(gappy))
    for given in gappy, masked:
        with pytest.raises(ValueError, match="missing value in row 3"):
            ICRegressor().fit(given, y)
        predicted = ICRegressor(missing="drop").fit(given, y).predict(given)
        assert np.flatnonzero(np.isnan(predicted)).tolist() == [3]


def test_y_is_values_and_shares_the_index():
    with pytest.raises(TypeError, match="a value for each row"):
        ICRegressor().fit(X, "bmi")
    with pytest.raises(ValueError, match="different indexes"):
        ICRegressor().fit(X, y[::-1])


def test_a_refit_forgets_the_names():
    assert not hasattr(ICSelector().fit(X, y).fit(X.to_numpy(), y), "feature_names_in_")


def test_module_loads_on_first_use():
    code = "import icsel, sys; assert 'sklearn' not in sys.modules; icsel.sklearn.ICSelector"
    subprocess.run([sys.executable, "-c", code], check=True)
