"""(A + alpha I)^-1 for one symmetric matrix and many alphas, on SciPy's BLAS and LAPACK."""

import numpy as np
from scipy.linalg import lapack

from shortts._kernels import tridiagonal
from shortts._runtime import dispatch
from shortts._typing import Array
from shortts.tabular._blas import product

# Below this share of the matrix's trace, a penalty is lost in its rounding errors.
_SMALLEST_PENALTY = 1e-14


class ShiftedInverse:
    """A = Q T Q' with T tridiagonal, from the lower triangle of A, in A's own memory.

    Short of an eigendecomposition, this already makes each alpha cost only size**2, in about half
    the time and a third of the memory.
    """

    def __init__(self, matrix: Array, alphas: Array) -> None:
        self.penalties = np.maximum(alphas, _SMALLEST_PENALTY * np.trace(matrix))
        if len(matrix) == 1:  # LAPACK's wrappers refuse an empty subdiagonal.
            self.basis, self._pivots = np.ones((1, 1)), matrix + self.penalties[:, None]
            self._multipliers = np.empty((len(alphas), 0))
            return
        room = 64 * len(matrix)
        reflectors, diagonal, beside, tau, _ = lapack.dsytrd(
            matrix, lower=True, lwork=room, overwrite_a=True
        )
        # The reflectors of a lower triangle lie as those of a Hessenberg reduction do.
        self.basis = lapack.dorghr(reflectors, tau, lwork=room, overwrite_a=True)[0]
        factors = [lapack.dpttrf(diagonal + penalty, beside)[:2] for penalty in self.penalties]
        self._pivots, self._multipliers = map(np.array, zip(*factors, strict=True))

    def solve(self, right: Array) -> Array:
        """The solutions for `right`, as (size, alphas, columns)."""
        rotated = product(self.basis.T, right)
        solved = [
            lapack.dpttrs(pivots, multipliers, rotated)[0] if len(pivots) > 1 else rotated / pivots
            for pivots, multipliers in zip(self._pivots, self._multipliers, strict=True)
        ]
        return product(self.basis, np.hstack(solved)).reshape(len(right), len(solved), -1)

    def quadratic_forms(self, rows: Array | None = None) -> Array:
        """r (A + alpha I)^-1 r' for each of `rows`, as (rows, alphas). None gives the diagonal."""
        rotated = self.basis if rows is None else product(rows, self.basis)
        multipliers = np.hstack([np.zeros((len(self.penalties), 1)), -self._multipliers])
        out = np.empty((len(self.penalties), len(rotated)))
        inputs = (rotated.T, multipliers, 1 / self._pivots)
        dispatch.call(tridiagonal.inverse_diagonals, *inputs, out=out)
        return out.T
