"""Models that choose and blend representations by themselves."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Self

import numpy as np
from tqdm import tqdm

from shortts._base.estimator import whole_fit
from shortts._base.targets import read_target, takes_columns
from shortts._runtime.batches import spans
from shortts._typing import Array, Seed, SeriesLike
from shortts.models._batched import features_of, series_counter
from shortts.models._extras import check_extras, class_scores, fit_extra, run_extra
from shortts.models._recipes import Recipe, recipe_for, union_of
from shortts.models._series_ensemble import SeriesEnsemble
from shortts.panel import Panel, ScoresPairs
from shortts.tabular import (
    EnsembleRegressor,
    MultilabelEnsembleClassifier,
    Pair,
    Problem,
    Scores,
    State,
    upgrade_members,
)


class _Auto(SeriesEnsemble):
    # Models that were stored without these have none.
    extra_estimators: Sequence[Any] | None = None
    extra_members_: Mapping[str, State] = MappingProxyType({})
    verbose: bool

    @whole_fit
    def fit(self, X: SeriesLike, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the representations and their models, and weigh them out of fold.

        Parameters
        ----------
        X : Panel, or array-like of shape (n_samples, n_channels, n_steps)
            The series, in any form that `as_panel` accepts.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The targets. For a classifier, several columns are labels, each 0 or 1.
        sample_weight : array-like of shape (n_samples,), optional
            A weight of 2 counts as a repeated sample, and 0 leaves a sample out.
        groups : array-like of shape (n_samples,), optional
            Samples of one group stay on one side of every fold. The default is their ids, if any
            recur.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        extras = check_extras(self.extra_estimators, self, sample_weight is not None)
        X, panel, y, problem = self._read_problem(X, y, sample_weight, groups)

        # The representations, too, see each distinct series once, and in an order of their own.
        rows = problem.rows
        if isinstance(X, Panel):
            X, places = Panel(X[rows]), np.arange(len(rows))
        else:
            X, places = X[np.sort(rows)], np.argsort(np.argsort(rows))
        n_axes = len(panel._source.shape or ())

        def fit_extras(part: _Auto, y: Array, problem: Problem) -> list[Scores]:
            return [
                fit_extra(name, estimator, X, y, problem, n_axes, part._extra_scores)
                for name, estimator in extras.items()
            ]

        with series_counter(self.verbose) as progress:
            pairs = self._pairs(X, recipe_for(panel), problem, progress)
            self._fit_members(pairs, y[rows], problem._replace(rows=places), fit_extras)
        self.oof_rows_ = rows[: len(self.oof_rows_)]
        self._remember_input(panel)
        return self

    def _remember_input(self, panel: Panel) -> None:
        super()._remember_input(panel)
        if self.shape_in_ is None:  # Libraries such as MAPIE would try it on a table of that width.
            del self.n_features_in_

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
                self.representations_[name] = features
                self.widest_ = max(self.widest_, table.shape[1])
                yield name, table, view.members

    def _predict_chunk(self, predict: Callable[[Panel], Array], X: SeriesLike) -> Array:
        panel = self._read(X)
        batches = spans(len(panel), self.widest_)
        return np.concatenate([predict(Panel(panel[rows])) for rows in batches])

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


class AutoClassifier(ScoresPairs, MultilabelEnsembleClassifier, _Auto):
    """The most accurate classifier here, with nothing to choose.

    It sees whether X holds records, and how long its series are. It fits the few representations
    that suit them, and weighs their models by their error on held-out series. There is no search.
    It takes any X that the transformers take, from two series up, and y may be multilabel.

    Parameters
    ----------
    extra_estimators : list of estimators or of (name, estimator) pairs, optional
        Further classifiers of series, such as a Pipeline of a representation and a model. Each is
        cloned for five folds, and the clones' mean is weighed with the other members. They get a
        Panel, or an array if X is a plain one. A `random_state` of None is seeded.
    class_weight : dict or "balanced", optional
        A factor on the probability of each class. For a multilabel y, the classes are 0 and 1.
    verbose : bool, default=False
        Whether `fit` shows its progress.
    random_state : int, Generator or RandomState, optional
        Draws the folds and all else that is random. An integer makes the fit repeatable.
    n_jobs : int, optional
        The number of threads. None means one, and -1 all cores.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,) or (n_labels, 2)
        The classes. For a multilabel y, each label has 0 and 1.
    weights_ : dict
        The weight of each "representation: model" and of each extra estimator. They sum to 1.
    representations_ : dict
        The fitted transformers, by name. Shapelets keeps snippets of the training series.
    widest_ : int
        The number of columns of the widest.
    members_ : dict
        The fitted arrays of the models with a weight, by representation. A kernel ridge keeps the
        features of up to 2,000 training series.
    extra_members_ : dict
        For each extra estimator with a weight, a dict whose "estimators" are its fitted clones.
    oof_predictions_ : ndarray of shape (n_rows, n_classes) or (n_rows, n_labels)
        The probabilities of training samples, from members that were fitted without them.
    oof_rows_ : ndarray of shape (n_rows,)
        Their positions in X, in random order. Copies count once, and above 20,000 samples only a
        part is held out.
    class_weight_, offsets_, least_scores_ : ndarray of shape (n_classes,)
        Each class's factor, what calibration adds to its logarithm, and the floor on its score.
    inverse_temperature_ : float
        The power that calibrates the blended probabilities.
    sharpness_ : float
        Another name for `inverse_temperature_`.
    estimators_ : list of length n_labels
        Only for a multilabel y: a binary classifier for each label. These then hold the members and
        the calibration, and `weights_` is the mean of theirs.
    n_channels_in_, n_steps_in_ : int
        The training X's number of channels and greatest length.
    n_features_in_ : int
        Its size along the second axis, if it was a plain array or frame.
    channel_names_in_, feature_names_in_, columns_in_ : sequence
        The names of its channels and, if it was a data frame, of its columns.
    shape_in_, fixed_width_, grid_in_, schema_in_ : object
        Its shape, time grid, categories and covariates, which later input is checked against.

    See Also
    --------
    recommend : A quicker Pipeline, with one representation.
    AutoRegressor : The same method for continuous targets.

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
    """The most accurate regressor here, with prediction intervals and nothing to choose.

    It sees whether X holds records, and how long its series are. It fits the few representations
    that suit them, and weighs their models by their error on held-out series. There is no search.
    It takes any X that the transformers take, from two series up, and y may have several columns.

    Parameters
    ----------
    extra_estimators : list of estimators or of (name, estimator) pairs, optional
        Further regressors of series, such as a Pipeline of a representation and a model. Each is
        cloned for five folds, and the clones' mean is weighed with the other members. They get a
        Panel, or an array if X is a plain one. A `random_state` of None is seeded.
    verbose : bool, default=False
        Whether `fit` shows its progress.
    random_state : int, Generator or RandomState, optional
        Draws the folds and all else that is random. An integer makes the fit repeatable.
    n_jobs : int, optional
        The number of threads. None means one, and -1 all cores.

    Attributes
    ----------
    weights_ : dict
        The weight of each "representation: model" and of each extra estimator. They sum to 1.
    representations_ : dict
        The fitted transformers, by name. Shapelets keeps snippets of the training series.
    widest_ : int
        The number of columns of the widest.
    members_ : dict
        The fitted arrays of the models with a weight, by representation. A kernel ridge keeps the
        features of up to 2,000 training series.
    extra_members_ : dict
        For each extra estimator with a weight, a dict whose "estimators" are its fitted clones.
    oof_predictions_ : ndarray of shape (n_rows,) or (n_rows, n_targets)
        The predictions of training samples, from members that were fitted without them.
    oof_rows_ : ndarray of shape (n_rows,)
        Their positions in X, in random order. Copies count once, and above 20,000 samples only a
        part is held out.
    target_mean_, target_scale_ : ndarray of shape () or (n_targets,)
        The mean and standard deviation of y.
    extrapolation_ : tuple or None
        The linear member that takes over beyond its training range, if any, and that range.
    intervals_ : dict
        What `predict_interval` needs: the model of the residuals' scale, and their quantiles.
    n_channels_in_, n_steps_in_ : int
        The training X's number of channels and greatest length.
    n_features_in_ : int
        Its size along the second axis, if it was a plain array or frame.
    channel_names_in_, feature_names_in_, columns_in_ : sequence
        The names of its channels and, if it was a data frame, of its columns.
    shape_in_, fixed_width_, grid_in_, schema_in_ : object
        Its shape, time grid, categories and covariates, which later input is checked against.

    See Also
    --------
    recommend : A quicker Pipeline, with one representation.
    AutoClassifier : The same method for classes.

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
