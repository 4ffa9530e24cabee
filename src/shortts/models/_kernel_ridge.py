"""The blends' kernel ridges, which predict a row from the training rows that resemble it."""

import numpy as np

from shortts import _dispatch
from shortts._kernels import row_distances
from shortts._lazy import LazyTable, spans
from shortts._typing import Array
from shortts.models._columns import ColumnScale
from shortts.models._problem import Problem, State
from shortts.models._ridge_solvers import solve, solve_gram
from shortts.models._shifted_inverse import product

MAX_ROWS = 30_000
# Up to this many rows the ridge is exact. With more, it is fitted on the kernel to this many.
N_LANDMARKS = 2000
_ALPHAS = np.logspace(-5, 2, 15)
# The kernel is exp(-decay * distance / mean distance). The Laplacian one is insensitive to it.
_LAPLACIAN_DECAY, _GAUSSIAN_DECAYS = 0.7, (0.1, 0.5, 2.0)
_ROWS_FOR_DECAY = 600


def _without_gaps(table: Array) -> Array:
    return np.where(np.isnan(table), 0, table)


def _distances(table: Array, landmarks: Array, squared: bool, n_jobs: int | None) -> Array:
    out = np.empty((len(table), landmarks.shape[1]), np.float32)

    def work(rows: slice) -> None:
        block = _without_gaps(table[rows])
        _dispatch.call(row_distances.distances, block, landmarks, squared, out=out[rows])

    _dispatch.map_rows(work, len(table), row_ns=landmarks.size / 30, n_jobs=n_jobs)
    return out


def _kernel(state: State, table: Array, n_jobs: int | None) -> Array:
    distances = _distances(table, state["landmarks"], state["squared"], n_jobs)
    exponents = np.multiply(distances, -state["rate"], dtype=np.float64)
    return np.exp(exponents, out=exponents)


def _fit(table: Array, problem: Problem, *, squared: bool) -> tuple[State, Array]:
    table, problem = table[:MAX_ROWS], problem.head(min(len(table), MAX_ROWS))
    landmarks = np.ascontiguousarray(_without_gaps(table[:N_LANDMARKS]).T)
    few = problem.head(_ROWS_FOR_DECAY)
    distances = _distances(table[:_ROWS_FOR_DECAY], landmarks[:, :_ROWS_FOR_DECAY], squared, None)
    typical = float(distances.mean()) or 1.0

    def loo_error(decay: float) -> float:
        gram = np.exp(np.float64(-decay / typical) * distances)
        return float(solve_gram(gram.T, few.targets, _ALPHAS, few.weights).loo_errors.min())

    decay = min(_GAUSSIAN_DECAYS, key=loo_error) if squared else _LAPLACIAN_DECAY
    state: State = {"landmarks": landmarks, "squared": squared, "rate": decay / typical}
    if len(table) <= N_LANDMARKS:
        gram = _kernel(state, table, problem.n_jobs).T
        fit = solve_gram(gram, problem.targets, _ALPHAS, problem.weights)
    else:
        kernel = LazyTable(lambda rows: _kernel(state, table[rows], problem.n_jobs), len(table))
        as_they_are = ColumnScale(np.zeros(N_LANDMARKS), np.ones(N_LANDMARKS))
        checked = np.arange(problem.n_checked)
        fit = solve(
            kernel, as_they_are, problem.targets, _ALPHAS, weights=problem.weights, scored=checked
        )
    state.update(coefficients=fit.coefficients, intercept=fit.intercept)
    return state, fit.loo_predictions[: problem.n_checked]


def fit_laplacian(table: Array, problem: Problem) -> tuple[State, Array]:
    return _fit(table, problem, squared=False)


def fit_gaussian(table: Array, problem: Problem) -> tuple[State, Array]:
    return _fit(table, problem, squared=True)


def predict(state: State, table: Array, n_jobs: int | None) -> Array:
    parts = spans(len(table), len(state["coefficients"]), 2**20)
    scores = [product(_kernel(state, table[p], n_jobs), state["coefficients"]) for p in parts]
    return np.vstack(scores) + state["intercept"]
