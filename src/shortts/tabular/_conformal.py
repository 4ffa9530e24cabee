"""Conformal prediction intervals, from the out-of-fold residuals that a fit already has."""

import math
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from shortts._runtime.batches import Table
from shortts._typing import Array
from shortts.tabular import _residual_scale
from shortts.tabular._problem import Problem, State

# So many residuals fix a coverage of 90% to within half a point. Many targets get fewer each.
_MOST_ROWS, _FEWEST_ROWS, _MOST_RESIDUALS = 5000, 1000, 20_000
_FEWEST_AT_BOUND = 5


def _lower_bound(values: Array) -> float:
    """The least value if the target piles up there, as spending does at 0, or else -inf."""
    least = values.min()
    others = values[values > least]
    count, next_count = len(values) - len(others), np.sum(others == others.min(initial=np.inf))
    is_bound = count >= _FEWEST_AT_BOUND and (least == 0 or count > 2 * next_count)
    return least if is_bound else -np.inf


def fit_intervals(table: Table, problem: Problem, predictions: Array) -> State:
    """From the out-of-fold `predictions` of the problem's first rows, in its targets' units."""
    limit = np.clip(_MOST_RESIDUALS // predictions.shape[1], _FEWEST_ROWS, _MOST_ROWS)
    bounds = np.array([[_lower_bound(y), -_lower_bound(-y)] for y in problem.targets.T])
    problem = problem.take(slice(min(limit, len(predictions))))
    scale, scores = _residual_scale.fit(table, problem, predictions[: len(problem.rows)])
    # With equal weights, these quantiles are the scores themselves, in order.
    count = int(len(scores) / np.mean(problem.weights**2) + 1e-6)
    levels = len(scores) * np.arange(1, count + 1) / (count + 1)
    quantiles = [
        own[order[np.searchsorted(np.cumsum(problem.weights[order]), levels)]]
        for own, order in zip(scores.T, np.argsort(scores.T), strict=True)
    ]
    return {**scale, "quantiles": np.column_stack(quantiles), "bounds": bounds}


def _rank(coverage: Any, n_scores: int) -> int:
    """The rank, from either end, of the scores between which a new one falls often enough."""
    if not (isinstance(coverage, Real) and 0 < float(coverage) < 1):
        raise ValueError(
            f"coverage must be a number between 0 and 1, such as 0.9 for 90%; got {coverage!r}."
        )
    tail = (1 - float(coverage)) / 2 * (1 + 1e-9)
    if (rank := int(tail * (n_scores + 1))) < 1:
        most = math.floor(1e4 * (n_scores - 1) / (n_scores + 1)) / 1e4
        remedy = ", or fit on more samples." if n_scores < _FEWEST_ROWS else "."
        raise ValueError(
            f"coverage={coverage} needs the residuals of at least {math.ceil(1 / tail) - 1} "
            f"training samples, and this model has those of {n_scores}, once weights and copies "
            f"are allowed for. Ask for a coverage of at most {most}{remedy}"
        )
    return rank


class PredictsIntervals:
    """A mixin for regressors whose fit stores the result of `fit_intervals` as `intervals_`."""

    intervals_: State
    _predict_with: Any

    def _predictions_and_table(self, X: Any) -> tuple[Array, Array]:
        """The predictions, and X's rows of the table that `fit_intervals` had."""
        raise NotImplementedError

    def _intervals(self, rank: int, X: Any) -> Array:
        predictions, table = self._predictions_and_table(X)
        columns = predictions.reshape(len(predictions), -1)
        ends = self.intervals_["quantiles"][[rank - 1, -rank]].T
        scales = _residual_scale.predict(self.intervals_, table, columns)
        found = columns[..., None] + ends * np.where(ends > 0, scales[..., 1:], scales[..., :1])
        lowest, highest = np.hsplit(self.intervals_["bounds"], 2)
        return found.clip(lowest, highest).reshape(*predictions.shape, 2)

    def predict_interval(self, X: Any, *, coverage: float = 0.9) -> Array:
        """Predict an interval that holds the target with a given probability.

        The intervals are conformal: they come from the out-of-fold residuals of the fit, each
        divided by the size that was to be expected of it. So they are wider where the model is
        less sure, and need not be symmetric. The coverage holds on average over new samples that
        are like the training samples, and misses fall equally on both sides.

        Parameters
        ----------
        X : series or table
            The samples, as for `predict`.
        coverage : float, default=0.9
            The share of targets that the intervals should hold, between 0 and 1. It takes 19
            training samples to support 0.9, and 199 to support 0.99.

        Returns
        -------
        intervals : ndarray of shape (n_samples, 2) or (n_samples, n_targets, 2)
            The lower and upper ends. The coverage is that of each target on its own.

        See Also
        --------
        predict : The predictions themselves.

        References
        ----------
        Lei, G'Sell, Rinaldo, Tibshirani and Wasserman (2018). Distribution-free predictive
        inference for regression. Journal of the American Statistical Association 113.

        Examples
        --------
        >>> import shortts as st
        >>> X, _ = st.datasets.load_pendigits(return_X_y=True)
        >>> table, y = X[:, 0], X[:, 1, 0]
        >>> model = st.LOORidgeRegressor().fit(table[:500], y[:500])
        >>> model.predict_interval(table[500:503], coverage=0.8).shape
        (3, 2)
        """
        check_is_fitted(self)
        if not hasattr(self, "intervals_"):
            raise ValueError(
                f"This {type(self).__name__} was stored by an earlier release of shortts, which "
                "kept no residuals for intervals. Fit it again."
            )
        rank = _rank(coverage, len(self.intervals_["quantiles"]))
        return self._predict_with(partial(self._intervals, rank), X)
