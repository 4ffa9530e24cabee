"""A Cox model for any table of features, on scikit-survival's solver."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from shortts._base.estimator import whole_fit
from shortts._base.moments import column_moments
from shortts._base.tables import TableEstimator, refuse_infinity
from shortts._base.weights import final_step, paired_groups, per_sample
from shortts._options import check_number, make_rng
from shortts._runtime.batches import Table, in_memory, spans, subset
from shortts._runtime.extras import require
from shortts._typing import Array, Seed
from shortts.io import read_survival
from shortts.panel import check_pairs
from shortts.tabular import ColumnScale

_N_FOLDS = 5
# Shares of the least penalty that leaves no column in. That one itself would rank nobody.
_PENALTIES = np.geomspace(1, 0.01, 15)[1:]
# The solver needs the table in memory. A larger one loses its weakest columns, and then rows.
_MAX_VALUES, _FEWEST_COLUMNS = 2 * 10**7, 200
_ROWS_FOR_MEDIANS = 1000
# The scale turns from linear to logarithmic at this many standard deviations, and ends at that.
_LINEAR_RANGE, _LIMIT = 1 / 3, 20


def is_survival_model(model: Any) -> bool:
    """Some of scikit-survival's models have the tags of the classifier or regressor within them."""
    is_sksurv = type(model).__module__.startswith("sksurv")
    return is_sksurv or hasattr(model, "predict_survival_function")


def check_survival_model(model: Any) -> None:
    if is_survival_model(final_step(model)) or not hasattr(model, "__sklearn_tags__"):
        return
    if is_classifier(model) or is_regressor(model):
        raise ValueError(
            f"{type(model).__name__} cannot model times to an event. Use "
            'shortts.recommend(X, task="survival"), with its default model or one of '
            "scikit-survival's, such as RandomSurvivalForest()."
        )


def _log_risk_sets(y: Array, risks: Array) -> Array:
    """For each event, the log of the summed hazard ratios of all who were still at risk."""
    order = np.argsort(-y["time"])
    last = np.searchsorted(-y["time"][order], -y["time"][y["event"]], "right") - 1
    return np.logaddexp.accumulate(risks[order])[last]


def _log_likelihood(y: Array, risks: Array) -> Array:
    """Cox's partial one, with Breslow's ties, for each column of risks."""
    return (risks[y["event"]] - _log_risk_sets(y, risks)).sum(axis=0)


def _cumulative_hazard(y: Array, risks: Array, times: Array) -> Array:
    """Breslow's estimate for a risk of 0, at sorted times that include those of the events."""
    steps = np.searchsorted(times, y["time"][y["event"]])
    return np.bincount(steps, np.exp(-_log_risk_sets(y, risks)), len(times)).cumsum()


def _gradients(table: Array, y: Array) -> Array:
    """How fast the likelihood for each row rises with each coefficient, when all are 0."""
    times, places = np.unique(y["time"], return_inverse=True)
    residuals = y["event"] - _cumulative_hazard(y, np.zeros(len(y)), times)[places]
    return np.abs(residuals @ table) / len(y)


def _path(table: Array, y: Array, alphas: Array, l1_ratio: float) -> Array:
    """The coefficients for each penalty. Where the solver stops early, the last ones stand in."""
    solver = require("sksurv.linear_model", "survival").CoxnetSurvivalAnalysis
    for n_alphas in range(len(alphas), 0, -1):
        try:
            with warnings.catch_warnings(action="ignore"):  # The folds judge each solution.
                found = solver(alphas=alphas[:n_alphas], l1_ratio=l1_ratio, tol=1e-5).fit(table, y)
        except ArithmeticError:  # A light penalty lets a column separate the events.
            continue
        if n_found := found.coef_.shape[1]:
            return found.coef_[:, np.arange(len(alphas)).clip(max=n_found - 1)]
    return np.zeros((table.shape[1], len(alphas)))


def _folds(event: Array, groups: Array | None, seed: int) -> list[Array]:
    """The training rows of each fold, none without an event."""
    n_folds = min(_N_FOLDS, event.sum() if groups is None else len(np.unique(groups[event])))
    if n_folds < 2:
        return []
    kind = StratifiedKFold if groups is None else StratifiedGroupKFold
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        folds = kind(n_folds, shuffle=True, random_state=seed).split(event, event, groups)
        return [train for train, _ in folds if len(train) > 1 and event[train].any()]


