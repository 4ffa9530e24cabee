"""The base of the transformers that turn series into series."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np

from shortts._base.estimator import as_fitted
from shortts._base.transformers import SeriesTransformer
from shortts._kernels import padding
from shortts._runtime import dispatch
from shortts._runtime.batches import map_chunks
from shortts._typing import Array, SeriesLike
from shortts.panel import Block, Found, Packed, Panel, is_pandas, with_groups

Fill = Callable[[Block, Array], None]


def _and_pad(fill: Fill, lengths: Array) -> Fill:
    def fill_and_pad(block: Block, out: Array) -> None:
        fill(block, out)
        dispatch.call(padding.pad, lengths[block.rows], out=out)

    return fill_and_pad


class SeriesToSeries(SeriesTransformer, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Base class of the transformers that give series, to be chained before a representation.

    The output is of the input's kind: an array of the same rank for an array, a frame with the same
    index for a pandas frame, and a Panel for anything else. A subclass supplies `_fit` and `_fill`,
    which may leave anything in the steps past a series' end.
    """

    # Whether step t of the output still happens at the time of step t of the input.
    _keeps_times: ClassVar[bool] = True

    def _length_out(self, length: Any) -> Any:
        """The output's steps for an input of `length` steps, or for each of an array of them."""
        return length

    def _dtype_out(self) -> Any:
        """The type of an output that needs no padding."""
        return self._dtype

    def transform(self, X: SeriesLike) -> Any:
        """Transform each series into another series.

        Parameters
        ----------
        X : array-like of shape (n_series, n_channels, n_steps), or Panel
            Series with the training channels, in any form that `as_panel` accepts.

        Returns
        -------
        series : ndarray, data frame or Panel of shape (n_series, n_channels_out, n_steps_out)
            An array of the same rank for an array, and a pandas frame for a frame of numbers. A
            list or a Panel gives a Panel, with the same ids and covariates.
        """
        return map_chunks(self._transform_chunk, X)

    @as_fitted
    def _transform_chunk(self, X: SeriesLike) -> Any:
        block = self._as_one_block(X)
        if block is None:
            return self._map(self._fill, self._encoded(self._read(X)))
        n_series, n_channels, n_steps = block.values.shape
        out = self._allocate((n_series, n_channels, self._length_out(n_steps)), self._dtype_out())
        self._fill(block, out)
        return out if X.ndim == 3 else out[:, 0]

    def fit_transform(self, X: SeriesLike, y: Any = None) -> Any:
        """Fit the transformer on the series in X, and transform them.

        Parameters
        ----------
        X : array-like of shape (n_series, n_channels, n_steps), or Panel
            The series, in any form that `as_panel` accepts.
        y : array-like of shape (n_series,), optional
            Nothing is learned from it. It is there for use in a Pipeline.

        Returns
        -------
        series : ndarray, data frame or Panel of shape (n_series, n_channels_out, n_steps_out)
            The same as ``fit(X).transform(X)``, but X is read only once.
        """
        return self.transform(self._fit_and_read(X, y))

    def _map(self, fill: Fill, panel: Panel) -> Any:
        width_in = panel.shape[2]
        width = int(self._length_out(width_in))
        lengths = None if panel.lengths.min() == width_in else self._length_out(panel.lengths)
        return self._build(fill, panel, width, lengths, self._dtype_out())

    def _build(
        self, fill: Fill, panel: Panel, width: int, lengths: Array | None, dtype: Any
    ) -> Any:
        """Series of the given `lengths`, or all of `width` steps, in the panel's source's kind."""
        shape, X = panel._source
        out: Array | Found
        if lengths is None or lengths.min() == width:
            out = self._run(fill, panel, (panel.n_channels, width), dtype)
        elif shape is None:
            out = self._run_packed(fill, panel, lengths)
        else:
            out = self._run(_and_pad(fill, lengths), panel, (panel.n_channels, width), np.float64)
        if shape is None or isinstance(out, Found):
            return panel.with_values(out, keep_times=self._keeps_times)
        if len(shape) == 3:
            return with_groups(out, panel.groups, panel.channel_names)
        if not is_pandas(X):
            return with_groups(out[:, 0], panel.groups)
        columns = X.columns if self._keeps_times else None
        return type(X)(out[:, 0], index=panel.ids, columns=columns, copy=False)

    def _run_packed(self, fill: Fill, panel: Panel, lengths: Array) -> Found:
        """Lay the output end to end, so that one long series pads no others."""
        ends = np.cumsum(lengths)
        starts = ends - lengths
        packed = self._allocate((panel.n_channels, ends[-1]), np.float64)

        def work(block: Block) -> None:
            kept = lengths[block.rows]
            width = max(kept.max(), self._length_out(block.values.shape[2]))
            out = np.empty((len(kept), panel.n_channels, width))
            fill(block, out)
            dispatch.call(padding.pack, out, kept, starts[block.rows], out=packed)

        self._for_each_block(work, panel)
        return Found(Packed(packed, starts), lengths.copy())

    @as_fitted
    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Get the names along the second axis of the output.

        Parameters
        ----------
        input_features : array-like of str, optional
            The column names of a 2-D input. They are only checked against those seen in `fit`.

        Returns
        -------
        names : ndarray of str of shape (n_steps_out,) or (n_channels_out,)
            The names of the steps if the training X was 2-D, and otherwise those of the channels.
        """
        self._check_input_features(input_features)
        if self.shape_in_ is None or len(self.shape_in_) == 3:
            return np.array(self._channel_labels(), object)
        if self._keeps_times and hasattr(self, "feature_names_in_"):
            return self.feature_names_in_.copy()
        return np.array([f"t{t}" for t in range(self._length_out(self.n_features_in_))], object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Accept an output container and ignore it, so that `Pipeline.set_output` works.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, optional
            Ignored, because the output holds series and is not a table.

        Returns
        -------
        self : object
            The unchanged transformer.
        """
        return self
