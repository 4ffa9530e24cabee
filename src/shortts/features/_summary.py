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
        Threads. None means one, and -1 all cores.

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
    """Classic statistics of each channel.

    Only observed values count, so a feature is NaN only if its whole channel is. Any lengths from
    1 work. The output is float64, by channel and then in the order of `statistics`.

    Parameters
    ----------
    statistics : str or sequence of str, default=all seven
        From "mean", "std" (population deviation), "min", "max", "median", "slope" (least squares,
        per step) and "area" (trapezoids of one unit a step, across gaps). For a single value,
        std, slope and area are 0.
    n_jobs : int, optional
        Threads. None means one, and -1 all cores.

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
