"""Models that choose and blend representations by themselves."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from types import MappingProxyType
from typing import Any, ClassVar, Self

import numpy as np
from tqdm import tqdm

from shortts._base.estimator import whole_fit
from shortts._base.sampling import loaded
from shortts._base.series import SeriesPredictor, read_once
from shortts._base.targets import read_target, takes_columns
from shortts._base.weights import paired_groups
from shortts._runtime.batches import LazyTable, for_each_row, map_chunks, spans
from shortts._typing import Array, Seed, SeriesLike
from shortts.models._batched import features_of, series_counter
from shortts.models._extras import check_extras, class_scores, fit_extra, run_extra
from shortts.models._recipes import RECORDS, Recipe, recipe_for, union_of
from shortts.panel import Panel, ScoresPairs, as_panel
from shortts.tabular import (
    Ensemble,
    EnsembleClassifier,
    EnsembleRegressor,
    Pair,
    Problem,
    Scores,
    State,
    fingerprints,
    upgrade_members,
)


def _fingerprints(X: SeriesLike, recipe: Recipe) -> Array:
    if recipe is not RECORDS:
        return for_each_row(lambda series: fingerprints(as_panel(series)), X)
    # Records with equal values may still differ in their times.
    features = union_of(recipe.recommended.parts, 0, None).set_output(transform="default").fit(X)
    return for_each_row(fingerprints, LazyTable(lambda rows: features.transform(X[rows]), len(X)))


class _Auto(Ensemble, SeriesPredictor):
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": False}
    # Models that were stored without these have none.
    extra_estimators: Sequence[Any] | None = None
    extra_members_: Mapping[str, State] = MappingProxyType({})
    verbose: bool

    @whole_fit
    def fit(self, X: SeriesLike, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit on series X and their targets y.

        A weight of 2 counts as a repeated series. Series of one group stay on one side of every
        fold.
        """
        extras = check_extras(self.extra_estimators, self, sample_weight is not None)
        X = read_once(self, X)
        groups = paired_groups(X, y, sample_weight, groups)
        panel, y = self._read_training(*loaded(X, y)), self._read_target(y)
        X = panel if len(panel) == len(y) else X  # Only a large Dask array stays one.
        recipe = recipe_for(panel)
        problem = self._make_problem(_fingerprints(X, recipe), y, sample_weight, groups)
        # The representations, too, see each distinct series once, and in an order of their own.
        rows = problem.rows
        X = Panel(X[rows]) if isinstance(X, Panel) else X[np.sort(rows)]
        places = np.arange(len(rows)) if isinstance(X, Panel) else np.argsort(np.argsort(rows))
        n_axes = len(panel._source.shape or ())

        def fit_extras(part: _Auto, y: Array, problem: Problem) -> list[Scores]:
            return [
                fit_extra(name, estimator, X, y, problem, n_axes, part._extra_scores)
                for name, estimator in extras.items()
            ]

        with series_counter(self.verbose) as progress:
            pairs = self._pairs(X, recipe, problem, progress)
            self._fit_members(pairs, y[rows], problem._replace(rows=places), fit_extras)
        self.oof_rows_ = rows[: len(self.oof_rows_)]
        self._remember_input(panel)
        return self

    def _pairs(
        self, X: SeriesLike, recipe: Recipe, problem: Problem, progress: tqdm
    ) -> Iterator[Pair]:
        task = "regression" if problem.labels is None else "classification"
        self.representations_, self.widest_ = {}, 0
        rng = np.random.default_rng(problem.seed)
        for name, view in recipe.views.items():
            if view.task in (None, task):
                progress.set_postfix_str(name)
                features = union_of(view.parts, rng, self.n_jobs, len(X))
                table = features_of(features.set_output(transform="default"), X, None, progress)
                self.representations_[name], self.widest_ = (
                    features,
                    max(self.widest_, table.shape[1]),
                )
                yield name, table, view.members

    def _predict_with(self, predict: Callable[[Panel], Array], X: SeriesLike) -> Any:
        return map_chunks(partial(self._predict_chunk, predict), X)

    def _predict_chunk(self, predict: Callable[[Panel], Array], X: SeriesLike) -> Array:
        panel = self._read(X)
        return np.concatenate(
            [predict(Panel(panel[rows])) for rows in spans(len(panel), self.widest_)]
        )

    def _table(self, name: str, X: Panel) -> Array:
        return self.representations_[name].transform(X)

    def _keep(self, members: dict[str, State], others: dict[str, State]) -> None:
        self.members_, self.extra_members_ = members, others

    def _kept(self) -> dict[str, State]:
        return self.members_

    def _member_scores(self, X: Panel, tables: dict[str, Array]) -> Iterator[Scores]:
        yield from super()._member_scores(X, tables)
        for name, state in self.extra_members_.items():
            yield run_extra(name, state, X, self._extra_scores)

    def _extra_scores(self, model: Any, X: Any) -> Array:
        """What a fitted extra estimator says of X, in the terms of the other members."""
        raise NotImplementedError

    def _upgrade(self, version: int) -> None:
        super()._upgrade(version)
        for members in getattr(self, "members_", {}).values():
            upgrade_members(members, version)


