"""The models behind `recommend`, which cope with any table of features."""

from typing import Any, ClassVar, Self

import numpy as np

from shortts._base.tables import TableEstimator
from shortts._options import check_n_jobs
from shortts._runtime.batches import BLOCK_SIZE, spans
from shortts._typing import Array, Seed
from shortts.tabular import _ensemble
from shortts.tabular._columns import refuse_infinity
from shortts.tabular._distinct import distinct_rows
from shortts.tabular._neighbours import find_steps
from shortts.tabular._tasks import Blending, BlendsClasses, BlendsQuantities


def members_for(width: int, is_regression: bool) -> list[str]:
    if width > _ensemble.WIDE:
        return ["ridge", "trees"]
    members = ["trees", "laplacian", "gaussian", "boosting"]
    # Only the ridge follows a trend beyond the training range.
    return [*members, "ridge"] if is_regression else members


class Blend(Blending, TableEstimator):
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"feature_names": True}

    def __init__(self, *, random_state: Seed = None, n_jobs: int | None = None) -> None:
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, feature_names: Any = None) -> Self:
        """Fit on a table X and its targets y. A weight of 2 counts as a repeated row.

        Columns named as `RawVectorizer` names steps are also compared with their neighbours. For
        an array, give `feature_names`, or a function that returns them. `BatchedPipeline` does.
        """
        check_n_jobs(self.n_jobs)
        X, y = self._read_training(X, y)
        if isinstance(X, np.ndarray):
            refuse_infinity(X)
        kept, weights = distinct_rows(X if isinstance(X, np.ndarray) else None, y, sample_weight)
        if not isinstance(kept, slice):
            X, y = X[kept], y[kept]
        order, problem = self._pose(y, weights)
        kinds = members_for(X.shape[1], problem.labels is None)
        steps = self._find_steps(feature_names)
        self.members_, held_out = _ensemble.fit_members(X, order, problem, kinds, steps)
        self._blend(held_out, problem)
        return self

    def _find_steps(self, names: Any) -> Array | None:
        if self.n_features_in_ > _ensemble.WIDE:
            return None
        names = getattr(self, "feature_names_in_", names)
        if callable(names):
            names = names()
        if names is not None and len(names) != self.n_features_in_:
            raise ValueError(
                f"feature_names must name each of the {self.n_features_in_} columns of X; got "
                f"{len(names)} names."
            )
        return None if names is None else find_steps(names)

    def _scores(self, X: Array) -> Array:
        refuse_infinity(X)
        blocks = (X[rows] for rows in spans(len(X), X.shape[1], BLOCK_SIZE // 4))
        members = (self.members_, self.weights_)
        return np.vstack([_ensemble.predict_members(*members, x, self.n_jobs) for x in blocks])


class BlendClassifier(BlendsClasses, Blend):
    """A classifier for any table of features, from 20 rows to millions. `recommend` uses it.

    It fits the few models that suit the table's shape, and weighs them by their error on held-out
    rows. Up to 4,000 columns those are extra trees and kernel ridges, joined by LightGBM above
    2,000 rows. A wider table gets a linear ridge and extra trees. The columns may have any units,
    outliers and missing values.

    Parameters
    ----------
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
    sharpness_ : float
        The power that calibrates the blended probabilities.

    Examples
    --------
    >>> from shortts import BlendClassifier
    >>> X, y = [[0], [1], [2], [7], [8], [9]], ["low"] * 3 + ["high"] * 3
    >>> BlendClassifier(random_state=0).fit(X, y).predict([[3], [6]]).tolist()
    ['low', 'high']
    """


class BlendRegressor(BlendsQuantities, Blend):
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
