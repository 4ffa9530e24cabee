"""How estimators read a table of features, in memory or not."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    check_X_y,
    validate_data,
)

from shortts._base.estimator import Estimator
from shortts._base.targets import read_target, takes_columns
from shortts._runtime.batches import LazyTable, Table, is_dask, map_chunks, spans
from shortts._typing import Array
from shortts.panel import column_names, frame_numbers

_FLOATS = (np.float64, np.float32)
# Infinity is found on the way, without a pass of its own.
_NUMBERS = {"dtype": _FLOATS, "ensure_all_finite": False}


def read_table(estimator: Any, X: Any, *y: Any, reset: bool, **options: Any) -> Any:
    """What `validate_data` gives. On thousands of columns, that takes longer than any model."""
    if (numbers := frame_numbers(X)) is None:
        return validate_data(estimator, X, *y, reset=reset, **options)
    known = getattr(estimator, "feature_names_in_", None)
    if reset or known is None or known.tolist() != column_names(X):
        validate_data(estimator, X, *y, reset=reset, skip_check_array=True)
    if y:
        return check_X_y(numbers, *y, estimator=estimator, **options)
    return check_array(numbers, estimator=estimator, input_name="X", **options)


def refuse_infinity(X: Array, place: str = "row {0} and column {1}") -> None:
    """Raise if a table holds infinity. `place` puts its row and column into words."""
    if X.dtype.kind != "f":
        return
    for rows in spans(len(X), X.shape[1]):
        if (infinite := np.isinf(X[rows])).any():
            row, column = np.argwhere(infinite)[0]
            raise ValueError(
                f"X contains infinity, in {place.format(rows.start + row, column)}. Replace it "
                "with a number, or with NaN to mark it missing."
            )


class TableEstimator(Estimator):
    """Base class of the supervised models whose X is a table, in which NaN is a missing value."""

    # Groups that are routed to a splitter need not come here too.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": False}

    def _read_training(self, X: Any, y: Any) -> tuple[Table, Array]:
        y = read_target(y, type(self).__name__)
        several = takes_columns(self, y)
        if not (isinstance(X, LazyTable) or is_dask(X)):
            X, y = read_table(
                self, X, y, reset=True, multi_output=several, ensure_min_samples=2, **_NUMBERS
            )
            refuse_infinity(X)
            return X, y
        y = validate_data(self, y=y, multi_output=several)
        first_row = X.first_row if isinstance(X, LazyTable) else np.asarray(X[:1])
        validate_data(self, first_row, **_NUMBERS)
        check_consistent_length(range(len(X)), y)
        return (X if X.dtype in _FLOATS else X.astype(np.float64)), y

    def _predict_with(self, predict: Callable[[Array], Array], X: Any) -> Any:
        """`predict` of the checked table: lazily, if X is a Dask array."""
        if self._is_like_training(X):  # scikit-learn's checks take longer than one prediction.
            return predict(X)
        check_is_fitted(self)
        return map_chunks(partial(self._predict_chunk, predict), X)

    def _is_like_training(self, X: Any) -> bool:
        return (
            type(X) is np.ndarray
            and X.dtype in _FLOATS
            and X.shape[1:] == (getattr(self, "n_features_in_", None),)
            and len(X) > 0
            and not hasattr(self, "feature_names_in_")
        )

    def _predict_chunk(self, predict: Callable[[Array], Array], X: Any) -> Array:
        return predict(read_table(self, X, reset=False, **_NUMBERS))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
