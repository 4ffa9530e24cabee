"""What the random-convolution methods share: their units, and their choice of channels."""

from typing import ClassVar

import numpy as np

from shortts._base.moments import channel_moments
from shortts._base.transformers import SeriesToTable
from shortts._options import check_flag
from shortts._typing import Array
from shortts.panel import Block, Panel

# Sums of values up to this size stay finite in float32.
_LARGEST = 1e30


class Convolutional(SeriesToTable):
    """Base class of the transformers that convolve gap-free, standardised float32 series."""

    _dtype: ClassVar[type] = np.float32
    standardize: bool

    def _fit_units(self, panel: Panel) -> None:
        check_flag("standardize", self.standardize)
        self.channel_mean_, self.channel_scale_ = channel_moments(panel)

    def _series(self, block: Block) -> tuple[Array, Array]:
        """The block as the kernels take it, and its lengths."""
        _, values, lengths, _ = block.interpolated(self.channel_mean_)
        if self.standardize:
            values = values - self.channel_mean_[:, None]
            values *= 1 / self.channel_scale_[:, None]
        return to_float32(values), lengths


def to_float32(values: Array) -> Array:
    return values.clip(-_LARGEST, _LARGEST, out=np.empty(values.shape, np.float32))


def draw_channel_subsets(rng: np.random.Generator, n_channels: int, largest: Array) -> Array:
    """A set of channels for each entry of `largest`, of log-uniform size, and ended by -1."""
    if n_channels == 1:
        return np.zeros((*largest.shape, 1), np.int32)
    limits = np.minimum(largest, n_channels).ravel()
    sizes = np.exp2(rng.uniform(0, np.log2(limits + 1))).astype(np.int64)
    subsets = np.empty((len(sizes), limits.max()), np.int32)
    # Each draw is a rank among the channels still free, so no work grows with their number.
    for i in range(subsets.shape[1]):
        draw = rng.integers(n_channels - i, size=len(sizes))
        for taken in np.sort(subsets[:, :i], axis=1).T:
            draw += draw >= taken
        subsets[:, i] = draw
    subsets[np.arange(subsets.shape[1]) >= sizes[:, None]] = -1
    return subsets.reshape(*largest.shape, -1)
