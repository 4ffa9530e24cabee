"""catch22."""

from typing import Any

import numpy as np

from shortts._base.moments import channel_moments
from shortts._base.transformers import Feature, SeriesToTable
from shortts._kernels.catch22 import autocovariance
from shortts._kernels.catch22 import features as catch22
from shortts._kernels.catch22.table import FEATURES
from shortts._kernels.simd import LANES64
from shortts._options import check_flag, check_number
from shortts._runtime import dispatch
from shortts._runtime.memory import check_fits
from shortts._typing import Array
from shortts.panel import Block, Panel

CATCH22_NAMES = FEATURES[:22]


def catch22_ns(n_steps: float) -> float:
    """Roughly how long one span takes."""
    return 500 + 60 * n_steps


def fill_catch22(values: Array, starts: Array, lengths: Array, out: Array) -> None:
    """Fill `out` with the features of spans of each channel, by series, channel and span.

    `starts` and `lengths` broadcast to (series, channels, spans).
    """
    n_series, n_channels, width = values.shape
    starts = np.arange(0, values.size, width).reshape(n_series, n_channels, 1) + starts
    lengths = np.broadcast_to(lengths, starts.shape).ravel()
    order = np.argsort(lengths, kind="stable")
    size = autocovariance.transform_size(2 * int(lengths[order[-1]]))
    remedy = "Shorten the series, or cut them into windows."
    check_fits((4, size, LANES64), np.float64, what="The workspace of catch22", remedy=remedy)
    spans, tables = (starts.ravel(), lengths, order), autocovariance.make_tables(size)
    rows = out.reshape(len(lengths), -1)
    dispatch.call(catch22.transform, values.ravel(), *spans, *tables, out=rows)


class Catch22(SeriesToTable):
    """The 22 canonical characteristics of each channel, as pycatch22 1.0.2 defines them.

    Each series is standardised on its own and read at its own length, so lengths may differ. Gaps
    are interpolated. Any length from 1 works, but a feature is NaN where it is undefined: all of
    them for a constant series, ``rs_range`` below 40 steps, ``dfa`` below 79, and a few more below
    5. The output is float64, with 22 columns for each channel in pycatch22's order.

    Parameters
    ----------
    catch24 : bool, default=False
        Whether to add each channel's ``mean`` and ``std`` (with n - 1), which standardising hides.
    fill_value : float, optional
        A number for undefined features, in place of NaN.
    n_jobs : int, optional
        The number of threads. None means one, and -1 all cores.

    Attributes
    ----------
    features_ : tuple of str
        The names of one channel's features.
    channel_mean_ : ndarray of shape (n_channels,)
        The training means, which stand in for a channel with no observed value.
    n_features_out_ : int
        The number of output columns, with those of the covariates.
    n_channels_in_, n_steps_in_, n_features_in_ : int
        The training X's number of channels, greatest length, and size along its second axis.
    channel_names_in_, feature_names_in_, columns_in_ : sequence
        The names of its channels and, if it was a data frame, of its columns.
    shape_in_, fixed_width_, grid_in_, schema_in_ : object
        Its shape, time grid, categories and covariates, which later input is checked against.

    See Also
    --------
    SummaryStats : Simple statistics that keep the level and scale of a series.
    IntervalFeatures : These features, or others, for intervals of a series.
    TSFresh : Hundreds of features from the tsfresh package.

    References
    ----------
    Lubba, Sethi, Knaute, Schultz, Fulcher and Jones (2019). catch22: CAnonical Time-series
    CHaracteristics. Data Mining and Knowledge Discovery 33.

    Examples
    --------
    >>> from shortts import Catch22
    >>> catch24 = Catch22(catch24=True).set_output(transform="pandas")
    >>> row = catch24.fit_transform([[1, 4, 6, 7, 2]]).iloc[0]
    >>> row[["ch0__stretch_decreasing", "ch0__dfa", "ch0__mean"]].tolist()
    [1.0, nan, 4.0]
    """

    def __init__(
        self, *, catch24: bool = False, fill_value: float | None = None, n_jobs: int | None = None
    ) -> None:
        self.catch24 = catch24
        self.fill_value = fill_value
        self.n_jobs = n_jobs

    def _fit(self, panel: Panel, y: Any) -> None:
        self.features_ = FEATURES if check_flag("catch24", self.catch24) else CATCH22_NAMES
        if self.fill_value is not None:
            check_number("fill_value", self.fill_value, -np.inf)
        self.channel_mean_, _ = channel_moments(panel)
        self.n_features_out_ = panel.n_channels * len(self.features_)

    def _fill(self, block: Block, out: Array) -> None:
        block = block.interpolated(self.channel_mean_)
        fill_catch22(block.values, np.zeros(1, np.int64), block.lengths[:, None, None], out)
        if self.fill_value is not None:
            out[np.isnan(out)] = self.fill_value

    def _row_ns(self, n_steps: float) -> float:
        return self.n_channels_in_ * catch22_ns(n_steps)

    def _features(self) -> list[Feature]:
        return self._for_each_channel(self.features_)
