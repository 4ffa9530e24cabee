"""The least distance from each shapelet to a series, with one series in each lane."""

import numpy as np

from shortts._kernels.simd import (
    FOUR,
    LANES32,
    Vector,
    broadcast,
    broadcast_tile,
    fma,
    full,
    inline,
    keep_loops_rolled,
    load,
    load_tile,
    maximum,
    minimum,
    scratch,
    sqrt,
    store,
    tile_minimum,
    where,
)
from shortts._kernels.simd.lanes import SQUARE32, scatter_rows
from shortts._typing import Array

_SHAPELETS_AT_ONCE = 128
_START_OFFSETS = np.arange(4, dtype=np.int32)
_LARGEST = np.finfo(np.float32).max


@inline
def overhang(span: int) -> int:
    """How far a shapelet may reach past either end of a series."""
    return span // 4


@inline
def _squares(x: Array, at: int, reach: int, values: Array, first: int, size: int) -> Vector:
    """The sum of squared differences on one channel, for four starts."""
    total = full(0, np.float32, FOUR)
    for tap in range(size):
        gap = load_tile(x, at + tap * reach, LANES32, FOUR) - broadcast(values, first + tap)
        total = fma(gap, gap, total)
    return total


@inline
def _centred_squares(x: Array, at: int, reach: int, values: Array, first: int, size: int) -> Vector:
    """The same, once both sides have lost their means."""
    # Measured from the first difference, a distant level cancels before it is squared.
    anchor = load_tile(x, at, LANES32, FOUR) - broadcast(values, first)
    total = squares = full(0, np.float32, FOUR)
    for tap in range(1, size):
        gap = (
            load_tile(x, at + tap * reach, LANES32, FOUR) - broadcast(values, first + tap) - anchor
        )
        total, squares = total + gap, fma(gap, gap, squares)
    return maximum(0, squares - total * total * (1 / size))


def transform(
    series: Array,
    lengths: Array,
    order: Array,
    sizes: Array,
    dilations: Array,
    centred: Array,
    channels: Array,
    values: Array,
    out: Array,
) -> None:
    """`order` sorts the rows by length. Beyond its ends, a series holds its nearest value."""
    keep_loops_rolled()
    _, n_channels, width = series.shape
    n_shapelets, n_summed, most_taps = values.shape
    widest = 0
    for k in range(n_shapelets):
        widest = max(widest, (sizes[k] - 1) * dilations[k])
    edge = overhang(widest)
    pitch = max(width, widest) + 2 * edge + 4
    x = scratch(n_channels * pitch * LANES32, np.float32)
    features = scratch(_SHAPELETS_AT_ONCE * LANES32, np.float32)
    lane_lengths = scratch(LANES32, np.int32)

    for stop in range(len(order), 0, -LANES32):
        group = order[max(stop - LANES32, 0) : stop]
        for lane in range(len(group)):
            lane_lengths[lane] = length = lengths[group[lane]]
            for c in range(n_channels):
                for t in range(pitch):
                    step = min(max(t - edge, 0), length - 1)
                    x[(c * pitch + t) * LANES32 + lane] = series[group[lane], c, step]
        for k in range(n_shapelets):
            span, reach = (sizes[k] - 1) * dilations[k], dilations[k] * LANES32
            spare = 2 * overhang(span) - span
            n_starts = maximum(load(lane_lengths, 0) + spare, 1)
            least = full(_LARGEST, np.float32, FOUR)
            for start in range(0, max(lengths[group[-1]] + spare, 1), 4):
                fits = broadcast_tile(_START_OFFSETS, 0, 1, FOUR) + start < n_starts
                total = where(fits, full(0, np.float32, FOUR), np.inf)
                for i in range(n_summed):
                    if channels[k, i] < 0:
                        break
                    at = (channels[k, i] * pitch + edge - overhang(span) + start) * LANES32
                    first = (k * n_summed + i) * most_taps
                    if centred[k]:
                        total += _centred_squares(x, at, reach, values, first, sizes[k])
                    else:
                        total += _squares(x, at, reach, values, first, sizes[k])
                least = minimum(total, least)
            waiting = k % _SHAPELETS_AT_ONCE
            store(features, waiting * LANES32, sqrt(tile_minimum(least)))
            if waiting == _SHAPELETS_AT_ONCE - 1 or k == n_shapelets - 1:
                scatter_rows(features, waiting + 1, SQUARE32, out, group, k - waiting)
