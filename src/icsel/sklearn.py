"""`select` as a scikit-learn feature selector and regressor."""

from collections.abc import Hashable, Iterable
from typing import Any, Self

import narwhals as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray

from icsel._criteria import Criterion
from icsel._input import as_table
from icsel._input._arrays import REAL_KINDS
from icsel._optional import require
from icsel._options import Labels, drops_missing
from icsel._results import Selection, warn
from icsel._select import select

require("sklearn", extra="sklearn", purpose="icsel.sklearn")

from sklearn.base import BaseEstimator, RegressorMixin  # noqa: E402
from sklearn.feature_selection import SelectorMixin  # noqa: E402
from sklearn.utils import assert_all_finite, check_array, column_or_1d  # noqa: E402
from sklearn.utils._set_output import _get_output_config  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402

__all__ = ["ICRegressor", "ICSelector"]


class _Estimator(BaseEstimator):  # type: ignore[misc]
    """scikit-learn's checks cost several small searches, so they run only on doubtful input."""

    selection_: Selection

    def __init__(
        self,
        criterion: str | Criterion = "auto",
        method: str = "auto",
        *,
        fit_intercept: bool = True,
        keep: Labels = (),
        feature_groups: Iterable[Hashable] | None = None,
        max_size: int | None = None,
        start: Labels = None,
        population_gram: ArrayLike | None = None,
        weight_kind: str = "precision",
        missing: str = "raise",
        time_limit: float | None = None,
        progress: bool = False,
        n_threads: int | None = None,
    ) -> None:
        self.criterion = criterion
        self.method = method
        self.fit_intercept = fit_intercept
        self.keep = keep
        self.feature_groups = feature_groups
        self.max_size = max_size
        self.start = start
        self.population_gram = population_gram
        self.weight_kind = weight_kind
        self.missing = missing
        self.time_limit = time_limit
        self.progress = progress
        self.n_threads = n_threads

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Choose the terms and fit them.

        Parameters
        ----------
        X : array_like or table
            The candidates. A pandas, Polars or PyArrow table may have categoricals.
        y : array_like
            The response.
        sample_weight : array_like, optional
            A weight for each row, of the kind that `weight_kind` names.

        Returns
        -------
        self
        """
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        for name, given in (("y", y), ("sample_weight", sample_weight)):
            if isinstance(given, str | int | np.integer):
                raise TypeError(f"{name} must have a value for each row, but is {given!r}")
        table = as_table(X)
        if table is None:
            X = _as_array(X, self, least_rows=2)
        if len(getattr(y, "shape", ())) == 2:
            column_or_1d(y, warn=True)
        options = {name: getattr(self, name) for name in _OPTIONS}
        self.selection_ = select(X, y, weights=sample_weight, **options)
        self.n_features_in_ = len(self.selection_.support)
        self.__dict__.pop("feature_names_in_", None)
        if table is not None and all(isinstance(name, str) for name in table.names):
            self.feature_names_in_ = np.array(table.names, object)
        return self

    def _checked(self, X: Any) -> Any:
        """Return new rows, which must have the columns that `fit` saw."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        names = self.selection_._layout.names
        if (table := as_table(X)) is not None:
            if table.names != names:
                validate_data(self, X, reset=False, skip_check_array=True)
            return X
        X = _as_array(X, self, least_rows=1)
        if X.shape[1] != len(names) or hasattr(self, "feature_names_in_"):
            validate_data(self, X, reset=False, skip_check_array=True)
        return X

    def _check_finite(self, X: Any) -> None:
        """scikit-learn wants an array refused for a bad value in any column, selected or not."""
        if isinstance(X, np.ndarray) and X.dtype.kind == "f" and not _is_surely_finite(X):
            assert_all_finite(X, allow_nan=drops_missing(self.missing), input_name="X")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "selection_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = self.missing == "drop"
        return tags


_OPTIONS = tuple(_Estimator().get_params())


