"""The two ways a Panel holds its values. Both hand out C-ordered, NaN-padded float64 blocks."""

from dataclasses import dataclass

import numpy as np

from shortts._kernels import padding
from shortts._runtime import dispatch
from shortts._typing import Array


@dataclass(frozen=True)
class Padded:
    """The user's own (series, channels, steps) array, in any numeric type and memory order."""

    array: Array

    @property
    def n_channels(self) -> int:
        return int(self.array.shape[1])

    def width(self, lengths: Array) -> int:
        return int(self.array.shape[2])

    def take(self, rows: slice | Array) -> "Padded":
        return Padded(self.array[rows])

    def block(self, rows: slice, lengths: Array) -> Array:
        return np.ascontiguousarray(self.array[rows], dtype=np.float64)


@dataclass(frozen=True)
class Packed:
    """Series end to end in a (channels, steps) array, so that one long series pads no others."""

    array: Array
    starts: Array
    is_shared: bool = False  # Whether all series read one stretch, as they do a grid of times.

    @property
    def n_channels(self) -> int:
        return len(self.array)

    def width(self, lengths: Array) -> int:
        return int(lengths.max(initial=1))

    def take(self, rows: slice | Array) -> "Packed":
        return Packed(self.array, self.starts[rows], self.is_shared)

    def compacted(self, lengths: Array) -> "Packed":
        """Only the steps that these series have."""
        kept = self.array.take(np.repeat(self.starts, lengths) + ranks(lengths), axis=-1)
        return Packed(kept, np.cumsum(lengths) - lengths)

    def block(self, rows: slice, lengths: Array) -> Array:
        out = np.empty((len(lengths), self.n_channels, self.width(lengths)))
        dispatch.call(padding.unpack, self.array, self.starts[rows], lengths, out=out)
        return out


def ranks(counts: Array) -> Array:
    """0, 1, ..., count - 1 for each count in turn: the step of each value that is packed."""
    return np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
