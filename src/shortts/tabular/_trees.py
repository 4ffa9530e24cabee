"""The blends' extra trees: grown by scikit-learn, and kept as plain arrays."""

from typing import Any

import numpy as np
import sklearn

from shortts._kernels import forest
from shortts._runtime import dispatch
from shortts._typing import Array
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
    links = (tree.feature, left, right, np.where(tree.missing_go_to_left, left, right))
    return {
        "roots": number[:1].astype(np.int32),
        "splits": np.column_stack(links)[~is_leaf].astype(np.int32),
        "thresholds": tree.threshold[~is_leaf],
        "leaves": leaves,
    }


def _join(trees: list[State]) -> State:
    """One set of arrays for the kernel. The trees' own are renumbered in place."""
    n_outputs, n_splits, n_leaves = trees[0]["leaves"].shape[1], 0, 0
    for tree in trees:
        for nodes in (tree["roots"], tree["splits"][:, forest.LEFT :]):
            nodes += np.where(nodes >= 0, n_splits, -n_leaves * (~nodes >= n_outputs))
        n_splits, n_leaves = n_splits + len(tree["splits"]), n_leaves + len(tree["leaves"])
    joined = {name: np.concatenate([tree[name] for tree in trees]) for name in trees[0]}
    return {**joined, "leaves": np.vstack([np.eye(n_outputs, dtype=np.float32), joined["leaves"]])}


def fit(table: Array, problem: Problem) -> tuple[State, Array]:
    from sklearn.tree import ExtraTreeClassifier, ExtraTreeRegressor

    table, problem = table[:MAX_ROWS], problem.take(slice(min(len(table), MAX_ROWS)))
    (n_rows, width), n_outputs = table.shape, problem.targets.shape[1]
    is_regression, has_gaps = problem.labels is None, bool(np.isnan(table).any())
    tried = min(max(width**0.5, width * (0.3 if is_regression else 0.1)), 2 * width**0.5 + 20)
    options = {"max_features": int(np.ceil(tried))}
    by_column, rng = np.asfortranarray(table), np.random.default_rng(problem.seed)
    n_folds = min(_HIDDEN_FROM, n_rows)
    folds = [np.uint8(rng.permutation(n_rows) % n_folds) for _ in range(_N_TREES // n_folds)]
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
                model.fit(by_column, y, problem.weights * ~hidden, check_input=has_gaps)
            tree = _as_arrays(model.tree_, getattr(model, "classes_", None), n_outputs)
            rows = np.flatnonzero(hidden[: problem.n_checked])
            grown[i] = tree, rows, predict(_join([tree]), table[rows], None)

    dispatch.map_rows(grow, len(seeds), row_ns=50 * n_rows * tried, n_jobs=problem.n_jobs)
    held_out = np.zeros((problem.n_checked, n_outputs))
    for i in range(len(seeds)):
        held_out[grown[i][1]] += grown[i][2] / len(folds)
    return _join([grown[i][0] for i in range(len(seeds))]), held_out


def predict(state: State, table: Array, n_jobs: int | None) -> Array:
    arrays = [state[name] for name in ("roots", "splits", "thresholds", "leaves")]
    out = np.zeros((len(table), state["leaves"].shape[1]))

    def work(rows: slice) -> None:
        dispatch.call(forest.mean_of_leaves, table[rows], *arrays, out=out[rows])

    dispatch.map_rows(work, len(table), row_ns=50 * len(state["roots"]), n_jobs=n_jobs)
    return out
