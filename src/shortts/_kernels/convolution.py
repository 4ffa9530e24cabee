"""The one convolution behind MiniRocket and its relatives. Lanes are steps of one series.

Each of the 84 kernels is -1 at nine taps, plus 3 at three of them. So for one dilation a channel
is laid out once as rows: nine shifted copies times 3, and minus their sum. A response is then
four aligned loads. The sum comes twice, once for each pooling window, and is -inf outside it:
such a response exceeds no bias, so pooling needs no masks.
"""

from itertools import combinations

import numpy as np

from shortts._kernels.simd import (
    LANES32,
    ONE,
    Vector,
    full,
    inline,
    lane_numbers,
    load,
    load_before,
    round_up,
    scratch,
    store,
    subroutine,
    where,
)
from shortts._typing import Array

N_KERNELS = 84
TAPS = np.array(list(combinations(range(9), 3)))
_SUM_ROW = 9
ROWS_PER_CHANNEL = 11


@inline
def row_pitch(n_steps: int) -> int:
    """Room for one row: an odd number of registers, so that rows do not share cache sets."""
    return (round_up(n_steps, LANES32) // LANES32 | 1) * LANES32


@inline
def padded_size(n_steps: int, dilations: Array) -> int:
    return n_steps + 8 * dilations[-1] + 2 * LANES32


@inline
def window(length: int, dilation: int, trimmed: int) -> tuple[int, int]:
    """The steps to pool: those whose taps all lie inside if `trimmed` and there are any."""
    margin = 4 * dilation if trimmed and length > 8 * dilation else 0
    return margin, length - margin


@subroutine
def lay_out(
    series: Array, at: int, length: int, dilation: int, padded: Array, rows: Array, channel: int
) -> None:
    """Fill one channel's rows from the `length` values that start at `at` in `series`."""
    pitch, margin, zero = row_pitch(length), 4 * dilation, full(0, np.float32, ONE)
    for t in range(0, margin, LANES32):
        store(padded, t, zero)
        store(padded, margin + round_up(length, LANES32) + t, zero)
    for t in range(0, length, LANES32):
        store(padded, margin + t, load_before(series, at + t, 0, at + length, ONE))
    first, last = window(length, dilation, 1)
    for t in range(0, length, LANES32):
        target, total = channel * ROWS_PER_CHANNEL * pitch + t, zero
        for tap in range(9):
            x = load(padded, t + tap * dilation)
            store(rows, target + tap * pitch, x * 3)
            total -= x
        step = lane_numbers(np.int32) + t
        target += _SUM_ROW * pitch
        store(rows, target, where(step < length, total, -np.inf))
        store(rows, target + pitch, where((step >= first) & (step < last), total, -np.inf))


@inline
def kernel_rows(channel: int, kernel: int, trimmed: int, pitch: int) -> tuple[int, int, int, int]:
    """Where the four rows start whose sum is a kernel's response to one channel."""
    at = channel * ROWS_PER_CHANNEL
    return (
        (at + _SUM_ROW + trimmed) * pitch,
        (at + TAPS[kernel, 0]) * pitch,
        (at + TAPS[kernel, 1]) * pitch,
        (at + TAPS[kernel, 2]) * pitch,
    )


@inline
def response_at(rows: Array, starts: tuple[int, int, int, int], t: int) -> Vector:
    return (load(rows, starts[0] + t) + load(rows, starts[1] + t)) + (
        load(rows, starts[2] + t) + load(rows, starts[3] + t)
    )


@inline
def respond(
    rows: Array,
    length: int,
    dilation: int,
    kernel: int,
    trimmed: int,
    channels: Array,
    out: Array,
    at: int,
) -> None:
    """Write a kernel's response at step t to `out[at + t]`, in whole registers over its window.

    `channels` lists the channels to add, and ends at its first -1.
    """
    pitch = row_pitch(length)
    first, last = window(length, dilation, trimmed)
    first -= first % LANES32
    starts = kernel_rows(channels[0], kernel, trimmed, pitch)
    for t in range(first, last, LANES32):
        store(out, at + t, response_at(rows, starts, t))
    for i in range(1, len(channels)):
        if channels[i] < 0:
            break
        starts = kernel_rows(channels[i], kernel, trimmed, pitch)
        for t in range(first, last, LANES32):
            store(out, at + t, load(out, at + t) + response_at(rows, starts, t))


def sample_responses(
    series: Array,
    lengths: Array,
    dilations: Array,
    channels: Array,
    pairs: Array,
    examples: Array,
    out: Array,
) -> None:
    """Row i of `out` is pair i's response at every step of its example, then -inf or unchanged.

    A pair is numbered `dilation rank * 84 + kernel`. The width of `out` is a multiple of 16.
    """
    _, n_channels, width = series.shape
    padded = scratch(padded_size(width, dilations), np.float32)
    rows = scratch(n_channels * ROWS_PER_CHANNEL * row_pitch(width), np.float32)
    for i in range(len(pairs)):
        rank, kernel = pairs[i] // N_KERNELS, pairs[i] % N_KERNELS
        length, dilation, chosen = lengths[examples[i]], dilations[rank], channels[rank, kernel]
        for k in range(len(chosen)):
            if chosen[k] >= 0:
                at = (examples[i] * n_channels + chosen[k]) * width
                lay_out(series, at, length, dilation, padded, rows, chosen[k])
        respond(rows, length, dilation, kernel, np.intp(0), chosen, out, i * out.shape[1])
