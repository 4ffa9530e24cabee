"""Models that learn from the windows of each series, and pool their predictions."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, RegressorMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets

from shortts._base.estimator import as_fitted, whole_fit
from shortts._base.moments import channel_moments
from shortts._base.schema import covariate_table, one_hot
from shortts._base.series import SeriesEstimator, SeriesPredictor, reads_series
from shortts._base.targets import encode_classes, read_continuous
from shortts._base.weights import class_weights, read_weights, weight_option
from shortts._options import check_flag
from shortts._runtime.memory import allocate
from shortts._typing import Array, SeriesLike
from shortts.panel import Block, Panel, ScoresPairs, check_pairs, ranks, with_groups
from shortts.windows._windower import check_length_and_stride

# Prediction holds this many windows at a time, as the model may make thousands of features of each.
_BATCH_WINDOWS = 4096
_BATCH_VALUES = 2**22


def _parts(estimator: Any) -> list[Any]:
    """The estimator and all that are nested in it, without the Pipelines that only hold them."""
    nested = [estimator, *estimator.get_params().values()]
    return [x for x in nested if isinstance(x, BaseEstimator) and not isinstance(x, Pipeline)]


class _Windowed(MetaEstimatorMixin, SeriesPredictor):
    def __init__(
        self, estimator: Any, length: int, *, stride: int | None = None, flatten: bool | None = None
    ) -> None:
        self.estimator = estimator
        self.length = length
        self.stride = stride
        self.flatten = flatten

    @whole_fit
    def fit(self, X: SeriesLike, y: Any, sample_weight: Any = None) -> Self:
        """Fit the estimator on all windows of X, each with the target and weight of its series.

        Parameters
        ----------
        X : array-like of shape (n_series, n_channels, n_steps), or Panel
            The series, in any form that `as_panel` accepts.
        y : array-like of shape (n_series,) or (n_series, n_targets)
            The target of each series. Several work for a regressor that takes them.
        sample_weight : array-like of shape (n_series,), optional
            The weight of each series. The estimator's own `fit` must take weights.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        length, self.stride_ = check_length_and_stride(self.length, self.stride)
        panel, y = self._read_training(X, y), self._read_target(y)
        check_pairs(panel, sample_weight=sample_weight)
        estimator = clone(self.estimator)
        weights = self._read_weights(y, sample_weight)
        if weights is not None:
            panel, y, weights = panel[weights > 0], y[weights > 0], weights[weights > 0]
        self._choose_window_format(estimator)
        given, panel = panel, one_hot(self.schema_in_, panel)
        self.length_ = min(length, int(panel.lengths.max()))
        self.channel_mean_ = channel_moments(panel)[0]

        counts = self._count_windows(panel.lengths)
        windows = allocate(
            (counts.sum(), panel.n_channels, self.length_),
            np.float64,
            what=f"The windows of {type(self).__name__}",
            remedy="Use a longer stride.",
        )
        done = 0
        for block in panel.blocks():
            views, rows, starts = self._locate(block)
            windows[done : done + len(rows)] = views[rows, :, starts]
            done += len(rows)
        options = weight_option(estimator, None if weights is None else weights.repeat(counts))
        owners = np.repeat(np.arange(len(panel)), counts)
        groups = owners if panel.groups is None else panel.groups[owners]
        windows = self._shaped(windows, panel, owners, groups)
        self.estimator_ = estimator.fit(windows, y[owners], **options)
        self._remember_input(given)
        return self

    def _read_weights(self, y: Array, sample_weight: Any) -> Array | None:
        return None if sample_weight is None else read_weights(sample_weight, len(y))

    def _choose_window_format(self, estimator: Any) -> None:
        """Settle the form in which the estimator gets its windows."""
        parts = _parts(estimator)
        takes_series = any(isinstance(part, SeriesEstimator) for part in parts)
        imputes = any(hasattr(part, "missing_values") for part in parts)
        takes_nan = all(get_tags(part).input_tags.allow_nan for part in parts)
        self.keeps_gaps_ = takes_series or imputes or takes_nan
        self.flatten_ = (
            not takes_series if self.flatten is None else check_flag("flatten", self.flatten)
        )

    def _count_windows(self, lengths: Array) -> Array:
        return 1 - np.minimum(self.length_ - lengths, 0) // self.stride_

    def _locate(self, block: Block) -> tuple[Array, Array, Array]:
        """A view of every possible window, and the row and start of each that is used."""
        if not self.keeps_gaps_:
            block = block.interpolated(self.channel_mean_)
        values, lengths = block.values, block.lengths
        if lengths.min() < self.length_:
            steps = np.arange(max(self.length_, values.shape[2]))
            last = np.maximum(lengths - 1, 0)[:, None, None]
            values = np.take_along_axis(values, np.minimum(steps, last), axis=2)
            if self.keeps_gaps_:
                values = np.where(steps > last, np.nan, values)
        counts = self._count_windows(lengths)
        rows = np.repeat(np.arange(len(counts)), counts)
        last_starts = np.maximum(lengths - self.length_, 0)
        starts = np.minimum(self.stride_ * ranks(counts), last_starts[rows])
        return sliding_window_view(values, self.length_, axis=2), rows, starts

    def _shaped(
        self, windows: Array, panel: Panel, owners: Array, groups: Array | None = None
    ) -> Any:
        """The windows with their series' covariates and, for the folds inside a model, groups."""
        if self.flatten_:
            table = windows.reshape(len(windows), -1)
            if self.schema_in_ and self.schema_in_["covariates"]:
                covariates = covariate_table(self.schema_in_, panel, keeps_gaps=self.keeps_gaps_)
                table = np.hstack([table, covariates[owners]])
            return with_groups(table, groups)
        if panel._covariates and reads_series(self.estimator):
            return Panel(windows, ids=groups)._with(covariates=panel._covariates.take(owners))
        return with_groups(windows, groups)

    @as_fitted
    def _pool(self, X: SeriesLike, predict: Callable[[Any, Array], Array]) -> Array:
        """For each series, the mean over its windows of `predict(estimator, windows)`."""
        panel = one_hot(self.schema_in_, self._read(X))
        batch = np.clip(_BATCH_VALUES // (panel.n_channels * self.length_), 1, _BATCH_WINDOWS)
        means = []
        for block in panel.blocks():
            views, rows, starts = self._locate(block)
            parts = []
            for first in range(0, len(rows), batch):
                part = slice(first, first + batch)
                windows, owners = views[rows[part], :, starts[part]], block.rows.start + rows[part]
                parts.append(predict(self.estimator_, self._shaped(windows, panel, owners)))
            scores = np.concatenate(parts, dtype=float)
            counts = np.bincount(rows)
            means.append((np.add.reduceat(scores, np.cumsum(counts) - counts).T / counts).T)
        return np.concatenate(means)


class WindowedClassifier(ScoresPairs, ClassifierMixin, _Windowed):
    """Classify each series by pooling a classifier's predictions for its windows.

    Windows are cut inside `fit`, after cross-validation has split the series, so `length` and
    `stride` can be searched without leakage. The windows' probabilities are averaged. Where the
    classifier has none, its decision scores are, and otherwise its votes. Each window comes with
    the covariates of its series.

    Any lengths from 1 work. A last window is moved back to end with its series, and a series
    shorter than `length` gives one padded window. Gaps and padding are NaN if the estimator takes
    series or NaN, or holds an imputer. Otherwise gaps are interpolated, and padding repeats the
    last step.

    Parameters
    ----------
    estimator : classifier
        Any classifier or Pipeline. It is cloned.
    length : int
        The number of steps in a window, at most those of the longest training series.
    stride : int, optional
        The number of steps from one start to the next. The default is `length`.
    flatten : bool, optional
        Whether the estimator gets a table, channel by channel, or (windows, channels, length).
        The default is a table unless it holds a shortts estimator that takes series.
    class_weight : dict or "balanced", optional
        A factor on the weight of each class's series.

    Attributes
    ----------
    estimator_ : classifier
        The clone that was fitted on the windows.
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    length_, stride_ : int
        The length and stride in use.
    flatten_, keeps_gaps_ : bool
        Whether the estimator gets its windows as a table, and whether they may hold NaN.
    channel_mean_ : ndarray of shape (n_channels,)
        The training means, which stand in for a channel with no observed value.
    n_channels_in_, n_steps_in_, n_features_in_ : int
        The training X's number of channels, greatest length, and size along its second axis.
    channel_names_in_, feature_names_in_, columns_in_ : sequence
        The names of its channels and, if it was a data frame, of its columns.
    shape_in_, fixed_width_, grid_in_, schema_in_ : object
        Its shape, time grid, categories and covariates, which later input is checked against.

    See Also
    --------
    WindowedRegressor : The same for a numeric target.
    Windower : For one long recording with a label at each step.

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from shortts import WindowedClassifier
    >>> series, labels = [[1, 2, 3, 4, 5], [5, 4, 3, 2]], ["up", "down"]
    >>> model = WindowedClassifier(LogisticRegression(), 2, stride=1).fit(series, labels)
    >>> model.predict([[4, 3, 2], [1, 3, 4, 6]]).tolist()
    ['down', 'up']
    """

    def __init__(
        self,
        estimator: Any,
        length: int,
        *,
        stride: int | None = None,
        flatten: bool | None = None,
        class_weight: Any = None,
    ) -> None:
        super().__init__(estimator, length, stride=stride, flatten=flatten)
        self.class_weight = class_weight

    def _upgrade(self, version: int) -> None:
        super()._upgrade(version)
        self.__dict__.setdefault("class_weight", None)

    def _read_target(self, y: Any) -> Array:
        y = super()._read_target(y)
        check_classification_targets(y)
        return y

    def _read_weights(self, y: Array, sample_weight: Any) -> Array | None:
        if self.class_weight is None:
            return super()._read_weights(y, sample_weight)
        weights = read_weights(sample_weight, len(y))
        classes, labels = encode_classes(y)
        return weights * class_weights(self.class_weight, classes, labels, weights)[labels]

    @property
    def classes_(self) -> Array:
        return self.estimator_.classes_

    def _pools_scores(self) -> bool:
        estimator = getattr(self, "estimator_", self.estimator)
        if hasattr(estimator, "predict_proba") or not hasattr(estimator, "decision_function"):
            return False
        # One-against-one scores belong to pairs of classes.
        return all(getattr(x, "decision_function_shape", "") != "ovo" for x in _parts(estimator))

    @available_if(lambda self: not self._pools_scores())
    def predict_proba(self, X: SeriesLike) -> Array:
        """Predict the class probabilities of each series.

        Parameters
        ----------
        X : array-like of shape (n_series, n_channels, n_steps), or Panel
            The series, in any form that `as_panel` accepts.

        Returns
        -------
        probabilities : ndarray of shape (n_series, n_classes)
            The mean over each series' windows, or else their shares of the votes, in the order of
            `classes_`.
        """
        return self._pool(X, _probabilities)

    @available_if(_pools_scores)
    def decision_function(self, X: SeriesLike) -> Array:
        """Compute the decision scores of each series, for a classifier without probabilities.

        Parameters
        ----------
        X : array-like of shape (n_series, n_channels, n_steps), or Panel
            The series, in any form that `as_panel` accepts.

        Returns
        -------
        scores : ndarray of shape (n_series,) or (n_series, n_classes)
            The mean over each series' windows. With two classes, it is the score of the second.
        """
        return self._pool(X, lambda estimator, windows: estimator.decision_function(windows))

    def predict(self, X: SeriesLike) -> Array:
        """Predict the class of each series.

        Parameters
        ----------
        X : array-like of shape (n_series, n_channels, n_steps), or Panel
            The series, in any form that `as_panel` accepts.

        Returns
        -------
        labels : ndarray of shape (n_series,)
            The class with the highest mean probability or score.
        """
        scores = self.decision_function(X) if self._pools_scores() else self.predict_proba(X)
        best = scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0).astype(int)
        return self.classes_[best]


