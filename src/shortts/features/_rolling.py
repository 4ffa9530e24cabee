"""Each step compared with its neighbours."""

from typing import Any

import numpy as np

from shortts._base.lengths import usual_longest
from shortts._base.transformers import Feature, SeriesToTable
from shortts._kernels import rolling
from shortts._options import check_integer
from shortts._runtime import dispatch
from shortts._typing import Array
from shortts.panel import Block, Panel


class RollingFeatures(SeriesToTable):
    """Differences of neighbouring steps, and rolling extremes: what no tree computes by itself.

    For each channel, the columns are the first and second differences, and then the maxima and
    minima of two and of four neighbouring values or differences. An extreme stays the same when a
    peak moves by a step. T steps give ``10 * T - 23`` float64 columns, from T = 4.

    Any length from 1 works. Steps are counted from the first, up to the longest training length.
    A difference with a gap or with padding is NaN, and an extreme is of the observed values.

    Parameters
    ----------
    max_features : int, default=3000
        If all channels together would give more columns, each keeps its first ones, down to one.
    n_jobs : int, optional
        Threads. None means one, and -1 all cores.

    Attributes
    ----------
    plan_ : ndarray of shape (n_features_out_ // n_channels, 3)
        Each column's operation and its two operands.

    Examples
    --------
    >>> from shortts import RollingFeatures
    >>> RollingFeatures().set_output(transform="pandas").fit_transform([[1, 5]])
       ch0__diff_0-2  ch0__max_0-2  ch0__min_0-2
    0            4.0           5.0           1.0
    """

    _keeps_gaps = True

    def __init__(self, *, max_features: int = 3000, n_jobs: int | None = None) -> None:
        self.max_features = max_features
        self.n_jobs = n_jobs

    def _fit(self, panel: Panel, y: Any) -> None:
        self.length_ = usual_longest(panel.lengths)
        each = max(1, check_integer("max_features", self.max_features, 1) // panel.n_channels)
        self.plan_ = rolling.make_plan(self.length_)[:each]
        self.n_features_out_ = panel.n_channels * len(self.plan_)

    def _fill(self, block: Block, out: Array) -> None:
        values = block.values[..., : self.length_]
        if lacking := self.length_ - values.shape[2]:
            values = np.pad(values, ((0, 0), (0, 0), (0, lacking)), constant_values=np.nan)
        dispatch.call(rolling.transform, values, self.plan_, out=out)

    def _row_ns(self, n_steps: float) -> float:
        return 0.5 * self.n_features_out_

    def _features(self) -> list[Feature]:
        kinds, spans = [""] * self.length_, [slice(t, t + 1) for t in range(self.length_)]
        for operation, first, last in self.plan_.tolist():
            name, inner = ("diff", "max", "min")[operation], kinds[first]
            if inner.startswith(name):
                kinds.append("diff2" if name == "diff" else inner)
            else:
                kinds.append(f"{name}_{inner}".rstrip("_"))
            spans.append(slice(spans[first].start, spans[last].stop))
        names = [f"{kind}_{s.start}-{s.stop}" for kind, s in zip(kinds, spans, strict=True)]
        return self._for_each_channel(names[self.length_ :], spans[self.length_ :])
