"""catch22's two fluctuation analyses, with one series in each lane."""

import math

import numpy as np

from shortts._kernels.simd import (
    FOUR,
    LANES64,
    ONE,
    Vector,
    broadcast,
    broadcast_tile,
    fma,
    full,
    inline,
    load,
    load_clamped,
    maximum,
    minimum,
    store,
    subroutine,
    tile_sum,
    where,
)
from shortts._typing import Array

N_SIZES = 50
_SMALLEST_BLOCK = 5
_FEWEST_POINTS = 8
_IS_REAL = np.repeat([1.0, 0.0], len(FOUR))


@inline
def _residuals(times: Array, y: Array, start: int, last: int, n: int) -> tuple[Vector, Vector]:
    """The sum of squares and the range of what a line leaves, for four blocks of n values.

    The blocks follow each other from `start`. Any that would begin after `last` begin there.
    """
    total = products = squares = full(0, np.float64, FOUR)
    centre = (n - 1) / 2
    start, stride, last = start * LANES64, n * LANES64, last * LANES64
    for i in range(n):
        value = load_clamped(y, start + i * LANES64, stride, last + i * LANES64, FOUR)
        total, products = total + value, fma(value, broadcast(times, i) - centre, products)
    slope = products * (-12 / n / (n * n - 1))
    offset = fma(slope, centre, total * (1 / n))
    least, most = full(np.inf, np.float64, FOUR), full(-np.inf, np.float64, FOUR)
    for i in range(n):
        value = load_clamped(y, start + i * LANES64, stride, last + i * LANES64, FOUR)
        residual = fma(slope, broadcast(times, i), value - offset)
        squares = fma(residual, residual, squares)
        least, most = minimum(residual, least), maximum(residual, most)
    return squares, most - least


@inline
def _mean_square(walk: Array, n: int, size: int, of_ranges: bool, times: Array) -> Vector:
    """F squared, for blocks of `size`."""
    total, n_blocks = full(0, np.float64, FOUR), n // size
    last = (n_blocks - 1) * size
    for block in range(0, n_blocks, len(FOUR)):
        is_real = broadcast_tile(_IS_REAL, max(block + len(FOUR) - n_blocks, 0), 1, FOUR)
        # In each branch, the compiler drops the work for the result that goes unused.
        if of_ranges:
            extent = _residuals(times, walk, block * size, last, size)[1]
            total += is_real * extent * extent
        else:
            squares = _residuals(times, walk, block * size, last, size)[0]
            total += is_real * squares * (1 / size)
    return tile_sum(total) * (1 / n_blocks)


@inline
def _line_error(log_sizes: Array, curve: Array, start: int, stop: int) -> Vector:
    """The squared error of the best line through some points of the curve."""
    x_total = x_squares = 0.0
    total = squares = products = full(0, np.float64, ONE)
    for i in range(start, stop):
        x = log_sizes[i] - log_sizes[start]
        y = load(curve, i * LANES64) - load(curve, start * LANES64)
        x_total, x_squares = x_total + x, x_squares + x * x
        total, squares, products = total + y, squares + y * y, products + y * x
    share = 1 / (stop - start)
    products = products - total * (x_total * share)
    x_squares = x_squares - x_total * x_total * share
    return squares - total * total * share - products * products * (1 / x_squares)


@subroutine
def fluctuation_break(
    z: Array,
    n_steps: int,
    n_lanes: int,
    step: int,
    times: Array,
    walk: Array,
    log_sizes: Array,
    curve: Array,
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
        if size != previous:
            # The curve is twice log F, and a factor moves no break.
            store(curve, n_points * LANES64, _mean_square(walk, n, size, step == 1, times))
            for at in range(n_points * LANES64, n_points * LANES64 + n_lanes):
                curve[at] = math.log(curve[at])
            log_sizes[n_points] = math.log(size)
            n_points, previous = n_points + 1, size

    fewest, least_error = max(_FEWEST_POINTS, (n_points + 2) // 4), full(np.inf, np.float64, ONE)
    for split in range(fewest, n_points - fewest + 1):
        error = _line_error(log_sizes, curve, 0, split)
        error += _line_error(log_sizes, curve, split - 1, n_points)
        best = where(error < least_error, split / n_points, best)
        least_error = minimum(error, least_error)
    return best
