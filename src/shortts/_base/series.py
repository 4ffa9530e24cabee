"""What an estimator remembers of its training input, and holds later input to."""

from typing import Any, ClassVar

import numpy as np
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.validation import check_is_fitted

from shortts._base.estimator import Estimator
from shortts._base.grid import check_on_grid, shared_grid
from shortts._base.schema import MAX_LEVELS, Schema, learn_schema
from shortts._base.targets import read_target
from shortts._runtime.batches import is_dask
from shortts._typing import Array, SeriesLike
from shortts.panel import (
    Panel,
    check_pairs,
    column_names,
    have_moved_on,
    read_series,
    refuse_target_column,
    stem,
)


def _are_text(names: list[Any] | None) -> bool:
    return set(map(type, names or ())) == {str}


class SeriesEstimator(Estimator):
    """Base class of every estimator whose X is a collection of series.

    Attributes
    ----------
    n_channels_in_ : int
        The number of channels, in which a categorical one counts once.
    n_steps_in_ : int
        The length of the longest training series.
    n_features_in_ : int
        The size of the second axis: steps for 2-D input, and otherwise channels.
    channel_names_in_ : tuple of str or None
        The names of the channels, if they had any.
    columns_in_ : list or None
        The columns of a training data frame.
    feature_names_in_ : ndarray of str
        The same, defined only if all are strings.
    shape_in_ : tuple of int or None
        The shape of the training X, if that was a plain array or data frame.
    fixed_width_ : bool
        Whether it was one and had no padding. Plain arrays must then keep that width.
    grid_in_ : ndarray or None
        The time of each step, if the training series shared them.
    schema_in_ : dict or None
        The frequent levels of categorical channels, the covariates, and how the table was read.
    """

    schema_in_: Schema | None = None
    _max_levels: ClassVar[int] = MAX_LEVELS

    def _as_panel(self, X: SeriesLike) -> Panel:
        return read_series(X, type(self).__name__)

    def _read_training(self, X: SeriesLike, y: Any) -> Panel:
        panel = self._as_panel(X)
        if hasattr(y, "__len__") and len(y) != len(panel):
            raise ValueError(
                f"{type(self).__name__} found inconsistent numbers of samples: X has {len(panel)} "
                f"series and y has {len(y)} labels. If X is a long table, with a row for each id "
                "and time, pass it through shortts.from_long first."
            )
        check_pairs(panel, y=y)
        refuse_target_column(panel._source.container, y)
        if not panel.lengths.any():
            raise ValueError(
                f"{type(self).__name__}: X is empty: every value is NaN. Fit on observed values."
            )
        self.schema_in_ = learn_schema(panel, self._max_levels)
        return panel

    def _remember_input(self, panel: Panel) -> None:
        """Call this last in `fit`: it marks the estimator as fitted."""
        shape, X = panel._source
        self.n_steps_in_ = int(panel.lengths.max())
        self.channel_names_in_ = panel.channel_names
        self.shape_in_, self.grid_in_ = shape, shared_grid(panel)
        self.fixed_width_ = shape is not None and bool(panel.lengths.min() == shape[-1])
        self.n_features_in_ = shape[1] if shape else panel.n_channels
        self.columns_in_ = column_names(X) if shape else None
        if _are_text(self.columns_in_):
            self.feature_names_in_ = np.array(self.columns_in_, object)
        self.n_channels_in_ = panel.n_channels

    def _upgrade(self, version: int) -> None:
        super()._upgrade(version)
        if version < 2 and self.__sklearn_is_fitted__():
            self.grid_in_ = None

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "n_channels_in_")

    def _check_fitted(self) -> None:
        # scikit-learn's own check takes as long as transforming a short series.
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)

    def _read(self, X: SeriesLike) -> Panel:
        """X as a Panel, if it is like the training input."""
        self._check_fitted()
        panel = self._as_panel(X)
        shape, X = panel._source
        wrong_width = self.fixed_width_ and shape is not None and shape[-1] != self.n_steps_in_
        if wrong_width or panel.n_channels != self.n_channels_in_:
            raise ValueError(self._shape_message(shape, panel))
        remedy = "Give it the same channels in the same order, as from_long(..., like=model) does."
        self._check_names(self.channel_names_in_, panel.channel_names, remedy)
        if shape and self.columns_in_ and (given := column_names(X)):
            self._check_columns(self.columns_in_, given)
        check_on_grid(self.grid_in_, panel, type(self).__name__)
        return panel

    def _check_columns(self, fitted: list[Any], given: list[Any]) -> None:
        # Steps, such as months, may move on. They may not change places.
        if fitted == given or have_moved_on(fitted, given):
            return
        if _are_text([*fitted, *given]) or set(fitted) == set(given):
            self._check_names(fitted, given, "Give it the same columns in the same order.")
        # A longer series may bring more columns, but only more of the same.
        stems = set(map(stem, fitted))
        for name in given[len(fitted) :]:
            if isinstance(name, str) and stem(name) not in stems:
                raise ValueError(
                    f"{type(self).__name__}: X has the column {name!r}, which the training data "
                    "lacked. Drop it. If it is a further step, pass shortts.as_panel(X)."
                )

    def _check_names(self, fitted: Any, given: Any, remedy: str) -> None:
        pairs = zip(fitted or (), given or (), strict=False)
        for expected, found in (pair for pair in pairs if pair[0] != pair[1]):
            raise ValueError(
                f"{type(self).__name__}: The feature names should match those that were passed "
                f"during fit. X has {found!r} where the training data had {expected!r}. {remedy}"
            )

    def _shape_message(self, shape: tuple[int, ...] | None, panel: Panel) -> str:
        name = type(self).__name__
        fitted, given = (self.n_channels_in_, self.n_steps_in_), panel.shape[1:]
        origin = f"X of shape {self.shape_in_}, with " if self.shape_in_ else ""
        message = (
            f"{name} was fitted on {origin}(channels, steps) = {fitted}, but this X has shape "
            f"{shape or panel.shape}, with {given}."
        )
        if shape and self.shape_in_ and len(shape) == len(self.shape_in_) == 2:
            message += (
                f" X has {shape[1]} features, but {name} is expecting {self.n_features_in_} "
                "features as input."
            )
        if given[1] == fitted[0] != given[0] and (given[0] == fitted[1] or not self.fixed_width_):
            return f"{message} The axes look swapped: use shortts.as_panel(X, layout='NTC')."
        if given[0] != fitted[0]:
            known, found = self.channel_names_in_, panel.channel_names
            names = f": {list(known)}, not {list(found)}" if known and found else ""
            remedy = " from_long(..., like=model) does so." if self.schema_in_ else ""
            return f"{message} Pass the same channels as in training{names}.{remedy}"
        return f"{message} If the other length is meant, pass shortts.as_panel(X)."

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = True
        return tags


