"""MiniRocket's pooling: the share of responses above each bias."""

import numpy as np

from shortts._kernels.convolution import (
    N_KERNELS,
    ROWS_PER_CHANNEL,
    lay_out,
    padded_size,
    respond,
    row_pitch,
    window,
)
from shortts._kernels.simd import (
    FOUR,
    LANES32,
    add_where,
    broadcast,
    broadcast_tile,
    full,
    inline,
    lane_sums,
    load,
    load_tile,
    round_up,
    scratch,
    store_before,
    store_lanes,
    to_float,
)
from shortts._typing import Array

# Pooling reads and writes whole tiles, so arrays with one entry a column need this much more.
SLACK = 4 * LANES32


@inline
def prefers_bias_lanes(n_biases: int, n_steps: int) -> bool:
    """Whether one bias to a lane takes fewer passes than one step to a lane."""
    by_biases = round_up(n_biases, 4 * LANES32) // (4 * LANES32) * (n_steps + 3)
    by_steps = round_up(n_biases, 4) // 4 * (n_steps // LANES32 + 4)
    return by_biases < by_steps


@inline
def _pool_bias_lanes(
    response: Array, first: int, last: int, biases: Array, start: int, stop: int, out: Array
) -> None:
    for column in range(start, stop, 4 * LANES32):
        thresholds = load_tile(biases, column, LANES32, FOUR)
        counts = full(0, np.int32, FOUR)
        for t in range(first, last):
            counts = add_where(broadcast(response, t) > thresholds, counts, 1)
        store_before(out, column, len(out), to_float(counts) / (last - first))


@inline
def _pool_step_lanes(
    response: Array, first: int, last: int, biases: Array, start: int, stop: int, out: Array
) -> None:
    for column in range(start, stop, 4):
        thresholds, counts = broadcast_tile(biases, column, 1, FOUR), full(0, np.int32, FOUR)
        for t in range(first - first % LANES32, last, LANES32):
            counts = add_where(load(response, t) > thresholds, counts, 1)
        store_lanes(out, column, to_float(lane_sums(counts)) / (last - first), FOUR)


def transform(
    series: Array,
    lengths: Array,
    dilations: Array,
    n_biases: Array,
    channels: Array,
    biases: Array,
    out: Array,
) -> None:
    n_series, n_channels, width = series.shape
    padded = scratch(padded_size(width, dilations), np.float32)
    rows = scratch(n_channels * ROWS_PER_CHANNEL * row_pitch(width), np.float32)
    response = scratch(row_pitch(width), np.float32)
    features = scratch(out.shape[1] + SLACK, np.float32)
    thresholds = scratch(len(biases) + SLACK, np.float32)
    for j in range(len(biases)):
        thresholds[j] = biases[j]
    for i in range(n_series):
        length, column = lengths[i], 0
        for rank in range(len(dilations)):
            dilation, count = dilations[rank], n_biases[rank]
            for c in range(n_channels):
                lay_out(series, (i * n_channels + c) * width, length, dilation, padded, rows, c)
            for kernel in range(N_KERNELS):
                trimmed = (rank + kernel) % 2
                first, last = window(length, dilation, trimmed)
                chosen = channels[rank, kernel]
                respond(rows, length, dilation, kernel, trimmed, chosen, response, np.intp(0))
                if prefers_bias_lanes(count, last - first):
                    _pool_bias_lanes(
                        response, first, last, thresholds, column, column + count, features
                    )
                else:
                    _pool_step_lanes(
                        response, first, last, thresholds, column, column + count, features
                    )
                column += count
        for j in range(out.shape[1]):
            out[i, j] = features[j]
