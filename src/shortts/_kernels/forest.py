"""Prediction by many decision trees that are stored as plain arrays."""

import numpy as np

from shortts._typing import Array

FEATURE, LEFT, RIGHT, IF_MISSING = range(4)


def sum_of_leaves(
    table: Array, roots: Array, splits: Array, thresholds: Array, leaves: Array, out: Array
) -> None:
    """A node is a row of `splits`, or the bitwise complement of a row of `leaves`.

    Where a leaf is narrower than `out`, the trees take turns to add to its columns.
    """
    for tree, root in enumerate(roots):
        first = tree * leaves.shape[1] % out.shape[1]
        for i in range(len(table)):
            node = root
            while node >= 0:
                value = table[i, splits[node, FEATURE]]
                side = IF_MISSING if np.isnan(value) else LEFT + (value > thresholds[node])
                node = splits[node, side]
            for k in range(leaves.shape[1]):
                out[i, first + k] += leaves[~node, k]
