"""How much each column of a table says about the targets, so that a kernel can heed it."""

import numpy as np

from shortts._typing import Array
from shortts.tabular._blas import product
from shortts.tabular._problem import Problem

# A column that says nothing alone may still matter together with others.
_FLOOR = 0.1


def relevance(table: Array, problem: Problem) -> Array:
    """A weight of about 1 for each column: how well the targets explain it, and its size.

    The table is centred and has no gaps. The size catches a target that rises on both sides.
    """
    weights = problem.weights / problem.weights.sum()
    weighted = weights[:, None] * problem.targets
    # For a class this is its share of the rows, and for a continuous target its variance.
    spreads = np.einsum("nk,nk->k", weighted, problem.targets).clip(1e-12)
    shares = np.zeros(table.shape[1])
    for view in (table, np.abs(table)):
        centred = view - np.einsum("n,nj->j", weights, view)
        variances = np.einsum("n,nj,nj->j", weights, centred, centred)
        shares += (product(centred.T, weighted) ** 2 / spreads).sum(axis=1) / (variances + 1e-9)
    return shares / (shares.mean() + 1e-12) + _FLOOR
