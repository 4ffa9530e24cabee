"""Rocket's random kernels, with one series in each lane."""

import numpy as np

from shortts._kernels.simd import (
    FOUR,
    LANES32,
    ONE,
    add_where,
    broadcast,
    broadcast_tile,
    fma,
    full,
    keep_loops_rolled,
    lane_bits,
    load,
    load_tile,
    maximum,
    scratch,
    store,
    tile_maximum,
    tile_sum,
    to_float,
    where,
)
from shortts._kernels.simd.lanes import SQUARE32, gather_rows, scatter_rows
from shortts._typing import Array

_KERNELS_AT_ONCE = 64
_STEP_OFFSETS = np.arange(4, dtype=np.int32)


def transform(
    series: Array,
    lengths: Array,
    order: Array,
    sizes: Array,
    dilations: Array,
    padded: Array,
    channels: Array,
    weights: Array,
    biases: Array,
    out: Array,
) -> None:
    """`order` sorts the rows by length. Kernel k fills columns 2k and 2k + 1."""
    keep_loops_rolled()
    _, n_channels, width = series.shape
    n_kernels, n_summed, most_taps = weights.shape
    edge = 0
    for k in range(n_kernels):
        edge = max(edge, sizes[k] // 2 * dilations[k])
    channel_pitch = (width + 2 * edge + 4) * LANES32
    x = scratch(n_channels * channel_pitch, np.float32)
    features = scratch(2 * _KERNELS_AT_ONCE * LANES32, np.float32)
    lane_lengths = scratch(LANES32, np.int32)

    for stop in range(len(order), 0, -LANES32):
        group = order[max(stop - LANES32, 0) : stop]
        for lane in range(LANES32):
            lane_lengths[lane] = lengths[group[min(lane, len(group) - 1)]]
        for c in range(n_channels):
            gather_rows(
                series, lengths, group, c, SQUARE32, x[c * channel_pitch + edge * LANES32 :]
            )
        length, n_steps = load(lane_lengths, 0), lengths[group[-1]]
        for k in range(n_kernels):
            half, reach = sizes[k] // 2 * dilations[k], dilations[k] * LANES32
            skipped = 0 if padded[k] else half
            margins = where(length > 2 * skipped, full(skipped, np.int32, ONE), 0)
            if lane_bits(margins == 0):
                skipped = 0
            counts, largest = full(0, np.int32, FOUR), full(-np.inf, np.float32, FOUR)
            for t in range(skipped, n_steps - skipped, 4):
                step = broadcast_tile(_STEP_OFFSETS, 0, 1, FOUR) + t
                inside = (step >= margins) & (step < length - margins)
                responses = where(inside, broadcast(biases, k), -np.inf)
                for i in range(n_summed):
                    if channels[k, i] < 0:
                        break
                    at = channels[k, i] * channel_pitch + (edge + t - half) * LANES32
                    for tap in range(sizes[k]):
                        weight = broadcast(weights, (k * n_summed + i) * most_taps + tap)
                        taps = load_tile(x, at + tap * reach, LANES32, FOUR)
                        responses = fma(weight, taps, responses)
                counts, largest = add_where(responses > 0, counts, 1), maximum(responses, largest)
            waiting = k % _KERNELS_AT_ONCE
            shares = to_float(tile_sum(counts)) / to_float(length - 2 * margins)
            store(features, 2 * waiting * LANES32, shares)
            store(features, (2 * waiting + 1) * LANES32, tile_maximum(largest))
            if waiting == _KERNELS_AT_ONCE - 1 or k == n_kernels - 1:
                scatter_rows(features, 2 * waiting + 2, SQUARE32, out, group, 2 * (k - waiting))
