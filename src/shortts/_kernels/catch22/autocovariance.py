"""Power spectra and autocovariances, with one series in each lane.

Both come from the fast Hartley transform, which is real and its own inverse.
"""

import functools

import numpy as np

from shortts._kernels.simd import LANES64, ONE, broadcast, full, load, store, subroutine
from shortts._typing import Array


@functools.lru_cache(maxsize=16)
def make_tables(size: int) -> tuple[Array, Array]:
    """Cosines and sines in turn, and the bit reversal, for the powers of two up to `size`."""
    turns = np.exp(2j * np.pi * (np.arange(size // 4) / size)).view(np.float64)
    reversal = np.arange(size).reshape((2,) * (size.bit_length() - 1)).T.ravel()
    return turns, reversal


@subroutine
def hartley(x: Array, size: int, turns: Array, reversal: Array, out: Array) -> None:
    """Transform `size` values, a power of two from 4."""
    quarter, stride = size // 4 * LANES64, len(reversal) // size
    for i in range(0, size, 4):
        source, at = reversal[i * stride] * LANES64, i * LANES64
        a, b = load(x, source), load(x, source + 2 * quarter)
        c, d = load(x, source + quarter), load(x, source + 3 * quarter)
        store(out, at, (a + b) + (c + d))
        store(out, at + LANES64, (a - b) + (c - d))
        store(out, at + 2 * LANES64, (a + b) - (c + d))
        store(out, at + 3 * LANES64, (a - b) - (c - d))
    half, stride = 4 * LANES64, len(reversal) // 4
    while half < size * LANES64:
        for block in range(0, size * LANES64, 2 * half):
            for at in (block, block + half // 2):
                a, b = load(out, at), load(out, at + half)
                store(out, at, a + b)
                store(out, at + half, a - b)
            low, high, turn = block + LANES64, block + half - LANES64, stride
            while low < high:
                cosine, sine = broadcast(turns, turn), broadcast(turns, turn + 1)
                a, b = load(out, low + half), load(out, high + half)
                a, b = a * cosine + b * sine, a * sine - b * cosine
                c, d = load(out, low), load(out, high)
                store(out, low, c + a)
                store(out, low + half, c - a)
                store(out, high, d + b)
                store(out, high + half, d - b)
                low, high, turn = low + LANES64, high - LANES64, turn + stride
        half, stride = 2 * half, stride // 2


@subroutine
def transform_size(n: int) -> int:
    """The least size that `hartley` takes and that holds n values."""
    size = 4
    while size < n:
        size *= 2
    return size


@subroutine
def autocovariance(x: Array, n: int, size: int, turns: Array, reversal: Array, out: Array) -> None:
    """Make `out` the sums of x[t] * x[t + k] up to lag `size - n`, and `x` its |DFT|^2 / size."""
    for t in range(n, size):
        store(x, t * LANES64, full(0, np.float64, ONE))
    hartley(x, size, turns, reversal, out)
    for k in range(size // 2 + 1):
        at, mirror = k * LANES64, (-k & (size - 1)) * LANES64
        a, b = load(out, at), load(out, mirror)
        power = (a * a + b * b) * (0.5 / size)
        store(x, at, power)
        store(x, mirror, power)
    hartley(x, size, turns, reversal, out)
