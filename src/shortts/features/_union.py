"""Several representations side by side."""

from typing import Any, Self

from sklearn.pipeline import FeatureUnion, Pipeline

from shortts._base.estimator import Estimator
from shortts._base.sampling import SAMPLE_ROWS, random_sample
from shortts._base.series import read_once, reads_series
from shortts._runtime.batches import count_rows
from shortts._typing import SeriesLike


class SeriesUnion(Estimator, FeatureUnion):
    """A `FeatureUnion` that reads X once for all its transformers.

    It takes `FeatureUnion`'s parameters. A part that is a Pipeline is fitted by `fit` on at most
    4,096 random series, as its later steps need their features in memory.

    Examples
    --------
    >>> import shortts as st
    >>> union = st.SeriesUnion([("raw", st.RawVectorizer()), ("derived", st.NaNSafeDerived())])
    >>> union.fit_transform([[1, 2, 4]])
    array([[1., 2., 4., 3., 3., 4., 1., 2.]])
    """

    def fit(self, X: SeriesLike, y: Any = None, **params: Any) -> Self:
        """Fit each transformer on the series in X."""
        if params or not reads_series(self):
            return super().fit(X, y, **params)
        X = read_once(self, X)
        for _, part in self.transformer_list:
            if part != "drop":
                part.fit(*(random_sample(X, y) if isinstance(part, Pipeline) else (X, y)))
        return self

    def fit_transform(self, X: SeriesLike, y: Any = None, **params: Any) -> Any:
        """Fit, and return the features of X."""
        X = read_once(self, X)
        if count_rows(X) > SAMPLE_ROWS and not params:
            return self.fit(X, y).transform(X)
        return super().fit_transform(X, y, **params)

    def transform(self, X: SeriesLike, **params: Any) -> Any:
        """The features of all transformers, side by side."""
        return super().transform(read_once(self, X), **params)
