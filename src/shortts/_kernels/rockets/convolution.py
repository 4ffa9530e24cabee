"""The one convolution behind MiniRocket and its relatives.

Each of the 84 kernels is -1 at nine taps, plus 3 at three of them. So for one dilation a channel
is laid out once as *rows*: the series times 3 at nine shifts, and minus the sum of the taps. A
response is then four aligned loads. The sum comes twice, once for each pooling window, and is
-inf outside it: such a response exceeds no bias, so pooling needs no masks.

`step_lanes` and `series_lanes` arrange the rows in two ways. Both add in the order given here, so
they give the same bits.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from shortts._kernels.simd import LANES32, Vector, inline, keep_loops_rolled, load, store
from shortts._typing import Array

N_KERNELS = 84
_TAPS = np.array(list(combinations(range(9), 3)))


class Window(NamedTuple):
    """Where the rows for one dilation and one pooling window lie."""

    first: int  # The registers to pool.
    last: int
    sum_row: int
    first_tap: int
    tap_pitch: int
    channel_pitch: int


class Source(NamedTuple):
    """One kernel's response over one window, before it is computed."""

    rows: Array
    window: Window
    kernel: int
    channels: Array  # Added up, as far as the first -1.
    response: Array  # Room for it.


@inline
def margin(length: int, dilation: int) -> int:
    """The steps that a trimmed window leaves out at each end: none if that would be all."""
    return 4 * dilation if length > 8 * dilation else 0


@inline
def minus_sum(padded: Array, at: int, reach: int) -> Vector:
    total = 0 - load(padded, at)
    for tap in range(1, 9):
        total -= load(padded, at + tap * reach)
    return total


@inline
def kernel_rows(window: Window, kernel: int, channel: int) -> tuple[int, int, int, int]:
    """Where the four rows start whose sum is a kernel's response to one channel."""
    at = channel * window.channel_pitch
    return (
        at + window.sum_row,
        at + window.first_tap + _TAPS[kernel, 0] * window.tap_pitch,
        at + window.first_tap + _TAPS[kernel, 1] * window.tap_pitch,
        at + window.first_tap + _TAPS[kernel, 2] * window.tap_pitch,
    )


@inline
def response_at(rows: Array, starts: tuple[int, int, int, int], register: int) -> Vector:
    at = register * LANES32
    return (load(rows, starts[0] + at) + load(rows, starts[1] + at)) + (
        load(rows, starts[2] + at) + load(rows, starts[3] + at)
    )


@inline
def respond(source: Source) -> None:
    """Write the response."""
    keep_loops_rolled()
    rows, window, kernel, channels, response = source
    starts = kernel_rows(window, kernel, channels[0])
    for t in range(window.first, window.last):
        store(response, t * LANES32, response_at(rows, starts, t))
    for i in range(1, len(channels)):
        if channels[i] < 0:
            break
        starts = kernel_rows(window, kernel, channels[i])
        for t in range(window.first, window.last):
            store(response, t * LANES32, load(response, t * LANES32) + response_at(rows, starts, t))
