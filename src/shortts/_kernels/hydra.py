"""Hydra's competing kernels. Lanes are groups, so any length and any batch fills them."""

import numpy as np

from shortts._kernels.simd import (
    LANES32,
    ONE,
    Tile,
    Vector,
    add_where,
    broadcast,
    first_only,
    fma,
    full,
    inline,
    interleave,
    lane_bits,
    load,
    load_tile,
    scratch,
    store,
    store_before,
    subroutine,
    tile_maximum,
    tile_minimum,
)
from shortts._typing import Array

# Rows whose output stays in the cache while every set of weights visits them.
_ROWS_AT_ONCE = 128


@subroutine
def _pack(weights: Array, channels: Array, first_group: int, packed: Array, mix: Array) -> None:
    """Lay one register of groups out as (tap, kernel, lane), and their channels as counts."""
    n_groups, n_kernels, _ = weights.shape
    for i in range(len(mix)):
        mix[i] = 0
    for lane in range(min(LANES32, n_groups - first_group)):
        for kernel in range(n_kernels):
            for tap in range(9):
                at = (tap * n_kernels + kernel) * LANES32 + lane
                packed[at] = weights[first_group + lane, kernel, tap]
        for i in range(channels.shape[1]):
            mix[channels[first_group + lane, i] * LANES32 + lane] += 1


@inline
def _mix_channels(
    series: Array, i: int, length: int, view: int, margin: int, mix: Array, mixed: Array
) -> None:
    """Each group's sum of channels, or of their differences, between margins of zeros."""
    _, n_channels, width = series.shape
    zero = full(0, np.float32, ONE)
    for t in range(length + 2 * margin):
        store(mixed, t * LANES32, zero)
    for c in range(n_channels):
        counts, at = load(mix, c * LANES32), (i * n_channels + c) * width
        if not lane_bits(counts > 0):
            continue
        for t in range(length):
            x = broadcast(series, at + t)
            if view:
                x = broadcast(series, at + t + 1) - x
            target = (margin + t) * LANES32
            store(mixed, target, fma(counts, x, load(mixed, target)))


@inline
def _compete(
    mixed: Array, length: int, dilation: int, packed: Array, kernels: Tile
) -> tuple[Vector, Vector]:
    soft = hard = full(0, np.float32, kernels)
    reach, pitch = dilation * LANES32, len(kernels) * LANES32
    for at in range(0, length * LANES32, LANES32):
        # The weights sum to zero, so taps can be measured from the centre one. That saves a
        # product, and a flat stretch gives an exact tie instead of a winner by rounding.
        centre = load(mixed, at + 4 * reach)
        responses = load_tile(packed, 0, LANES32, kernels) * (load(mixed, at) - centre)
        for i in range(1, 8):
            tap = i + i // 4
            weights = load_tile(packed, tap * pitch, LANES32, kernels)
            responses = fma(weights, load(mixed, at + tap * reach) - centre, responses)
        largest = tile_maximum(responses)
        soft = add_where(first_only(responses == largest), soft, largest)
        hard = add_where(first_only(responses == tile_minimum(responses)), hard, 1)
    return soft, hard


def transform(
    series: Array, lengths: Array, weights: Array, channels: Array, kernels: Tile, out: Array
) -> None:
    n_series, n_channels, width = series.shape
    n_dilations, n_views, n_groups, n_kernels, _ = weights.shape
    packed = scratch(9 * n_kernels * LANES32, np.float32)
    mix = scratch(n_channels * LANES32, np.float32)
    mixed = scratch((width + (4 << n_dilations)) * LANES32, np.float32)
    n_counts = n_groups * n_kernels
    for first_row in range(0, n_series, _ROWS_AT_ONCE):
        for part in range(n_dilations * n_views):
            rank, view = part // n_views, part % n_views
            for group in range(0, n_groups, LANES32):
                _pack(weights[rank, view], channels[rank, view], group, packed, mix)
                for i in range(first_row, min(first_row + _ROWS_AT_ONCE, n_series)):
                    length = lengths[i] - view
                    _mix_channels(series, i, length, view, 4 << rank, mix, mixed)
                    soft, hard = _compete(mixed, length, 1 << rank, packed, kernels)
                    start = i * out.shape[1] + part * 2 * n_counts
                    at, middle = start + group * n_kernels, start + n_counts
                    store_before(out, at, middle, interleave(soft))
                    store_before(out, at + n_counts, middle + n_counts, interleave(hard))
