"""The exponential moving average."""

from shortts._kernels import filters
from shortts._options import check_choice, check_number
from shortts._runtime import dispatch
from shortts._typing import Array
from shortts.filters._filter import Filter
from shortts.panel import Block, Panel

_MODES = {
    "causal": filters.CAUSAL,
    "zero-phase": filters.ZERO_PHASE,
    "high-pass": filters.HIGH_PASS,
}


class EMA(Filter):
    """The exponential moving average ``y[t] = alpha * y[t-1] + (1 - alpha) * x[t]``, from x[0].

    The output is float64 and as long as the input. Any lengths from 1 work. A gap takes the last
    value before it, or the training mean if there is none, so no step sees a later one. Only the
    "zero-phase" mode, which looks ahead anyway, interpolates.

    Parameters
    ----------
    alpha : float, default=0.5
        The weight of the past, from 0 (no smoothing) to 1. In pandas' ``ewm`` it is 1 - alpha.
    mode : {"causal", "zero-phase", "high-pass"}, default="causal"
        "causal" gives y. "zero-phase" filters y again, backward, which cancels its lag.
        "high-pass" gives x - y.
    n_jobs : int, optional
        The number of threads. None means one, and -1 all cores.

    Attributes
    ----------
    channel_mean_ : ndarray of shape (n_channels,)
        The training means, which stand in where a channel has no value yet.
    holds_gaps_ : bool
        Whether a gap takes the value before it, instead of being interpolated.
    n_channels_in_, n_steps_in_, n_features_in_ : int
        The training X's number of channels, greatest length, and size along its second axis.
    channel_names_in_, feature_names_in_, columns_in_ : sequence
        The names of its channels and, if it was a data frame, of its columns.
    shape_in_, fixed_width_, grid_in_, schema_in_ : object
        Its shape, time grid, categories and covariates, which later input is checked against.

    See Also
    --------
    PAA : Smooths and shortens a series.
    HistoryFeatures : Has means that decay in real time.

    Examples
    --------
    >>> import numpy as np
    >>> from shortts import EMA
    >>> EMA(alpha=0.5).fit_transform(np.array([[0, 8, 8, 8]]))
    array([[0., 4., 6., 7.]])
    """

    def __init__(
        self, *, alpha: float = 0.5, mode: str = "causal", n_jobs: int | None = None
    ) -> None:
        self.alpha = alpha
        self.mode = mode
        self.n_jobs = n_jobs

    def _configure(self, panel: Panel) -> None:
        check_number("alpha", self.alpha, 0, 1)
        self.holds_gaps_ = check_choice("mode", self.mode, _MODES) != "zero-phase"

    def _filter(self, block: Block, out: Array) -> None:
        options = float(self.alpha), _MODES[self.mode]
        dispatch.call(filters.ema, block.values, block.lengths, *options, out=out)
