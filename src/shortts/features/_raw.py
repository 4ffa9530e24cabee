"""The values themselves as features."""

from typing import Any

import numpy as np
from sklearn.utils import check_array

from shortts._base.estimator import as_fitted
from shortts._base.lengths import usual_longest
from shortts._base.transformers import Feature, SeriesToTable
from shortts._kernels import raw
from shortts._options import check_choice, check_integer
from shortts._runtime import dispatch
from shortts._typing import Array
from shortts.panel import Block, Panel, is_pandas


class RawVectorizer(SeriesToTable):
    """Lay each series out as one row, with a column for each channel and step.

    Any length from 1 works. Gaps and padding are NaN. If the training lengths differ, a further
    column, ``length``, holds each series' true length. The output is float64, ordered by channel
    and step.

    Parameters
    ----------
    length : int or "auto", optional
        The number of columns for each channel. The default is the longest training length, and
        "auto" ignores outliers: series of over 30 steps and over five times the mean length. A
        longer series keeps its first steps, or its last ones with ``align="right"``.
    align : {"left", "right"}, default="left"
        With "left" the first steps line up, in columns ``t0, t1, ...``. With "right" the latest
        steps do, in columns ``..., lag1, lag0``. On a grid, lag 0 is the cutoff or the grid's end.
    n_jobs : int, optional
        The number of threads. None means one, and -1 all cores.

    Attributes
    ----------
    length_ : int
        The number of columns for each channel.
    has_length_column_ : bool
        Whether the output has the column ``length``.
    counts_empty_steps_ : bool
        Whether empty steps at the end of a grid count as steps, as they do when aligned right.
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
    RollingFeatures : Differences and extremes of neighbouring steps.
    NaNSafeDerived : Five features that do not depend on alignment.
    HistoryFeatures : For series whose steps lie at uneven times.

    Examples
    --------
    >>> from shortts import RawVectorizer
    >>> vectorizer = RawVectorizer(align="right")
    >>> vectorizer.fit_transform([[1, 2, 3], [4, 5]])
    array([[ 1.,  2.,  3.,  3.],
           [nan,  4.,  5.,  2.]])
    >>> vectorizer.get_feature_names_out().tolist()
    ['ch0__lag2', 'ch0__lag1', 'ch0__lag0', 'length']
    """

    _keeps_gaps = True
    counts_empty_steps_ = False

    def __init__(
        self, *, length: int | str | None = None, align: str = "left", n_jobs: int | None = None
    ) -> None:
        self.length = length
        self.align = align
        self.n_jobs = n_jobs

    def _fit(self, panel: Panel, y: Any) -> None:
        check_choice("align", self.align, ("left", "right"))
        self.counts_empty_steps_ = self.align == "right"
        lengths = panel.extents if self.counts_empty_steps_ else panel.lengths
        longest = int(lengths.max())
        if isinstance(self.length, str) and self.length == "auto":
            self.length_ = usual_longest(lengths)
        else:
            self.length_ = check_integer(
                "length", longest if self.length is None else self.length, 1
            )
        self.has_length_column_ = bool(lengths.min() < longest)
        self.n_features_out_ = panel.n_channels * self.length_ + self.has_length_column_

    def _encoded(self, panel: Panel) -> Panel:
        panel = super()._encoded(panel)
        return panel._with(lengths=panel.extents) if self.counts_empty_steps_ else panel

    def _fill(self, block: Block, out: Array) -> None:
        right = self.align == "right"
        if not (right or self.has_length_column_) and block.values.shape[2] == self.length_:
            out[:] = block.values.reshape(out.shape)
            return
        dispatch.call(raw.flatten, block.values, block.lengths, self.length_, right, out=out)

    def _features(self) -> list[Feature]:
        steps = range(self.length_) if self.align == "left" else range(-self.length_, 0)
        names = (f"t{t}" if t >= 0 else f"lag{-1 - t}" for t in steps)
        columns = self._for_each_channel(names, [slice(t, t + 1 or None) for t in steps])
        return [*columns, Feature("length")] if self.has_length_column_ else columns

    @as_fitted
    def inverse_transform(self, X: Any) -> Any:
        """Recover the series from their rows.

        Parameters
        ----------
        X : array-like of shape (n_series, n_features_out_)
            The output of `transform`.

        Returns
        -------
        series : ndarray or Panel of shape (n_series, n_channels, n_steps)
            An array of the training rank if the training X was a plain one, and otherwise a Panel.
            Steps that had no column are missing. Times and covariates are not restored.
        """
        self._check_fitted()
        table = check_array(X, dtype=np.float64, ensure_all_finite="allow-nan", copy=True)
        if table.shape[1] != self.n_features_out_:
            raise ValueError(
                f"RawVectorizer makes {self.n_features_out_} columns, but X has {table.shape[1]}. "
                "Pass the output of transform."
            )
        names = [name for _, name in self._channels()]
        n_values = len(names) * self.length_
        values = table[:, :n_values].reshape(len(table), len(names), self.length_)
        right = self.align == "right"
        if self.has_length_column_:
            lengths = table[:, n_values].astype(np.int64)
        else:
            observed = Panel(values[..., ::-1] if right else values).lengths
            lengths = np.maximum(observed, self.n_steps_in_)
        width = max(lengths.max(), self.shape_in_[-1] if self.shape_in_ else 1)
        steps = np.arange(width) + right * (self.length_ - lengths)[:, None, None]
        found = np.take_along_axis(values, steps.clip(0, self.length_ - 1), axis=2)
        series = np.where((steps >= 0) & (steps < self.length_), found, np.nan)
        if self.shape_in_ is None:
            ids = X.index if is_pandas(X) else None
            return Panel(series, ids=ids, channel_names=self.channel_names_in_ and names)
        return series[:, 0] if len(self.shape_in_) == 2 else series
