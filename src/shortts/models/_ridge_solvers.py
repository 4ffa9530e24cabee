"""Ridge regression with an unpenalised intercept, and exact leave-one-out over many penalties."""

from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.linalg import blas, lapack

from shortts import _dispatch
from shortts._kernels import tridiagonal
from shortts._memory import check_fits
from shortts._typing import Array
from shortts.models._columns import LARGE_BLOCK, ColumnScale, spans

# Below this share of the matrix's size, a penalty is lost in its rounding errors.
_SMALLEST_PENALTY = 1e-14


class RidgeFit(NamedTuple):
    alpha: float
    coefficients: Array  # A row for each column of the table, or of the Gram matrix.
    intercept: Array
    loo_predictions: Array
    loo_errors: Array  # The mean squared leave-one-out error for each penalty.


def solve(X: Array, columns: ColumnScale, targets: Array, alphas: Array) -> RidgeFit:
    """Fit the standardised columns of X, through whichever of X X' and X' X is smaller."""
    if len(X) > X.shape[1]:
        return _solve_covariance(X, columns, targets, alphas)
    fit = solve_gram(gram_matrix(X, columns), targets, alphas)
    parts = spans(X.shape[1], len(X), LARGE_BLOCK // 8)
    coefficients = np.vstack([product(columns.apply(X, p).T, fit.coefficients) for p in parts])
    return fit._replace(coefficients=coefficients, intercept=targets.mean(axis=0))


def product(left: Array, right: Array) -> Array:
    """left @ right on SciPy's BLAS. NumPy has its own, whose idle threads would fight these."""
    if left.flags.c_contiguous:
        return blas.dgemm(1.0, left.T, right, trans_a=True)
    return blas.dgemm(1.0, left, right)


def _square_of_zeros(size: int) -> Array:
    remedy = "Fit on fewer rows, or ask the transformer for fewer features."
    check_fits((size, size), np.float64, what="The ridge's matrix", remedy=remedy)
    return np.zeros((size, size), order="F")


def gram_matrix(X: Array, columns: ColumnScale) -> Array:
    """The lower triangle of the standardised rows' inner products, above which are zeros."""
    gram = _square_of_zeros(len(X))
    for part in spans(X.shape[1], 1, max(256, LARGE_BLOCK // 16 // len(X))):
        block = columns.apply(X, part)
        blas.dsyrk(1.0, block.T, beta=1.0, c=gram, trans=True, lower=True, overwrite_c=True)
    return gram


def solve_gram(gram: Array, targets: Array, alphas: Array) -> RidgeFit:
    """Kernel ridge from the lower triangle of `gram`, which is overwritten.

    New rows are predicted by their uncentred kernel values @ coefficients + intercept. Reducing
    the matrix to tridiagonal form, short of an eigendecomposition, already makes each penalty cost
    only n**2, in half the time and a third of the memory.
    """
    n, mean = len(gram), targets.mean(axis=0)
    gram = np.asfortranarray(gram)
    row_means = blas.dsymv(1 / n, gram, np.ones(n), lower=True)
    # Centring leaves the constant vector an eigenvalue of 0, whose 1 / alpha would swamp the rest
    # of the inverse. It gets a typical one instead, and its share is taken off again below.
    typical = max(np.trace(gram) / n, np.finfo(float).tiny)
    shift = row_means - (row_means.mean() + typical / n) / 2
    blas.dsyr2(-1.0, shift, np.ones(n), a=gram, lower=True, overwrite_a=True)
    penalties = np.maximum(alphas, _SMALLEST_PENALTY * n * typical)

    basis, diagonal, beside = _tridiagonalize(gram)
    factors = [lapack.dpttrf(diagonal + penalty, beside)[:2] for penalty in penalties]
    pivots, multipliers = map(np.array, zip(*factors, strict=True))
    inverse_diagonals = np.empty(pivots.shape)
    inputs = (basis.T, np.hstack([np.zeros((len(alphas), 1)), -multipliers]), 1 / pivots)
    _dispatch.call(tridiagonal.inverse_diagonals, *inputs, out=inverse_diagonals)
    inverse_diagonals -= 1 / (n * (typical + penalties))[:, None]

    rotated = product(basis.T, targets - mean)
    solved = np.hstack([lapack.dpttrs(*factor, rotated)[0] for factor in factors])
    duals = np.array(np.hsplit(product(basis, solved), len(alphas)))
    residuals = duals / inverse_diagonals[:, :, None]
    errors = np.mean(residuals**2, axis=(1, 2))
    best = int(errors.argmin())
    dual = duals[best] - duals[best].mean(axis=0)
    intercept = mean - row_means @ dual
    return RidgeFit(float(alphas[best]), dual, intercept, targets - residuals[best], errors)


def _tridiagonalize(matrix: Array) -> tuple[Array, Array, Array]:
    """Q, in the matrix's own memory, and the two diagonals of T, for matrix = Q T Q'."""
    room = 64 * len(matrix)
    reflectors, diagonal, beside, tau, _ = lapack.dsytrd(
        matrix, lower=True, lwork=room, overwrite_a=True
    )
    # The reflectors of a lower triangle lie as those of a Hessenberg reduction do.
    return lapack.dorghr(reflectors, tau, lwork=room, overwrite_a=True)[0], diagonal, beside


def _solve_covariance(X: Array, columns: ColumnScale, targets: Array, alphas: Array) -> RidgeFit:
    n, width = X.shape
    mean = targets.mean(axis=0)
    centred = targets - mean
    blocks = list(spans(n, width + len(alphas) * targets.shape[1], LARGE_BLOCK // 4))
    covariance, moments = _square_of_zeros(width), np.zeros((width, targets.shape[1]))
    for rows in blocks:
        block = columns.apply(X[rows])
        blas.dsyrk(1.0, block.T, beta=1.0, c=covariance, lower=True, overwrite_c=True)
        moments += product(block.T, centred[rows])
    eigenvalues, basis = linalg.eigh(covariance, overwrite_a=True, check_finite=False, driver="evd")
    penalties = np.maximum(alphas, _SMALLEST_PENALTY * eigenvalues[-1])
    shrinkage = 1 / np.add.outer(eigenvalues.clip(0), penalties)
    rotated = shrinkage[:, :, None] * product(basis.T, moments)[:, None, :]

    squares, kept = np.zeros(len(alphas)), np.empty((n, len(alphas)))
    for rows in blocks:
        block = product(columns.apply(X[rows]), basis)
        fitted = product(block, rotated.reshape(width, -1)).reshape(len(block), len(alphas), -1)
        kept[rows] = 1 - 1 / n - product(np.square(block, out=block), shrinkage)
        residuals = (centred[rows, None, :] - fitted) / kept[rows, :, None]
        squares += np.einsum("nat,nat->a", residuals, residuals)
    best = int(squares.argmin())
    coefficients = product(basis, rotated[:, best])
    fitted = np.vstack([product(columns.apply(X[rows]), coefficients) for rows in blocks])
    loo_predictions = targets - (centred - fitted) / kept[:, best, None]
    return RidgeFit(
        float(alphas[best]), coefficients, mean, loo_predictions, squares / targets.size
    )
