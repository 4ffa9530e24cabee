"""Several representations side by side."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import FeatureUnion, Pipeline

from shortts._base.estimator import Estimator, whole_fit
from shortts._base.names import channel_labels
from shortts._base.sampling import random_sample
from shortts._base.schema import covariate_names, learn_schema
from shortts._base.series import read_once, reads_series
from shortts._typing import Array, SeriesLike
from shortts.panel import Panel, groups_of, is_pandas, with_groups


class SeriesUnion(Estimator, FeatureUnion):
    """A `FeatureUnion` that reads X once for all its transformers, and has each covariate once.

    It takes `FeatureUnion`'s parameters. A part that is a Pipeline is fitted by `fit` on at most
    4,096 random series, as its later steps need their features in memory.

    Examples
    --------
    >>> import shortts as st
    >>> union = st.SeriesUnion([("raw", st.RawVectorizer()), ("derived", st.NaNSafeDerived())])
    >>> union.fit_transform([[1, 2, 4]])
    array([[1., 2., 4., 3., 3., 4., 1., 2.]])
    """

    transformer_list: list[tuple[str, Any]]
    kept_: Array | None = None  # The columns that are left, if covariates would recur.

    def _forget(self) -> None:
        self.transformer_list = [(k, clone(part, safe=False)) for k, part in self.transformer_list]

    def _note_options(self) -> None:
        """The parts note their own."""

    def _parts(self) -> list[Any]:
        return [part for _, part in self.transformer_list if part != "drop"]

    def _is_plain(self, params: Mapping[str, Any]) -> bool:
        """Whether nothing is asked for that needs FeatureUnion's own machinery."""
        return not (
            params or self.n_jobs or self.verbose or self.transformer_weights
        ) and reads_series(self)

    @whole_fit
    def fit(self, X: SeriesLike, y: Any = None, **params: Any) -> Self:
        """Fit each transformer on the series in X."""
        X, self.kept_ = read_once(self, X), None
        if not self._is_plain(params):
            return super().fit(X, y, **params)
        for part in self._parts():
            part.fit(*(random_sample(X, y) if isinstance(part, Pipeline) else (X, y)))
        if isinstance(X, Panel) and X._covariates:
            names = np.concatenate([part.get_feature_names_out() for part in self._parts()])
            encoded = covariate_names(learn_schema(X), keeps_gaps=False)
            repeats = np.isin(names, channel_labels([name for _, name in encoded], len(encoded)))
            repeats[np.unique(names, return_index=True)[1]] = False
            self.kept_ = np.flatnonzero(~repeats)
        return self

    def fit_transform(self, X: SeriesLike, y: Any = None, **params: Any) -> Any:
        """Fit, and return the features of X."""
        X, self.kept_ = read_once(self, X), None
        if not self._is_plain(params):
            return super().fit_transform(X, y, **params)
        return self.fit(X, y).transform(X)

    def transform(self, X: SeriesLike, **params: Any) -> Any:
        """The features of all transformers, side by side."""
        X = read_once(self, X)
        if self.kept_ is None and not (isinstance(X, Panel) and self._is_plain(params)):
            return super().transform(X, **params)
        tables = [part.transform(X) for part in self._parts()]
        table = np.hstack(list(map(np.asarray, tables))) if tables[1:] else np.asarray(tables[0])
        table = table if self.kept_ is None else table.take(self.kept_, axis=1)
        if is_pandas(tables[0]):
            return type(tables[0])(table, tables[0].index, self.get_feature_names_out())
        return with_groups(table, groups_of(tables[0]))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """The name of each output column."""
        if self.kept_ is None:
            return super().get_feature_names_out(input_features)
        prefix = "{}__{}" if self.verbose_feature_names_out else "{1}"
        parts = ((name, part) for name, part in self.transformer_list if part != "drop")
        names = [prefix.format(k, x) for k, part in parts for x in part.get_feature_names_out()]
        return np.array(names, object)[self.kept_]