class SeriesPredictor(SeriesEstimator):
    """Base class of the classifiers and regressors whose X is a collection of series."""

    def _read_target(self, y: Any) -> Array:
        y = read_target(y, type(self).__name__)
        y = check_array(y, dtype=None, ensure_2d=False, input_name="y")
        return y if self.__sklearn_tags__().target_tags.multi_output else column_or_1d(y, warn=True)

    def _remember_input(self, panel: Panel) -> None:
        X = panel._source.container
        # scikit-learn expects `array.tolist()` to fix a predictor's width as the array does.
        is_table = isinstance(X, list) and set(map(type, X)) == {list} and np.ndim(X[0]) == 1
        if is_table and panel.lengths.min() == panel.lengths.max():
            panel = self._as_panel(panel.values[:, 0])
        super()._remember_input(panel)


def reads_series(step: Any) -> bool:
    """Whether a Panel serves this estimator as well as the X that it was read from."""
    if isinstance(step, Pipeline):
        return reads_series(step.steps[0][1])
    if isinstance(step, FeatureUnion):
        return all(part == "drop" or reads_series(part) for _, part in step.transformer_list)
    return isinstance(step, SeriesEstimator)


def read_once(step: Any, X: SeriesLike) -> SeriesLike:
    """X as a Panel if that spares the parts of `step` from each reading it."""
    return read_series(X, type(step).__name__) if reads_series(step) and not is_dask(X) else X


def transform_with(step: Any, X: Any) -> Any:
    """`step.transform(X)`, less a Pipeline's own checks, which take longer than a short series."""
    if type(step) is Pipeline:
        for _, inner in step.steps:
            X = transform_with(inner, X)
        return X
    return X if step in (None, "passthrough") else step.transform(X)
