"""One long recording, cut into windows."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from shortts._base.estimator import Estimator, as_fitted, whole_fit
from shortts._base.names import channel_labels, check_input_features
from shortts._base.tables import refuse_infinity
from shortts._options import check_choice, check_flag, check_integer
from shortts._typing import Array
from shortts.panel import check_pairs, is_pandas, with_groups
from shortts.windows import _steps
from shortts.windows._recording import (
    read_numbers,
    read_recording,
    refuse_column_names,
    take_windows,
    variable_names,
)
from shortts.windows._split import Windows
from shortts.windows._timeline import read_timeline

_PLACE = "variable {1} at step {0}"


def check_length_and_stride(length: Any, stride: Any) -> tuple[int, int]:
    length = check_integer("length", length, 1)
    return length, length if stride is None else check_integer("stride", stride, 1)


class _WrapsOutput(TransformerMixin, Estimator):
    """scikit-learn wraps the method defined here to give the frame that `set_output` asks for."""

    def transform(self, X: Array) -> Any:
        return X


class _CutsWindows:
    """That wrapping would give the windows the index of the steps, so it never sees the steps."""

    @as_fitted
    def transform(self: Any, X: Any) -> Any:
        """Cut a recording into windows.

        Parameters
        ----------
        X : array-like of shape (n_steps, n_variables)
            The recording, with time down the rows.

        Returns
        -------
        windows : ndarray of shape (n_windows, n_variables * length)
            With ``flatten=False``, the shape is (n_windows, n_variables, length).
        """
        check_is_fitted(self)
        recording = read_recording(X)
        refuse_infinity(recording, _PLACE)
        self._check_variables(X, recording)
        return self._windows(X, recording)

    def fit_transform(self: Any, X: Any, y: Any = None) -> Any:
        """Note the variables of a recording, and cut it into windows.

        Parameters
        ----------
        X : array-like of shape (n_steps, n_variables)
            The recording, with time down the rows.
        y : array-like of shape (n_windows,), optional
            Only its length is checked. For a label at each step, use `cut`.

        Returns
        -------
        windows : ndarray of shape (n_windows, n_variables * length)
            With ``flatten=False``, the shape is (n_windows, n_variables, length).
        """
        recording = self._fit(X)
        windows = self._windows(X, recording)
        if y is not None and (n_labels := len(np.asarray(y))) != len(windows):
            raise ValueError(
                f"Windower turns {len(recording)} steps into {len(windows)} windows, but a "
                f"Pipeline passes the {n_labels} labels in y on unchanged. For one recording with "
                "a label at each step, use Windower.cut(X, y) before the Pipeline. For many series "
                "with a label each, use shortts.WindowedClassifier or shortts.WindowedRegressor."
            )
        return windows


class Windower(_CutsWindows, _WrapsOutput):
    """Cut one recording, with time down its rows, into windows of equal length.

    N steps give ``(N - length) // stride + 1`` windows: a partial last window is dropped, and
    fewer than `length` steps give none. Values keep their type, and gaps stay NaN. Windows that
    can be a view of X are one, and are read-only: copy them to write to them.

    The index of a pandas X gives the times, and in further levels the ids. Time must rise, and
    cutting starts afresh with each id and after each hole in time.

    Parameters
    ----------
    length : int
        The number of steps in a window.
    stride : int, optional
        The number of steps from one start to the next. The default is `length`, for no overlap.
    flatten : bool, default=True
        True gives a table with all steps of the first variable, then all of the second, and so
        on. False gives (windows, variables, length), which the other transformers take, and
        which `set_output` leaves as it is. A frame's columns then name the channels.
    span_holes : bool, default=False
        Whether a window may span a hole in the times. Month ends and business days have none.

    Attributes
    ----------
    n_features_in_ : int
        The number of variables.
    feature_names_in_ : ndarray of str
        The columns of a training data frame, if all are strings.
    n_runs_ : int
        The number of parts that holes in time and changes of id divide the training recording into.

    See Also
    --------
    WindowedClassifier : For many series with one class each.
    WindowedRegressor : For many series with one number each.
    select_windows : Chooses a few windows that stand for all.

    Examples
    --------
    >>> from shortts import Windower
    >>> X = [[1, 10], [2, 20], [3, 30], [4, 40], [5, 50]]
    >>> windower = Windower(2)
    >>> windower.fit_transform(X)
    array([[ 1,  2, 10, 20],
           [ 3,  4, 30, 40]])
    >>> windower.starts(X)
    array([0, 2])
    """

    n_runs_ = 1

    def __init__(
        self,
        length: int,
        *,
        stride: int | None = None,
        flatten: bool = True,
        span_holes: bool = False,
    ) -> None:
        self.length = length
        self.stride = stride
        self.flatten = flatten
        self.span_holes = span_holes

    def _upgrade(self, version: int) -> None:
        self.span_holes = True

    def _options(self) -> tuple[int, int, bool]:
        length, stride = check_length_and_stride(self.length, self.stride)
        check_flag("span_holes", self.span_holes)
        return length, stride, check_flag("flatten", self.flatten)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Note the variables of a recording.

        Parameters
        ----------
        X : array-like of shape (n_steps, n_variables)
            The recording, with time down the rows.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        self._fit(X)
        return self

    @whole_fit
    def _fit(self, X: Any) -> Array:
        self._options()
        recording = read_recording(X)
        if not len(recording):
            raise ValueError("Windower's X is empty: it has 0 steps, and fit needs at least 1.")
        refuse_infinity(recording, _PLACE)
        validate_data(self, X, skip_check_array=True)
        self.n_features_in_ = recording.shape[1]
        if is_pandas(X):
            timeline = read_timeline(X, len(recording), None, None, self.span_holes)
            self.n_runs_ = len(timeline.edges) - 1
        return recording

    def _check_variables(self, X: Any, recording: Array) -> None:
        if isinstance(X, np.ndarray | list) and recording.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {recording.shape[1]} features, but Windower is expecting "
                f"{self.n_features_in_} features as input: it was fitted on shape (steps, "
                f"{self.n_features_in_}), and got {recording.shape}. Pass the same variables, "
                "with time down the rows."
            )
        # That check of the names takes as long as cutting a short recording.
        if not isinstance(X, np.ndarray) or hasattr(self, "feature_names_in_"):
            validate_data(self, X, skip_check_array=True, reset=False)

    def _starts(self, X: Any, n_steps: int) -> range | Array:
        length, stride, _ = self._options()
        if not is_pandas(X):
            return range(0, n_steps - length + 1, stride)
        timeline = read_timeline(X, n_steps, None, None, self.span_holes)
        return _steps.window_starts(timeline, length, stride)

    def _windows(self, X: Any, recording: Array) -> Any:
        length, _, flatten = self._options()
        starts = self._starts(X, len(recording))
        windows = take_windows(recording, starts, length, flatten)
        if not flatten:
            return with_groups(windows, None, variable_names(X))
        table = _WrapsOutput.transform(self, windows)
        if is_pandas(table):
            table = table if windows.flags.writeable else table.copy()
            starts = np.asarray(starts)
            table.index = X.index[starts] if is_pandas(X) else starts
        return table

    def starts(self, X: Any) -> Array:
        """Find the first step of each window. This needs no fit.

        Parameters
        ----------
        X : array-like of shape (n_steps, n_variables), or int
            The recording, or its number of steps.

        Returns
        -------
        starts : ndarray of int of shape (n_windows,)
            Row positions in X, one for each window that `transform` gives.
        """
        n_steps = check_integer("The steps", X, 0) if isinstance(X, Integral) else len(X)
        starts = self._starts(X, n_steps)
        if isinstance(starts, range):
            return np.arange(starts.start, starts.stop, starts.step)
        return starts

    def cut(
        self,
        X: Any,
        y: Any = None,
        *,
        groups: Any = None,
        times: Any = None,
        invalid: Any = None,
        label: str = "last",
        horizon: int = 0,
    ) -> Windows:
        """Cut a recording into windows with their labels, starts and groups. This needs no fit.

        Parameters
        ----------
        X : array-like of shape (n_steps, n_variables) or (n_steps,)
            The recording, with time down the rows.
        y : array-like of shape (n_steps,) or (n_steps, n_targets), optional
            A label for each step.
        groups : array-like of shape (n_steps,), optional
            A group for each step. Each run of consecutive steps of one group is cut on its own.
        times : array-like of shape (n_steps,), optional
            The time of each step. This and `groups` default to the index of a pandas X.
        invalid : array-like of bool of shape (n_steps,) or (n_steps, n_variables), optional
            A window is dropped if it or its label touches a step that is True here. The other
            windows keep their starts.
        label : {"last", "majority"}, default="last"
            A window takes the label of its last step, or its most frequent one. A tie goes to
            the label that was seen latest.
        horizon : int, default=0
            Take the label so many steps after the window's last step, for forecasting.

        Returns
        -------
        windows : Windows
            The windows as ``X``, with their labels ``y``, their places and a `chronological_split`.

        Examples
        --------
        >>> from shortts import Windower
        >>> sales = [1, 2, 3, 4, 50, 60]
        >>> windows = Windower(2, stride=1).cut(sales, sales, groups=list("aaaabb"), horizon=1)
        >>> windows.X.tolist(), windows.y.tolist()
        ([[1, 2], [2, 3]], [3, 4])
        >>> windows.empty_groups
        ['b']
        """
        length, stride, flatten = self._options()
        by_majority = check_choice("label", label, ("last", "majority")) == "majority"
        span = length + check_integer("horizon", horizon, 0)
        if by_majority and horizon:
            raise ValueError("horizon takes the label of one step. Leave out label='majority'.")
        if y is None and (by_majority or horizon):
            raise ValueError("label and horizon choose among the labels of the steps. Pass y.")
        refuse_column_names(X, y=y, groups=groups, times=times, invalid=invalid)
        recording = read_recording(X, allow_1d=True)
        n_steps = len(recording)
        check_pairs(X, y=y, groups=groups, times=times, invalid=invalid)
        if invalid is not None:
            invalid = _steps.read_invalid(invalid, n_steps)
        refuse_infinity(
            recording if invalid is None else np.where(invalid[:, None], 0, recording), _PLACE
        )

        timeline = read_timeline(X, n_steps, groups, times, self.span_holes)
        times, groups, edges = timeline
        starts = _steps.window_starts(timeline, span, stride)
        if invalid is not None:
            touches = _steps.counts_in_windows(invalid, starts, length) > 0
            starts = starts[~(touches | invalid[starts + span - 1])]

        if y is not None:
            y = _steps.per_step(y, "y", n_steps, max_ndim=1 if by_majority else 2)
            y = y[_steps.majority_steps(y, starts, length) if by_majority else starts + span - 1]
        empty_groups = []
        if groups is not None:
            empty_groups = _steps.groups_without(starts, groups, edges)
            groups = groups[starts]
        windows = take_windows(recording, starts, length, flatten)
        names = None if flatten else variable_names(X)
        windows = with_groups(windows, _steps.blocks_of_time(starts, span), names)
        stops = starts + span
        ends = () if times is None else (times[starts], times[stops - 1])
        return Windows(windows, y, starts, stops, groups, empty_groups, recording.shape[1], *ends)

    @as_fitted
    def unflatten(self, X: Any) -> Array:
        """Reshape rows of the output to (windows, variables, length).

        Parameters
        ----------
        X : array-like of shape (n_windows, n_variables * length)
            Any rows of the output of `transform` or `cut`.

        Returns
        -------
        windows : ndarray of shape (n_windows, n_variables, length)
            ``windows[i].T`` is exactly the part of the recording that row i was cut from.
        """
        length, _, _ = self._options()
        windows = read_numbers(X, "Windower's output")
        n_values = np.prod(windows.shape[1:], dtype=int)
        n_variables = getattr(self, "n_features_in_", n_values // length)
        if windows.shape[1:] not in ((n_variables * length,), (n_variables, length)):
            raise ValueError(
                f"X has shape {windows.shape}, so its rows are not this Windower's windows of "
                f"{length} steps. Pass rows of the output of transform or cut."
            )
        return windows.reshape(len(windows), n_variables, length)

    @as_fitted
    def inverse_transform(self, X: Any) -> Array:
        """Put the recording back together, up to the end of its last window.

        Parameters
        ----------
        X : array-like of shape (n_windows, n_variables * length)
            The whole output of `transform`, for one recording without holes in time. A Windower
            that was fitted on holes or on several ids refuses.

        Returns
        -------
        recording : ndarray of shape (n_steps, n_variables)
            Steps that a stride longer than `length` skipped are NaN.
        """
        check_is_fitted(self)
        if self.n_runs_ > 1:
            raise ValueError(
                f"Holes in time or changes of id divide the training recording into {self.n_runs_} "
                "parts, whose windows do not join up. Use unflatten, and place them with starts."
            )
        length, stride, _ = self._options()
        windows = self.unflatten(X)
        shape = ((len(windows) - 1) * stride + length if len(windows) else 0, self.n_features_in_)
        recording = np.full(shape, np.nan) if stride > length else np.empty(shape, windows.dtype)
        for t in range(length):
            recording[t::stride][: len(windows)] = windows[:, :, t]
        return recording

    @as_fitted
    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Get the names of the output columns.

        Parameters
        ----------
        input_features : array-like of str, optional
            The names of the variables. They must match those seen in `fit`, if it saw any.

        Returns
        -------
        names : ndarray of str of shape (n_variables * length,) or (n_variables,)
            Names such as ``speed__t3``, or with ``flatten=False`` those of the variables.
        """
        check_is_fitted(self)
        length, _, flatten = self._options()
        check_input_features(self, input_features)
        names = getattr(self, "feature_names_in_", input_features)
        texts = None if names is None else list(map(str, names))
        labels = channel_labels(texts, self.n_features_in_)
        if flatten:
            labels = [f"{label}__t{t}" for label in labels for t in range(length)]
        return np.array(labels, object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
