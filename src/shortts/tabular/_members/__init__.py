"""The members of an ensemble. To add one, write its file and give it a row in `MEMBERS`."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from shortts._runtime.batches import Table
from shortts._typing import Array
from shortts.tabular._members import boosting, kernel_ridge, ridge, trees
from shortts.tabular._problem import Problem, State

# A table wider than this holds random features, which serve a ridge best.
WIDE = 4000


def _is_narrow(problem: Problem, width: int) -> bool:
    return width <= WIDE


class Member(NamedTuple):
    fit: Callable[[Table, Problem], tuple[State, Array]]
    predict: Callable[[State, Array, int | None], Array]
    # The rows that it can use of the robustly scaled table. None if it reads the table as it is.
    max_rows: float | None
    suits: Callable[[Problem, int], bool] = _is_narrow  # Whether a blend of this width has it.
    can_fit: Callable[[Problem], bool] = lambda problem: True
    gives_probabilities: bool = False  # Or else least-squares estimates, which may be negative.


_laplacian, _gaussian = (partial(kernel_ridge.fit, squared=squared) for squared in (False, True))
MEMBERS = {
    "trees": Member(
        trees.fit, trees.predict, trees.MAX_ROWS, lambda *_: True, gives_probabilities=True
    ),
    "laplacian": Member(_laplacian, kernel_ridge.predict, kernel_ridge.MAX_ROWS),
    "gaussian": Member(_gaussian, kernel_ridge.predict, kernel_ridge.MAX_ROWS),
    "boosting": Member(
        boosting.fit, boosting.predict, np.inf, can_fit=boosting.can_fit, gives_probabilities=True
    ),
    "linear": Member(ridge.fit, ridge.predict, np.inf),
    # Only the ridge on unscaled columns follows a trend beyond the training range.
    "ridge": Member(
        ridge.fit, ridge.predict, None, lambda p, width: p.labels is None or width > WIDE
    ),
}
