"""How the models read a table of features, in memory or not."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from shortts._base.estimator import Estimator
from shortts._runtime.batches import LazyTable, Table, is_dask, map_chunks
from shortts._typing import Array
from shortts.panel import read_table, read_target

# Infinity is found on the way, without a pass of its own.
_NUMBERS = {"dtype": (np.float64, np.float32), "ensure_all_finite": False}


class TableEstimator(Estimator):
    """Base class of the supervised models whose X is a table, in which NaN is a missing value."""

    def _read_training(self, X: Any, y: Any) -> tuple[Table, Array]:
        y = read_target(y, type(self).__name__)
        several = self.__sklearn_tags__().target_tags.multi_output
        if not (isinstance(X, LazyTable) or is_dask(X)):
            return read_table(
                self, X, y, reset=True, multi_output=several, ensure_min_samples=2, **_NUMBERS
            )
        y = validate_data(self, y=y, multi_output=several)
        validate_data(
            self, X.first_row if isinstance(X, LazyTable) else np.asarray(X[:1]), **_NUMBERS
        )
        check_consistent_length(range(len(X)), y)
        return (X if X.dtype in _NUMBERS["dtype"] else X.astype(np.float64)), y  # type: ignore[operator]

    def _predict_with(self, predict: Callable[[Array], Array], X: Any) -> Any:
        """`predict` of the checked table: lazily, if X is a Dask array."""
        check_is_fitted(self)
        if is_dask(X):
            return map_chunks(partial(self._predict_with, predict), X)
        return predict(read_table(self, X, reset=False, **_NUMBERS))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
