"""Picking channels and covariates."""

from typing import Any

import numpy as np

from shortts._typing import SeriesLike
from shortts.filters._series_to_series import SeriesToSeries
from shortts.panel import Covariates, Panel, Source, channel_names, is_pandas


class SelectChannels(SeriesToSeries):
    """Keep some of the channels and covariates, to route them to a transformer or drop the rest.

    The output is a Panel with the same times, cutoffs and categories, or an array for an array. Any
    lengths work, and gaps stay gaps.

    Parameters
    ----------
    names : str, int or a list of them, optional
        Channels by name or position, in the order wanted, and covariates by name. At least one must
        be a channel. The default is all.

    Attributes
    ----------
    channels_ : ndarray of int of shape (n_channels_out,)
        The positions of the channels that are kept.
    covariates_ : list
        The names of the covariates that are kept.
    n_channels_in_, n_steps_in_, n_features_in_ : int
        The training X's number of channels, greatest length, and size along its second axis.
    channel_names_in_, feature_names_in_, columns_in_ : sequence
        The names of its channels and, if it was a data frame, of its columns.
    shape_in_, fixed_width_, grid_in_, schema_in_ : object
        Its shape, time grid, categories and covariates, which later input is checked against.

    See Also
    --------
    SeriesUnion : Joins the features of differently routed channels.

    Examples
    --------
    >>> import shortts as st
    >>> X = st.Panel([[[1, 2], [30, 40]]], channel_names=["dose", "weight"])
    >>> st.SelectChannels(["weight"]).fit_transform(X)[0]
    array([[30., 40.]])
    """

    def __init__(self, names: Any = None) -> None:
        self.names = names

    def _encoded(self, panel: Panel) -> Panel:
        return panel

    def _fit(self, panel: Panel, y: Any) -> None:
        channels = list(channel_names(panel))
        covariates = list(panel._covariate_columns())
        wanted = channels + covariates
        if self.names is not None:
            wanted = list(np.ravel(np.array(self.names, object)))
        positions = {key: c for c, name in enumerate(channels) for key in (c, name)}
        found = [positions[name] for name in wanted if name in positions]
        if not found or len(set(found)) < len(found) or set(wanted) - {*positions, *covariates}:
            raise ValueError(
                f"names must list at least one of the channels {channels[:20]}, each once, and any "
                f"of the covariates {covariates[:20]}; got {self.names!r}."
            )
        self.channels_ = np.array(found)
        self.covariates_ = [name for name in wanted if name in covariates]

    def _transform_chunk(self, X: SeriesLike) -> Any:
        panel = self._read(X)
        shape, container = panel._source
        if shape and len(shape) == 2 and is_pandas(container):
            return container
        if shape:
            picked = self._allocate((len(panel), len(self.channels_), shape[-1]), np.float64)
            np.take(panel.values, self.channels_, axis=1, out=picked, mode="clip")
            return picked if len(shape) == 3 else picked[:, 0]
        given = panel._covariate_columns()
        for name in set(self.covariates_) - set(given):
            raise ValueError(
                f"SelectChannels keeps the covariate {name!r}, which X lacks. Name it in static=."
            )
        kept = enumerate(self.channels_.tolist())
        return panel._with(
            storage=panel._storage.pick(self.channels_),
            lengths=panel.lengths.copy(),
            channel_names=tuple(channel_names(panel)[c] for c in self.channels_),
            categories={j: panel._categories[c] for j, c in kept if c in panel._categories},
            covariates=Covariates.of({name: given[name] for name in self.covariates_}),
            source=Source(),
        )._measured()

    def _channels(self) -> list[tuple[int, str]]:
        return [(c, self._names_in()[c]) for c in self.channels_]
