"""A model's predictions for a fold, made once however many scores need them."""

import copy
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from shortts._typing import Array

_METHODS = ("predict", "predict_proba", "decision_function")


def predicting_once(model: Any, X: Any) -> Any:
    """A twin of a fitted model, of its class, whose methods remember what they gave for X."""

    def remembering(method: Callable[..., Any]) -> Callable[..., Any]:
        known = functools.cache(lambda: method(X))

        @functools.wraps(method)
        def predict(data: Any, *arguments: Any, **options: Any) -> Any:
            if data is X and not (arguments or options):
                return copy.deepcopy(known())  # A scorer may write to it.
            return method(data, *arguments, **options)

        return predict

    twin = copy.copy(model)
    vars(twin).update({k: remembering(getattr(model, k)) for k in _METHODS if hasattr(model, k)})
    return twin


def probabilities(model: Any, X: Any, classes: Array) -> Array:
    """A column for each of the sorted classes. One that the model never saw has probability 0."""
    found = model.predict_proba(X)
    aligned = np.zeros((len(found), len(classes)))
    aligned[:, np.searchsorted(classes, model.classes_)] = found
    return aligned


def label_probabilities(model: Any, X: Any) -> Array:
    """A column for each label. Some models give a table of each label's own classes instead."""
    found = model.predict_proba(X)
    if not isinstance(found, list):
        return np.asarray(found)
    pairs = zip(found, model.classes_, strict=True)
    return np.column_stack([own @ (np.asarray(classes) == 1) for own, classes in pairs])
