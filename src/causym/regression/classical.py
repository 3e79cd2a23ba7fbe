"""The DASR paper's three baselines from scikit-learn. Each is tuned within the rows that it is given."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from causym.formula import polynomial
from causym.regression.base import FormulaRegressor, checked_inputs, target_values


class LinearModel(FormulaRegressor):
    """Least squares on all inputs, with its formula."""

    def fit(self, X: Any, y: Any) -> Self:
        inputs, scaler = checked_inputs(X), StandardScaler()
        self._remember(inputs)
        # Unscaled, a column far smaller than another would be taken for rounding error.
        line = LinearRegression().fit(scaler.fit_transform(inputs), target_values(y, len(inputs)))
        slopes = line.coef_ / scaler.scale_
        terms = zip(slopes, ([name] for name in inputs), strict=True)
        self.formula_ = polynomial([*terms, (line.intercept_ - slopes @ scaler.mean_, [])])
        return self


class TunedTree(RegressorMixin, BaseEstimator):
    """A regression tree whose depth and leaf size are chosen by cross-validation."""

    def __init__(self, max_depth: int = 8, seed: int = 0) -> None:
        self.max_depth, self.seed = max_depth, seed

    def fit(self, X: Any, y: Any) -> Self:
        # scikit-learn takes values within 1e-7 for equal, and rounds them to single precision.
        self._inputs = StandardScaler()
        X, y = self._inputs.fit_transform(checked_inputs(X)), target_values(y, len(X))
        grid = {"max_depth": range(1, self.max_depth + 1), "min_samples_leaf": [5, 20]}
        settings = _best(DecisionTreeRegressor(random_state=self.seed), grid, X, y, self.seed)
        self.tree_ = DecisionTreeRegressor(random_state=self.seed, **settings).fit(X, y)
        leaves = int(self.tree_.get_n_leaves())
        symbols = 3 * (leaves - 1) + leaves  # a split is a feature, a comparison and a number
        self.details_ = {**settings, "leaves": leaves, "petersen": symbols, "length": symbols}
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.tree_.predict(self._inputs.transform(checked_inputs(X)))


class TunedSVR(RegressorMixin, BaseEstimator):
    """An RBF support-vector regression on standardised columns, with C, γ and ε chosen by cross-validation.

    Its cost grows with the square of the rows, so it is tuned on at most `tuning_rows` random rows, and
    fitted on at most `max_rows`.
    """

    def __init__(self, max_rows: int = 4000, tuning_rows: int = 1000, seed: int = 0) -> None:
        self.max_rows, self.tuning_rows, self.seed = max_rows, tuning_rows, seed

    def fit(self, X: Any, y: Any) -> Self:
        self._inputs, self._target = StandardScaler(), StandardScaler()
        rows = np.random.default_rng(self.seed).permutation(len(X))[: self.max_rows]
        inputs = self._inputs.fit_transform(checked_inputs(X))[rows]
        target = self._target.fit_transform(target_values(y, len(X))[:, None])[rows, 0]
        width = inputs.shape[1]
        grid = {"C": [0.3, 3, 30], "gamma": [0.02 / width, 0.15 / width, 1 / width], "epsilon": [0.1, 0.4]}
        settings = _best(SVR(), grid, inputs[: self.tuning_rows], target[: self.tuning_rows], self.seed)
        self.svr_ = SVR(**settings).fit(inputs, target)
        # Each vector adds `+ a*exp(g*((x - s)^2 + ...))`, and the intercept is one more number.
        vectors = len(self.svr_.support_)
        counts = {"petersen": vectors * (6 * width + 8) + 1, "length": vectors * (6 * width + 5) + 1}
        self.details_ = {**settings, "rows": len(rows), "support_vectors": vectors, **counts}
        return self

    def predict(self, X: Any) -> np.ndarray:
        scaled = self.svr_.predict(self._inputs.transform(checked_inputs(X)))
        return self._target.inverse_transform(scaled[:, None])[:, 0]


def _best(estimator: Any, grid: dict[str, Any], X: Any, y: Any, seed: int) -> dict[str, Any]:
    folds = KFold(min(5, len(X)), shuffle=True, random_state=seed)
    search = GridSearchCV(estimator, grid, scoring="neg_mean_squared_error", cv=folds, refit=False)
    return search.fit(X, y).best_params_
