"""Rows of unequal length: padding them, or laying them end to end."""

import numpy as np

from shortts._kernels.simd import inline
from shortts._typing import Array


def pad(lengths: Array, out: Array) -> None:
    """Put NaN in every step past a series' length."""
    for i in range(len(out)):
        for c in range(out.shape[1]):
            tail = out[i, c, lengths[i] :]
            for t in range(len(tail)):
                tail[t] = np.nan


def unpack(packed: Array, starts: Array, lengths: Array, out: Array) -> None:
    """Lay series that lie end to end in (channels, steps) out as NaN-padded rows."""
    for i in range(len(out)):
        for c in range(len(packed)):
            source, target = packed[c, starts[i] :], out[i, c]
            for t in range(lengths[i]):
                target[t] = source[t]
            for t in range(lengths[i], len(target)):
                target[t] = np.nan


def pack(values: Array, lengths: Array, starts: Array, packed: Array) -> None:
    """The reverse of `unpack`."""
    for i in range(len(values)):
        for c in range(len(packed)):
            source, target = values[i, c], packed[c, starts[i] :]
            for t in range(lengths[i]):
                target[t] = source[t]


def scatter(
    values: Array, steps: Array, channels: Array, starts: Array, lengths: Array, out: Array
) -> None:
    """Write the values of `Sparse` storage into rows that hold NaN."""
    for i in range(len(out)):
        start = starts[i]
        for e in range(count_below(steps, start), count_below(steps, start + lengths[i])):
            out[i, channels[e], steps[e] - start] = values[e]


@inline
def count_below(rising: Array, limit: int) -> int:
    low, high = 0, len(rising)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if rising[middle] < limit else (low, middle)
    return low
