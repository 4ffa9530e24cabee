"""The scores of compare and importance."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer, roc_auc_score

from shortts._base.names import make_unique
from shortts._typing import Array
from shortts.inspection._predictions import probabilities

# With a class this many times as large as another, always guessing it has a high accuracy.
_UNBALANCED = 2


def roc_auc(model: Any, X: Any, y: Array) -> float:
    """The mean area under the ROC curve of each class in y against the rest."""
    method = next((m for m in ("predict_proba", "decision_function") if hasattr(model, m)), None)
    scores = getattr(model, method)(X) if method else model.predict(X)[:, None] == model.classes_
    scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    classes = zip(model.classes_, scores.T, strict=True)
    areas = [roc_auc_score(y == k, own) for k, own in classes if 0 < np.sum(y == k) < len(y)]
    return float(np.mean(areas or 0.5))


def neg_log_loss(model: Any, X: Any, y: Array) -> float:
    """As scikit-learn's, but a fold may lack a class, and a model its probabilities."""
    if not hasattr(model, "predict_proba"):
        return np.nan
    classes = np.union1d(model.classes_, y)
    given = probabilities(model, X, classes)[np.arange(len(y)), np.searchsorted(classes, y)]
    return float(np.log(given.clip(np.finfo(float).eps)).mean())


def further_scores(task: str, models: list[Any]) -> dict[str, Any]:
    """The scores that stand beside the default one."""
    if task == "regression":
        return {"neg_mean_absolute_error": get_scorer("neg_mean_absolute_error")}
    has_probabilities = any(hasattr(model, "predict_proba") for model in models)
    return {"neg_log_loss": neg_log_loss} if has_probabilities else {}


def read_scoring(scoring: Any, y: Array, task: str) -> dict[str, Any]:
    """Each scorer by its name. The first is the one to rank by."""
    if scoring is None:
        counts = np.unique(y, return_counts=True)[1]
        if task == "classification" and y.ndim == 1 and counts.max() >= _UNBALANCED * counts.min():
            return {"roc_auc": roc_auc}
        scoring = "accuracy" if task == "classification" else "r2"
    if not isinstance(scoring, Mapping):
        listed = scoring if isinstance(scoring, list | tuple) else [scoring]
        names = (x if isinstance(x, str) else getattr(x, "__name__", "score") for x in listed)
        scoring = dict(zip(make_unique(names), listed, strict=True))
    if not scoring or not all(isinstance(x, str) or callable(x) for x in scoring.values()):
        raise ValueError(
            "scoring must be the name of a scikit-learn score, a function of (estimator, X, y), or "
            f"a list or dict of those; got {scoring!r}."
        )
    return {str(name): get_scorer(scorer) for name, scorer in scoring.items()}