def _as_array(X: Any, estimator: _Estimator, least_rows: int) -> NDArray[Any]:
    if isinstance(X, np.ma.MaskedArray):  # check_array would uncover the masked entries
        X = np.ma.filled(X.astype(float), np.nan)
    is_plain = type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind in REAL_KINDS
    if not (is_plain and X.shape[0] >= least_rows and X.shape[1]):
        X = check_array(
            X, ensure_all_finite=False, ensure_min_samples=least_rows, estimator=estimator
        )
    array: NDArray[Any] = X
    return array


def _is_surely_finite(X: NDArray[Any]) -> bool:
    if not X.flags.forc:
        return False
    flat = X.ravel("K")
    return bool(np.isfinite(np.vdot(flat, flat)))


class ICSelector(SelectorMixin, _Estimator):  # type: ignore[misc]
    """Keep the features that an information criterion chooses.

    The parameters are the options of `icsel.select`.

    Attributes
    ----------
    selection_ : Selection
        The chosen model.
    n_features_in_ : int
        The number of columns that `fit` saw.
    feature_names_in_ : numpy.ndarray
        Their names, if X was a table whose names are all strings.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from icsel.sklearn import ICSelector
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> ICSelector(criterion="bic").fit(X, y).get_feature_names_out().tolist()
    ['sex', 'bmi', 'bp', 's1', 's2', 's5']
    """

    def transform(self, X: Any) -> Any:
        """Return the selected columns.

        Parameters
        ----------
        X : array_like or table
            Rows with the columns that `fit` saw.

        Returns
        -------
        array or table
            An array, unless `set_output` says otherwise or the table given to `fit` had
            categoricals, which an array would lose.
        """
        X = self._checked(X)
        self._check_finite(X)
        selection = self.selection_
        if not selection.selected:
            warn(UserWarning(f"No features were selected: {selection.criterion} prefers none"))
        chosen = selection.transform(X)
        table = as_table(chosen)
        if table is None:
            return chosen
        output = _get_output_config("transform", self)["dense"]
        if type(chosen).__module__.partition(".")[0] == output:
            return chosen
        if selection._layout.levels:
            if output == "default":
                return chosen
            return getattr(nw.from_native(chosen), f"to_{output}")()
        if not table.names:
            return np.empty((len(X), 0))
        columns = [table.numbers(table.series(name), f"column {name!r}") for name in table.names]
        return np.array(columns).T

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.selection_.support.copy()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class ICRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """Least squares on the features that an information criterion chooses.

    The parameters are the options of `icsel.select`.

    Attributes
    ----------
    selection_ : Selection
        The chosen model.
    n_features_in_ : int
        The number of columns that `fit` saw.
    feature_names_in_ : numpy.ndarray
        Their names, if X was a table whose names are all strings.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from icsel.sklearn import ICRegressor
    >>> X, y = load_diabetes(return_X_y=True)
    >>> round(ICRegressor(criterion="bic").fit(X, y).score(X, y), 3)
    0.515
    """

    @property
    def coef_(self) -> NDArray[np.float64]:
        """The coefficient of each of ``selection_.columns``; 0 where it is not selected."""
        check_is_fitted(self)
        return self.selection_.coef

    @property
    def intercept_(self) -> float:
        """The constant; 0 if none was fitted."""
        check_is_fitted(self)
        return self.selection_.intercept

    def predict(self, X: Any) -> NDArray[np.float64]:
        """Predict y.

        Parameters
        ----------
        X : array_like or table
            Rows with the columns that `fit` saw.

        Returns
        -------
        numpy.ndarray
        """
        X = self._checked(X)
        selection = self.selection_
        is_doubles = isinstance(X, np.ndarray) and X.dtype == np.float64 and X.flags.c_contiguous
        if is_doubles and not selection._layout.levels:
            # 0 times NaN is NaN, so one pass both predicts and checks every column.
            with np.errstate(invalid="ignore", over="ignore"):
                fitted: NDArray[np.float64] = X @ selection.coef
            if _is_surely_finite(fitted):
                fitted += selection.intercept
                return fitted
        self._check_finite(X)
        return selection.predict(X)