class AutoClassifier(ScoresPairs, EnsembleClassifier, _Auto):
    """The most accurate classifier here, with nothing to choose.

    It reads the lengths from X, fits the few representations that suit them, and weighs their
    models by their error on held-out series. There is no search. It takes any X that the
    transformers take, from two series up.

    Parameters
    ----------
    class_weight : dict or "balanced", optional
        A factor on the weight of each class's series.
    verbose : bool, default=False
        Whether `fit` shows its progress.
    random_state : int, Generator or RandomState, optional
    n_jobs : int, optional
        Threads. None means one, and -1 all cores.

    Attributes
    ----------
    classes_, class_weight_ : ndarray of shape (n_classes,)
    weights_ : dict
        The weight of each "representation: model". They sum to 1.
    representations_ : dict
        The fitted transformers, by name. Shapelets keeps snippets of the training series.
    members_ : dict
        The models' fitted arrays. The kernel ridges keep features of up to 2,000 training series.
    inverse_temperature_ : float
        The power that calibrates the blended probabilities.

    Examples
    --------
    >>> import shortts as st
    >>> X, y = st.datasets.load_pendigits(return_X_y=True)
    >>> model = st.AutoClassifier(random_state=0).fit(X[:200], y[:200])
    >>> list(model.representations_)
    ['linear', 'summaries', 'shapelets', 'rocket']
    """

    def __init__(
        self,
        *,
        extra_estimators: Sequence[Any] | None = None,
        class_weight: Any = None,
        verbose: bool = False,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.class_weight = class_weight
        self.extra_estimators = extra_estimators
        self.verbose = verbose
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _read_target(self, y: Any) -> Array:
        y = read_target(y, type(self).__name__)
        return y if takes_columns(self, y) else super()._read_target(y)

    def _extra_scores(self, model: Any, X: Any) -> Array:
        return class_scores(model, X, self.classes_)


class AutoRegressor(ScoresPairs, EnsembleRegressor, _Auto):
    """`AutoClassifier`'s method, for one or several numeric targets.

    Parameters
    ----------
    verbose, random_state, n_jobs
        As in `AutoClassifier`.

    Attributes
    ----------
    weights_, representations_, members_
        As in `AutoClassifier`.
    target_mean_, target_scale_ : ndarray of the shape of one row of y

    Examples
    --------
    >>> import shortts as st
    >>> X, _ = st.datasets.load_pendigits(return_X_y=True)
    >>> height = X[:, 1].mean(axis=1)
    >>> st.AutoRegressor().fit(X[:100], height[:100]).score(X[100:200], height[100:200]) > 0.99
    True
    """

    def __init__(
        self,
        *,
        extra_estimators: Sequence[Any] | None = None,
        verbose: bool = False,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.extra_estimators = extra_estimators
        self.verbose = verbose
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _extra_scores(self, model: Any, X: Any) -> Array:
        found = np.reshape(model.predict(X), (len(X), self.target_mean_.size))
        return (found - self.target_mean_) / self.target_scale_
