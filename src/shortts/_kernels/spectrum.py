"""Fourier transforms of short series, with one series in each lane, and moduli."""

import numpy as np

from shortts._kernels.simd import (
    FOUR,
    LANES64,
    broadcast_tile,
    fma,
    full,
    load,
    round_up,
    scratch,
    store,
    store_tile,
)
from shortts._kernels.simd.lanes import SQUARE64, gather, scatter
from shortts._typing import Array

_UP, _DOWN = 2.0**600, 2.0**-600


def make_waves(n_steps: int) -> Array:
    """The cosines and negated sines that `transform` takes, as (step, part, frequency)."""
    count = n_steps // 2 + 1
    turns = np.outer(range(count), range(round_up(count, len(FOUR)))) % n_steps / n_steps
    # Exact zeros keep the angle of a real value at 0 or pi.
    sines = np.where(turns % 0.5 == 0, 0, -np.sin(2 * np.pi * turns))
    return np.stack([np.cos(2 * np.pi * turns), sines], axis=1)


def transform(values: Array, waves: Array, parts: Array) -> None:
    """The real DFT by its definition. Rows of `parts` take real and imaginary parts in turn."""
    n_series, n_channels, n_steps = values.shape
    count, _, width = waves.shape
    x = scratch((n_steps + LANES64) * LANES64, np.float64)
    folded = scratch(2 * count * LANES64, np.float64)
    found = scratch((2 * width + LANES64) * LANES64, np.float64)
    for row in range(0, n_series, LANES64):
        for c in range(n_channels):
            gather(values, row, c, SQUARE64, x)
            # Steps t and -t share a cosine and have opposite sines, which halves the work. The
            # first step is taken off all, so that an offset reaches frequency zero alone.
            first = load(x, 0)
            for t in range(1, count):
                early, late = load(x, t * LANES64) - first, load(x, (n_steps - t) * LANES64) - first
                store(folded, 2 * t * LANES64, early + late if 2 * t < n_steps else early)
                store(folded, (2 * t + 1) * LANES64, early - late)
            for k in range(0, width, len(FOUR)):
                real = imaginary = full(0, np.float64, FOUR)
                for t in range(2, 2 * count, 2):
                    cosines = broadcast_tile(waves, t * width + k, 1, FOUR)
                    sines = broadcast_tile(waves, (t + 1) * width + k, 1, FOUR)
                    real = fma(cosines, load(folded, t * LANES64), real)
                    imaginary = fma(sines, load(folded, (t + 1) * LANES64), imaginary)
                store_tile(found, 2 * k * LANES64, 2 * LANES64, real)
                store_tile(found, (2 * k + 1) * LANES64, 2 * LANES64, imaginary)
            store(found, 0, load(found, 0) + first * n_steps)
            scatter(found, 2 * count, SQUARE64, parts, row, c * 2 * count)


def modulus(parts: Array, out: Array) -> None:
    """`parts` holds real and imaginary parts in turn."""
    for k in range(len(out)):
        real, imaginary = parts[2 * k], parts[2 * k + 1]
        size = abs(real) + abs(imaginary)
        scale = _DOWN if size > 1e150 else _UP if size < 1e-150 else 1.0
        unit = _UP if size > 1e150 else _DOWN if size < 1e-150 else 1.0
        out[k] = np.sqrt((real * scale) ** 2 + (imaginary * scale) ** 2) * unit
