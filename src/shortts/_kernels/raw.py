"""Series laid side by side in the rows of a table."""

import numpy as np

from shortts._kernels.simd import LANES64, ONE, load_before, store_before
from shortts._typing import Array


def flatten(values: Array, lengths: Array, n_steps: int, right: bool, out: Array) -> None:
    """Give each channel `n_steps` columns. A column beyond those receives the length."""
    n_series, n_channels, width = values.shape
    for i in range(n_series):
        kept = min(lengths[i], n_steps)
        for c in range(n_channels):
            if kept < n_steps:
                for t in range(n_steps):
                    out[i, c * n_steps + t] = np.nan
            source = (i * n_channels + c) * width + (lengths[i] - kept if right else 0)
            target = i * out.shape[1] + c * n_steps + (n_steps - kept if right else 0)
            for t in range(0, kept, LANES64):
                x = load_before(values, source + t, 0, values.size, ONE)
                store_before(out, target + t, target + kept, x)
        if out.shape[1] > n_channels * n_steps:
            out[i, n_channels * n_steps] = lengths[i]