def _probabilities(classifier: Any, windows: Array) -> Array:
    if hasattr(classifier, "predict_proba"):
        return classifier.predict_proba(windows)
    return classifier.predict(windows)[:, None] == classifier.classes_


class WindowedRegressor(ScoresPairs, RegressorMixin, _Windowed):
    """Predict a number for each series, as the mean of a regressor's predictions for its windows.

    Lengths, gaps, covariates and windows are treated as in `WindowedClassifier`. Several targets
    work if the regressor takes them.

    Parameters
    ----------
    estimator : regressor
        Any regressor or Pipeline. It is cloned.
    length : int
        The number of steps in a window, at most those of the longest training series.
    stride : int, optional
        The number of steps from one start to the next. The default is `length`.
    flatten : bool, optional
        Whether the estimator gets a table, channel by channel, or (windows, channels, length). The
        default is a table unless it holds a shortts estimator that takes series.

    Attributes
    ----------
    estimator_ : regressor
        The clone that was fitted on the windows.
    length_, stride_ : int
        The length and stride in use.
    flatten_, keeps_gaps_ : bool
        Whether the estimator gets its windows as a table, and whether they may hold NaN.
    channel_mean_ : ndarray of shape (n_channels,)
        The training means, which stand in for a channel with no observed value.
    n_channels_in_, n_steps_in_, n_features_in_ : int
        The training X's number of channels, greatest length, and size along its second axis.
    channel_names_in_, feature_names_in_, columns_in_ : sequence
        The names of its channels and, if it was a data frame, of its columns.
    shape_in_, fixed_width_, grid_in_, schema_in_ : object
        Its shape, time grid, categories and covariates, which later input is checked against.

    See Also
    --------
    WindowedClassifier : The same for classes.
    Windower : For one long recording with a target at each step.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> from shortts import WindowedRegressor
    >>> series, slopes = [[0, 1, 2, 3, 4], [1, 4, 7, 10]], [1, 3]
    >>> model = WindowedRegressor(LinearRegression(), 2, stride=1).fit(series, slopes)
    >>> model.predict([[5, 7, 9]]).round(6)
    array([2.])
    """

    def _read_target(self, y: Any) -> Array:
        return read_continuous(super()._read_target(y))

    def predict(self, X: SeriesLike) -> Array:
        """Predict the target of each series.

        Parameters
        ----------
        X : array-like of shape (n_series, n_channels, n_steps), or Panel
            The series, in any form that `as_panel` accepts.

        Returns
        -------
        predictions : ndarray of shape (n_series,) or (n_series, n_targets)
            The mean over each series' windows.
        """
        return self._pool(X, lambda estimator, windows: estimator.predict(windows))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # scikit-learn's yardstick depends on one column, and pooling forgets where a window lay.
        tags.regressor_tags.poor_score = True
        tags.target_tags.multi_output = get_tags(self.estimator).target_tags.multi_output
        return tags
