"""Putting events in the order of their series and times."""

import numpy as np

from shortts._typing import Array


def sort_events(series: Array, times: Array, n_series: int) -> Array:
    """The rows in order. Times are int64 or float64, and rows with equal ones keep their order."""
    if not _falls(series, times).any():
        return np.arange(len(times))
    # Sorting numbers that carry their row in the low bits is several times quicker than argsort.
    row_bits = len(times).bit_length()
    time_bits = 63 - row_bits - n_series.bit_length()
    low, span = times.min(), times.max().item() - times.min().item()
    is_exact = times.dtype.kind == "i" and span < 2**time_bits
    if is_exact:
        keys = times - low
    else:
        keys = ((times / 2 - low / 2) / (span or 1) * 2.0 ** min(time_bits, 52)).astype(np.int64)
    keys |= series << time_bits
    keys <<= row_bits
    keys |= np.arange(len(keys))
    keys.sort()
    rows = keys & (2**row_bits - 1)
    if not is_exact:  # Times that were too close to tell apart are sorted now.
        keys >>= row_bits
        ties = np.flatnonzero(keys[1:] == keys[:-1])
        ties = ties[times[rows[ties + 1]] < times[rows[ties]]]
        tied = np.flatnonzero(np.isin(keys, keys[ties])) if len(ties) else ties
        rows[tied] = rows[tied][np.lexsort((times[rows[tied]], keys[tied]))]
    return rows


def _falls(series: Array, times: Array) -> Array:
    back = series[1:] < series[:-1]
    return back if back.any() else (times[1:] < times[:-1]) & (series[1:] == series[:-1])
