"""Quantiles of many intervals, with one series in each lane.

Sorting dominates, so an interval that is two shorter ones side by side, give or take a step at
each end, merges their sorted runs instead of starting anew. `make_plan` finds these once.
"""

import numpy as np

from shortts._kernels.simd import (
    LANES64,
    ONE,
    Vector,
    fma,
    full,
    inline,
    load,
    maximum,
    minimum,
    scratch,
    store,
    subroutine,
    where,
)
from shortts._kernels.simd.lanes import SQUARE64, gather, scatter
from shortts._kernels.simd.sorting import RUN_SLACK, end_run, sort, sort_valley
from shortts._typing import Array

# The columns of a plan. An interval without halves has a LEFT_SIZE of 0.
START, SIZE, RUN, COLUMN, COUNT, LEFT_RUN, LEFT_SIZE, RIGHT_RUN, DROP, ADD = range(10)


def make_plan(intervals: Array, counts: Array) -> Array:
    """One row for each (start, stop), in the order of work, that asks for `counts` quantiles."""
    columns = (np.cumsum(counts) - counts).tolist()
    runs_from: dict[int, dict[int, int]] = {}  # start -> stop -> where that run lies

    def halves(start: int, stop: int) -> tuple[int, ...]:
        for drop, add in ((0, 0), (1, 0), (0, 1), (1, 1)):
            for middle, left_run in reversed(runs_from.get(start - drop, {}).items()):
                right_run = runs_from.get(middle, {}).get(stop - add)
                if right_run is not None and middle > start:
                    return left_run, middle - start, right_run, drop, add
        return (0,) * 5

    plan, run = [], 0
    for i in np.argsort(intervals[:, 1] - intervals[:, 0], kind="stable").tolist():
        start, stop = intervals[i].tolist()
        parts = halves(start, stop) if stop - start > 8 else (0,) * 5
        plan.append((start, stop - start, run, columns[i], counts[i], *parts))
        runs_from.setdefault(start, {})[stop] = run
        run += stop - start
    return np.array(plan, np.int64).reshape(-1, 10)


@inline
def runs_size(plan: Array) -> int:
    """The values that the sorted runs of one or several plans need."""
    size = 0
    for i in range(len(plan)):
        size = max(size, plan[i, RUN] + plan[i, SIZE])
    return (size + RUN_SLACK) * LANES64


@inline
def _merge_halves(x: Array, plan: Array, i: int, runs: Array) -> None:
    start, size, n_left = plan[i, START], plan[i, SIZE], plan[i, LEFT_SIZE]
    left, right = plan[i, LEFT_RUN] * LANES64, plan[i, RIGHT_RUN] * LANES64
    middle = (plan[i, RUN] + n_left) * LANES64
    # The left half goes in backwards, closing up over the value before the interval if it has it.
    infinity = full(np.inf, np.float64, ONE)
    dropped = load(x, (start - 1) * LANES64) if plan[i, DROP] else infinity
    for j in range(0, n_left * LANES64, LANES64):
        value = load(runs, left + j)
        value = where(value < dropped, value, load(runs, left + j + LANES64))
        store(runs, middle - LANES64 - j, value)
    # The right half goes in forwards, making room for the interval's last value if it lacks it.
    added = load(x, (start + size - 1) * LANES64) if plan[i, ADD] else infinity
    n_right, previous = size - n_left - plan[i, ADD], full(-np.inf, np.float64, ONE)
    for j in range(0, n_right * LANES64, LANES64):
        value = load(runs, right + j)
        store(runs, middle + j, minimum(maximum(previous, added), value))
        previous = value
    store(runs, middle + n_right * LANES64, maximum(previous, added))
    end_run(runs, plan[i, RUN] + size)
    sort_valley(runs, plan[i, RUN], size)


@inline
def _quantile(runs: Array, run: int, size: int, position: float) -> Vector:
    rank = int(position)
    low = load(runs, (run + rank) * LANES64)
    high = load(runs, (run + min(rank + 1, size - 1)) * LANES64)
    return fma(high - low, position - rank, low)


@inline
def _mean(runs: Array, run: int, size: int) -> Vector:
    # Summing distances from the minimum keeps a flat interval's mean exact.
    least = load(runs, run * LANES64)
    even = odd = full(0, np.float64, ONE)
    for at in range((run + size % 2) * LANES64, (run + size) * LANES64, 2 * LANES64):
        even += load(runs, at) - least
        odd += load(runs, at + LANES64) - least
    return fma(even + odd, 1 / size, least)


@subroutine
def interval_quantiles(x: Array, plan: Array, as_quant: bool, runs: Array, features: Array) -> None:
    """Write each interval's evenly spaced quantiles, or its median if it asks for one.

    `as_quant` interpolates, and takes the interval's mean off every second quantile. Otherwise
    each is the value at the rank below.
    """
    for i in range(len(plan)):
        size, run, count = plan[i, SIZE], plan[i, RUN], plan[i, COUNT]
        if plan[i, LEFT_SIZE]:
            _merge_halves(x, plan, i, runs)
        else:
            sort(x, plan[i, START], size, runs, run)
        at = plan[i, COLUMN] * LANES64
        if count == 1:
            store(features, at, _quantile(runs, run, size, (size - 1) / 2))
            continue
        mean = _mean(runs, run, size) if as_quant else full(0, np.float64, ONE)
        for q in range(count):
            position = q * (size - 1) / (count - 1)
            value = _quantile(runs, run, size, position if as_quant else np.floor(position))
            store(features, at + q * LANES64, value - mean if q % 2 else value)


def order_statistics(values: Array, plan: Array, out: Array) -> None:
    """Fill columns by channel, interval and rank."""
    n_series, n_channels, width = values.shape
    n_columns = out.shape[1] // n_channels
    x = scratch((width + LANES64) * LANES64, np.float64)
    runs = scratch(runs_size(plan), np.float64)
    features = scratch((n_columns + LANES64) * LANES64, np.float64)
    for row in range(0, n_series, LANES64):
        for c in range(n_channels):
            gather(values, row, c, SQUARE64, x)
            interval_quantiles(x, plan, np.bool_(False), runs, features)
            scatter(features, n_columns, SQUARE64, out, row, c * n_columns)
