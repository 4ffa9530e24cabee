"""The ensemble for continuous targets, which may follow a trend beyond its training range."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import Tags

from shortts._base.targets import read_continuous, wild_targets
from shortts._typing import Array
from shortts.tabular._blas import one_blas_thread
from shortts.tabular._columns import ColumnScale
from shortts.tabular._conformal import PredictsIntervals, fit_intervals
from shortts.tabular._ensemble import Ensemble, FitOthers, Pair, no_others
from shortts.tabular._problem import Problem

_TREND_SLACK, _LEAST_TREND = 1.15, 1e-6


class EnsembleRegressor(PredictsIntervals, RegressorMixin, Ensemble):
    # The member that takes over beyond its training range, and the ends of that range.
    extrapolation_: tuple[str, Array, Array] | None = None

    def _without_outliers(self, y: Array, weights: Array) -> Array:
        return weights * ~wild_targets(read_continuous(y))

    def _let_extrapolate(
        self, keys: list[str], weights: Array, predictions: Array, validation: Problem
    ) -> Array:
        """A line is followed beyond the data only if it fits them about as well as the blend."""

        def error(scores: Any) -> float:
            return float(np.mean(validation.weights[:, None] * (scores - validation.targets) ** 2))

        blended = error(np.einsum("m,mnk->nk", weights / weights.sum(), predictions))
        most_error = min(_TREND_SLACK * blended + 0.01, 0.7 * error(0))
        for m, key in enumerate(keys):
            if key.endswith("trend") and error(predictions[m]) < most_error:
                low, high = np.quantile(predictions[m], [0.005, 0.995], axis=0)
                self.extrapolation_ = key, low, high
                weights[m] = max(weights[m], _LEAST_TREND)
        return weights

    def _blend(self, scores: dict[str, Array]) -> Array:
        blended = super()._blend(scores)
        if self.extrapolation_ is None:
            return blended
        key, low, high = self.extrapolation_
        beyond = np.maximum(scores[key] - high, low - scores[key]) / np.maximum(high - low, 1e-12)
        return blended + (10 * beyond).clip(0, 1) * (scores[key] - blended)

    def _encode(self, y: Array, weights: Array) -> tuple[Array, None, Array]:
        y = read_continuous(y)
        columns = ColumnScale.of(y.reshape(len(y), -1))
        self.target_mean_ = columns.mean.reshape(y.shape[1:])
        self.target_scale_ = columns.scale.reshape(y.shape[1:])
        return columns.apply(y.reshape(len(y), -1)), None, weights

    def _fit_members(
        self, pairs: Iterable[Pair], y: Array, problem: Problem, fit_others: FitOthers = no_others
    ) -> None:
        first: list[Pair] = []  # Its columns tell how sure a prediction is.

        def noted() -> Iterator[Pair]:
            for pair in pairs:
                if not first:
                    first.append(pair)
                yield pair

        super()._fit_members(noted(), y, problem, fit_others)
        targets, predictions = (a.reshape(len(a), -1) for a in (y, self.oof_predictions_))
        known = problem._replace(targets=read_continuous(targets))
        with one_blas_thread():
            self.intervals_ = fit_intervals(first[0][1], known, predictions)

    def _calibrate(self, out_of_fold: Array, validation: Problem) -> Array:
        return self._in_target_units(out_of_fold)

    def _in_target_units(self, scores: Array) -> Array:
        return scores.reshape(-1, *self.target_mean_.shape) * self.target_scale_ + self.target_mean_

    def _targets(self, X: Any) -> Array:
        return self._in_target_units(self._scores(X, {}))

    def _predictions_and_table(self, X: Any) -> tuple[Array, Array]:
        first = next(iter(self._kept()))
        table = self._table(first, X)
        return self._in_target_units(self._scores(X, {first: table})), table

    def predict(self, X: Any) -> Array:
        """Predict the targets.

        Parameters
        ----------
        X : series or table
            The samples, of the kind that `fit` had.

        Returns
        -------
        y : ndarray of shape (n_samples,) or (n_samples, n_targets)
            The predictions, in the units of y.
        """
        return self._predict_with(self._targets, X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
