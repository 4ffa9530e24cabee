"""MiniRocket's pooling: the share of responses above each bias."""

import numpy as np

from shortts._kernels import series_lanes
from shortts._kernels.convolution import N_KERNELS, kernel_rows, margin, respond, response_at
from shortts._kernels.series_lanes import Pooling
from shortts._kernels.simd import (
    FOUR,
    LANES32,
    Vector,
    add_where,
    broadcast_tile,
    full,
    inline,
    keep_loops_rolled,
    lane_sums,
    load,
    round_up,
    scratch,
    store,
    store_before,
    store_lanes,
    store_tile,
    to_float,
)
from shortts._kernels.step_lanes import (
    ROWS_PER_CHANNEL,
    lay_out,
    padded_size,
    row_pitch,
    step_window,
)
from shortts._typing import Array


def suits_series_lanes(n_series: int, n_channels: int, n_steps: int) -> bool:
    """Whether `transform_many` beats `transform_each`: its lanes are full and its rows cached."""
    return n_series >= 0.6 * round_up(n_series, LANES32) and n_steps * LANES32 <= (
        6400 if n_channels == 1 else 12800
    )


@inline
def _count_above(response: Array, first: int, last: int, thresholds: Vector) -> Vector:
    keep_loops_rolled()
    counts = full(0, np.int32, FOUR)
    for t in range(first, last):
        counts = add_where(load(response, t * LANES32) > thresholds, counts, 1)
    return counts


@inline
def _pool_shares(
    response: Array,
    job: Pooling,
    biases: Array,
    margins: Vector,
    sizes: Vector,
    extra: None,
    work: Array,
    features: Array,
) -> None:
    keep_loops_rolled()
    for j in range(0, job.n_biases, 4):
        thresholds = broadcast_tile(biases, job.column + j, 1, FOUR)
        counts = _count_above(response, job.first, job.last, thresholds)
        store_tile(features, job.at + j * LANES32, LANES32, to_float(counts) / sizes)


transform_many = series_lanes.make_transform(_pool_shares, series_lanes.prepare_nothing)


def transform_each(
    series: Array,
    lengths: Array,
    dilations: Array,
    n_biases: Array,
    channels: Array,
    biases: Array,
    out: Array,
) -> None:
    """The same features as `transform_many`, one series at a time. Lanes are steps."""
    keep_loops_rolled()
    n_series, n_channels, width = series.shape
    padded = scratch(padded_size(width, dilations), np.float32)
    rows = scratch(n_channels * ROWS_PER_CHANNEL * row_pitch(width), np.float32)
    response = scratch(row_pitch(width), np.float32)
    features = scratch(len(biases), np.float32)
    for i in range(n_series):
        length, column = lengths[i], 0
        for rank in range(len(dilations)):
            dilation, count = dilations[rank], n_biases[rank]
            for c in range(n_channels):
                lay_out(series, i, c, length, dilation, padded, rows)
            for kernel in range(N_KERNELS):
                skipped = (rank + kernel) % 2 * margin(length, dilation)
                window = step_window(length, skipped)
                if n_channels > 1:
                    respond(rows, window, kernel, channels[rank, kernel], response)
                for j in range(column, column + count, 4):
                    thresholds = broadcast_tile(biases, j, 1, FOUR)
                    if n_channels > 1 or j > column:
                        counts = _count_above(response, window.first, window.last, thresholds)
                    else:  # Loading and counting use different ports, so together they are faster.
                        starts, counts = (
                            kernel_rows(window, kernel, np.int32(0)),
                            full(0, np.int32, FOUR),
                        )
                        for t in range(window.first, window.last):
                            value = response_at(rows, starts, t)
                            store(response, t * LANES32, value)
                            counts = add_where(value > thresholds, counts, 1)
                    shares = to_float(lane_sums(counts)) / (length - 2 * skipped)
                    store_lanes(features, j, shares, FOUR)
                column += count
        for j in range(0, column, LANES32):
            store_before(out, i * column + j, (i + 1) * column, load(features, j))
