"""A Pipeline that never holds more features than fit in memory."""

import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone, is_classifier
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils import _safe_indexing as take_rows  # Public, despite its name.
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import has_fit_parameter
from tqdm import tqdm

from shortts._base.estimator import Estimator
from shortts._base.sampling import extreme_rows
from shortts._base.series import SeriesEstimator
from shortts._base.tables import TableEstimator
from shortts._base.transformers import SeriesToTable
from shortts._runtime.batches import LazyTable, Table, is_dask, map_chunks, spans
from shortts._typing import Array
from shortts.panel import check_pairs
from shortts.tabular import Blend

# Features larger than this are computed batch by batch, as often as the model needs them.
MAX_TABLE_BYTES = 2**29
# No more rows than this are worth asking that question for.
_FEW_ROWS = 1000
_SAMPLE_ROWS = 4096


def _count(X: Any) -> int:
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)


def _rows(X: Any, rows: slice | Array) -> Any:
    return np.asarray(X[rows]) if is_dask(X) else take_rows(X, rows)


def _sample(X: Any, y: Any, size: int) -> tuple[Any, Any]:
    """Random rows, with the shortest and the longest series, which decide the columns."""
    rows = np.random.default_rng(0).choice(_count(X), min(size, _count(X)), replace=False)
    with contextlib.suppress(ValueError):  # X may be a table with more than series in it.
        rows = np.append(rows, extreme_rows(X))
    rows = np.unique(rows)
    return _rows(X, rows), None if y is None else _rows(y, rows)


def _fits_without_features(representation: Any) -> bool:
    nested = [x for x in representation.get_params().values() if isinstance(x, BaseEstimator)]
    return all(isinstance(x, SeriesToTable | FeatureUnion | Pipeline) for x in nested)


def is_too_large(representation: Any, X: Any, y: Any) -> bool:
    """Whether the representation's features for X should not be held at once."""
    if _count(X) <= _FEW_ROWS or (y is not None and _count(y) != _count(X)):
        return False
    try:
        features = clone(representation).fit_transform(*_sample(X, y, 256))
    except ValueError:  # The ordinary fit will either succeed, or say what is wrong with all of X.
        return False
    size = 0 if sparse.issparse(features) else np.asarray(features)[0].nbytes
    return size * _count(X) > MAX_TABLE_BYTES


def lazy_features(representation: Any, X: Any, y: Any, progress: tqdm) -> Table:
    """Fit the representation, and return its features for X without computing them."""
    if _fits_without_features(representation):
        representation.fit(X, y)
    else:  # A step such as SparseScaler needs features to fit, so it gets those of a sample.
        representation.fit(*_sample(X, y, _SAMPLE_ROWS))

    def compute(rows: slice | Array) -> Any:
        features = representation.transform(_rows(X, rows))
        progress.update(len(features))
        return features

    return LazyTable(compute, _count(X))


def series_counter(shown: bool) -> tqdm:
    """A count of the series transformed so far. A fit reads each two or three times."""
    return tqdm(desc="Transformed", unit=" series", unit_scale=True, disable=not shown)


def _model_has(method: str) -> Callable[[Pipeline], bool]:
    return lambda pipeline: hasattr(pipeline.steps[-1][1], method)


class BatchedPipeline(Estimator, Pipeline):
    """A `Pipeline` that works in batches of rows when its features would be large.

    It predicts in batches with any model. If the model is a `LOORidgeClassifier`, a
    `BlendClassifier` or one of their regressors, and the features would take more than 512 MB, it
    fits in batches too, and the whole table never exists. X may be a memory map or a Dask array.
    With ``verbose=True`` such a fit shows its progress. It tells a blend the names of its columns.
    In all else it is scikit-learn's Pipeline.

    Examples
    --------
    >>> import shortts as st
    >>> steps = [("features", st.MiniRocket()), ("model", st.LOORidgeClassifier())]
    >>> X, y = st.datasets.make_long_series(30)
    >>> st.BatchedPipeline(steps).fit(X, y).predict(X).shape
    (30,)
    """

    def fit(self, X: Any, y: Any = None, **params: Any) -> Self:
        """Fit the steps in turn, as `Pipeline.fit` does. A `sample_weight` goes to the model."""
        check_pairs(X, y)
        representation, (name, model) = Pipeline(self.steps[:-1]), self.steps[-1]
        prefix = "" if get_config()["enable_metadata_routing"] else f"{name}__"
        if "sample_weight" in params:
            params[f"{prefix}sample_weight"] = params.pop("sample_weight")
        streams = isinstance(model, TableEstimator) and representation.steps
        streams = streams and params.keys() <= {f"{name}__sample_weight"}
        if (
            representation.steps
            and isinstance(model, Blend)
            and has_fit_parameter(model, "feature_names")
        ):
            params.setdefault(f"{prefix}feature_names", self._feature_names)
        if streams and is_too_large(representation, X, y):
            with series_counter(self.verbose) as progress:
                features = lazy_features(representation, X, y, progress)
                self.steps[:-1] = representation.steps
                model.fit(features, y, **{k.removeprefix(prefix): v for k, v in params.items()})
            return self
        return super().fit(np.asarray(X) if streams and is_dask(X) else X, y, **params)

    def _feature_names(self) -> Array | None:
        """The columns that reach the model, if all steps before it can name theirs."""
        with contextlib.suppress(AttributeError, TypeError, ValueError):
            names = Pipeline(self.steps[:-1]).get_feature_names_out()
            return names if len(names) == self.steps[-1][1].n_features_in_ else None
        return None

    def _in_batches(self, method: str, X: Any, **params: Any) -> Any:
        predict = partial(getattr(Pipeline, method), self, **params)
        if is_dask(X):
            return map_chunks(partial(self._in_batches, method, **params), X)
        width = getattr(self.steps[-1][1], "n_features_in_", 1)
        batches = list(spans(_count(X), width)) if hasattr(X, "__len__") and not params else []
        if len(batches) < 2:
            return predict(X)
        try:
            parts = [predict(take_rows(X, rows)) for rows in batches]
        except ValueError:
            # That message described a batch. The first reader of series gives one about all of X.
            first = self.steps[0][1]
            while isinstance(first, Pipeline | FeatureUnion):
                parts = first.steps if isinstance(first, Pipeline) else first.transformer_list
                first = parts[0][1]
            if isinstance(first, SeriesEstimator):
                first._read(X)
            raise
        if isinstance(parts[0], list):  # One array for each of several outputs.
            return list(map(np.concatenate, zip(*parts, strict=True)))
        return np.concatenate(parts)

    @available_if(_model_has("predict"))
    def predict(self, X: Any, **params: Any) -> Any:
        """The model's predictions for X."""
        return self._in_batches("predict", X, **params)

    @available_if(_model_has("predict_proba"))
    def predict_proba(self, X: Any, **params: Any) -> Any:
        """The model's class probabilities for X."""
        return self._in_batches("predict_proba", X, **params)

    @available_if(_model_has("decision_function"))
    def decision_function(self, X: Any, **params: Any) -> Any:
        """The model's class scores for X."""
        return self._in_batches("decision_function", X, **params)

    @available_if(_model_has("score"))
    def score(self, X: Any, y: Any = None, sample_weight: Any = None, **params: Any) -> Any:
        """The model's score on X and y."""
        check_pairs(X, y)
        usual = (ClassifierMixin if is_classifier(self) else RegressorMixin).score
        if params or type(self.steps[-1][1]).score is not usual:
            return super().score(X, y, sample_weight, **params)
        return usual(self, X, y, sample_weight)
