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
    """Differences of neighbouring steps, and rolling maxima and minima.

    Trees and kernel models do not find these from the raw values, so they go beside
    `RawVectorizer`. For each channel, the columns are the first and second differences, and then
    the maxima and minima of two and of four neighbouring values or differences. From T = 4, a
    channel of T steps gives ``10 * T - 23`` float64 columns.

    Any length from 1 works. Steps are counted from the first, up to `length_`. A difference that
    involves a gap or padding is NaN, and a maximum or minimum is that of the observed values.

    Parameters
    ----------
    max_features : int, default=3000
        The most columns for all channels together. Each keeps its first columns, and at least one.
    n_jobs : int, optional
        The number of threads. None means one, and -1 all cores.

    Attributes
    ----------
    length_ : int
        The number of steps that are read: the longest training length (outliers aside).
    plan_ : ndarray of shape (n_columns_per_channel, 3)
        Each column's operation and its two operands.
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
    RawVectorizer : The values themselves.
    Difference : The differences as a series, for another transformer to read.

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
