"""The pipelines that `compare` tries."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from shortts._base.lengths import VERY_SHORT
from shortts._base.names import make_unique
from shortts._base.weights import final_step
from shortts._runtime.batches import count_rows
from shortts.features import (
    Catch22,
    HDCTimeEncoder,
    MiniRocket,
    MultiRocket,
    Quant,
    RawVectorizer,
    SummaryStats,
)
from shortts.filters import SeriesToSeries
from shortts.inspection._features import is_estimator
from shortts.inspection._tasks import task_of
from shortts.models import Regime, recommend, regime
from shortts.panel import Panel

BASELINE = "baseline"
_WITHOUT_EXTRAS = {
    kind.__name__: kind
    for kind in (
        Catch22,
        HDCTimeEncoder,
        MiniRocket,
        MultiRocket,
        Quant,
        RawVectorizer,
        SummaryStats,
    )
}


def make_pipelines(candidates: Any, panel: Panel, task: str, seed: int) -> dict[str, Any]:
    """An unfitted, seeded estimator for each row's name, the baseline first."""
    recommended = recommend(panel, task=task, random_state=seed)
    if candidates is None:
        found = regime(panel)
        longest = int(panel.lengths.max())
        title = f"recommend({longest if found == regime(longest) else 'X'})"
        named = [(title, recommended["representation"]), *_alternatives(found)]
    else:
        named = _named(candidates)
    pipelines = {BASELINE: _baseline(task, recommended)}
    names = make_unique((name for name, _ in named), reserved=[BASELINE])
    for name, (_, candidate) in zip(names, named, strict=True):
        if not hasattr(candidate, "predict"):
            candidate = clone(recommended).set_params(representation=_to_table(candidate))
        pipelines[name] = _seeded(clone(candidate), seed)
    return pipelines


def _baseline(task: str, recommended: Pipeline) -> Pipeline:
    if task == "survival":  # With nothing to go by, the model gives all the same survival curve.
        return clone(recommended).set_params(representation=FunctionTransformer(_constant))
    trivial = DummyClassifier() if task == "classification" else DummyRegressor()
    return Pipeline([("model", trivial)])


def _constant(X: Any) -> Any:
    return np.zeros((count_rows(X), 1))


def are_regressors(candidates: Any) -> bool:
    if has_transformers(candidates):
        return False
    return all(task_of(one) == "regression" for _, one in _named(candidates))


def has_transformers(candidates: Any) -> bool:
    return candidates is None or not all(hasattr(one, "predict") for _, one in _named(candidates))


def _alternatives(found: Regime) -> list[tuple[str, Any]]:
    if not found.min_length:  # For records, the latest steps matter and the longest is no guide.
        latest = RawVectorizer(length=VERY_SHORT, align="right")
        return [("latest values", latest), ("SummaryStats", SummaryStats())]
    names = dict.fromkeys(["RawVectorizer", *found.alternatives])
    return [(name, _WITHOUT_EXTRAS[name]()) for name in names if name in _WITHOUT_EXTRAS]


def _named(candidates: Any) -> list[tuple[str, Any]]:
    if isinstance(candidates, Mapping):
        names, listed = list(map(str, candidates)), list(candidates.values())
    else:
        names = []
        listed = list(candidates) if isinstance(candidates, list | tuple) else [candidates]
    if not listed:
        raise ValueError("candidates is empty. Give at least one, or None for the defaults.")
    for one in listed:
        if not (is_estimator(one) and (hasattr(one, "predict") or hasattr(one, "transform"))):
            raise ValueError(
                "Each candidate must be a transformer or an estimator, such as shortts.Quant() "
                f"with its parentheses; got {one!r}."
            )
    return list(zip(names or map(_name, listed), listed, strict=True))


def _name(candidate: Any) -> str:
    if isinstance(candidate, Pipeline):
        return " > ".join(_name(step) for _, step in candidate.steps if is_estimator(step))
    if isinstance(candidate, FeatureUnion):
        return " + ".join(_name(part) for _, part in candidate.transformer_list)
    # The options tell two of a class apart, as long as they leave the table readable.
    text = " ".join(repr(candidate).split()).removesuffix("()")
    return text if len(text) <= 40 else type(candidate).__name__


def _to_table(transformer: Any) -> Any:
    gives_series = isinstance(final_step(transformer), SeriesToSeries)
    return make_pipeline(transformer, RawVectorizer()) if gives_series else transformer


def _seeded(estimator: Any, seed: int) -> Any:
    options = estimator.get_params()
    unset = (k for k in options if k.rpartition("__")[2] == "random_state" and options[k] is None)
    return estimator.set_params(**dict.fromkeys(unset, seed))
