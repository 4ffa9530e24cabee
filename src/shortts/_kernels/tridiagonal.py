"""The diagonal of B (T + alpha I)^-1 B', for a tridiagonal T and many alphas."""

import numpy as np

from shortts._kernels.simd import (
    FOUR,
    LANES64,
    broadcast,
    fma,
    full,
    load_before,
    load_tile,
    scratch,
    store_before,
    store_tile,
)
from shortts._typing import Array

_ROWS_AT_ONCE = 4 * LANES64


def inverse_diagonals(transposed: Array, multipliers: Array, per_pivot: Array, out: Array) -> None:
    """`transposed` is B'. T + alpha I = L D L', and each alpha has a row in `multipliers` (a 0,
    then the subdiagonal of -L), in `per_pivot` (1 / D) and in `out`.
    """
    size, n_rows = transposed.shape
    strip = scratch(size * _ROWS_AT_ONCE, np.float64)
    for i in range(0, n_rows, _ROWS_AT_ONCE):
        for j in range(size):
            column = load_before(transposed, j * n_rows + i, LANES64, transposed.size, FOUR)
            store_tile(strip, j * _ROWS_AT_ONCE, LANES64, column)
        for alpha in range(len(out)):
            solved = total = full(0, np.float64, FOUR)
            for j in range(size):
                column = load_tile(strip, j * _ROWS_AT_ONCE, LANES64, FOUR)
                solved = fma(broadcast(multipliers, alpha * size + j), solved, column)
                total = fma(solved * broadcast(per_pivot, alpha * size + j), solved, total)
            store_before(out, alpha * n_rows + i, (alpha + 1) * n_rows, total)