def _measure(table: Array) -> Array:
    """Each column's median and scale, and its mean and deviation once those have compressed it."""
    mean, std = column_moments(table)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # An empty column.
        median = np.nanmedian(table[:: len(table) // _ROWS_FOR_MEDIANS + 1], axis=0)
    first = np.where(np.isnan(median), mean, median), np.where(std, _LINEAR_RANGE * std, np.inf)
    mean, std = column_moments(_compressed(table, *first))
    return np.array([*first, mean, np.where(std, std, np.inf)])


def _compressed(table: Array, median: Array, scale: Array) -> Array:
    scaled = ColumnScale(median, scale, _LIMIT / _LINEAR_RANGE).apply(table, missing=np.nan)
    return np.arcsinh(scaled, out=scaled)


def _scaled(table: Array, scaling: Array) -> Array:
    return ColumnScale(scaling[2], scaling[3], _LIMIT).apply(_compressed(table, *scaling[:2]))


def _sample(n_rows: int, width: int, rng: np.random.Generator) -> Array:
    return np.sort(rng.permutation(n_rows)[: max(2, _MAX_VALUES // width)])


def _strongest_columns(X: Table, y: Array, rng: np.random.Generator) -> Array:
    """As many as fit in memory, by their score tests on a sample of the rows."""
    n_rows, width = X.shape
    if width <= (n_kept := max(_FEWEST_COLUMNS, _MAX_VALUES // n_rows)):
        return np.arange(width)
    rows = _sample(n_rows, width, rng)
    table = in_memory(subset(X, rows))
    return np.sort(np.argsort(-_gradients(_scaled(table, _measure(table)), y[rows]))[:n_kept])


class CoxnetCV(TableEstimator):
    """A Cox model with an elastic-net penalty that it chooses by cross-validation.

    ``recommend(X, task="survival")`` uses it, and it needs scikit-survival to fit. The columns may
    have any units, outliers and missing values: each is put on a scale that is linear near its
    median and logarithmic far from it, and a gap counts as the mean. A table of more than 20
    million values is cut to that size, first by dropping the columns that say least on their own
    and then, at 200 columns, by sampling rows.

    Parameters
    ----------
    l1_ratio : float, default=0.3
        The lasso's share of the penalty, from 0.001 to 1. The rest is a ridge's.
    random_state : int, Generator or RandomState, optional
        Draws the folds.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        The log of the hazard ratio for one standard deviation of each scaled column. Most are 0.
    alpha_ : float
        The penalty with the best cross-validated partial likelihood.
    scaling_ : ndarray of shape (4, n_used)
        For each column whose coefficient is not 0: its median and scale, and then the mean and
        standard deviation of its inverse hyperbolic sine.
    unique_times_ : ndarray of shape (n_times,)
        Time 0, the times of the events in training, and the end of the longest follow-up.
    cumulative_hazard_ : ndarray of shape (n_times,)
        Breslow's estimate at those times, for a risk score of 0.
    n_features_in_ : int
        The columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X was a frame whose names are all text.

    See Also
    --------
    recommend : Puts a representation of series before this model.
    from_long : Makes y from an event column and a time column.

    References
    ----------
    Simon, Friedman, Hastie and Tibshirani (2011). Regularization paths for Cox's proportional
    hazards model via coordinate descent. Journal of Statistical Software 39(5).

    Verweij and van Houwelingen (1993). Cross-validation in survival analysis. Statistics in
    Medicine 12(24).

    Examples
    --------
    >>> import numpy as np
    >>> import shortts as st
    >>> X = [[80], [70], [60], [50]]
    >>> y = np.array([(1, 2), (1, 5), (0, 6), (1, 9)], [("event", bool), ("time", float)])
    >>> st.CoxnetCV(random_state=0).fit(X, y).score(X, y)  # doctest: +SKIP
    1.0
    """

    def __init__(self, *, l1_ratio: float = 0.3, random_state: Seed = None) -> None:
        self.l1_ratio = l1_ratio
        self.random_state = random_state

    @whole_fit
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Choose the penalty, and fit the coefficients and the baseline hazard.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The table. NaN is a missing value.
        y : structured array of shape (n_samples,)
            Whether the event happened, and then the time of the event or of the end of follow-up.
        groups : array-like of shape (n_samples,), optional
            Rows of one group stay on one side of every fold. The default is the ids of X.

        Returns
        -------
        CoxnetCV
            This model, fitted.
        """
        groups, y = paired_groups(X, y, None, groups), read_survival(y, type(self).__name__)
        l1_ratio = check_number("l1_ratio", self.l1_ratio, 0.001, 1)
        rng = make_rng(self.random_state)
        X, _ = self._read_training(X, y["time"])
        columns = _strongest_columns(X, y, rng)
        rows = _sample(len(y), len(columns), rng)
        if not y["event"][rows].any():
            raise ValueError(
                f"None of {len(rows):,} samples has an event, so there is nothing to learn. Check "
                "that the event column is True where it happened."
            )
        groups = None if groups is None else per_sample(groups, "groups", len(y))[rows]
        parts = spans(len(rows), X.shape[1])
        table, y = np.vstack([np.asarray(X[rows[part]])[:, columns] for part in parts]), y[rows]
        scaling = _measure(table)
        table = _scaled(table, scaling)

        alphas = max(_gradients(table, y).max(), 1e-9) / l1_ratio * _PENALTIES
        gains = []
        for train in _folds(y["event"], groups, int(rng.integers(2**31))):
            # Unlike the likelihood of the test rows alone, this is sound with few events.
            risks = table @ _path(table[train], y[train], alphas, l1_ratio)
            gains.append(_log_likelihood(y, risks) - _log_likelihood(y[train], risks[train]))
        best = int(np.sum(gains, axis=0).argmax()) if gains else 0
        coef = _path(table, y, alphas[: best + 1], l1_ratio)[:, -1]

        self.alpha_, self.scaling_ = float(alphas[best]), scaling[:, coef != 0]
        self.coef_ = np.zeros(X.shape[1])
        self.coef_[columns] = coef
        self.unique_times_ = np.union1d([0, y["time"].max()], y["time"][y["event"]])
        self.cumulative_hazard_ = _cumulative_hazard(y, table @ coef, self.unique_times_)
        return self

    def _risks(self, X: Array) -> Array:
        refuse_infinity(X)
        if not (used := self.coef_ != 0).any():
            return np.zeros(len(X))
        return np.einsum("ij,j->i", _scaled(X[:, used], self.scaling_), self.coef_[used])

    def predict(self, X: Any) -> Array:
        """Give each sample a risk score, which is higher where the event should come sooner.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The table.

        Returns
        -------
        ndarray of shape (n_samples,)
            The log of the hazard ratio to an average sample in training.
        """
        return self._predict_with(self._risks, X)

    def predict_survival_function(
        self, X: Any, return_array: bool = False, *, times: Any = None
    ) -> Array:
        """Give each sample's probability that the event has not yet happened, over time.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The table.
        return_array : bool, default=False
            Whether to give the probabilities at `unique_times_`, in place of functions.
        times : array-like of shape (n_times,), optional
            Give the probabilities at these times, which are numbers in the unit of y, from 0 to
            the longest follow-up in training.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_times)
            Scikit-survival's step functions, or else the probabilities.
        """
        check_is_fitted(self)
        steps = slice(None) if times is None else self._steps_at(times)
        ratios = np.exp(np.asarray(self.predict(X)).clip(max=500))
        curves = np.exp(-np.outer(ratios, self.cumulative_hazard_[steps]))
        if return_array or times is not None:
            return curves
        function = require("sksurv.functions", "survival").StepFunction
        return np.fromiter((function(self.unique_times_, curve) for curve in curves), object)

    def _steps_at(self, times: Any) -> Array:
        found, last = np.atleast_1d(times), self.unique_times_[-1]
        is_numeric = found.ndim == 1 and found.dtype.kind in "fiu"
        if not (is_numeric and ((found >= 0) & (found <= last)).all()):
            raise ValueError(
                f"times must be numbers from 0 to {last:g}, the longest follow-up in training, in "
                f"the unit of y (days, if it came from dates); got {str(times)[:60]}."
            )
        return np.searchsorted(self.unique_times_, found, "right") - 1

    def score(self, X: Any, y: Any) -> float:
        """Measure how well the risk scores order the events, by Harrell's concordance index.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The table.
        y : structured array of shape (n_samples,)
            The events and their times, as in `fit`.

        Returns
        -------
        float
            The share of comparable pairs in which the earlier event has the higher risk. Chance
            gives 0.5.
        """
        check_pairs(X, y=y)
        y, metrics = read_survival(y, type(self).__name__), require("sksurv.metrics", "survival")
        return float(metrics.concordance_index_censored(y["event"], y["time"], self.predict(X))[0])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
