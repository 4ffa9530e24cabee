"""Ridge models that standardise, and choose their penalty by exact leave-one-out."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from shortts._estimator import Estimator
from shortts._options import check_flag, check_number
from shortts._typing import Array
from shortts.models._calibration import fit_sharpness, probabilities
from shortts.models._columns import CACHED_BLOCK, ColumnScale, infinity_error, spans
from shortts.models._ridge_solvers import product, solve

# The papers stop at 1e3, which is too little for noisy short series.
DEFAULT_ALPHAS = np.logspace(-3, 6, 19)
# How a table of features is validated. Infinity is found on the way, without a pass of its own.
TABLE = {"dtype": (np.float64, np.float32), "ensure_all_finite": False}


def class_targets(y: Array) -> tuple[Array, Array, Array]:
    """The classes, each row's index into them, and targets of +-1: one column for two classes."""
    check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y holds one class, {classes[0]}, but at least two are needed.")
    columns = np.arange(len(classes)) if len(classes) > 2 else [1]
    return classes, labels, np.where(labels[:, None] == columns, 1.0, -1.0)


def predict_linear(X: Array, columns: ColumnScale, coefficients: Array) -> Array:
    """The standardised X times `coefficients`."""
    out, coefficients = np.empty((len(X), coefficients.shape[1])), np.asfortranarray(coefficients)
    for rows in spans(len(X), X.shape[1], max(CACHED_BLOCK, 32 * X.shape[1])):
        out[rows] = product(columns.apply(X[rows]), coefficients)
    if not np.isfinite(out).all() and np.isinf(X).any():
        raise infinity_error(X)
    return out


class _LOORidge(Estimator):
    def __init__(self, *, alphas: Any = None, standardize: bool = True) -> None:
        self.alphas = alphas
        self.standardize = standardize

    def _solve(self, X: Array, targets: Array) -> Array:
        """Fit, and return the leave-one-out predictions."""
        given = DEFAULT_ALPHAS if self.alphas is None else np.ravel(np.asarray(self.alphas, object))
        alphas = np.array([check_number("Each of alphas", alpha, 1e-100) for alpha in given])
        if not len(alphas):
            raise ValueError("alphas must hold at least one penalty, or be None for the default.")
        columns = ColumnScale.of(X)
        if not check_flag("standardize", self.standardize):
            columns = columns._replace(scale=np.ones(X.shape[1]))
        fit = solve(X, columns, targets, alphas)
        self.mean_, self.scale_ = columns
        self.alphas_, self.alpha_, self.loo_errors_ = alphas, fit.alpha, fit.loo_errors
        self.scaled_coef_, self.target_mean_ = fit.coefficients.T, fit.intercept
        return fit.loo_predictions

    def _scores(self, X: Any) -> Array:
        check_is_fitted(self)
        X, columns = (
            validate_data(self, X, reset=False, **TABLE),
            ColumnScale(self.mean_, self.scale_),
        )
        return predict_linear(X, columns, np.atleast_2d(self.scaled_coef_).T) + self.target_mean_

    @property
    def coef_(self) -> Array:
        """The coefficients in the units of X."""
        return self.scaled_coef_ / self.scale_

    @property
    def intercept_(self) -> Array:
        return self.target_mean_ - self.coef_ @ self.mean_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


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
        X, y = validate_data(self, X, y, ensure_min_samples=2, **TABLE)
        self.classes_, labels, targets = class_targets(y)
        scores = self._solve(X, targets)
        self.sharpness_ = fit_sharpness(scores, labels)
        self.loo_predictions_ = scores if len(self.classes_) > 2 else scores[:, 0]
        return self

    def decision_function(self, X: Any) -> Array:
        """A score for each class, or for the second of two."""
        scores = self._scores(X)
        return scores if len(self.classes_) > 2 else scores[:, 0]

    def predict_proba(self, X: Any) -> Array:
        """The probability of each class, calibrated on the leave-one-out scores."""
        return probabilities(self._scores(X), self.sharpness_)

    def predict(self, X: Any) -> Array:
        """The class with the highest score."""
        scores = self.decision_function(X)
        return self.classes_[scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0) * 1]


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
    intercept_, alpha_, alphas_, loo_errors_, scaled_coef_, mean_, scale_
        As in `LOORidgeClassifier`.

    Examples
    --------
    >>> from shortts import LOORidgeRegressor
    >>> LOORidgeRegressor().fit([[0], [1], [2]], [1, 3, 5]).predict([[3]]).round(1)
    array([7.])
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Fit on a table X and targets y."""
        X, y = validate_data(self, X, y, multi_output=True, ensure_min_samples=2, **TABLE)
        y = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
        self.loo_predictions_ = self._solve(X, y.reshape(len(y), -1)).reshape(y.shape)
        if y.ndim == 1:
            self.scaled_coef_, self.target_mean_ = self.scaled_coef_[0], self.target_mean_[0]
        return self

    def predict(self, X: Any) -> Array:
        """The predicted targets."""
        predictions = self._scores(X)
        return predictions if self.scaled_coef_.ndim == 2 else predictions[:, 0]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
