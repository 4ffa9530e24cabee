"""The scaler for Hydra's counts."""

from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from shortts._base.estimator import Estimator, whole_fit
from shortts._base.moments import column_moments
from shortts._base.tables import read_table
from shortts._kernels import sparse_scaler
from shortts._runtime import dispatch
from shortts._runtime.batches import LazyTable, spans
from shortts._typing import Array
from shortts.panel import groups_of, with_groups

_FLOATS = (np.float64, np.float32)


class SparseScaler(OneToOneFeatureMixin, TransformerMixin, Estimator):
    """Standardise the square roots of counts, and leave zeros at zero.

    This is the step between `Hydra` and its ridge model. Columns that are mostly zero are shrunk,
    so a rare count does not become a large value. Negative values count as zero.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
        The mean of each column's square roots.
    scale_ : ndarray of shape (n_features,)
        Their sample standard deviation, plus the fourth power of the share of zeros, plus 1e-8.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X was a data frame with text for names.

    See Also
    --------
    Hydra : Gives the counts that this suits.
    TableScaler : Suits any other table.

    Examples
    --------
    >>> from shortts import SparseScaler
    >>> SparseScaler().fit_transform([[0, 1], [0, 4], [9, 9]]).round(2)
    array([[ 0.  , -1.  ],
           [ 0.  ,  0.  ],
           [ 1.04,  1.  ]])
    """

    @whole_fit
    def fit(self, X: Any, y: Any = None) -> Self:
        """Measure each column.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The counts.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted scaler.
        """
        X = read_table(self, X, dtype=_FLOATS, reset=True)
        self.mean_, std = column_moments(LazyTable(lambda rows: np.sqrt(X[rows].clip(0)), len(X)))
        zeros = sum((X[rows] <= 0).sum(axis=0) for rows in spans(*X.shape)) / len(X)
        self.scale_ = std * (len(X) / max(len(X) - 1, 1)) ** 0.5 + zeros**4 + 1e-8
        return self

    def transform(self, X: Any) -> Array:
        """Scale each column.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The counts.

        Returns
        -------
        table : ndarray of shape (n_samples, n_features)
            The scaled table.
        """
        check_is_fitted(self)
        groups, X = groups_of(X), read_table(self, X, dtype=_FLOATS, reset=False)
        out = np.empty(X.shape, X.dtype)
        for rows in spans(len(X), X.shape[1]):
            dispatch.call(sparse_scaler.scale, X[rows], self.mean_, 1 / self.scale_, out=out[rows])
        return with_groups(out, groups)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
