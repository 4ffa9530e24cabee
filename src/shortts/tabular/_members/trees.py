"""Extra trees."""

import math

import numpy as np

from shortts._kernels import extra_trees as kernel
from shortts._kernels.boosting import STRIP
from shortts._kernels.forest import FEATURE
from shortts._runtime import dispatch
from shortts._runtime.batches import spans
from shortts._typing import Array
from shortts.tabular._members.forest import join, sum_of_trees
from shortts.tabular._problem import Problem, State

MAX_ROWS = 20_000
# Each row is hidden from one tree in so many, which then predict it. That costs less accuracy than
# the bootstrap, which hides more than a third.
_HIDDEN_FROM = 6
# Trees come in sets of one for each fold. Where rows are many, fewer sets do.
_MOST_SETS, _FEWEST_SETS, _ROWS_IN_ALL_SETS = 25, 8, 25_000
# A regression tree's leaves grow beyond one row where it would otherwise have more of them.
_MAX_LEAVES = 2000
_N_DRAWS = 2**16


def fit(table: Array, problem: Problem) -> tuple[State, Array]:
    table, problem = table[:MAX_ROWS], problem.take(slice(MAX_ROWS))
    (n_rows, width), n_outputs = table.shape, problem.targets.shape[1]
    is_regression, rng = problem.labels is None, np.random.default_rng(problem.seed)
    tried = math.ceil(
        min(max(width**0.5, width * (0.3 if is_regression else 0.1)), 2 * width**0.5 + 20)
    )
    # Columns compete with those of their strip, so a narrow table is laid out in several orders.
    columns = np.concatenate([rng.permutation(width) for _ in range(-(-128 // width))])
    columns = np.resize(columns, len(columns) + -len(columns) % STRIP).astype(np.int32)
    strips = np.empty((len(columns) // STRIP, n_rows, STRIP), np.float32)
    for rows in spans(n_rows, width, 2**17):
        strips[:, rows] = (
            table[rows].take(columns, axis=1).reshape(-1, len(strips), STRIP).swapaxes(0, 1)
        )
    labels = np.empty(0, np.int64) if is_regression else problem.labels
    inputs = strips, labels, problem.targets.astype(np.float32), problem.weights.astype(np.float32)
    options = tried, max(1, 2 * n_rows // _MAX_LEAVES) if is_regression else 1
    n_sets = int(np.clip(_ROWS_IN_ALL_SETS // n_rows, _FEWEST_SETS, _MOST_SETS))
    n_partitions = -(-n_sets // 5)
    folds = [problem.folds(_HIDDEN_FROM, repeat) for repeat in range(n_partitions)]
    hidden = [partition == k for partition in folds for k in range(partition.max() + 1)]
    draws = rng.random(_N_DRAWS, np.float32)
    starts = rng.integers(_N_DRAWS // 2, size=(len(hidden), -(-n_sets // n_partitions)))
    grown: dict[int, tuple[list[State], Array, Array]] = {}

    def grow_tree(rows: Array, start: int) -> State:
        splits, thresholds = np.empty((len(rows), 4), np.int32), np.empty(len(rows), np.float32)
        leaves, counts = np.empty((len(rows), n_outputs), np.float32), np.empty(3, np.int64)
        dispatch.call(
            kernel.grow,
            *inputs,
            *options,
            draws[start:],
            out=(rows, splits, thresholds, leaves, counts),
        )
        root, n_splits, n_leaves = counts.tolist()
        splits[:n_splits, FEATURE] = columns[splits[:n_splits, FEATURE]]
        parts = {
            "splits": splits[:n_splits],
            "thresholds": thresholds[:n_splits],
            "leaves": leaves[:n_leaves].copy(),
        }
        return {"root": root, **parts}

    def grow(some: slice) -> None:
        for i in range(len(hidden))[some]:
            trees = [grow_tree(np.flatnonzero(~hidden[i]), start) for start in starts[i].tolist()]
            rows = np.flatnonzero(hidden[i][: problem.n_validation])
            grown[i] = trees, rows, predict(join(trees, n_outputs), table[rows], None)

    dispatch.map_rows(
        grow, len(hidden), row_ns=100 * n_rows * starts.shape[1], n_jobs=problem.n_jobs
    )
    out_of_fold = np.zeros((problem.n_validation, n_outputs))
    for _, own_rows, found in (grown[i] for i in range(len(hidden))):
        out_of_fold[own_rows] += found / n_partitions
    return join([tree for i in range(len(hidden)) for tree in grown[i][0]], n_outputs), out_of_fold


def predict(state: State, table: Array, n_jobs: int | None) -> Array:
    return sum_of_trees(state, table, state["leaves"].shape[1], n_jobs) / len(state["roots"])
