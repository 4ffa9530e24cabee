"""The diagonal of Q (T + alpha I)^-1 Q', for a tridiagonal T and many alphas."""

import numpy as np

from shortts._kernels.simd import (
    FOUR,
    LANES64,
    broadcast,
    fma,
    full,
    load_before,
    store_before,
)
from shortts._typing import Array


def inverse_diagonals(basis: Array, multipliers: Array, per_pivot: Array, out: Array) -> None:
    """Row j of `basis` is column j of Q. T + alpha I = L D L', with a row for each alpha in
    `multipliers` (the subdiagonal of -L, after a 0), in `per_pivot` (1 / D) and in `out`.
    """
    n = len(basis)
    for i in range(0, n, 4 * LANES64):
        for alpha in range(len(out)):
            solved = total = full(0, np.float64, FOUR)
            for j in range(n):
                column = load_before(basis, j * n + i, LANES64, basis.size, FOUR)
                solved = fma(broadcast(multipliers, alpha * n + j), solved, column)
                total = fma(solved * broadcast(per_pivot, alpha * n + j), solved, total)
            store_before(out, alpha * n + i, (alpha + 1) * n, total)
