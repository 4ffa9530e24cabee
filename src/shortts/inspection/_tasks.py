"""Which task a y poses, and which a model serves."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.utils import assert_all_finite

from shortts._base.targets import TASKS, holds_classes
from shortts._base.weights import final_step
from shortts._options import check_choice
from shortts._typing import Array
from shortts.io import is_survival, read_survival
from shortts.models import is_survival_model


def is_multilabel(y: Array) -> bool:
    """Whether y is a matrix of 0 and 1, with a column for each label."""
    return y.ndim == 2 and y.dtype.kind in "fiub" and bool(np.isin(y, (0, 1)).all())


def read_task(y: Array, task: Any) -> str:
    """The task that is given, or that y shows for "auto", once y is known to suit it."""
    if check_choice("task", task, (*TASKS, "survival")) == "survival" or is_survival(y):
        if task not in ("auto", "survival"):
            raise ValueError(f"y holds times to an event, which {task} cannot use. Leave task out.")
        if not read_survival(y, 'task="survival"')["event"].any():
            raise ValueError("No series has an event, so there is nothing to predict.")
        return "survival"
    has_labels = task != "regression" and is_multilabel(y)
    has_classes = has_labels or holds_classes(y, task)
    if y.dtype.kind == "f":
        assert_all_finite(y, input_name="y")
    if not has_classes and y.dtype.kind not in "fiub":
        raise ValueError('y must hold numbers for regression. Pass task="classification".')
    is_column = y.ndim == 1 and (y.dtype.kind != "f" or (y == np.round(y)).all())
    if has_classes and not (is_column or has_labels):
        raise ValueError(
            "For classification, y must be one column of text or whole numbers, or a column of 0 "
            "and 1 for each label."
        )
    if (y == y[0]).all():
        raise ValueError(f"Every series has the same y, {y[0]}, so there is nothing to predict.")
    return "classification" if has_classes else "regression"


def classes_of(y: Array, task: str) -> Array | None:
    """What each column of probabilities stands for: a class, or the position of a label."""
    if task != "classification":
        return None
    return np.unique(y) if y.ndim == 1 else np.arange(y.shape[1])


def task_of(model: Any) -> str | None:
    """None if the model does not tell."""
    if is_survival_model(final_step(model)):
        return "survival"
    if is_classifier(model):
        return "classification"
    return "regression" if is_regressor(model) else None


def mismatch(model: Any, task: str) -> str | None:
    """Why the model does not suit the task, if it is known not to."""
    if (own := task_of(model)) in (None, task):
        return None
    if task == "survival":
        return (
            f"It is a model for {own}, but y holds times to an event. Use a survival model, such "
            'as shortts.recommend(X, task="survival").'
        )
    if own == "survival":
        return (
            "It is a survival model, but y holds no times to an event. Make y with "
            "shortts.from_long(..., target=(event, time))."
        )
    return f'It is a model for {own}. If y suits it, pass task="{own}".'
