"""From events in the order of their series and times to steps, or to the bins of a grid."""

import numpy as np

from shortts._typing import Array

AGGREGATES = (None, "mean", "last", "sum", "count", "min", "max")
ONLY, MEAN, LAST, SUM, COUNT, MIN, MAX = range(len(AGGREGATES))


def count_until(times: Array, firsts: Array, stops: Array, limits: Array, out: Array) -> None:
    """For each range of rising times, where those later than its limit begin."""
    for i in range(len(out)):
        low, high = firsts[i], stops[i]
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if times[middle] <= limits[i] else (low, middle)
        out[i] = low


def number_steps(is_new_time: Array, channels: Array, n_channels: int, out: Array) -> None:
    """A channel's second event at one time goes to a second step of that time, and so on."""
    free, first, end = np.zeros(n_channels, np.int64), 0, 0
    for e in range(len(out)):
        first = end if is_new_time[e] else first
        out[e] = max(first, free[channels[e]])
        free[channels[e]] = out[e] + 1
        end = max(end, out[e] + 1)


def fill_bins(
    times: Array,
    channels: Array,
    values: Array,
    ranges: Array,
    edges: Array,
    aggregates: Array,
    out: Array,
    clash: Array,
) -> None:
    """Put each event into the first bin that ends at or after it.

    Row r of `values` is for channel `channels[e] + r`. A row of `ranges` has a series' first event,
    one past its last, its first edge and its first step in `out`. Where a channel has no aggregate,
    `clash` gets the first two events that share a cell.
    """
    steps, counts, latest = np.full((3, len(out)), -1)
    for first, stop, edge, step in ranges:
        for e in range(first, stop):
            while edges[edge] < times[e]:
                edge, step = edge + 1, step + 1
            for r in range(len(values)):
                c, x = channels[e] + r, values[r, e]
                if np.isnan(x):
                    continue
                counts[c] = n = counts[c] + 1 if steps[c] == step else 1
                how, known = aggregates[c], out[c, step]
                if how == ONLY and n > 1:
                    clash[0], clash[1] = latest[c], e
                    return
                steps[c], latest[c] = step, e
                if how == COUNT:
                    x = n
                elif n > 1 and how in (MEAN, SUM):
                    x = known + ((x - known) / n if how == MEAN else x)
                elif n > 1 and how in (MIN, MAX):
                    x = min(known, x) if how == MIN else max(known, x)
                out[c, step] = x
