"""Quantiles and distinct values of sliding windows, from one sort of the events."""

import numpy as np

from shortts._kernels.history.table import FROM, UNTIL
from shortts._kernels.simd import inline, subroutine
from shortts._typing import Array

_RUN = 8


@subroutine
def sort(values: Array, order: Array, spare: Array) -> None:
    """Fill `order` with the positions of the values, from the least, by merging."""
    n = len(values)
    for e in range(n):  # In a short run, counting what comes before a value needs no branch.
        first, place = e - e % _RUN, 0
        for other in range(first, min(first + _RUN, n)):
            place += (values[other] < values[e]) | ((values[other] == values[e]) & (other < e))
        order[first + place] = e
    width = _RUN
    while width < n:
        for e in range(n):
            spare[e] = order[e]
        for first in range(0, n - width, 2 * width):
            a, b, stop = first, first + width, min(first + 2 * width, n)
            while a < first + width and b < stop:
                takes_b = (
                    values[np.uintp(spare[np.uintp(b)])] < values[np.uintp(spare[np.uintp(a)])]
                )
                order[np.uintp(a + b - first - width)] = spare[np.uintp(b if takes_b else a)]
                a, b = a + (not takes_b), b + takes_b
            for e in range(a, first + width):
                order[e + b - first - width] = spare[e]
        width *= 2


@inline
def _update(tree: Array, n: int, rank: int, change: int) -> None:
    rank += 1
    while rank <= n:
        tree[rank] += change
        rank += rank & -rank


@inline
def _select(tree: Array, n: int, k: int) -> int:
    """The rank of the k-th least among those in a Fenwick tree."""
    rank, step = 0, 1
    while 2 * step <= n:
        step *= 2
    while step:
        if rank + step <= n and tree[rank + step] <= k:
            rank += step
            k -= tree[rank]
        step //= 2
    return rank


@subroutine
def fill_quantile(
    values: Array, bounds: Array, count: int, level: float, work: Array, out: Array
) -> None:
    """The rows of `work` are the result of `sort`, and room for ranks and a tree."""
    n, order, ranks, tree = len(values), work[0], work[1], work[2]
    is_all = count == 1 and bounds[UNTIL, 0] - bounds[FROM, 0] == n
    for e in range(0 if is_all else n):
        ranks[order[e]], tree[e + 1] = e, 0
    first = stop = 0
    for j in range(count):
        if not is_all:
            for e in range(stop, bounds[UNTIL, j]):
                _update(tree, n, ranks[e], 1)
            for e in range(first, bounds[FROM, j]):
                _update(tree, n, ranks[e], -1)
        first, stop = bounds[FROM, j], bounds[UNTIL, j]
        out[j] = np.nan
        if stop > first:
            place = level * (stop - first - 1)
            below, above = int(place), min(int(place) + 1, stop - first - 1)
            low = values[order[below if is_all else _select(tree, n, below)]]
            high = values[order[above if is_all else _select(tree, n, above)]]
            out[j] = low + (place - below) * (high - low)


@subroutine
def fill_distinct(values: Array, bounds: Array, count: int, work: Array, out: Array) -> None:
    order, ranks, counts = work[0], work[1], work[2]
    for e in range(len(values)):
        is_same = e > 0 and values[order[e]] == values[order[e - 1]]
        ranks[order[e]], counts[e] = ranks[order[e - 1]] if is_same else e, 0
    first = stop = distinct = 0
    for j in range(count):
        for e in range(stop, bounds[UNTIL, j]):
            distinct += counts[ranks[e]] == 0
            counts[ranks[e]] += 1
        for e in range(first, bounds[FROM, j]):
            counts[ranks[e]] -= 1
            distinct -= counts[ranks[e]] == 0
        first, stop, out[j] = bounds[FROM, j], bounds[UNTIL, j], distinct
