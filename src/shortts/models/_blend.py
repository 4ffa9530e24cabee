"""The models behind `recommend`."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from shortts._estimator import Estimator
from shortts._options import make_rng
from shortts._typing import Array, Seed
from shortts.models._columns import ColumnScale
from shortts.models._ridge import TABLE, LOORidgeClassifier, LOORidgeRegressor

_WIDE = 1000


class _Blend(Estimator):
    def __init__(self, *, random_state: Seed = None, n_jobs: int | None = None) -> None:
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, X: Any, y: Any, ridge: Any, trees: Any) -> Self:
        X, y = validate_data(self, X, y, ensure_min_samples=2, **TABLE)
        self.mean_, self.scale_ = ColumnScale.of(X)
        seed = int(make_rng(self.random_state).integers(2**31))
        model = ridge() if X.shape[1] > _WIDE else trees(random_state=seed, n_jobs=self.n_jobs)
        self.model_ = model.fit(self._standardize(X), y)
        return self

    def _standardize(self, X: Any) -> Array:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **TABLE)
        return ColumnScale(self.mean_, self.scale_).apply(X, missing=np.nan)

    def predict(self, X: Any) -> Array:
        X = self._standardize(X)
        return self.model_.predict(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class BlendClassifier(ClassifierMixin, _Blend):
    """Extra trees for a narrow table, and a leave-one-out ridge for a wide one."""

    def fit(self, X: Any, y: Any) -> Self:
        from sklearn.ensemble import ExtraTreesClassifier

        self.classes_ = self._fit(X, y, LOORidgeClassifier, ExtraTreesClassifier).model_.classes_
        return self

    def predict_proba(self, X: Any) -> Array:
        X = self._standardize(X)
        return self.model_.predict_proba(X)


class BlendRegressor(RegressorMixin, _Blend):
    """Extra trees for a narrow table, and a leave-one-out ridge for a wide one."""

    def fit(self, X: Any, y: Any) -> Self:
        from sklearn.ensemble import ExtraTreesRegressor

        return self._fit(X, y, LOORidgeRegressor, ExtraTreesRegressor)
