"""Hashing rows, to find equal ones. The compiler vectorises this loop by itself."""

import numpy as np

from shortts._typing import Array

_GOLDEN, _ODD = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)
_HALF = np.uint64(32)


def add_hashes(values: Array, out: Array) -> None:
    """Add a hash of each (channels, steps) row. NaN adds nothing, so padding does not count."""
    for i in range(len(values)):
        total = np.uint64(0)
        for c in range(values.shape[1]):
            for t in range(values.shape[2]):
                x = np.float64(values[i, c, t] + 0.0)  # One zero, not two.
                bits = x.view(np.uint64) + (np.uint64(c << 32) + np.uint64(t + 1)) * _GOLDEN
                bits = (bits ^ (bits >> _HALF)) * _ODD
                bits = (bits ^ (bits >> _HALF)) * _ODD
                total += np.uint64(0) if np.isnan(x) else bits ^ (bits >> _HALF)
        out[i] += total
