"""Sample weights, class weights and groups, read in one place."""

from numbers import Real
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.pipeline import Pipeline

from shortts._options import check_number
from shortts._typing import Array
from shortts.panel import check_pairs, groups_of


def per_sample(values: Any, name: str, n_rows: int) -> Array:
    array = np.asarray(values)
    if array.shape != (n_rows,):
        raise ValueError(
            f"{name} must hold one entry for each of the {n_rows} samples; got shape {array.shape}."
        )
    return array


def read_weights(sample_weight: Any, n_rows: int) -> Array:
    if sample_weight is None or isinstance(sample_weight, Real):
        sample_weight = np.full(n_rows, 1 if sample_weight is None else sample_weight)
    weights = per_sample(sample_weight, "sample_weight", n_rows).astype(np.float64)
    if not (weights.min() >= 0 and 0 < weights.max() < np.inf):
        raise ValueError(
            "Sample weights must be finite and from 0 up, with at least one non-zero weight."
        )
    return weights


def class_weights(class_weight: Any, classes: Array, labels: Array, weights: Array) -> Array:
    """The factor on the sample weights of each class."""
    names = classes.tolist()
    if class_weight is None:
        return np.ones(len(names))
    if isinstance(class_weight, str) and class_weight == "balanced":
        totals = np.bincount(labels, weights, len(names))
        return totals.mean() / np.where(totals, totals, np.inf)
    # A fold may lack a class, so only a key beside an unlisted class can be a misspelling.
    keys = set(class_weight) if isinstance(class_weight, dict) else None
    if keys is not None and (keys <= set(names) or keys >= set(names)):
        found = [check_number("Each class_weight", class_weight.get(k, 1), 0) for k in names]
        if any(found):
            return np.array(found)
    raise ValueError(
        f'class_weight must be None, "balanced" or a dict by the classes {names} that leaves one '
        f"of them a weight; got {class_weight!r}."
    )


def final_step(estimator: Any) -> Any:
    return final_step(estimator.steps[-1][1]) if isinstance(estimator, Pipeline) else estimator


def weight_option(estimator: Any, weights: Any, option: str = "sample_weight") -> dict[str, Any]:
    """The option that brings sample weights to an estimator's `fit`, or to its last step."""
    if weights is None:
        return {}
    if isinstance(estimator, Pipeline) and not get_config()["enable_metadata_routing"]:
        name, model = estimator.steps[-1]
        return {f"{name}__{key}": weights for key in weight_option(model, weights, option)}
    return {option: weights}


def paired_groups(X: Any, y: Any, sample_weight: Any, groups: Any) -> Any:
    """The groups of a fit, by default those that X brings, once all is known to pair with X."""
    check_pairs(X, y=y, sample_weight=sample_weight, groups=groups)
    return groups_of(X) if groups is None else groups
