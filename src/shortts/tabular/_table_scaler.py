"""The step that readies any representation for any model."""

from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from shortts._base.estimator import Estimator, as_fitted, whole_fit
from shortts._base.moments import column_moments
from shortts._base.tables import read_table
from shortts._options import check_flag
from shortts._typing import Array
from shortts.panel import groups_of, with_groups
from shortts.tabular._columns import ColumnScale, outlier_limit

_NUMBERS = {"dtype": (np.float64, np.float32), "ensure_all_finite": "allow-nan"}


class TableScaler(OneToOneFeatureMixin, TransformerMixin, Estimator):
    """Standardise a table of features, trim its outliers and fill its gaps.

    `recommend` puts this before a model of your own, which then depends on no unit or offset.
    Values are trimmed at 50 standard deviations among up to 100 columns, and at 4 among more. A
    column that was constant or empty in training becomes 0.

    Parameters
    ----------
    keep_missing : bool, default=False
        Whether NaN stays NaN, for a model that takes it, or becomes 0, the column's mean.

    Attributes
    ----------
    mean_, scale_ : ndarray of shape (n_features,)
        Each column's mean and standard deviation. The scale of a constant or empty one is infinite.
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X was a data frame with text for names.

    See Also
    --------
    SparseScaler : Suits counts that are mostly zero.
    recommend : Puts this before a model of your own.

    Examples
    --------
    >>> from shortts import TableScaler
    >>> TableScaler().fit_transform([[1, 7], [3, 7], [float("nan"), 7]])
    array([[-1.,  0.],
           [ 1.,  0.],
           [ 0.,  0.]])
    """

    def __init__(self, *, keep_missing: bool = False) -> None:
        self.keep_missing = keep_missing

    @whole_fit
    def fit(self, X: Any, y: Any = None) -> Self:
        """Measure each column.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The features, with NaN for a missing value.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted scaler.
        """
        check_flag("keep_missing", self.keep_missing)
        self.mean_, deviation = column_moments(read_table(self, X, reset=True, **_NUMBERS))
        self.scale_ = np.where(deviation > 0, deviation, np.inf)
        return self

    @as_fitted
    def transform(self, X: Any) -> Array:
        """Scale each column.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The features, with NaN for a missing value.

        Returns
        -------
        table : ndarray of shape (n_samples, n_features)
            The scaled table, in float64.
        """
        check_is_fitted(self)
        groups, X = groups_of(X), read_table(self, X, reset=False, **_NUMBERS)
        columns = ColumnScale(self.mean_, self.scale_, outlier_limit(X.shape[1]))
        out = columns.apply(X, missing=np.nan if self.keep_missing else 0.0)
        out[:, np.isinf(self.scale_)] = 0
        return with_groups(out, groups)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
