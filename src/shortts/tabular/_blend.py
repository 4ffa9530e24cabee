"""The models behind `recommend`, which cope with any table of features."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from shortts._base.estimator import whole_fit
from shortts._base.tables import TableEstimator, refuse_infinity
from shortts._base.weights import paired_groups
from shortts._options import check_choices
from shortts._runtime.batches import BLOCK_SIZE, for_each_row, spans
from shortts._typing import Array, Seed
from shortts.panel import ScoresPairs
from shortts.tabular._ensemble import Ensemble
from shortts.tabular._ensemble_regressor import EnsembleRegressor
from shortts.tabular._members import MEMBERS
from shortts.tabular._migrations import upgrade_members
from shortts.tabular._multilabel import EnsembleClassifier
from shortts.tabular._problem import State
from shortts.tabular._repeats import fingerprints


class Blend(Ensemble, TableEstimator):
    def __init__(
        self,
        *,
        members: Sequence[str] | None = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.members = members
        self.random_state = random_state
        self.n_jobs = n_jobs

    @whole_fit
    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit on a table X and its targets y.

        A weight of 2 counts as a repeated row. Rows of one group stay on one side of every fold.
        """
        groups = paired_groups(X, y, sample_weight, groups)
        members = None if self.members is None else check_choices("members", self.members, MEMBERS)
        X, y = self._read_training(X, y)
        problem = self._make_problem(for_each_row(fingerprints, X), y, sample_weight, groups)
        self._fit_members([("", X, members)], y[problem.rows], problem)
        return self

    def _predict_chunk(self, predict: Callable[[Array], Array], X: Any) -> Array:
        def in_blocks(table: Array) -> Array:
            refuse_infinity(table)
            parts = spans(len(table), table.shape[1], BLOCK_SIZE // 4)
            return np.concatenate([predict(table[rows]) for rows in parts])

        return super()._predict_chunk(in_blocks, X)

    def _table(self, name: str, X: Array) -> Array:
        return X

    def _keep(self, members: dict[str, State], others: dict[str, State]) -> None:
        self.members_ = members[""]

    def _kept(self) -> dict[str, State]:
        return {"": self.members_}

    def _upgrade(self, version: int) -> None:
        super()._upgrade(version)
        self.members = None
        upgrade_members(getattr(self, "members_", {}), version)


class BlendClassifier(ScoresPairs, EnsembleClassifier, Blend):
    """A classifier for any table of features, from 20 rows to millions. `recommend` uses it.

    It fits the few models that suit the table's shape, and weighs them by their error on held-out
    rows. Up to 4,000 columns those are extra trees and kernel ridges, joined by LightGBM above
    2,000 rows. A wider table gets a linear ridge and extra trees. The columns may have any units,
    outliers and missing values.

    Parameters
    ----------
    class_weight : dict or "balanced", optional
        A factor on the weight of each class's rows.
    random_state : int, Generator or RandomState, optional
    n_jobs : int, optional
        Threads. None means one, and -1 all cores.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    weights_ : dict
        The weight of each member. They sum to 1.
    members_ : dict
        Each member's fitted arrays. The kernel ridges keep up to 2,000 training rows.
    inverse_temperature_ : float
        The power that calibrates the blended probabilities.

    Examples
    --------
    >>> from shortts import BlendClassifier
    >>> X, y = [[0], [1], [2], [7], [8], [9]], ["low"] * 3 + ["high"] * 3
    >>> BlendClassifier(random_state=0).fit(X, y).predict([[3], [6]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self,
        *,
        members: Sequence[str] | None = None,
        class_weight: Any = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(members=members, random_state=random_state, n_jobs=n_jobs)
        self.class_weight = class_weight


class BlendRegressor(ScoresPairs, EnsembleRegressor, Blend):
    """`BlendClassifier`'s method for one or several targets, always with a linear ridge as well.

    Parameters
    ----------
    random_state, n_jobs
        As in `BlendClassifier`.

    Attributes
    ----------
    weights_, members_
        As in `BlendClassifier`.
    target_mean_, target_scale_ : ndarray of the shape of one row of y

    Examples
    --------
    >>> from shortts import BlendRegressor
    >>> BlendRegressor().fit([[0], [1], [2], [3]], [0, 2, 4, 6]).predict([[10]]).round()
    array([20.])
    """
