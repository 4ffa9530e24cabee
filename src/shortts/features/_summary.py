"""A few statistics of each channel's observed values."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from shortts._base.transformers import Feature, SeriesToTable
from shortts._kernels import summary
from shortts._options import check_choices
from shortts._runtime import dispatch
from shortts._typing import Array
from shortts.panel import Block, Panel

_SUMMARY_STATS = ("mean", "std", "min", "max", "median", "slope", "area")


class _ChannelStatistics(SeriesToTable):
    _keeps_gaps = True

    def _choose(self, panel: Panel, statistics: Sequence[str]) -> None:
        self.statistics_ = tuple(statistics)
        self.n_features_out_ = panel.n_channels * len(statistics)

    def _fill(self, block: Block, out: Array) -> None:
        whole_series = np.array([[0, block.values.shape[2]]])
        codes = np.array([summary.STATISTICS.index(name) for name in self.statistics_])
        dispatch.call(summary.transform, block.values, whole_series, codes, out=out)

    def _features(self) -> list[Feature]:
        return self._for_each_channel(self.statistics_)


class NaNSafeDerived(_ChannelStatistics):
    """Five features of each channel that mean something at every length, even one step.

    They are, in order: ``change`` (last minus first), ``range`` (maximum minus minimum), ``last``,
    ``direction`` (the sign of the change) and ``argmax`` (the step of the first maximum, from 0).
    Only observed values count, so a feature is NaN only if its whole channel is. Lengths may
    differ. The output is float64, channel by channel.

    Parameters
    ----------
    n_jobs : int, optional
        The number of threads. None means one, and -1 all cores.

    Attributes
    ----------
    statistics_ : tuple of str
        The names of one channel's features.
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
    SummaryStats : The mean, standard deviation, slope and others.
    HistoryFeatures : Statistics in real time, as of a cutoff.

    Examples
    --------
    >>> from shortts import NaNSafeDerived
    >>> NaNSafeDerived().fit_transform([[3, float("nan"), 9, 1], [7]])
    array([[-2.,  8.,  1., -1.,  2.],
           [ 0.,  0.,  7.,  0.,  0.]])
    """

    def __init__(self, *, n_jobs: int | None = None) -> None:
        self.n_jobs = n_jobs

    def _fit(self, panel: Panel, y: Any) -> None:
        self._choose(panel, ("change", "range", "last", "direction", "argmax"))


class SummaryStats(_ChannelStatistics):
    """The mean, standard deviation, slope and other statistics of each channel.

    Only observed values count, so a feature is NaN only if its whole channel is. Any lengths from 1
    work. The output is float64, with a column for each channel and statistic, in that order.

    Parameters
    ----------
    statistics : str or sequence of str, default=all seven
        Any of "mean", "std" (with divisor n), "min", "max", "median", "slope" (least squares, per
        step) and "area" (by the trapezoid rule, also across gaps). For a single value, "std",
        "slope" and "area" are 0.
    n_jobs : int, optional
        The number of threads. None means one, and -1 all cores.

    Attributes
    ----------
    statistics_ : tuple of str
        The names of one channel's features.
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
    HistoryFeatures : Statistics in real time, as of a cutoff.
    IntervalFeatures : Statistics of intervals of a series.

    Examples
    --------
    >>> from shortts import SummaryStats
    >>> SummaryStats(statistics=["mean", "slope"]).fit_transform([[1, float("nan"), 5]])
    array([[3., 2.]])
    """

    def __init__(
        self, *, statistics: str | Sequence[str] = _SUMMARY_STATS, n_jobs: int | None = None
    ) -> None:
        self.statistics = statistics
        self.n_jobs = n_jobs

    def _fit(self, panel: Panel, y: Any) -> None:
        self._choose(panel, check_choices("statistics", self.statistics, _SUMMARY_STATS))
