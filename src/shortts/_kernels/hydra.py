"""Hydra's competing kernels. Lanes are groups, so any length and any batch fills them."""

from typing import NamedTuple

import numpy as np

from shortts._kernels.simd import (
    FOUR,
    LANES32,
    ONE,
    Tile,
    add_where,
    broadcast,
    fma,
    full,
    inline,
    interleave,
    keep_loops_rolled,
    lane_bits,
    load,
    load_tile,
    scratch,
    store,
    store_before,
    store_tile,
    subroutine,
    tile_maximum,
    tile_minimum,
    to_float,
    where,
)
from shortts._typing import Array

# Rows whose output stays in the cache while every set of weights visits them.
_ROWS_AT_ONCE = 128
_STEPS_AT_ONCE = 32


class Room(NamedTuple):
    """Scratch space for one register of groups."""

    responses: Array  # By step and kernel.
    largest: Array  # By step.
    smallest: Array
    soft: Array  # By kernel: the sum of the largest responses that were its own.
    hard: Array  # By kernel: how often its response was the smallest.


@subroutine
def _pack(weights: Array, channels: Array, first_group: int, packed: Array, mix: Array) -> None:
    """Lay one register of groups out as (tap, kernel, lane), and their channels as counts."""
    n_groups, n_kernels, _ = weights.shape
    for i in range(len(mix)):
        mix[i] = 0
    for lane in range(min(LANES32, n_groups - first_group)):
        for kernel in range(n_kernels):
            total = np.float32(0)
            for tap in range(8):
                total -= weights[first_group + lane, kernel, tap]
                packed[(tap * n_kernels + kernel) * LANES32 + lane] = total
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
def _respond(
    rises: Array, size: int, reach: int, packed: Array, n_kernels: int, out: Array
) -> None:
    """Write responses as (step, kernel, lane). Two kernels and four steps share their loads."""
    pitch = n_kernels * LANES32
    for at in range(0, size, 4 * LANES32):
        for pair in range(0, pitch, 2 * LANES32):
            first, second = pair, min(pair + LANES32, pitch - LANES32)
            x = load_tile(rises, at, LANES32, FOUR)
            one, other = load(packed, first) * x, load(packed, second) * x
            for tap in range(1, 8):
                x = load_tile(rises, at + tap * reach, LANES32, FOUR)
                one = fma(load(packed, tap * pitch + first), x, one)
                other = fma(load(packed, tap * pitch + second), x, other)
            store_tile(out, at * n_kernels + first, pitch, one)
            store_tile(out, at * n_kernels + second, pitch, other)


@subroutine
def _pool(size: int, kernels: Tile, room: Room) -> None:
    """Add to the sums, in three loops, as responses and sums do not fit in 16 registers."""
    keep_loops_rolled()
    ties = full(0, np.int32, ONE)
    for at in range(0, size, LANES32):
        rivals = load_tile(room.responses, at * len(kernels), LANES32, kernels)
        smallest = tile_minimum(rivals)
        ties = add_where(smallest == 0, ties, 1)
        store(room.largest, at, tile_maximum(rivals))
        store(room.smallest, at, where(smallest == 0, np.nan, smallest))
    store(room.hard, 0, load(room.hard, 0) + ties)  # They go to the first kernel.
    soft = load_tile(room.soft, 0, LANES32, kernels)
    for at in range(0, size, LANES32):
        rivals = load_tile(room.responses, at * len(kernels), LANES32, kernels)
        soft = add_where(rivals == load(room.largest, at), soft, load(room.largest, at))
    store_tile(room.soft, 0, LANES32, soft)
    hard = load_tile(room.hard, 0, LANES32, kernels)
    for at in range(0, size, LANES32):
        rivals = load_tile(room.responses, at * len(kernels), LANES32, kernels)
        hard = add_where(rivals == load(room.smallest, at), hard, 1)
    store_tile(room.hard, 0, LANES32, hard)


@inline
def _compete(
    mixed: Array, length: int, dilation: int, packed: Array, kernels: Tile, room: Room
) -> None:
    reach, end = dilation * LANES32, length * LANES32
    store_tile(room.soft, 0, LANES32, full(0, np.float32, kernels))
    store_tile(room.hard, 0, LANES32, full(0, np.int32, kernels))
    # The weights sum to zero, so they can apply to the rises from tap to tap. That saves a
    # product, and a flat stretch gives exact zeros instead of a winner by rounding.
    for at in range(0, end + 7 * reach, LANES32):
        store(mixed, at, load(mixed, at + reach) - load(mixed, at))
    for first in range(0, end, len(room.largest)):
        size = min(len(room.largest), end - first)
        _respond(mixed[first:], size, reach, packed, len(kernels), room.responses)
        _pool(size, kernels, room)


def transform(
    series: Array, lengths: Array, weights: Array, channels: Array, kernels: Tile, out: Array
) -> None:
    n_series, n_channels, width = series.shape
    n_dilations, n_views, n_groups, n_kernels, _ = weights.shape
    packed = scratch(8 * n_kernels * LANES32, np.float32)
    mix = scratch(n_channels * LANES32, np.float32)
    mixed = scratch((width + (4 << n_dilations) + 4) * LANES32, np.float32)
    by_step, by_kernel = _STEPS_AT_ONCE * LANES32, n_kernels * LANES32
    room = Room(
        scratch(by_step * n_kernels, np.float32),
        scratch(by_step, np.float32),
        scratch(by_step, np.float32),
        scratch(by_kernel, np.float32),
        scratch(by_kernel, np.int32),
    )
    n_counts = n_groups * n_kernels
    for first_row in range(0, n_series, _ROWS_AT_ONCE):
        for part in range(n_dilations * n_views):
            rank, view = part // n_views, part % n_views
            for group in range(0, n_groups, LANES32):
                _pack(weights[rank, view], channels[rank, view], group, packed, mix)
                for i in range(first_row, min(first_row + _ROWS_AT_ONCE, n_series)):
                    length = lengths[i] - view
                    _mix_channels(series, i, length, view, 4 << rank, mix, mixed)
                    _compete(mixed, length, 1 << rank, packed, kernels, room)
                    soft = load_tile(room.soft, 0, LANES32, kernels)
                    hard = to_float(load_tile(room.hard, 0, LANES32, kernels))
                    start = i * out.shape[1] + part * 2 * n_counts
                    at, middle = start + group * n_kernels, start + n_counts
                    store_before(out, at, middle, interleave(soft))
                    store_before(out, at + n_counts, middle + n_counts, interleave(hard))
