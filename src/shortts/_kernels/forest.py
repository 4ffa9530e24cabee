"""Prediction by many decision trees that are stored as plain arrays."""

import numpy as np

from shortts._typing import Array

FEATURE, LEFT, RIGHT, IF_MISSING = range(4)
# Rows go down a tree side by side, so that none waits for its own memory accesses.
_ABREAST = 8


def sum_of_leaves(
    table: Array,
    roots: Array,
    splits: Array,
    thresholds: Array,
    leaves: Array,
    n_pure: int,
    out: Array,
) -> None:
    """A node is a row of `splits`, or the bitwise complement of a row of `leaves`.

    The first `n_pure` leaves are one-hot. Where a leaf is narrower than `out`, the trees take turns
    to add to its columns.
    """
    nodes = np.empty(_ABREAST, np.int32)
    for tree, root in enumerate(roots):
        first = tree * leaves.shape[1] % out.shape[1]
        for start in range(0, len(table), _ABREAST):
            rows, all_done = table[start : start + _ABREAST], root
            for i in range(len(rows)):
                nodes[i] = root
            while all_done >= 0:
                all_done = np.int32(-1)
                for i in range(len(rows)):
                    node = nodes[i]
                    at = np.uintp(max(node, 0))
                    value = rows[i, np.uintp(splits[at, FEATURE])]
                    side = LEFT + (value > thresholds[at]) + 2 * (value != value)
                    # By masks, as a branch here would be mispredicted at every leaf.
                    nodes[i] = (node & (node >> 31)) | (splits[at, np.uintp(side)] & ~(node >> 31))
                    all_done &= nodes[i]
            for i in range(len(rows)):
                leaf = np.uintp(~nodes[i])
                if leaf < n_pure:
                    out[start + i, leaf] += 1
                    continue
                for k in range(leaves.shape[1]):
                    out[start + i, first + k] += leaves[leaf, k]
