"""Ridge models that standardise, and choose their penalty by exact leave-one-out."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags

from shortts._base.tables import TableEstimator
from shortts._base.targets import class_targets, read_quantities
from shortts._options import check_flag, check_number
from shortts._runtime.batches import Table
from shortts._typing import Array
from shortts.tabular._calibration import fit_sharpness, probabilities
from shortts.tabular._columns import ColumnScale, refuse_infinity
from shortts.tabular._ridge_solvers import predict_linear, solve

# The papers stop at 1e3, which is too little for noisy short series.
DEFAULT_ALPHAS = np.logspace(-3, 6, 19)
# Scoring a row costs twice as much as fitting it. A table not in memory scores only so many.
_MAX_SCORED = 8192


class _LOORidge(TableEstimator):
    def __init__(self, *, alphas: Any = None, standardize: bool = True) -> None:
        self.alphas = alphas
        self.standardize = standardize

    def _solve(self, X: Table, targets: Array) -> Array:
        """Fit, and return the leave-one-out predictions."""
        given = DEFAULT_ALPHAS if self.alphas is None else np.ravel(np.asarray(self.alphas, object))
        alphas = np.array([check_number("Each of alphas", alpha, 1e-100) for alpha in given])
        if not len(alphas):
            raise ValueError("alphas must hold at least one penalty, or be None for the default.")
        columns = ColumnScale.of(X)
        if not check_flag("standardize", self.standardize):
            columns = columns._replace(scale=np.ones(X.shape[1]))
        self.loo_rows_ = np.arange(len(X))
        if not isinstance(X, np.ndarray) and len(X) > _MAX_SCORED:
            drawn = np.random.default_rng(0).choice(len(X), _MAX_SCORED, replace=False)
            self.loo_rows_ = np.sort(drawn)
        fit = solve(X, columns, targets, alphas, scored=self.loo_rows_)
        self.mean_, self.scale_ = columns.mean, columns.scale
        self.alphas_, self.alpha_, self.loo_errors_ = alphas, fit.alpha, fit.loo_errors
        self.scaled_coef_, self.target_mean_ = fit.coefficients.T, fit.intercept
        return fit.loo_predictions

    def _scores(self, X: Array) -> Array:
        coefficients = np.atleast_2d(self.scaled_coef_).T
        scores = predict_linear(X, ColumnScale(self.mean_, self.scale_), coefficients)
        if not np.isfinite(scores).all():
            refuse_infinity(X)
        return scores + self.target_mean_

    @property
    def coef_(self) -> Array:
        """The coefficients in the units of X."""
        return self.scaled_coef_ / self.scale_

    @property
    def intercept_(self) -> Array:
        return self.target_mean_ - self.coef_ @ self.mean_


class LOORidgeClassifier(ClassifierMixin, _LOORidge):
    """The classifier for wide features: ridge regression on targets of +-1, with probabilities.

    It does what `StandardScaler` and `RidgeClassifierCV` do together, without copying X, and in
    float64 whatever the type of X. A missing value counts as its column's training mean. Memory
    grows with the square of the smaller side of X.

    Parameters
    ----------
    alphas : array-like, optional
        The penalties to choose from, by the squared leave-one-out error. The default is 19 from
        1e-3 to 1e6.
    standardize : bool, default=True
        Whether to scale each column to unit deviation. Use False after `SparseScaler`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    alpha_ : float
    alphas_, loo_errors_ : ndarray of shape (n_alphas,)
        The penalties, and the mean squared leave-one-out error of each.
    loo_predictions_ : ndarray of shape (n_samples,) or (n_samples, n_classes)
        Each training row's `decision_function` from a fit without that row.
    loo_rows_ : ndarray
        The rows of `loo_predictions_`: all of them, or 8,192 if the table was read in batches.
    coef_, scaled_coef_ : ndarray of shape (n_classes, n_features), or one row for two classes
        The coefficients of X, and of its standardised columns.
    intercept_ : ndarray of shape (n_classes,) or (1,)
    mean_, scale_ : ndarray of shape (n_features,)
    sharpness_ : float
        The factor on the scores before the softmax, fitted on `loo_predictions_`.

    Examples
    --------
    >>> from shortts import LOORidgeClassifier
    >>> model = LOORidgeClassifier().fit([[0], [1], [8], [9]], ["low", "low", "high", "high"])
    >>> model.predict([[2], [7]]).tolist()
    ['low', 'high']
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Fit on a table X and class labels y."""
        X, y = self._read_training(X, y)
        self.classes_, labels, targets = class_targets(y)
        scores = self._solve(X, targets)
        self.sharpness_ = fit_sharpness(scores, labels[self.loo_rows_])
        self.loo_predictions_ = scores if len(self.classes_) > 2 else scores[:, 0]
        return self

    def _decisions(self, X: Array) -> Array:
        return self._scores(X) if len(self.classes_) > 2 else self._scores(X)[:, 0]

    def _probabilities(self, X: Array) -> Array:
        return probabilities(self._scores(X), self.sharpness_)

    def _classes(self, X: Array) -> Array:
        scores = self._decisions(X)
        return self.classes_[scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0) * 1]

    def decision_function(self, X: Any) -> Array:
        """A score for each class, or for the second of two."""
        return self._predict_with(self._decisions, X)

    def predict_proba(self, X: Any) -> Array:
        """The probability of each class, calibrated on the leave-one-out scores."""
        return self._predict_with(self._probabilities, X)

    def predict(self, X: Any) -> Array:
        """The class with the highest score."""
        return self._predict_with(self._classes, X)


class LOORidgeRegressor(RegressorMixin, _LOORidge):
    """The regressor for wide features: `LOORidgeClassifier`'s method on one or several targets.

    Parameters
    ----------
    alphas, standardize
        As in `LOORidgeClassifier`. All targets share one penalty.

    Attributes
    ----------
    loo_predictions_ : ndarray of the shape of y
        Each training row's prediction from a fit without that row.
    coef_ : ndarray of shape (n_features,) or (n_targets, n_features)
    loo_rows_, intercept_, alpha_, alphas_, loo_errors_, scaled_coef_, mean_, scale_
        As in `LOORidgeClassifier`.

    Examples
    --------
    >>> from shortts import LOORidgeRegressor
    >>> LOORidgeRegressor().fit([[0], [1], [2]], [1, 3, 5]).predict([[3]]).round(1)
    array([7.])
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Fit on a table X and targets y."""
        X, y = self._read_training(X, y)
        y = read_quantities(y)
        self.loo_predictions_ = self._solve(X, y.reshape(len(y), -1)).reshape(-1, *y.shape[1:])
        if y.ndim == 1:
            self.scaled_coef_, self.target_mean_ = self.scaled_coef_[0], self.target_mean_[0]
        return self

    def _quantities(self, X: Array) -> Array:
        return self._scores(X) if self.scaled_coef_.ndim == 2 else self._scores(X)[:, 0]

    def predict(self, X: Any) -> Array:
        """The predicted targets."""
        return self._predict_with(self._quantities, X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
