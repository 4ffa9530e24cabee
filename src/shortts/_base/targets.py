"""Reading y, telling class labels from continuous targets, and turning both into numbers."""

from typing import Any

import numpy as np
from sklearn.utils import check_array, get_tags
from sklearn.utils.multiclass import check_classification_targets

from shortts._typing import Array
from shortts.panel import is_missing

TASKS = ("auto", "classification", "regression")
_TAIL_ROWS = 20


def read_target(y: Any, owner: str) -> Array:
    """y as an array of its natural type. A missing value is an error that names its row."""
    if y is None:
        raise ValueError(f"{owner} requires y to be passed, but the target y is None.")
    # In a list of text, NumPy would turn NaN into the label "nan".
    values = np.array(y, object) if isinstance(y, list | tuple) else np.asarray(y)
    if values.dtype.names:
        raise ValueError(
            f"y holds times to an event, which {owner} cannot use. Use "
            'shortts.recommend(X, task="survival"), or a y of classes or numbers.'
        )
    if values.dtype.kind in "fO" and values.ndim and (missing := is_missing(values)).any():
        raise ValueError(
            f"Input y contains NaN or a missing label, in row {np.argwhere(missing)[0, 0]}. "
            "Give that row a target, or leave it out of X and y."
        )
    return np.array(values.tolist()) if values.dtype == object else values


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
            "Unknown label type: continuous. y is continuous, but this is a classifier. Use a "
            'regressor, such as shortts.recommend(T, task="regression") or shortts.AutoRegressor.'
        )
    check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y holds one class, {classes[0]}, but at least two are needed.")
    return classes, labels


def takes_columns(estimator: Any, y: Array) -> bool:
    """Whether the estimator is to keep y's columns. Those of a classifier must be labels."""
    tags = get_tags(estimator)
    is_multilabel = getattr(tags.classifier_tags, "multi_label", False)
    if not (is_multilabel and y.ndim == 2 and y.shape[1] > 1):
        return bool(tags.target_tags.multi_output)
    if len(others := np.argwhere((y != 0) & (y != 1))):
        row, column = others[0]
        raise ValueError(
            f"{type(estimator).__name__} reads a y of several columns as multilabel, with only 0 "
            f"and 1, but column {column} holds {y.item(row, column)!r}. For multiclass-multioutput "
            "targets, fit a classifier for each column, and for continuous ones a regressor."
        )
    return True


def label_classes(y: Array) -> Array:
    """The two classes of each label. Scorers would take the numbers of two labels for classes."""
    return np.tile(np.array([0, 1], y.dtype), (y.shape[1], 1))


def rarest_labels(y: Array) -> Array:
    """A class for each row, by which to spread the labels evenly over folds."""
    rarest_first = np.column_stack([y[:, np.argsort(y.sum(axis=0))], np.ones(len(y))])
    return rarest_first.argmax(axis=1)


def read_continuous(y: Array) -> Array:
    """y in float64, for a regressor."""
    try:
        y = y.astype(np.float64) if y.dtype.kind in "OUS" else y
    except ValueError:
        raise ValueError(
            "y holds text, but this is a regressor. Convert y to numbers, or use a classifier, "
            "such as shortts.recommend(T) or shortts.AutoClassifier."
        ) from None
    return check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")


def signed_targets(labels: Array, n_classes: int) -> Array:
    """A ridge's targets of +-1: a column for each class, or one for two classes."""
    return np.where(labels[:, None] == (np.arange(n_classes) if n_classes > 2 else 1), 1.0, -1.0)


def wild_targets(y: Array) -> Array:
    """The few rows, if any, that lie far beyond all others, by the measure of y's own tail.

    Least squares would follow them at the cost of all the rest. In a skewed y, the largest values
    thin out gradually, and stay.
    """
    wild, most = np.zeros(len(y), bool), max(3, len(y) // 1000)
    if len(y) <= most + _TAIL_ROWS:
        return wild
    for column in y.reshape(len(y), -1).T:
        distances = np.abs(column - np.median(column))
        largest = -np.sort(np.partition(-distances, most + _TAIL_ROWS)[: most + _TAIL_ROWS + 1])
        if largest[-1] > 0:
            logs = np.log(largest)
            tail = np.mean(logs[most:-1] - logs[-1])  # Hill's estimate of how heavy it is.
            jumps = np.flatnonzero(logs[:most] - logs[1 : most + 1] > max(np.log(3), 6 * tail))
            wild |= distances >= (largest[jumps[-1]] if len(jumps) else np.inf)
    return wild
