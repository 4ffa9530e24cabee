"""Ridge regression with an unpenalised intercept, and exact leave-one-out over many penalties.

Weights, where given, are positive with mean 1, and a row is left out with all of its weight.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas

from shortts._runtime.batches import Table, fold_rows, in_memory, spans
from shortts._runtime.memory import check_fits
from shortts._typing import Array
from shortts.tabular._blas import product
from shortts.tabular._columns import ColumnScale
from shortts.tabular._shifted_inverse import ShiftedInverse

# The values in a block that should stay in the cache between its two uses.
_CACHED = 2**17
_REMEDY = "Fit on fewer rows, or ask the transformer for fewer features."


class RidgeFit(NamedTuple):
    alpha: float
    coefficients: Array  # A row for each column of the table, or of the Gram matrix.
    intercept: Array
    loo_predictions: Array
    loo_errors: Array  # The mean squared leave-one-out error for each penalty.


def solve(
    table: Table,
    columns: ColumnScale,
    targets: Array,
    alphas: Array,
    *,
    weights: Array | None = None,
    scored: Array | None = None,
) -> RidgeFit:
    """Fit the standardised columns of a table Z, through whichever of Z Z' and Z' Z is smaller.

    All rows are fitted. `scored` lists those whose leave-one-out predictions are wanted; in a
    tall table they alone choose the penalty.
    """
    n_rows, width = table.shape
    weights = np.ones(n_rows) if weights is None else weights
    if n_rows > width:
        scored = np.arange(n_rows) if scored is None else scored
        return _solve_covariance(table, columns, targets, alphas, weights, scored)
    check_fits(table.shape, table.dtype, what="The table of features", remedy=_REMEDY)
    X = in_memory(table)
    fit = solve_gram(gram_matrix(X, columns), targets, alphas, weights)
    parts = spans(width, n_rows, 2 * _CACHED)
    coefficients = np.vstack([product(columns.apply(X, p).T, fit.coefficients) for p in parts])
    predictions = fit.loo_predictions if scored is None else fit.loo_predictions[scored]
    return fit._replace(coefficients=coefficients, loo_predictions=predictions)


def predict_linear(X: Array, columns: ColumnScale, coefficients: Array) -> Array:
    """The standardised X times `coefficients`."""
    out, coefficients = np.empty((len(X), coefficients.shape[1])), np.asfortranarray(coefficients)
    for rows in spans(len(X), X.shape[1], max(_CACHED, 32 * X.shape[1])):
        out[rows] = product(columns.apply(X[rows]), coefficients)
    return out


def _square_of_zeros(size: int) -> Array:
    check_fits((size, size), np.float64, what="The ridge's matrix", remedy=_REMEDY)
    return np.zeros((size, size), order="F")


def gram_matrix(X: Array, columns: ColumnScale) -> Array:
    """The lower triangle of the standardised rows' inner products, above which are zeros."""
    gram = _square_of_zeros(len(X))
    for part in spans(X.shape[1], 1, max(256, _CACHED // len(X))):
        block = columns.apply(X, part)
        blas.dsyrk(1.0, block.T, beta=1.0, c=gram, trans=True, lower=True, overwrite_c=True)
    return gram


def solve_gram(
    gram: Array, targets: Array, alphas: Array, weights: Array | None = None
) -> RidgeFit:
    """Kernel ridge from the lower triangle of `gram`, which is overwritten.

    New rows are predicted by their uncentred kernel values @ coefficients + intercept.
    """
    n, gram = len(gram), np.asfortranarray(gram)
    weights = np.ones(n) if weights is None else weights
    roots, mean = np.sqrt(weights)[:, None], np.average(targets, axis=0, weights=weights)
    row_means = blas.dsymv(1 / n, gram, weights, lower=True)
    # Centring leaves the constant vector an eigenvalue of 0, whose 1 / alpha would swamp the rest
    # of the inverse. It gets a typical one instead, and its share is taken off again below.
    typical = np.trace(gram) / n
    shift = row_means - (np.average(row_means, weights=weights) + typical / n) / 2
    blas.dsyr2(-1.0, shift, np.ones(n), a=gram, lower=True, overwrite_a=True)
    if (weights != 1).any():
        gram *= roots
        gram *= roots.T

    inverse = ShiftedInverse(gram, alphas)
    diagonals = inverse.quadratic_forms() - np.outer(weights / n, 1 / (typical + inverse.penalties))
    duals = inverse.solve(roots * (targets - mean))
    residuals = duals / diagonals[:, :, None]
    errors = np.mean(residuals**2, axis=(0, 2))
    best = int(errors.argmin())
    dual = roots * duals[:, best]
    dual -= np.outer(weights, dual.mean(axis=0))
    predictions = targets - residuals[:, best] / roots
    return RidgeFit(float(alphas[best]), dual, mean - row_means @ dual, predictions, errors)


def _row_blocks(n_rows: int, width: int) -> list[slice]:
    """Blocks that are small against the table, but tall enough for BLAS to run at full speed."""
    return list(spans(n_rows, width, max(_CACHED // 4, min(512, max(128, width // 4)) * width)))


def _add_sums(
    columns: ColumnScale, sums: list[Array] | None, block: Array, targets: Array, weights: Array
) -> list[Array]:
    """Add a block to the weighted Z' Z and Z' targets."""
    width, roots = block.shape[1], np.sqrt(weights)[:, None]
    products, moments = sums or (_square_of_zeros(width), np.zeros((width, targets.shape[1])))
    for rows in _row_blocks(len(block), width):
        scaled = columns.apply(block[rows])
        if (weights[rows] != 1).any():
            scaled *= roots[rows]
        blas.dsyrk(1.0, scaled.T, beta=1.0, c=products, lower=True, overwrite_c=True)
        moments += product(scaled.T, roots[rows] * targets[rows])
    return [products, moments]


def _merge_sums(first: list[Array], second: list[Array]) -> list[Array]:
    return [x + y for x, y in zip(first, second, strict=True)]


def _solve_covariance(
    table: Table, columns: ColumnScale, targets: Array, alphas: Array, weights: Array, scored: Array
) -> RidgeFit:
    n, width = table.shape
    mean = np.average(targets, axis=0, weights=weights)
    with_ones = np.hstack([targets - mean, np.ones((n, 1))])
    covariance, moments = fold_rows(
        table, partial(_add_sums, columns), _merge_sums, with_ones, weights
    )
    centre, covariance = moments[:, -1] / n, np.require(covariance, requirements=["F", "W"])
    blas.dsyr(-n, centre, a=covariance, lower=True, overwrite_a=True)
    inverse = ShiftedInverse(covariance, alphas)
    candidates = inverse.solve(moments[:, :-1])

    def centred_rows(part: slice) -> Array:
        block = columns.apply(np.asarray(table[scored[part]]))
        block -= centre
        return block

    # Leaving a row out divides its residual by `kept`, the share that is not its own leverage.
    parts = _row_blocks(len(scored), width + candidates[0].size)
    centred, weights = with_ones[scored, :-1], weights[scored]
    squares, kept = np.zeros(len(alphas)), np.empty((len(scored), len(alphas)))
    for part in parts:
        block = centred_rows(part)
        kept[part] = 1 - weights[part, None] * (1 / n + inverse.quadratic_forms(block))
        fitted = product(block, candidates.reshape(width, -1)).reshape(len(block), len(alphas), -1)
        residuals = (centred[part, None] - fitted) / kept[part, :, None]
        squares += np.einsum("n,nat,nat->a", weights[part], residuals, residuals)
    best = int(squares.argmin())
    coefficients = candidates[:, best].copy()
    fitted = np.vstack([product(centred_rows(part), coefficients) for part in parts])
    predictions = mean + centred - (centred - fitted) / kept[:, best, None]
    intercept, errors = mean - centre @ coefficients, squares / centred.size
    return RidgeFit(float(alphas[best]), coefficients, intercept, predictions, errors)
