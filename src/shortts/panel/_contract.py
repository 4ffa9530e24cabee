"""What an estimator remembers of its training input, and holds later input to."""

from typing import Any

import numpy as np
from sklearn.utils import Tags, check_array, column_or_1d
from sklearn.utils.validation import check_is_fitted

from shortts._estimator import Estimator
from shortts._labels import read_target
from shortts._typing import Array, SeriesLike
from shortts.panel._convert import as_panel
from shortts.panel._panel import Panel
from shortts.panel._read import column_names
from shortts.panel._storage import Padded


def plain_shape(X: SeriesLike, panel: Panel) -> tuple[int, ...] | None:
    """The shape of X if it is a plain array or frame, and None if it is a list or a Panel."""
    if isinstance(X, Panel) or not isinstance(panel._storage, Padded):
        return None
    return tuple(X.shape if hasattr(X, "shape") else np.asarray(X).shape)


def _are_text(names: list[Any] | None) -> bool:
    return set(map(type, names or ())) == {str}


class SeriesEstimator(Estimator):
    """Base class of every estimator whose X is a collection of series.

    Attributes
    ----------
    n_channels_in_ : int
    n_steps_in_ : int
        The length of the longest training series.
    channel_names_in_ : tuple of str or None
    shape_in_ : tuple of int or None
        The shape of the training X, if that was a plain array or frame.
    fixed_width_ : bool
        Whether it was, and had no padding. Plain arrays must then keep that width.
    n_features_in_ : int
        The size of the second axis: steps for 2-D input, and otherwise channels.
    columns_in_ : list or None
        The columns of a training frame.
    feature_names_in_ : ndarray of str
        The same, if all are strings.
    """

    def _as_panel(self, X: SeriesLike) -> Panel:
        try:
            panel = as_panel(X)
            if not len(panel):
                raise ValueError("X is empty: it has 0 series while a minimum of 1 is required.")
        except ValueError as error:
            raise ValueError(f"{type(self).__name__}: {error}") from None
        return panel

    def _read_training(self, X: SeriesLike, y: Any) -> Panel:
        self.__dict__.pop("n_channels_in_", None)  # If this fit fails, no mixed state may predict.
        panel = self._as_panel(X)
        if hasattr(y, "__len__") and len(y) != len(panel):
            raise ValueError(
                f"{type(self).__name__} found inconsistent numbers of samples: X has {len(panel)} "
                f"series and y has {len(y)} labels. If X is a long table, with a row for each id "
                "and time, pass it through shortts.from_long first."
            )
        if not panel.lengths.any():
            raise ValueError(
                f"{type(self).__name__}: X is empty: every value is NaN. Fit on observed values."
            )
        return panel

    def _remember_input(self, X: SeriesLike, panel: Panel) -> None:
        """Call this last in `fit`: it marks the estimator as fitted."""
        shape = plain_shape(X, panel)
        self.n_steps_in_ = int(panel.lengths.max())
        self.channel_names_in_ = panel.channel_names
        self.shape_in_ = shape
        self.fixed_width_ = shape is not None and bool(panel.lengths.min() == shape[-1])
        self.n_features_in_ = shape[1] if shape else panel.n_channels
        self.columns_in_ = column_names(X) if shape else None
        self.__dict__.pop("feature_names_in_", None)
        if _are_text(self.columns_in_):
            self.feature_names_in_ = np.array(self.columns_in_, object)
        self.n_channels_in_ = panel.n_channels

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
        shape = plain_shape(X, panel)
        wrong_width = self.fixed_width_ and shape is not None and shape[-1] != self.n_steps_in_
        if wrong_width or panel.n_channels != self.n_channels_in_:
            raise ValueError(self._shape_message(shape, panel))
        self._check_names("channels", self.channel_names_in_, panel.channel_names)
        fitted = self.columns_in_ or []
        given = (column_names(X) if shape and fitted else None) or []
        # Numbers, such as years, may move on. They may not change places.
        differ = fitted and given and fitted != given
        if differ and (_are_text([*fitted, *given]) or set(fitted) == set(given)):
            self._check_names("columns", fitted, given)
        return panel

    def _check_names(self, kind: str, fitted: Any, given: Any) -> None:
        pairs = zip(fitted or (), given or (), strict=False)
        for expected, found in (pair for pair in pairs if pair[0] != pair[1]):
            raise ValueError(
                f"{type(self).__name__}: The feature names should match those that were passed "
                f"during fit. X has {found!r} where the training data had {expected!r}. "
                f"Give it the same {kind} in the same order."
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
            return f"{message} Pass the same channels as in training."
        return f"{message} If the other length is meant, pass shortts.as_panel(X)."

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = True
        return tags


class SeriesPredictor(SeriesEstimator):
    """Base class of the classifiers and regressors whose X is a collection of series."""

    def _read_target(self, y: Any) -> Array:
        y = check_array(
            read_target(y, type(self).__name__), dtype=None, ensure_2d=False, input_name="y"
        )
        return y if self.__sklearn_tags__().target_tags.multi_output else column_or_1d(y, warn=True)

    def _remember_input(self, X: SeriesLike, panel: Panel) -> None:
        # scikit-learn expects `array.tolist()` to fix a predictor's width as the array does.
        is_table = isinstance(X, list) and set(map(type, X)) == {list} and np.ndim(X[0]) == 1
        if is_table and panel.lengths.min() == panel.lengths.max():
            X = panel.values[:, 0]
            panel = Panel(X)
        super()._remember_input(X, panel)
