"""A collection of series as the distance kernels take it: whole, gap-free and sorted by length."""

from typing import NamedTuple

import numpy as np

from shortts._typing import Array, SeriesLike
from shortts.panel import Packed, Panel, read_series


class Collection(NamedTuple):
    values: Array  # Flat. A series' channels lie `stride` apart.
    stride: int
    table: Array  # The rows are length, start in `values` and position in the input.
    n_channels: int
    channel_names: tuple[str, ...] | None

    @property
    def lengths(self) -> Array:
        return self.table[0]


def collect(X: SeriesLike, name: str) -> Collection:
    """Read X, which messages call `name`. Gaps are interpolated."""
    panel = read_series(X, name)
    if panel._categories:
        raise ValueError(
            f"{name} has the categorical channels {list(panel.categories)}, whose codes have no "
            "distances. Leave them out with shortts.SelectChannels."
        )
    if panel._has_gaps:
        panel = _interpolated(panel, name)
    storage, lengths = panel._storage, panel.lengths
    order = lengths.argsort(kind="stable")
    values = np.ascontiguousarray(storage.array, np.float64)
    starts = storage.starts[order] if isinstance(storage, Packed) else order * values[0].size
    table = np.array([lengths[order], starts, order], np.int64)
    stride = values.shape[-1]
    return Collection(values.ravel(), stride, table, panel.n_channels, panel.channel_names)


def _interpolated(panel: Panel, name: str) -> Panel:
    series: list[Array] = []
    for block in panel.blocks():
        values = block.interpolated(np.full(panel.n_channels, np.nan)).values
        if len(empty := np.argwhere(np.isnan(values[:, :, 0]))):
            row, channel = empty[0]
            raise ValueError(
                f"{name}: {panel.describe(block.rows.start + row)} has no value in channel "
                f"{channel}, so it has no distance to others. Fill the channel in, or leave the "
                "series out."
            )
        series += (x[:, :length].copy() for x, length in zip(values, block.lengths, strict=True))
    return Panel(series, channel_names=panel.channel_names)
