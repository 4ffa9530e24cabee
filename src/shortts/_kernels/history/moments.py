"""Sums over sliding windows, in time proportional to the events however many windows overlap.

Each window is split where the time is a multiple of its span. Its earlier part is summed backward
from there and its later part forward, so neighbouring windows extend each other's sums (van Herk's
method). Nothing is ever subtracted, so a result depends on the window's own events alone.
"""

from typing import Any

import numpy as np

from shortts._kernels.history import table as slot
from shortts._kernels.history.table import FROM, SPLIT, UNTIL
from shortts._kernels.simd import LANES64, ONE, exp2, fma, full, inline, load, store, subroutine
from shortts._typing import Array

# Of values and times less those of a part's first event: their sums, squares and products. Then
# the plain sum, the extremes, and the size and number of changes.
N_SUMS = 10
_NOTHING = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, np.inf, -np.inf, 0.0, 0.0)


@inline
def _extend(
    sums: Any, times: Array, values: Array, origin: int, start: int, stop: int, step: int
) -> Any:
    x, xx, t, tt, xt, total, low, high, moved, changes = sums
    for e in range(start, stop, step):
        value = values[np.uintp(e)]
        dx, dt = value - values[np.uintp(origin)], times[np.uintp(e)] - times[np.uintp(origin)]
        x, xx, t, tt, xt = x + dx, xx + dx * dx, t + dt, tt + dt * dt, xt + dx * dt
        change = abs(value - values[np.uintp(e - step * (e != origin))])
        total, low, high = total + value, min(low, value), max(high, value)
        moved, changes = moved + change, changes + (change > 0)
    return x, xx, t, tt, xt, total, low, high, moved, changes


@inline
def _merged(early: Array, late: Any, n_early: int, dx: float, dt: float) -> Any:
    """The sums of both parts, about the later one's origin. The earlier's is dx and dt from it."""
    x, t = early[0] + n_early * dx, early[2] + n_early * dt
    return (
        late[0] + x,
        late[1] + early[1] + (early[0] + x) * dx,
        late[2] + t,
        late[3] + early[3] + (early[2] + t) * dt,
        late[4] + early[4] + early[0] * dt + t * dx,
        late[5] + early[5],
        min(late[6], early[6]),
        max(late[7], early[7]),
        late[8] + early[8] + abs(dx),
        late[9] + early[9] + (dx != 0),
    )


@inline
def fill_moments(
    times: Array, values: Array, bounds: Array, count: int, unit: float, parts: Array, table: Array
) -> None:
    sums, origin, done = _NOTHING, -1, 0
    for j in range(count - 1, -1, -1):
        if bounds[FROM, j] < bounds[SPLIT, j]:
            if bounds[SPLIT, j] - 1 != origin:
                sums, origin, done = _NOTHING, bounds[SPLIT, j] - 1, bounds[SPLIT, j] - 1
            sums = _extend(sums, times, values, origin, done, bounds[FROM, j] - 1, -1)
            done = bounds[FROM, j] - 1
            for k in range(N_SUMS):
                parts[j, k] = sums[k]
    origin = -1
    for j in range(count):
        first, split, stop = bounds[FROM, j], bounds[SPLIT, j], bounds[UNTIL, j]
        if split != origin:
            sums, origin, done = _NOTHING, split, split
        sums, done = _extend(sums, times, values, origin, done, stop, 1), stop
        at, both = min(split, stop - 1), sums
        if first < split:
            dx, dt = values[split - 1] - values[at], times[split - 1] - times[at]
            both = _merged(parts[j], sums, split - first, dx, dt)
        x, xx, t, tt, xt, total, low, high, moved, changes = both
        n, per_count = stop - first, 1 / (stop - first) if stop > first else np.nan
        per_change = 1 / (n - 1) if n > 1 else np.nan
        table[j, slot.SUM], table[j, slot.CHANGES] = total, changes
        table[j, slot.MEAN] = values[at] + x * per_count if n else np.nan
        table[j, slot.MIN], table[j, slot.MAX] = (low, high) if n else (np.nan, np.nan)
        table[j, slot.STD] = np.sqrt(abs(xx - x * x * per_count) * per_change)
        table[j, slot.MEAN_ABS_CHANGE] = moved * per_change
        slope = (xt - x * t * per_count) / (tt - t * t * per_count) * unit
        table[j, slot.SLOPE] = slope if n > 1 and times[first] < times[stop - 1] else np.nan


@subroutine
def fill_decayed(
    times: Array, values: Array, bounds: Array, cutoffs: Array, rates: Array, out: Array
) -> None:
    """One half-life in each lane. Row j of `out` gets registers of counts, sums and means."""
    zero, rate = full(0, np.float64, ONE), load(rates, 0)
    weight = total = zero
    origin = done = -1
    for j in range(len(cutoffs) - 1, -1, -1):
        if bounds[SPLIT, j] - 1 != origin:
            weight, total, origin, done = zero, zero, bounds[SPLIT, j] - 1, bounds[SPLIT, j] - 1
        for e in range(done, bounds[FROM, j] - 1, -1):
            factor = exp2(rate * (times[e] - times[origin]))
            weight, total = weight + factor, fma(factor, values[e], total)
        done = bounds[FROM, j] - 1
        store(out, j * out.shape[1], weight)
        store(out, j * out.shape[1] + LANES64, total)
    origin = -1
    for j in range(len(cutoffs)):
        split, stop, at = bounds[SPLIT, j], bounds[UNTIL, j], j * out.shape[1]
        if split != origin:
            weight, total, origin, done = zero, zero, split, split
        for e in range(done, stop):
            factor = exp2(rate * (times[e - (e > origin)] - times[e]))
            weight, total = fma(weight, factor, 1.0), fma(total, factor, values[e])
        done, all_weight, all_total, since = stop, weight, total, zero
        if bounds[FROM, j] < split:
            factor = exp2(rate * (times[split - 1] - times[stop - 1]))
            all_weight = fma(load(out, at), factor, weight)
            all_total = fma(load(out, at + LANES64), factor, total)
        if bounds[FROM, j] < stop:
            since = exp2(rate * min(times[stop - 1] - cutoffs[j], 0.0))
        store(out, at, all_weight * since)
        store(out, at + LANES64, all_total * since)
        store(out, at + 2 * LANES64, all_total / all_weight)
