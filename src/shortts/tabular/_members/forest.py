"""Decision trees as plain arrays, whichever library grew them."""

import numpy as np

from shortts._kernels import forest
from shortts._runtime import dispatch
from shortts._typing import Array
from shortts.tabular._problem import State


def make_splits(feature: Array, left: Array, right: Array, missing_left: Array) -> Array:
    """A child is the number of a split, or the bitwise complement of the number of a leaf."""
    links = (feature, left, right, np.where(missing_left, left, right))
    return np.column_stack(links).astype(np.int32)


def join(trees: list[State], shared: Array) -> State:
    """One set of arrays for the kernel. All trees share the leaves of `shared`, numbered first."""
    roots, splits, n_splits, n_leaves = [], [], 0, 0
    for tree in trees:
        nodes = np.append(tree["splits"][:, forest.LEFT :], tree["root"])
        nodes = np.where(nodes >= 0, nodes + n_splits, nodes - n_leaves * (~nodes >= len(shared)))
        roots.append(nodes[-1])
        splits.append(np.column_stack([tree["splits"][:, 0], nodes[:-1].reshape(-1, 3)]))
        n_splits, n_leaves = n_splits + len(tree["splits"]), n_leaves + len(tree["leaves"])
    return {
        "roots": np.array(roots, np.int32),
        "splits": np.vstack(splits, dtype=np.int32),
        "thresholds": np.concatenate([tree["thresholds"] for tree in trees]),
        "leaves": np.vstack([shared, *(tree["leaves"] for tree in trees)], dtype=np.float32),
    }


def sum_of_trees(state: State, table: Array, n_outputs: int, n_jobs: int | None) -> Array:
    arrays = [state[name] for name in ("roots", "splits", "thresholds", "leaves")]
    out = np.zeros((len(table), n_outputs))

    def work(rows: slice) -> None:
        dispatch.call(forest.sum_of_leaves, table[rows], *arrays, out=out[rows])

    dispatch.map_rows(work, len(table), row_ns=50 * len(state["roots"]), n_jobs=n_jobs)
    return out
