"""The means of a series' intervals, their symbols, and the way back.

Rows are channels of series. Up to a register of neighbouring rows of one length share their
intervals, and go together with one row in each lane. Long intervals fill registers by themselves.
"""

import numpy as np

from shortts._kernels.simd import (
    LANES64,
    ONE,
    Vector,
    add_where,
    broadcast,
    fma,
    full,
    inline,
    interleave,
    lane_numbers,
    lane_sums,
    load,
    load_before,
    maximum,
    minimum,
    scratch,
    sqrt,
    store,
    store_lanes,
    store_tile,
    subroutine,
    where,
)
from shortts._kernels.simd.lanes import SQUARE64
from shortts._typing import Array

MEANS, NORMAL, UNIFORM = range(3)
# A mean that lies on a threshold goes above it, whichever way it was rounded.
_TIE = 1e-12
# Beyond this many thresholds, bisection beats comparing a register with each.
_MOST_SCANNED = 255


@inline
def _interval(k: int, length: int, count: int) -> tuple[int, int]:
    """Interval k of `count`. Longer ones come first, and too few steps are each used in turn."""
    if length < count:
        return k * length // count, k * length // count + 1
    size, n_longer = length // count, length % count
    return k * size + min(k, n_longer), (k + 1) * size + min(k + 1, n_longer)


@inline
def _interval_means(x: Array, length: int, count: int, means: Array) -> None:
    for k in range(count):
        start, stop = _interval(k, length, count)
        # Summing distances from the first step keeps a flat interval exactly flat.
        first, total = load(x, start * LANES64), full(0, np.float64, ONE)
        for t in range(start + 1, stop):
            total += load(x, t * LANES64) - first
        store(means, k * LANES64, first + total / (stop - start))


@inline
def _long_interval_means(values: Array, row: int, length: int, count: int, out: Array) -> None:
    for k in range(count):
        start, stop = _interval(k, length, count)
        at, end = row * values.shape[2] + start, row * values.shape[2] + stop
        first, total = broadcast(values, at), full(0, np.float64, ONE)
        while at + LANES64 < end:
            total += load(values, at) - first
            at += LANES64
        unseen = lane_numbers(np.int64) >= at + LANES64 - end
        total = add_where(unseen, total, load(values, end - LANES64) - first)
        store_lanes(out, row * out.shape[2] + k, first + lane_sums(total) / (stop - start), ONE)


@inline
def _to_unit_range(x: Array, length: int) -> None:
    least = most = load(x, 0)
    for t in range(1, length):
        least, most = minimum(load(x, t * LANES64), least), maximum(load(x, t * LANES64), most)
    per_range = 1 / maximum(most - least, 1e-300)
    for t in range(length):
        store(x, t * LANES64, (load(x, t * LANES64) - least) * per_range)


@inline
def _mean_and_deviation(x: Array, length: int) -> tuple[Vector, Vector]:
    total = squares = full(0, np.float64, ONE)
    for t in range(length):
        total += load(x, t * LANES64)
    mean = total / length
    for t in range(length):
        deviation = load(x, t * LANES64) - mean
        squares = fma(deviation, deviation, squares)
    return mean, where(squares > 0, sqrt(squares / length), 1)


@subroutine
def _symbols(
    x: Array, length: int, count: int, mode: int, thresholds: Array, symbols: Array
) -> None:
    _to_unit_range(x, length)
    mean, deviation = full(0, np.float64, ONE), full(1, np.float64, ONE)
    if mode == NORMAL:
        mean, deviation = _mean_and_deviation(x, length)
    _interval_means(x, length, count, symbols)
    for at in range(0, count * LANES64, LANES64):
        score, symbol = (load(symbols, at) - mean) / deviation + _TIE, full(0, np.float64, ONE)
        if len(thresholds) > _MOST_SCANNED:
            store(symbols, at, score)
            for lane in range(at, at + LANES64):
                symbols[lane] = np.searchsorted(thresholds, symbols[lane], side="right")
            continue
        for threshold in thresholds:
            symbol = add_where(score >= threshold, symbol, 1)
        store(symbols, at, symbol)


def reduce(
    values: Array, lengths: Array, counts: Array, mode: int, thresholds: Array, out: Array
) -> None:
    """Cut series i into `counts[i]` intervals, and write their means or symbols."""
    n_series, n_channels, width = values.shape
    n_rows, width_out = n_series * n_channels, out.shape[2]
    x = scratch((width + LANES64) * LANES64, np.float64)
    found = scratch(width_out * LANES64, np.float64)
    rows_out, row = out.reshape(n_rows, width_out), 0
    while row < n_rows:
        i = last = row // n_channels
        if mode == MEANS and lengths[i] >= counts[i] * LANES64:
            _long_interval_means(values, row, lengths[i], counts[i], out)
            row += 1
            continue
        stop = min(row + LANES64, n_rows)
        while (last + 1) * n_channels < stop and lengths[last + 1] == lengths[i]:
            last += 1
        stop = min(stop, (last + 1) * n_channels)
        for t in range(0, lengths[i], LANES64):
            square = load_before(values, row * width + t, width, values.size, SQUARE64)
            store_tile(x, t * LANES64, LANES64, interleave(square))
        if mode == MEANS:
            _interval_means(x, lengths[i], counts[i], found)
        else:
            _symbols(x, lengths[i], counts[i], mode, thresholds, found)
        for lane in range(stop - row):
            for k in range(counts[i]):
                rows_out[row + lane, k] = found[np.uintp(k * LANES64 + lane)]
        row = stop


def expand(means: Array, counts: Array, lengths: Array, out: Array) -> None:
    """Repeat each of series i's `counts[i]` means across its interval of `lengths[i]` steps."""
    for i in range(len(means)):
        for c in range(means.shape[1]):
            for k in range(counts[i]):
                start, stop = _interval(k, lengths[i], counts[i])
                for t in range(start, stop):
                    out[i, c, t] = means[i, c, k]
