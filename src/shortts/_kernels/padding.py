"""Rows of unequal length: ruling them out, padding them, or laying them end to end."""

import numpy as np

from shortts._kernels.simd import FOUR, LANES64, fma, full, lane_bits, load_before, tile_sum
from shortts._typing import Array


def all_finite(values: Array, answer: Array) -> None:
    """Whether there is no padding, gap or infinity."""
    zero_if_finite = full(0, np.float64, FOUR)
    for at in range(0, values.size, len(FOUR) * LANES64):
        zero_if_finite = fma(load_before(values, at, LANES64, values.size, FOUR), 0, zero_if_finite)
    answer[0] = not lane_bits(tile_sum(zero_if_finite) != 0)


def pad(lengths: Array, out: Array) -> None:
    """Put NaN in every step past a series' length."""
    for i in range(len(out)):
        for c in range(out.shape[1]):
            tail = out[i, c, lengths[i] :]
            for t in range(len(tail)):
                tail[t] = np.nan


def pack(values: Array, lengths: Array, starts: Array, packed: Array) -> None:
    """The reverse of `gaps.unpack`."""
    for i in range(len(values)):
        for c in range(len(packed)):
            source, target = values[i, c], packed[c, starts[i] :]
            for t in range(lengths[i]):
                target[t] = source[t]
