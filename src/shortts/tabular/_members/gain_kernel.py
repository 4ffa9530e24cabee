"""A Gaussian kernel ridge on the few columns that boosting found useful, weighted by their gains.

Among hundreds of noisy columns, that is a far better measure than each column's own relevance.
"""

import numpy as np
from scipy.linalg import blas, lapack

from shortts._base.moments import column_moments
from shortts._typing import Array
from shortts.tabular._blas import product
from shortts.tabular._members import kernel_ridge
from shortts.tabular._problem import Problem, State

_N_COLUMNS, _N_LANDMARKS, _DECAY = 64, 400, 0.3
_ALPHAS = np.array([0.1, 0.3, 1, 3, 10])
_ROWS_FOR_SCALE = 2000


def _fit(table: Array, problem: Problem, weights: Array, alphas: Array) -> list[State]:
    """Nyström's approximation, for each penalty."""
    state = kernel_ridge.make_kernel(table[:_N_LANDMARKS], weights, True, _DECAY)
    kernel = kernel_ridge.kernel_to(state, table, problem.n_jobs).astype(np.float64)
    penalty = kernel[:_N_LANDMARKS] + 1e-4 * np.eye(kernel.shape[1])
    centre = np.average(kernel, axis=0, weights=problem.weights)
    mean = np.average(problem.targets, axis=0, weights=problem.weights)
    roots = np.sqrt(problem.weights)[:, None]
    kernel -= centre
    kernel *= roots
    covariance = blas.dsyrk(1.0, kernel.T)
    moments = product(kernel.T, roots * (problem.targets - mean))
    found = (lapack.dposv(covariance + alpha * penalty, moments)[1] for alpha in alphas)
    return [{**state, "coefficients": x, "intercept": mean - centre @ x} for x in found]


def fit(table: Array, problem: Problem) -> tuple[State, Array]:
    if problem.gains is None:
        return kernel_ridge.fit(table, problem, squared=True)
    folds, gains = problem.gains
    known = problem.validation
    variances = column_moments(table[:_ROWS_FOR_SCALE])[1].clip(0.3) ** 2

    def weights_from(gains: Array) -> Array:
        weakest_kept = np.sort(gains)[-_N_COLUMNS:][0]
        return np.where(gains >= weakest_kept, gains / gains.sum() / variances, 0)

    # Each fold's columns come from the boosting that has not seen it.
    folds = folds[: len(table)]
    out_of_fold = np.empty((len(_ALPHAS), *known.targets.shape))
    for fold, own_gains in enumerate(gains):
        test, rest = np.flatnonzero(folds == fold), folds != fold
        states = _fit(table[rest], problem.take(rest), weights_from(own_gains), _ALPHAS)
        kernel = kernel_ridge.kernel_to(states[0], table[test], problem.n_jobs).astype(np.float64)
        out_of_fold[:, test] = [product(kernel, x["coefficients"]) + x["intercept"] for x in states]
    best = np.einsum("n,ank->a", known.weights, (out_of_fold - known.targets) ** 2).argmin()
    (state,) = _fit(table, problem, weights_from(gains.sum(axis=0)), _ALPHAS[best : best + 1])
    return state, out_of_fold[best]
