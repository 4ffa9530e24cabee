"""Following a sample of series through a pipeline, to see what each step takes and gives."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted

from shortts._base.series import SeriesEstimator
from shortts.inspection._features import as_table, is_estimator
from shortts.inspection._report import describe_error

# These belong to optional packages, or to none that shortts knows, so they go by their names.
REDUCER = re.compile(r".*PCA|.*UMAP|TruncatedSVD|FastICA|TSNE|Isomap|LocallyLinearEmbedding")
PRETRAINED = re.compile(r".*(Pre[Tt]rained|Chronos|MOMENT|Mantis|Moirai|TimesFM).*")
LEARNED = re.compile(r"TS2Vec.*")


def is_named(estimator: Any, pattern: re.Pattern[str]) -> bool:
    """Whether the estimator's class, or one that it derives from, has such a name."""
    return any(pattern.fullmatch(kind.__name__) for kind in type(estimator).__mro__)


def is_fitted(estimator: Any) -> bool:
    """Whether it has learnt something. A stateless one has not, and is cheap to fit afresh."""
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return bool(get_tags(estimator).requires_fit)


def parts_of(estimator: Any) -> Iterator[Any]:
    """The estimator, and all those inside it."""
    yield estimator
    inside = [estimator.best_estimator_] if hasattr(estimator, "best_estimator_") else []
    inside = inside or list(estimator.get_params(deep=False).values())
    while inside:
        value = inside.pop(0)
        if is_estimator(value):
            yield from parts_of(value)
        elif isinstance(value, list | tuple):
            inside += value


class Stage(NamedTuple):
    transformer: Any
    taken: Any
    given: Any = None  # None if it was not run.
    error: str | None = None


class Trace:
    """The stages that `sample` passes on its way to the model. The pipeline is left as it is.

    `twin` is other series that go the same way, fitting nothing. `ends` has what becomes of both,
    or is None if they did not get through.
    """

    def __init__(self, pipeline: Any, sample: Any, twin: Any, y: Any) -> None:
        self.stages: list[Stage] = []
        self._y = y
        self.ends = self._follow(pipeline, (sample, twin))

    def _follow(self, step: Any, pair: Any) -> Any:
        if pair is None or not is_estimator(step):
            return pair
        if isinstance(step, Pipeline):
            for _, inner in step.steps:
                pair = self._follow(inner, pair)
            return pair
        if isinstance(step, FeatureUnion):
            parts = [part for _, part in step.transformer_list if part != "drop"]
            pairs = [self._follow(part, pair) for part in parts]
            if any(one is None for one in pairs):
                return None
            return [np.hstack(list(map(as_table, side))) for side in zip(*pairs, strict=True)]
        if isinstance(step, FrozenEstimator):
            return self._follow(step.estimator, pair)
        if hasattr(step, "predict"):  # A search or another wrapper may hold the real pipeline.
            inner = getattr(step, "best_estimator_", getattr(step, "estimator", None))
            # The windowed estimators hand on something other than these series.
            same_input = isinstance(inner, Pipeline) and not isinstance(step, SeriesEstimator)
            return self._follow(inner, pair) if same_input else pair
        return self._transform(step, pair)

    def _transform(self, step: Any, pair: Any) -> Any:
        # Training or loading a network would take far longer than a diagnosis should.
        if any(is_named(step, kind) for kind in (REDUCER, PRETRAINED, LEARNED)):
            self.stages.append(Stage(step, pair[0]))
            return None
        try:
            fitted = step if is_fitted(step) else clone(step).fit(pair[0], self._y)
            given = [fitted.transform(one) for one in pair]
            as_table(given[0])
        except Exception as error:
            self.stages.append(Stage(step, pair[0], error=describe_error(error)))
            return None
        self.stages.append(Stage(step, pair[0], given[0]))
        return given
