"""Telling class labels from quantities, and turning them into numbers."""

import numpy as np
from sklearn.utils.multiclass import check_classification_targets

from shortts._typing import Array

TASKS = ("auto", "classification", "regression")


def holds_classes(y: Array, task: str) -> bool:
    """Whether y is to be read as class labels. `task` is one of `TASKS`."""
    if task != "auto":
        return task == "classification"
    if y.dtype.kind not in "fiu":
        return True
    # Whole numbers are labels, unless most of them are distinct, as counts and prices are.
    is_whole = y.ndim == 1 and bool(np.all(y == np.round(y)))
    return is_whole and len(np.unique(y)) <= max(2, len(y) // 2)


def encode_classes(y: Array) -> tuple[Array, Array]:
    """The classes, and each row's index into them."""
    check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) < 2:
        raise ValueError(f"y holds one class, {classes[0]}, but at least two are needed.")
    return classes, labels


def class_targets(y: Array) -> tuple[Array, Array, Array]:
    """The classes, each row's index into them, and targets of +-1: one column for two classes."""
    classes, labels = encode_classes(y)
    columns = np.arange(len(classes)) if len(classes) > 2 else [1]
    return classes, labels, np.where(labels[:, None] == columns, 1.0, -1.0)
