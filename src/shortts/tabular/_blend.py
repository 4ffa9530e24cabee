"""The models behind `recommend`, which cope with any table of features."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from shortts._base.estimator import whole_fit
from shortts._base.tables import TableEstimator, refuse_infinity
from shortts._base.weights import paired_groups
from shortts._options import check_choices
from shortts._runtime.batches import BLOCK_SIZE, for_each_row, spans
from shortts._typing import Array, Seed
from shortts.panel import ScoresPairs
from shortts.tabular._ensemble import Ensemble
from shortts.tabular._ensemble_regressor import EnsembleRegressor
from shortts.tabular._members import MEMBERS
from shortts.tabular._migrations import upgrade_members
from shortts.tabular._multilabel import MultilabelEnsembleClassifier
from shortts.tabular._problem import State
from shortts.tabular._repeats import fingerprints


class Blend(Ensemble, TableEstimator):
    def __init__(
        self,
        *,
        members: Sequence[str] | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.members = members
        self.random_state = random_state
        self.n_jobs = n_jobs

    @whole_fit
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the members, and weigh them by their out-of-fold predictions.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The features, with NaN for a missing value. It may be a Dask array.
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
        groups = paired_groups(X, y, sample_weight, groups)
        members = None if self.members is None else check_choices("members", self.members, MEMBERS)
        X, y = self._read_training(X, y)
        problem = self._make_problem(for_each_row(fingerprints, X), y, sample_weight, groups)
        self._fit_members([("", X, members)], y[problem.rows], problem)
        return self

    def _predict_chunk(self, predict: Callable[[Array], Array], X: Any) -> Array:
        def in_blocks(table: Array) -> Array:
            refuse_infinity(table)
            parts = spans(len(table), table.shape[1], BLOCK_SIZE // 4)
            return np.concatenate([predict(table[rows]) for rows in parts])

        return super()._predict_chunk(in_blocks, X)

    def _table(self, name: str, X: Array) -> Array:
        return X

    def _keep(self, members: dict[str, State], others: dict[str, State]) -> None:
        self.members_ = members[""]

    def _kept(self) -> dict[str, State]:
        return {"": self.members_}

    def _upgrade(self, version: int) -> None:
        super()._upgrade(version)
        self.members = None
        upgrade_members(getattr(self, "members_", {}), version)


class BlendClassifier(ScoresPairs, MultilabelEnsembleClassifier, Blend):
    """A classifier for any table of features, from 20 rows to millions.

    It fits the few models that suit the table's shape, and weighs them by their error on held-out
    rows. Up to 4,000 columns those are extra trees, gradient boosting, a kernel ridge and a linear
    ridge. A wider table gets a linear ridge and extra trees. The columns may have any units,
    outliers and missing values. y may be multilabel.

    Parameters
    ----------
    members : sequence of str, optional
        The models to blend, among "trees", "laplacian", "gaussian", "boosting", "shallow boosting",
        "deep boosting", "gain kernel", "linear", "trend" and "ridge". The default suits the table's
        width. Those that cannot take the data are left out, and the default ones step in if that
        leaves too few.
    class_weight : dict or "balanced", optional
        A factor on the probability of each class. For a multilabel y, the classes are 0 and 1.
    random_state : int, Generator or RandomState, optional
        Draws the folds and all else that is random. An integer makes the fit repeatable.
    n_jobs : int, optional
        The number of threads. None means one, and -1 all cores.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,) or (n_labels, 2)
        The classes. For a multilabel y, each label has 0 and 1.
    weights_ : dict
        The weight of each member. They sum to 1.
    members_ : dict
        The fitted arrays of those with a weight. A kernel ridge keeps up to 2,000 training rows.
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
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X was a data frame with text for names.

    See Also
    --------
    recommend : A Pipeline of a representation and this model.
    AutoClassifier : The same method, over several representations of series.
    BlendRegressor : The same method for continuous targets.

    Examples
    --------
    >>> from shortts import BlendClassifier
    >>> X, y = [[0], [1], [2], [7], [8], [9]], ["low"] * 3 + ["high"] * 3
    >>> BlendClassifier(random_state=0).fit(X, y).predict([[3], [6]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self,
        *,
        members: Sequence[str] | None = None,
        class_weight: Any = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(members=members, random_state=random_state, n_jobs=n_jobs)
        self.class_weight = class_weight


class BlendRegressor(ScoresPairs, EnsembleRegressor, Blend):
    """A regressor for any table of features, with prediction intervals.

    It fits the few models that suit the table's shape, and weighs them by their error on held-out
    rows. Up to 4,000 columns those are extra trees, gradient boosting, two kernel ridges, a linear
    ridge and a linear trend. A wider table gets the trees and the linear models. The columns may
    have any units, outliers and missing values. y may have several columns.

    Parameters
    ----------
    members : sequence of str, optional
        The models to blend, among "trees", "laplacian", "gaussian", "boosting", "shallow boosting",
        "deep boosting", "gain kernel", "linear", "trend" and "ridge". The default suits the table's
        width. Those that cannot take the data are left out, and the default ones step in if that
        leaves too few.
    random_state : int, Generator or RandomState, optional
        Draws the folds and all else that is random. An integer makes the fit repeatable.
    n_jobs : int, optional
        The number of threads. None means one, and -1 all cores.

    Attributes
    ----------
    weights_ : dict
        The weight of each member. They sum to 1.
    members_ : dict
        The fitted arrays of those with a weight. A kernel ridge keeps up to 2,000 training rows.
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
    n_features_in_ : int
        The number of columns in training.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X was a data frame with text for names.

    See Also
    --------
    recommend : A Pipeline of a representation and this model.
    AutoRegressor : The same method, over several representations of series.
    BlendClassifier : The same method for classes.

    Examples
    --------
    >>> from shortts import BlendRegressor
    >>> BlendRegressor().fit([[0], [1], [2], [3]], [0, 2, 4, 6]).predict([[10]]).round()
    array([20.])
    """
