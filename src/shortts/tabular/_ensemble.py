"""Fitting several models to tables of the same rows, and weighing them by held-out error."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from shortts._runtime.batches import LazyTable, Table, spans
from shortts._typing import Array
from shortts.tabular import _boosting, _evening, _kernel_ridge, _trees
from shortts.tabular._columns import ColumnScale, outlier_limit
from shortts.tabular._problem import Problem, State
from shortts.tabular._ridge import DEFAULT_ALPHAS
from shortts.tabular._ridge_solvers import predict_linear, solve

RIDGE = "ridge"
# The members that see the evened table, with their functions to fit and to predict.
_NONLINEAR: dict[str, tuple[Callable[..., tuple[State, Array]], Callable[..., Array]]] = {
    "trees": (_trees.fit, _trees.predict),
    "laplacian": (partial(_kernel_ridge.fit, squared=False), _kernel_ridge.predict),
    "gaussian": (partial(_kernel_ridge.fit, squared=True), _kernel_ridge.predict),
    "boosting": (_boosting.fit, _boosting.predict),
}
# Up to this many rows, all are checked. With more, some are held out, and boosting joins in.
FEW_ROWS = _kernel_ridge.N_LANDMARKS
_MAX_CHECKED = 4000
# The evened table takes at most 1.2 GB, or a fifth of that if it is wide and serves only trees.
_MAX_EVENED_VALUES = 3 * 10**8
# A table wider than this holds random features, which serve a ridge best.
WIDE = 4000
# The side of a ridge's matrix at most. A table larger both ways gives a random share of columns.
_MAX_RIDGE_SIZE = 12_000


def count_checked(n_rows: int) -> int:
    return n_rows if n_rows <= FEW_ROWS else min(n_rows // 6, _MAX_CHECKED)


def _evened(
    table: Table, order: Array, kinds: Sequence[str], steps: Array | None
) -> tuple[State, Array]:
    """The first rows of `order`, as many as these members can use."""
    n_sampled = max(256, 2**22 // (table.shape[1] + (0 if steps is None else 10 * steps.size)))
    sample = np.asarray(table[order[:n_sampled]])
    state = _evening.fit(sample, steps)
    width = _evening.apply(state, sample[:1]).size
    wanted = len(order) if "boosting" in kinds else _kernel_ridge.MAX_ROWS
    affordable = _MAX_EVENED_VALUES // (width if table.shape[1] <= WIDE else 5 * width)
    fewest = _MAX_CHECKED + _kernel_ridge.N_LANDMARKS * ("gaussian" in kinds)
    rows = order[: min(wanted, max(affordable, fewest))]
    evened, places = np.empty((len(rows), width), np.float32), np.argsort(rows)
    for part in spans(len(rows), width):
        evened[places[part]] = _evening.apply(state, np.asarray(table[rows[places[part]]]))
    return state, evened


def _fit_ridge(table: Table, order: Array, problem: Problem) -> tuple[State, Array]:
    width, kept = table.shape[1], None
    if min(table.shape) > _MAX_RIDGE_SIZE:
        rng, whole = np.random.default_rng(problem.seed), table
        kept = np.sort(rng.choice(width, _MAX_RIDGE_SIZE, replace=False))
        table = LazyTable(lambda rows: whole[rows][:, kept], len(whole))
    columns = ColumnScale.of(table)._replace(limit=outlier_limit(width))
    back = np.argsort(order)
    weights, checked = problem.weights[back], order[: problem.n_checked]
    fit = solve(
        table, columns, problem.targets[back], DEFAULT_ALPHAS, weights=weights, scored=checked
    )
    state = {"kept": kept, "coefficients": fit.coefficients, "intercept": fit.intercept}
    return {**state, **columns._asdict()}, fit.loo_predictions


def _predict_ridge(state: State, block: Array) -> Array:
    block = block if state["kept"] is None else block[:, state["kept"]]
    columns = ColumnScale(state["mean"], state["scale"], state["limit"])
    return predict_linear(block, columns, state["coefficients"]) + state["intercept"]


def fit_members(
    table: Table, order: Array, problem: Problem, kinds: Sequence[str], steps: Array | None = None
) -> tuple[State, dict[str, Array]]:
    """The state of the members of one table, and each one's predictions for the checked rows.

    Row i of `problem` is row `order[i]` of the table. `steps` is from `find_steps`.
    """
    can_boost = problem.labels is not None or problem.targets.shape[1] == 1
    kinds = [k for k in kinds if k != "boosting" or (can_boost and len(order) > FEW_ROWS)]
    state: State = {}
    held_out = {}
    if RIDGE in kinds:
        state[RIDGE], held_out[RIDGE] = _fit_ridge(table, order, problem)
    if nonlinear := [kind for kind in kinds if kind != RIDGE]:
        state["evening"], evened = _evened(table, order, nonlinear, steps)
        for kind in nonlinear:
            state[kind], held_out[kind] = _NONLINEAR[kind][0](evened, problem)
    return state, held_out


def weigh(held_out: Mapping[Any, Array], problem: Problem) -> dict[Any, float]:
    """Weights that sum to 1, in inverse proportion to the fourth power of each member's error.

    On few rows, this rule beats weights that are fitted to the held-out predictions.
    """
    # A classifier that is nearly perfect on a few rows has not earned all the weight.
    floor = 1e-12 if problem.labels is None else 1 / problem.n_checked
    errors = np.array([problem.error(found) for found in held_out.values()]) + floor
    weights = (errors.min() / errors) ** 4
    return dict(zip(held_out, (weights / weights.sum()).tolist(), strict=True))


def predict_members(
    state: State, weights: Mapping[str, float], block: Array, n_jobs: int | None
) -> Array:
    """The weighted sum of the members' predictions for some rows of their table."""
    total: Any = weights[RIDGE] * _predict_ridge(state[RIDGE], block) if RIDGE in weights else 0
    if "evening" in state:
        evened = _evening.apply(state["evening"], block)
        for kind, (_, predict) in _NONLINEAR.items():
            if kind in weights:
                total = total + weights[kind] * predict(state[kind], evened, n_jobs)
    return total
