"""PAA and SAX: a series as the means of its intervals, or as their symbols."""

import math
from typing import Any

import numpy as np
from scipy import special
from sklearn.utils import Tags

from shortts._base.estimator import as_fitted
from shortts._kernels import piecewise
from shortts._options import check_choice, check_integer
from shortts._runtime import dispatch
from shortts._typing import Array, SeriesLike
from shortts.filters._filter import Filter
from shortts.panel import Block, Panel

_STRATEGIES = {"normal": piecewise.NORMAL, "uniform": piecewise.UNIFORM}


class _Piecewise(Filter):
    n_intervals: int | None
    window: int | None
    _keeps_times = False

    def _configure(self, panel: Panel) -> None:
        self.n_intervals_: int | None = None
        if self.n_intervals is not None and self.window is not None:
            raise ValueError("n_intervals and window each set the intervals. Give only one.")
        if self.window is not None:
            check_integer("window", self.window, 1, 2**31)
        elif self.n_intervals is not None:
            self.n_intervals_ = check_integer("n_intervals", self.n_intervals, 1, 2**31)
        else:
            self.n_intervals_ = math.ceil(math.sqrt(panel.lengths.max()))

    def _length_out(self, length: Any) -> Any:
        if self.window is None:
            return length * 0 + self.n_intervals_
        return np.maximum(length // int(self.window), length > 0)

    def _reduce(self, block: Block, mode: int, thresholds: Array, out: Array) -> None:
        inputs = (block.values, block.lengths, self._length_out(block.lengths), mode, thresholds)
        dispatch.call(piecewise.reduce, *inputs, out=out)

    def _levels(self, values: Array) -> Array:
        """What the output's values stand for."""
        return values

    @as_fitted
    def inverse_transform(self, X: SeriesLike, *, lengths: Any = None) -> Any:
        """Repeat each interval's level across its steps.

        Parameters
        ----------
        X : array-like of shape (n_series, n_channels, n_intervals), or Panel
            The output of `transform`.
        lengths : int or array-like of shape (n_series,), optional
            The length of each original series. The default is the longest training length, or
            `window` steps an interval for a series that cannot have had that length.

        Returns
        -------
        series : ndarray, data frame or Panel of shape (n_series, n_channels, n_steps)
            Series that are constant within each interval, in the same kind of container as X.
        """
        self._check_fitted()
        panel = self._as_panel(X)
        if panel.n_channels != len(self._channels()):
            raise ValueError(
                f"{type(self).__name__} was fitted on {len(self._channels())} channels, but X has "
                f"{panel.n_channels}. Pass the output of transform."
            )
        steps = self._original_lengths(panel, lengths)

        def fill(block: Block, out: Array) -> None:
            levels = self._levels(block.values)
            dispatch.call(piecewise.expand, levels, block.lengths, steps[block.rows], out=out)

        return self._build(fill, panel, int(steps.max(initial=1)), steps, np.float64)

    def _original_lengths(self, panel: Panel, lengths: Any) -> Array:
        counts = panel.lengths
        if lengths is None:
            lengths = self.n_steps_in_
            if self.window is not None:
                like_training = counts == self._length_out(lengths)
                lengths = np.where(like_training, lengths, counts * int(self.window))
        given = np.asarray(lengths)
        if given.dtype.kind not in "iu" or given.shape not in ((), counts.shape) or given.min() < 0:
            raise ValueError(
                f"lengths must be a number of steps, or one for each of the {len(panel)} series; "
                f"got {lengths!r}."
            )
        steps = np.full(len(panel), given, np.int64)
        expected = self._length_out(steps)
        if len(wrong := np.flatnonzero(expected != counts)):
            row = wrong[0]
            raise ValueError(
                f"{type(self).__name__}: {panel.describe(row)} has {counts[row]} intervals, but "
                f"{steps[row]} steps give {expected[row]}. Pass the output of transform."
            )
        return steps


class PAA(_Piecewise):
    """Piecewise aggregate approximation: the mean of each of a few equal intervals.

    Where the steps do not divide evenly, the first intervals are one step longer. Any lengths from
    1 work, and gaps are interpolated. The output is float64, with a step for each interval.

    Parameters
    ----------
    n_intervals : int, optional
        The number of intervals in every series, whatever its length; a shorter series repeats its
        steps. The default is the square root of the longest training length, rounded up.
    window : int, optional
        Instead of `n_intervals`: a series of T steps has T // window intervals, and at least one.
    n_jobs : int, optional
        The number of threads. None means one, and -1 all cores.

    Attributes
    ----------
    n_intervals_ : int or None
        The number of intervals of every series, or None if `window` is set.
    channel_mean_ : ndarray of shape (n_channels,)
        The training means, which stand in for a channel with no observed value.
    holds_gaps_ : bool
        Whether a gap takes the value before it. It is False, as this filter interpolates.
    n_channels_in_, n_steps_in_, n_features_in_ : int
        The training X's number of channels, greatest length, and size along its second axis.
    channel_names_in_, feature_names_in_, columns_in_ : sequence
        The names of its channels and, if it was a data frame, of its columns.
    shape_in_, fixed_width_, grid_in_, schema_in_ : object
        Its shape, time grid, categories and covariates, which later input is checked against.

    See Also
    --------
    SAX : Turns these means into symbols.
    IntervalFeatures : Means and other summaries of intervals, as a table.

    References
    ----------
    Keogh, Chakrabarti, Pazzani and Mehrotra (2001). Dimensionality reduction for fast similarity
    search in large time series databases. Knowledge and Information Systems 3.

    Examples
    --------
    >>> import numpy as np
    >>> from shortts import PAA
    >>> paa = PAA(n_intervals=2)
    >>> paa.fit_transform(np.array([[1, 2, 3, 8, 9]]))
    array([[2. , 8.5]])
    >>> paa.inverse_transform(np.array([[2, 8.5]]))
    array([[2. , 2. , 2. , 8.5, 8.5]])
    """

    def __init__(
        self,
        *,
        n_intervals: int | None = None,
        window: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_intervals = n_intervals
        self.window = window
        self.n_jobs = n_jobs

    def _filter(self, block: Block, out: Array) -> None:
        self._reduce(block, piecewise.MEANS, np.empty(0), out)


class SAX(_Piecewise):
    """Symbolic aggregate approximation: the bin that each `PAA` mean of a scaled series falls in.

    Each channel of each series is scaled on its own, so `inverse_transform` gives back its shape
    but not its level or size. Any lengths from 1 work, and gaps are interpolated. The output has a
    step for each interval, and holds 0 to `n_bins` - 1 in the smallest unsigned type. It is
    float64 where it needs NaN padding, which takes a `window` and unequal lengths.

    Parameters
    ----------
    n_intervals : int, optional
        The number of intervals in every series, whatever its length; a shorter series repeats its
        steps. The default is the square root of the longest training length, rounded up.
    window : int, optional
        Instead of `n_intervals`: a series of T steps has T // window intervals, and at least one.
    n_bins : int, default=4
        The size of the alphabet, from 2 to 65,536.
    strategy : {"normal", "uniform"}, default="normal"
        "normal" standardises the series, and has bins that are equally likely under a standard
        normal. "uniform" scales it to [0, 1], and has bins of equal width. A flat series is scaled
        to 0, and a mean on a threshold goes in the upper bin.
    n_jobs : int, optional
        The number of threads. None means one, and -1 all cores.

    Attributes
    ----------
    n_intervals_ : int or None
        The number of intervals of every series, or None if `window` is set.
    thresholds_ : ndarray of shape (n_bins - 1,)
        The edges between the bins, in scaled units.
    levels_ : ndarray of shape (n_bins,)
        The median of each bin, which `inverse_transform` gives for its symbol.
    channel_mean_ : ndarray of shape (n_channels,)
        The training means, which stand in for a channel with no observed value.
    holds_gaps_ : bool
        Whether a gap takes the value before it. It is False, as this filter interpolates.
    n_channels_in_, n_steps_in_, n_features_in_ : int
        The training X's number of channels, greatest length, and size along its second axis.
    channel_names_in_, feature_names_in_, columns_in_ : sequence
        The names of its channels and, if it was a data frame, of its columns.
    shape_in_, fixed_width_, grid_in_, schema_in_ : object
        Its shape, time grid, categories and covariates, which later input is checked against.

    See Also
    --------
    PAA : The means themselves, in the units of the series.

    References
    ----------
    Lin, Keogh, Wei and Lonardi (2007). Experiencing SAX: a novel symbolic representation of time
    series. Data Mining and Knowledge Discovery 15.

    Examples
    --------
    >>> import numpy as np
    >>> from shortts import SAX
    >>> SAX(window=2).fit_transform(np.array([[1, 2, 4, 4, 9, 8, 5, 6]]))
    array([[0, 1, 3, 2]], dtype=uint8)
    """

    def __init__(
        self,
        *,
        n_intervals: int | None = None,
        window: int | None = None,
        n_bins: int = 4,
        strategy: str = "normal",
        n_jobs: int | None = None,
    ) -> None:
        self.n_intervals = n_intervals
        self.window = window
        self.n_bins = n_bins
        self.strategy = strategy
        self.n_jobs = n_jobs

    def _configure(self, panel: Panel) -> None:
        super()._configure(panel)
        n_bins = check_integer("n_bins", self.n_bins, 2, 2**16)
        points = np.arange(1, 2 * n_bins) / (2 * n_bins)
        if check_choice("strategy", self.strategy, _STRATEGIES) == "normal":
            points = special.ndtri(points)
        self.levels_, self.thresholds_ = points[::2].copy(), points[1::2].copy()

    def _dtype_out(self) -> Any:
        return np.min_scalar_type(len(self.thresholds_))

    def _filter(self, block: Block, out: Array) -> None:
        symbols = np.zeros(out.shape)
        self._reduce(block, _STRATEGIES[self.strategy], self.thresholds_, symbols)
        out[...] = symbols

    def _levels(self, values: Array) -> Array:
        missing = np.isnan(values)
        symbols = np.where(missing, 0, values)
        wrong = symbols[(symbols < 0) | (symbols >= len(self.levels_)) | (symbols % 1 > 0)]
        if len(wrong):
            raise ValueError(
                f"SAX has the symbols 0 to {len(self.thresholds_)}, but X holds {wrong[0]:g}. "
                "Pass the output of transform."
            )
        return np.where(missing, np.nan, self.levels_[symbols.astype(np.intp)])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags
