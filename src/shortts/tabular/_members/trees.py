"""Extra trees: grown by scikit-learn, and kept as plain arrays."""

from typing import Any

import numpy as np
import sklearn

from shortts._runtime import dispatch
from shortts._typing import Array
from shortts.tabular._members.forest import join, make_splits, sum_of_trees
from shortts.tabular._problem import Problem, State

MAX_ROWS = 20_000
_N_TREES = 150
# Each row is hidden from one tree in so many, which then predict it. That costs less accuracy than
# the bootstrap, which hides more than a third.
_HIDDEN_FROM = 6
# A regression tree's leaves grow beyond one row where it would otherwise have more of them.
_MAX_LEAVES = 8000


def _as_arrays(tree: Any, classes: Array | None, n_outputs: int) -> State:
    """Leaf k stands for class k alone. Only the other leaves are stored, from `n_outputs` on."""
    is_leaf, values = tree.children_left < 0, tree.value.reshape(tree.node_count, -1)
    number, is_stored = np.cumsum(~is_leaf) - 1, is_leaf
    if classes is not None:
        number[is_leaf] = ~classes[values[is_leaf].argmax(axis=1)]
        is_stored = is_leaf & (values.max(axis=1) < 1)
    number[is_stored] = ~(n_outputs + np.arange(is_stored.sum()))
    leaves = np.zeros((is_stored.sum(), n_outputs), np.float32)
    leaves[:, slice(None) if classes is None else classes] = values[is_stored]
    left, right = number[tree.children_left], number[tree.children_right]
    splits = make_splits(tree.feature, left, right, tree.missing_go_to_left)[~is_leaf]
    thresholds = tree.threshold[~is_leaf]
    return {"root": number[0], "splits": splits, "thresholds": thresholds, "leaves": leaves}


def fit(table: Array, problem: Problem) -> tuple[State, Array]:
    from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

    table, problem = table[:MAX_ROWS], problem.take(slice(MAX_ROWS))
    (n_rows, width), n_outputs = table.shape, problem.targets.shape[1]
    is_regression, pure = problem.labels is None, np.eye(n_outputs)
    tried = min(max(width**0.5, width * (0.3 if is_regression else 0.1)), 2 * width**0.5 + 20)
    options = {"max_features": int(np.ceil(tried))}
    by_column, rng = np.asfortranarray(table), np.random.default_rng(problem.seed)
    folds = [problem.folds(_HIDDEN_FROM, repeat) for repeat in range(_N_TREES // _HIDDEN_FROM)]
    n_folds = folds[0].max() + 1
    seeds = rng.integers(2**31, size=len(folds) * n_folds).tolist()
    y = problem.targets if is_regression else problem.labels
    grown: dict[int, tuple[State, Array, Array]] = {}

    def grow(some: slice) -> None:
        for i in range(len(seeds))[some]:
            hidden = folds[i // n_folds] == i % n_folds
            if is_regression:
                model = ExtraTreeRegressor(min_samples_leaf=-(-n_rows // _MAX_LEAVES), **options)
            else:
                model = ExtraTreeClassifier(criterion="entropy", **options)
            with sklearn.config_context(skip_parameter_validation=True):
                model.random_state = seeds[i]
                model.fit(by_column, y, problem.weights * ~hidden)
            tree = _as_arrays(model.tree_, getattr(model, "classes_", None), n_outputs)
            rows = np.flatnonzero(hidden[: problem.n_validation])
            grown[i] = tree, rows, predict(join([tree], pure), table[rows], None)

    dispatch.map_rows(grow, len(seeds), row_ns=50 * n_rows * tried, n_jobs=problem.n_jobs)
    out_of_fold = np.zeros((problem.n_validation, n_outputs))
    for i in range(len(seeds)):
        out_of_fold[grown[i][1]] += grown[i][2] / len(folds)
    return join([grown[i][0] for i in range(len(seeds))], pure), out_of_fold


def predict(state: State, table: Array, n_jobs: int | None) -> Array:
    return sum_of_trees(state, table, state["leaves"].shape[1], n_jobs) / len(state["roots"])
