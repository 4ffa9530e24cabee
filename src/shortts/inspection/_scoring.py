"""The scores of compare and importance."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer, roc_auc_score

from shortts._base.names import make_unique
from shortts._base.weights import final_step
from shortts._runtime.extras import require
from shortts._typing import Array
from shortts.inspection._predictions import label_probabilities, probabilities

# With a class this many times as large as another, always guessing it has a high accuracy.
_UNBALANCED = 2
_USUAL = {"classification": "accuracy", "regression": "r2", "survival": "concordance_index"}


def roc_auc(model: Any, X: Any, y: Array) -> float:
    """The mean area under the ROC curve of each class in y against the rest, or of each label."""
    method = next((m for m in ("predict_proba", "decision_function") if hasattr(model, m)), None)
    if y.ndim == 2:
        truth, predict = y == 1, getattr(model, method or "predict")
        scores = label_probabilities(model, X) if method == "predict_proba" else predict(X)
    else:
        truth = y[:, None] == model.classes_
        scores = getattr(model, method or "predict")(X)
        if method is None:
            scores = scores[:, None] == model.classes_
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    pairs = zip(truth.T, scores.T, strict=True)
    areas = [roc_auc_score(is_own, own) for is_own, own in pairs if 0 < is_own.sum() < len(y)]
    return float(np.mean(areas or 0.5))


def neg_log_loss(model: Any, X: Any, y: Array) -> float:
    """As scikit-learn's, but a fold may lack a class. For several labels, the mean of theirs."""
    if not hasattr(model, "predict_proba"):
        return np.nan
    if y.ndim == 2:
        found = label_probabilities(model, X)
        given = np.where(y == 1, found, 1 - found)
    else:
        classes = np.union1d(model.classes_, y)
        given = probabilities(model, X, classes)[np.arange(len(y)), np.searchsorted(classes, y)]
    return float(np.log(given.clip(np.finfo(float).eps)).mean())


def concordance_index(model: Any, X: Any, y: Array) -> float:
    """Harrell's, which is 0.5 if no two samples can be compared."""
    event, time = y["event"], y["time"]
    first = time[event].min(initial=np.inf)
    if not ((time > first) | ((time == first) & ~event)).any():
        return 0.5
    # Thus scikit-survival marks the models that predict a time, where less is worse.
    sign = 1 if getattr(final_step(model), "_predict_risk_score", True) else -1
    metrics = require("sksurv.metrics", "survival")
    return float(metrics.concordance_index_censored(event, time, sign * model.predict(X))[0])


def further_scores(task: str, models: list[Any]) -> dict[str, Any]:
    """The scores that stand beside the default one."""
    if task == "regression":
        return {"neg_mean_absolute_error": get_scorer("neg_mean_absolute_error")}
    if task == "classification" and any(hasattr(model, "predict_proba") for model in models):
        return {"neg_log_loss": neg_log_loss}
    return {}


def read_scoring(scoring: Any, y: Array, task: str) -> dict[str, Any]:
    """Each scorer by its name. The first is the one to rank by."""
    if scoring is None:
        if task == "classification" and (y.ndim == 2 or _is_unbalanced(y)):
            return {"roc_auc": roc_auc}
        scoring = _USUAL[task]
    if not isinstance(scoring, Mapping):
        listed = scoring if isinstance(scoring, list | tuple) else [scoring]
        names = (x if isinstance(x, str) else getattr(x, "__name__", "score") for x in listed)
        scoring = dict(zip(make_unique(names), listed, strict=True))
    if not scoring or not all(isinstance(x, str) or callable(x) for x in scoring.values()):
        raise ValueError(
            "scoring must be the name of a scikit-learn score, a function of (estimator, X, y), or "
            f"a list or dict of those; got {scoring!r}."
        )
    return {str(name): _scorer(scorer, y, task) for name, scorer in scoring.items()}


def _is_unbalanced(y: Array) -> bool:
    counts = np.unique(y, return_counts=True)[1]
    return bool(counts.max() >= _UNBALANCED * counts.min())


def _scorer(scoring: Any, y: Array, task: str) -> Any:
    if task == "classification" and y.ndim == 2 and scoring == "neg_log_loss":
        # scikit-learn's reads labels as exclusive classes, so 1 for all of them would score best.
        return neg_log_loss
    if task != "survival" or callable(scoring):
        return get_scorer(scoring)
    if scoring != _USUAL[task]:
        raise ValueError(
            f'For times to an event, scoring must be "{_USUAL[task]}" or a function of (estimator, '
            f"X, y); got {scoring!r}."
        )
    return concordance_index
