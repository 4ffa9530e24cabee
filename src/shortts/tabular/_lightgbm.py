"""LightGBM's own estimators, as `recommend` gives them. Importing this loads LightGBM."""

from typing import Any, Self

import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor

from shortts._base.moments import column_moments
from shortts._base.targets import read_continuous, wild_targets
from shortts._base.weights import read_weights
from shortts._runtime.pickling import Stored


class _PredictsAlone(Stored):
    def predict(self, X: Any, *arguments: Any, **options: Any) -> Any:
        # In a process that was forked after a fit, OpenMP's threads never answer.
        return super().predict(X, *arguments, **{"num_threads": 1, **options})  # type: ignore[misc]


class LightGBMClassifier(_PredictsAlone, LGBMClassifier):
    """An `LGBMClassifier` that predicts on one thread."""

    def predict_proba(self, X: Any, *arguments: Any, **options: Any) -> Any:
        return super().predict_proba(X, *arguments, **{"num_threads": 1, **options})


class LightGBMRegressor(_PredictsAlone, LGBMRegressor):
    """An `LGBMRegressor` for targets of any size, which LightGBM itself holds in float32."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **options: Any) -> Self:
        y = read_continuous(np.asarray(y)).ravel()
        self.target_mean_, self.target_scale_ = 0.0, 1.0
        weights = read_weights(sample_weight, len(y)) * ~wild_targets(y)
        (mean,), (std,) = column_moments(y[weights > 0, None])
        fits_float32 = 1e-3 < std < 1e12 and abs(mean) < 1e3 * std
        # Other objectives, and the user's own validation sets, need the targets as they are.
        if self.objective is None and not options and not fits_float32:
            self.target_mean_, self.target_scale_ = mean, std or 1.0
        y = np.where(weights, (y - self.target_mean_) / self.target_scale_, 0)
        return super().fit(X, y, weights, **options)

    def predict(self, X: Any, *arguments: Any, **options: Any) -> Any:
        found = super().predict(X, *arguments, **options)
        return found * self.target_scale_ + self.target_mean_ if found.ndim == 1 else found
