"""Running sums for each channel's mean and standard deviation."""

import numpy as np

from shortts._kernels.simd import (
    LANES64,
    ONE,
    absolute,
    add_where,
    lane_numbers,
    load,
    load_before,
    store,
)
from shortts._typing import Array

SUMS_SHAPE = (4, LANES64)


def accumulate(values: Array, lengths: Array, origins: Array, units: Array, sums: Array) -> None:
    """Add the count, sum, squares and sizes of the observed (x - origin) / unit to `sums`.

    An origin starts as NaN and becomes the channel's first value; a unit starts as 0 and becomes
    the first distance from it. No offset then cancels the spread, and no scale overflows.
    """
    n_series, n_channels, width = values.shape
    for c in range(n_channels):
        at = c * 4 * LANES64
        count, total = load(sums, at), load(sums, at + LANES64)
        squares, sizes = load(sums, at + 2 * LANES64), load(sums, at + 3 * LANES64)
        origin, unit = origins[c], units[c]
        for i in range(n_series):
            t = 0
            while unit == 0 and t < lengths[i]:
                if np.isnan(origin):
                    origin = values[i, c, t]
                elif abs(values[i, c, t] - origin) > 1e-300:
                    unit = abs(values[i, c, t] - origin)
                t += 1
            start, per_unit = (i * n_channels + c) * width, 1 / unit if unit else 0.0
            for t in range(0, lengths[i], LANES64):
                x = (load_before(values, start + t, 0, values.size, ONE) - origin) * per_unit
                observed = (x == x) & (lane_numbers(np.int64) < lengths[i] - t)
                count = add_where(observed, count, 1)
                total = add_where(observed, total, x)
                squares = add_where(observed, squares, x * x)
                sizes = add_where(observed, sizes, absolute(x))
        origins[c], units[c] = origin, unit
        store(sums, at, count)
        store(sums, at + LANES64, total)
        store(sums, at + 2 * LANES64, squares)
        store(sums, at + 3 * LANES64, sizes)
