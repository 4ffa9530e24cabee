"""What the members of a blend are asked to learn, and what they hand back."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from shortts._typing import Array

# A fitted member: plain values and arrays by name, so that a pickle ties it to no class.
State: TypeAlias = dict[str, Any]


class Problem(NamedTuple):
    """Rows are in random order, so a member that can take only so many takes the first.

    Each member returns its state, and predictions for the first `n_checked` rows that were made
    without those rows' own targets.
    """

    targets: Array  # Standardised quantities, or a column of 0 and 1 for each class.
    labels: Array | None
    weights: Array  # Positive, with mean 1.
    n_checked: int
    seed: int
    n_jobs: int | None

    def take(self, rows: slice | Array) -> "Problem":
        weights = self.weights[rows]
        labels = None if self.labels is None else self.labels[rows]
        return self._replace(
            targets=self.targets[rows], labels=labels, weights=weights / weights.mean()
        )

    def error(self, predictions: Array) -> float:
        """The weighted squared error of predictions for the checked rows."""
        squares = np.sum((predictions - self.targets[: self.n_checked]) ** 2, axis=1)
        return float(np.average(squares, weights=self.weights[: self.n_checked]))
