"""Quant's four views of a series, each summarised by interval quantiles."""

import numpy as np

from shortts._kernels.quantiles import interval_quantiles, runs_size
from shortts._kernels.simd import (
    LANES64,
    absolute,
    fma,
    inline,
    load,
    maximum,
    minimum,
    scratch,
    sqrt,
    store,
)
from shortts._kernels.simd.lanes import SQUARE64, gather, scatter
from shortts._typing import Array


@inline
def _difference(x: Array, n: int, out: Array) -> None:
    for at in range(0, n * LANES64, LANES64):
        store(out, at, load(x, at + LANES64) - load(x, at))


@inline
def _smooth(x: Array, n: int, out: Array) -> None:
    for t in range(n):
        total = load(x, max(t - 2, 0) * LANES64)
        for shift in range(-1, 3):
            total += load(x, min(max(t + shift, 0), n - 1) * LANES64)
        store(out, t * LANES64, total * 0.2)


@inline
def _modulus(x: Array, n: int, out: Array) -> None:
    for at in range(0, n * LANES64, LANES64):
        real, imaginary = absolute(load(x, 2 * at)), absolute(load(x, 2 * at + LANES64))
        larger = maximum(real, imaginary)
        ratio = minimum(real, imaginary) / maximum(larger, 1e-300)
        store(out, at, larger * sqrt(fma(ratio, ratio, 1)))


def transform(
    values: Array, spectra: Array, plan: Array, plan_bounds: Array, column_bounds: Array, out: Array
) -> None:
    """`spectra` holds real and imaginary parts in turn. Bounds i and i + 1 enclose view i."""
    n_series, n_channels, n_steps = values.shape
    x = scratch((n_steps + 2 + LANES64) * LANES64, np.float64)
    differences = scratch(n_steps * LANES64, np.float64)
    runs = scratch(runs_size(plan), np.float64)
    features = scratch((column_bounds[4] + LANES64) * LANES64, np.float64)
    for row in range(0, n_series, LANES64):
        for c in range(n_channels):
            for view in range(4):
                if view == 0:
                    gather(values, row, c, SQUARE64, x)
                    _difference(x, n_steps - 1, differences)
                elif view == 1:
                    _smooth(differences, n_steps - 1, x)
                elif view == 2:
                    _difference(differences, n_steps - 2, x)
                else:
                    gather(spectra, row, c, SQUARE64, x)
                    _modulus(x, n_steps // 2 + 1, x)
                steps = plan[plan_bounds[view] : plan_bounds[view + 1]]
                interval_quantiles(x, steps, np.bool_(True), runs, features)
                first, last = column_bounds[view], column_bounds[view + 1]
                scatter(features, last - first, SQUARE64, out, row, c * column_bounds[4] + first)
