"""Reading a table of features as scikit-learn does, without its walk through a frame's columns."""

from typing import Any

from sklearn.utils.validation import check_array, check_X_y, validate_data

from shortts.panel._read import column_names, frame_numbers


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
