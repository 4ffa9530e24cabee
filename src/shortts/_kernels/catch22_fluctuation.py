"""catch22's two fluctuation analyses, with one series in each lane."""

import math

import numpy as np

from shortts._kernels.simd import (
    LANES64,
    ONE,
    Vector,
    broadcast,
    fma,
    full,
    inline,
    load,
    maximum,
    minimum,
    store,
    subroutine,
    where,
)
from shortts._typing import Array

N_SIZES = 50
_SMALLEST_BLOCK = 5
_FEWEST_POINTS = 8


@inline
def _residuals(
    x: Array, x_start: int, x_mean: float, x_squares: float, y: Array, y_start: int, n: int
) -> tuple[Vector, Vector]:
    """The sum of squares and the range of what a line in the shared `x` leaves of n `y`."""
    total = products = squares = full(0, np.float64, ONE)
    for i in range(n):
        value = load(y, (y_start + i) * LANES64)
        total += value
        products = fma(value, broadcast(x, x_start + i) - x_mean, products)
    slope = products * (-1 / x_squares)
    offset = fma(slope, x_mean, total * (1 / n))
    least, most = full(np.inf, np.float64, ONE), full(-np.inf, np.float64, ONE)
    for i in range(n):
        residual = fma(slope, broadcast(x, x_start + i), load(y, (y_start + i) * LANES64) - offset)
        squares = fma(residual, residual, squares)
        least, most = minimum(residual, least), maximum(residual, most)
    return squares, most - least


@subroutine
def fluctuation_break(
    z: Array, n_steps: int, step: int, times: Array, walk: Array, log_sizes: Array, curve: Array
) -> Vector:
    """rs_range for a `step` of 1 and dfa for 2. `times` is 0, 1, 2...; the rest is workspace."""
    n, best = (n_steps + step - 1) // step, full(np.nan, np.float64, ONE)
    if n // 2 - _SMALLEST_BLOCK + 1 < 2 * _FEWEST_POINTS:
        return best
    position = full(0, np.float64, ONE)
    for t in range(n):
        position += load(z, t * step * LANES64)
        store(walk, t * LANES64, position)

    n_points = previous = 0
    growth = math.log(n // 2 / _SMALLEST_BLOCK) / (N_SIZES - 1)
    for i in range(N_SIZES):
        size = int(_SMALLEST_BLOCK * math.exp(i * growth) + 0.5)
        if size == previous:
            continue
        total, time_squares = full(0, np.float64, ONE), (size * size - 1) / 12 * size
        for start in range(0, n - size + 1, size):
            squares, extent = _residuals(times, 0, (size - 1) / 2, time_squares, walk, start, size)
            total += extent * extent if step == 1 else squares * (1 / size)
        # This is F squared: a factor on log F moves no break.
        store(curve, n_points * LANES64, total * (1 / (n // size)))
        log_sizes[n_points] = math.log(size)
        n_points, previous = n_points + 1, size
    for at in range(n_points * LANES64):
        curve[at] = math.log(curve[at])

    fewest, least_error = max(_FEWEST_POINTS, (n_points + 2) // 4), full(np.inf, np.float64, ONE)
    for split in range(fewest, n_points - fewest + 1):
        error = full(0, np.float64, ONE)
        for start, count in ((0 * split, split), (split - 1, n_points - split + 1)):
            mean = spread = 0.0
            for i in range(start, start + count):
                mean, spread = mean + log_sizes[i], spread + log_sizes[i] * log_sizes[i]
            mean, spread = mean / count, spread - mean * mean / count
            error += _residuals(log_sizes, start, mean, spread, curve, start, count)[0]
        best = where(error < least_error, split / n_points, best)
        least_error = minimum(error, least_error)
    return best
