"""Telling class labels from quantities."""

import numpy as np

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
