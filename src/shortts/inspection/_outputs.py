"""The number that `explain` explains, for each kind of model."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import get_tags

from shortts._options import check_integer
from shortts._typing import Array

_NOUNS = {"predict_proba": "probability", "decision_function": "score", "predict": "prediction"}


class Outputs(NamedTuple):
    """A model's predictions as a table of numbers."""

    model: Any
    method: str
    classes: Array | None  # Those of the columns, unless they are targets.

    def __call__(self, X: Any) -> Array:
        found = getattr(self.model, self.method)(X)
        if isinstance(found, list) and np.ndim(found[0]) == 2:  # A table for each target.
            if any(table.shape[1] > 2 for table in found):
                raise ValueError(
                    "explain takes several targets only if each is a number or has two classes. "
                    "Fit a classifier for each target, and explain that."
                )
            found = np.column_stack([table[:, -1] for table in found])
        found = np.asarray(found)
        if self.classes is not None and self.method == "predict":
            found = found[:, None] == self.classes
        elif self.classes is not None and found.ndim == 1:
            found = np.column_stack([-found, found])
        width = found.shape[1:] if self.classes is None else self.classes.shape
        if found.dtype.kind not in "biuf" or found.shape != (len(X), *width[:1]):
            raise ValueError(
                "explain needs a number for each series, or one for each class or target, but "
                f"{self.method} gave {found.dtype} of shape {found.shape} for {len(X)} series."
            )
        if not np.isfinite(found).all():
            raise ValueError(
                f"The model's {self.method} gave NaN or infinity. explain swaps parts among "
                "series, which can leave gaps or an empty channel. Let the model fill those."
            )
        return found.reshape(len(X), -1).astype(np.float64)

    def names(self, n_columns: int) -> list[str]:
        noun = _NOUNS[self.method]
        if self.classes is not None:
            return [f"{noun} of class {label}" for label in self.classes]
        return [f"{noun} of target {j}" for j in range(n_columns)] if n_columns > 1 else [noun]

    def columns(self, output: Any, labels: Array, n_columns: int) -> Array:
        """The column to explain for each series, given what the model predicts for it."""
        if self.classes is None:
            position = 0 if output is None else output
            name = "output, the position of a target,"
            return np.full(len(labels), check_integer(name, position, 0, n_columns - 1))
        if output is None and n_columns > 2:
            return np.array([class_position(label, self.classes) for label in labels])
        position = n_columns - 1 if output is None else class_position(output, self.classes)
        return np.full(len(labels), position)


def class_position(output: Any, classes: Array) -> int:
    listed = classes.tolist()
    if np.ndim(output) or output not in listed:
        raise ValueError(f"output must be one of the classes {listed[:20]}; got {output!r}.")
    return listed.index(output)


def check_predicts(model: Any) -> None:
    if not hasattr(model, "predict") or isinstance(model, type):
        raise ValueError(
            f"model must be a fitted estimator that predicts; got {type(model).__name__}. "
            "Put a transformer in a Pipeline with a model, and fit that."
        )


def check_model(model: Any) -> None:
    check_predicts(model)
    if _kind(model) == "clusterer":
        raise ValueError(
            "A cluster's number is no quantity to explain. Fit a classifier to the clusters, and "
            "explain that."
        )


def outputs_of(model: Any, labels: Array) -> Outputs:
    """`labels` is what the model's `predict` gave for some series."""
    method = next(name for name in _NOUNS if hasattr(model, name))
    if _kind(model) == "regressor":
        return Outputs(model, "predict", None)
    has_classes = labels.ndim == 1 and hasattr(model, "classes_")
    return Outputs(model, method, np.asarray(model.classes_) if has_classes else None)


def _kind(model: Any) -> str | None:
    # Any object that predicts will do, so it may lack scikit-learn's tags.
    return get_tags(model).estimator_type if hasattr(model, "__sklearn_tags__") else None
