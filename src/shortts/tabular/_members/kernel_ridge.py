"""Kernel ridges, which predict a row from the training rows that resemble it.

Columns count towards that resemblance by their relevance. As that is learnt from the targets,
leave-one-out would flatter the fit, so a validation row's relevance comes from other rows.
"""

import numpy as np
from scipy import linalg

from shortts._kernels import row_distances
from shortts._runtime import dispatch
from shortts._runtime.batches import LazyTable, spans
from shortts._typing import Array
from shortts.tabular._blas import product, threads_for
from shortts.tabular._columns import ColumnScale
from shortts.tabular._members.relevance import relevance
from shortts.tabular._problem import FEW_ROWS, Problem, State
from shortts.tabular._ridge_solvers import solve, solve_gram

MAX_ROWS = 30_000
# Up to this many rows the ridge is exact. With more, it is fitted on the kernel to this many.
N_LANDMARKS = FEW_ROWS
_ALPHAS = np.logspace(-5, 2, 15)
# The kernel is exp(-decay * distance / mean distance).
_DECAY = 0.5
_ROWS_FOR_MEAN_DISTANCE = 128


def _without_gaps(table: Array) -> Array:
    return np.where(np.isnan(table), 0, table)


def _distances(state: State, table: Array, n_jobs: int | None) -> Array:
    landmarks = state["landmarks"]
    out = np.empty((len(table), landmarks.shape[1]), np.float32)

    def work(rows: slice) -> None:
        block = _without_gaps(table[rows]) * state["feature_weights"]
        dispatch.call(row_distances.distances, block, landmarks, state["squared"], out=out[rows])

    dispatch.map_rows(work, len(table), row_ns=landmarks.size / 30, n_jobs=n_jobs)
    return out


def _kernel(state: State, table: Array, n_jobs: int | None) -> Array:
    exponents = np.multiply(_distances(state, table, n_jobs), -state["rate"], dtype=np.float64)
    return np.exp(exponents, out=exponents)


def _make_kernel(landmarks: Array, weights: Array, squared: bool) -> State:
    """The kernel to some rows without gaps, in which each column has its weight."""
    weights = (np.sqrt(weights) if squared else weights).astype(np.float32)
    weighted = np.ascontiguousarray((landmarks * weights).T)
    state: State = {"landmarks": weighted, "feature_weights": weights, "squared": squared}
    typical = _distances(state, landmarks[:_ROWS_FOR_MEAN_DISTANCE], None).mean()
    return {**state, "rate": _DECAY / (float(typical) or 1.0)}


def _cross_predict(table: Array, problem: Problem, squared: bool, alpha: float) -> Array:
    """Each row's prediction by a kernel and a ridge that have not seen its fold."""
    folds = problem.folds(int(np.clip(3000 // len(table), 4, 10)))
    predictions = np.empty(problem.targets.shape)
    for fold in range(folds.max() + 1):
        known, seen = table[folds != fold], problem.take(folds != fold)
        state = _make_kernel(known, relevance(known, seen), squared)
        gram = _kernel(state, known, problem.n_jobs)
        gram[np.diag_indices_from(gram)] += alpha / seen.weights
        mean = np.average(seen.targets, axis=0, weights=seen.weights)
        factors = linalg.lu_factor(gram.T, overwrite_a=True, check_finite=False)
        state["coefficients"] = linalg.lu_solve(factors, seen.targets - mean, check_finite=False)
        state["intercept"] = mean
        predictions[folds == fold] = predict(state, table[folds == fold], problem.n_jobs)
    return predictions


def _fit_exactly(table: Array, problem: Problem, squared: bool) -> tuple[State, Array]:
    table = _without_gaps(table)
    state = _make_kernel(table, relevance(table, problem), squared)
    gram = _kernel(state, table, problem.n_jobs).T
    fit = solve_gram(gram, problem.targets, _ALPHAS, problem.weights, problem.ridge_folds())
    state.update(coefficients=fit.coefficients, intercept=fit.intercept)
    return state, _cross_predict(table, problem, squared, fit.alpha)


def _fit_on_landmarks(table: Array, problem: Problem, squared: bool) -> tuple[State, Array]:
    table, problem = table[:MAX_ROWS], problem.take(slice(MAX_ROWS))
    others = slice(-N_LANDMARKS // 2, None)
    weights = relevance(_without_gaps(table[others]), problem.take(others))
    state = _make_kernel(_without_gaps(table[:N_LANDMARKS]), weights, squared)
    kernel = LazyTable(lambda rows: _kernel(state, table[rows], problem.n_jobs), len(table))
    as_they_are = ColumnScale(np.zeros(N_LANDMARKS), np.ones(N_LANDMARKS))
    rows = np.arange(problem.n_validation)
    fit = solve(
        kernel, as_they_are, problem.targets, _ALPHAS, problem.weights, problem.ridge_folds(), rows
    )
    state.update(coefficients=fit.coefficients, intercept=fit.intercept)
    return state, fit.loo_predictions


def fit(table: Array, problem: Problem, *, squared: bool) -> tuple[State, Array]:
    """A Gaussian kernel if differences are `squared`, and otherwise a Laplacian one."""
    method = _fit_exactly if len(table) <= N_LANDMARKS else _fit_on_landmarks
    with threads_for(len(table)):
        return method(table, problem, squared)


def predict(state: State, table: Array, n_jobs: int | None) -> Array:
    parts = spans(len(table), len(state["coefficients"]), 2**20)
    scores = [product(_kernel(state, table[p], n_jobs), state["coefficients"]) for p in parts]
    return np.vstack(scores) + state["intercept"]
