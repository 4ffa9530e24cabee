"""Telling class labels from quantities, and turning them into numbers."""

import numpy as np
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets

from shortts._typing import Array

TASKS = ("auto", "classification", "regression")


def holds_classes(y: Array, task: str) -> bool:
    """Whether y is to be read as class labels. `task` is one of `TASKS`."""
    if task != "auto":
        return task == "classification"
    if y.dtype.kind not in "fiu":
        return True
    if y.ndim > 1 or not np.all(y == np.round(y)):
        return False
    # Counts, scores and prices have many values. So may labels, but those then count up.
    distinct = np.unique(y)
    is_numbering = 0 <= distinct[0] <= 1 and len(distinct) >= 0.8 * distinct[-1]
    return len(distinct) <= max(2, len(y) // 2) and (len(distinct) <= 20 or bool(is_numbering))


def encode_classes(y: Array) -> tuple[Array, Array]:
    """The classes, and each row's index into them."""
    if y.dtype.kind == "f" and np.isfinite(y).all() and (y != np.round(y)).any():
        raise ValueError(
            "Unknown label type: continuous. y holds quantities, but this is a classifier. Use a "
            'regressor, such as shortts.recommend(T, task="regression") or shortts.AutoRegressor.'
        )
    check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y holds one class, {classes[0]}, but at least two are needed.")
    return classes, labels


def read_quantities(y: Array) -> Array:
    """y in float64, for a regressor."""
    try:
        y = y.astype(np.float64) if y.dtype.kind in "OUS" else y
    except ValueError:
        raise ValueError(
            "y holds text, but this is a regressor. Convert y to numbers, or use a classifier, "
            "such as shortts.recommend(T) or shortts.AutoClassifier."
        ) from None
    return check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")


def class_targets(y: Array) -> tuple[Array, Array, Array]:
    """The classes, each row's index into them, and targets of +-1: one column for two classes."""
    classes, labels = encode_classes(y)
    columns = np.arange(len(classes)) if len(classes) > 2 else [1]
    return classes, labels, np.where(labels[:, None] == columns, 1.0, -1.0)
