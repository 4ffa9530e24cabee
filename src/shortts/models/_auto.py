"""Models that choose and blend representations by themselves."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.pipeline import FeatureUnion, make_pipeline

from shortts._base.series import SeriesPredictor
from shortts._options import check_n_jobs, check_number, make_rng
from shortts._runtime.batches import is_dask, map_chunks, spans
from shortts._typing import Array, Seed, SeriesLike
from shortts.features import Hydra, MultiRocket, Rocket, Shapelets
from shortts.models._batched import is_too_large, lazy_features, series_counter
from shortts.models._recommend import union_of
from shortts.models._regimes import regime
from shortts.panel import Panel, ScoresPairs
from shortts.tabular import (
    Blending,
    BlendsClasses,
    BlendsQuantities,
    SparseScaler,
    _ensemble,
    distinct_rows,
)

# Above this many series, the ridges get fewer random features, as their cost turns to the width.
_MANY_SERIES = 4000


class _Auto(Blending, SeriesPredictor):
    verbose: bool

    def _candidates(self, panel: Panel, is_regression: bool) -> dict[str, tuple[Any, list[str]]]:
        """The representations that suit the panel, each with the members that will see it."""
        lengths, few = regime(int(panel.lengths.max())).name, len(panel) <= _MANY_SERIES
        is_very_short, is_short = lengths == "very short", lengths in ("very short", "short")
        rng = make_rng(self.random_state)

        def seeded(kind: Callable[..., Any], **options: Any) -> Any:
            return kind(random_state=int(rng.integers(2**31)), n_jobs=self.n_jobs, **options)

        found: dict[str, tuple[Any, list[str]]] = {}
        raw = ("raw", "derived") if is_short else ()
        if is_short and is_regression:
            found["raw"] = union_of(raw, None, self.n_jobs), ["gaussian", "ridge"]
        parts = (*raw, "statistics", "quant") + ("catch22",) * (not is_very_short)
        members = ["trees", "laplacian", "gaussian", "boosting"]
        found["summaries"] = union_of(parts, None, self.n_jobs), members
        if is_short:
            shapelets = seeded(Shapelets, n_shapelets=600 if few else 200)
            found["shapelets"] = shapelets, ["laplacian", "gaussian"]
        levels = seeded(Rocket, n_kernels=2500 if few else 700, normalize=False)
        shapes = seeded(Rocket, n_kernels=(1500 if is_short else 7500) if few else 400)
        found["rocket"] = FeatureUnion([("levels", levels), ("shapes", shapes)]), ["ridge"]
        if not is_short:
            multirocket = seeded(MultiRocket, n_features=50_000 if few else 2688)
            found["multirocket"] = multirocket, ["ridge"]
            hydra = seeded(Hydra, n_groups=64 if few else 32)
            found["hydra"] = make_pipeline(hydra, SparseScaler()), ["ridge"]
        return found

    def fit(self, X: SeriesLike, y: Any, sample_weight: Any = None) -> Self:
        """Fit on series X and their targets y. A weight of 2 counts as a repeated series."""
        check_n_jobs(self.n_jobs)
        X = np.asarray(X) if is_dask(X) else X
        given, y = self._read_training(X, y), self._read_target(y)
        kept, weights = distinct_rows(given, y, sample_weight)
        panel, y = given[kept], y[kept]
        order, problem = self._pose(y, weights)
        representations, members, held_out, widest = {}, {}, {}, 0
        with series_counter(self.verbose) as progress:
            for name, (features, kinds) in self._candidates(panel, problem.labels is None).items():
                progress.set_postfix_str(name)
                if is_too_large(features.set_output(transform="default"), panel, None):
                    table = lazy_features(features, panel, None, progress)
                else:
                    table = features.fit_transform(panel)
                    progress.update(len(table))
                members[name], found = _ensemble.fit_members(table, order, problem, kinds)
                held_out.update({f"{name}: {kind}": scores for kind, scores in found.items()})
                representations[name], widest = features, max(widest, table.shape[1])
        self.representations_, self.members_, self.widest_ = representations, members, widest
        self._blend(held_out, problem)
        self._remember_input(X, given)
        return self

    def _predict_with(self, predict: Callable[[Panel], Array], X: SeriesLike) -> Any:
        if is_dask(X):
            return map_chunks(partial(self._predict_with, predict), X)
        panel = self._read(X)
        return np.concatenate([predict(panel[rows]) for rows in spans(len(panel), self.widest_)])

    def _scores(self, X: Panel) -> Array:
        total: Any = 0
        for name, features in self.representations_.items():
            members = self.members_[name]
            weights = {k: self.weights_[f"{name}: {k}"] for k in members if k != "evening"}
            total += _ensemble.predict_members(members, weights, features.transform(X), self.n_jobs)
        return total


def _is_about(class_weight: dict[Any, float], labels: list[Any]) -> bool:
    """Whether no key is a misspelt label, and some class counts. A fold may lack a class."""
    given = set(class_weight)
    is_spelt = given <= set(labels) or given >= set(labels)
    return is_spelt and any(class_weight.get(label, 1) for label in labels)


class AutoClassifier(ScoresPairs, BlendsClasses, _Auto):
    """The most accurate classifier here, with nothing to choose.

    It reads the lengths from X, fits the few representations that suit them, and weighs their
    models by their error on held-out series. There is no search. It takes any X that the
    transformers take, from two series up.

    Parameters
    ----------
    class_weight : dict or "balanced", optional
        What each class counts for. The calibrated probabilities are multiplied by it.
    verbose : bool, default=False
        Whether `fit` shows its progress.
    random_state : int, Generator or RandomState, optional
    n_jobs : int, optional
        Threads. None means one, and -1 all cores.

    Attributes
    ----------
    classes_, class_weight_ : ndarray of shape (n_classes,)
    weights_ : dict
        The weight of each "representation: model". They sum to 1.
    representations_ : dict
        The fitted transformers, by name. Shapelets keeps stretches of the training series.
    members_ : dict
        The models' fitted arrays. The kernel ridges keep features of up to 2,000 training series.
    sharpness_ : float
        The power that calibrates the blended probabilities.

    Examples
    --------
    >>> import shortts as st
    >>> X, y = st.datasets.load_pendigits(return_X_y=True)
    >>> model = st.AutoClassifier(random_state=0).fit(X[:200], y[:200])
    >>> list(model.representations_)
    ['summaries', 'shapelets', 'rocket']
    """

    def __init__(
        self,
        *,
        class_weight: Any = None,
        verbose: bool = False,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.class_weight = class_weight
        self.verbose = verbose
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _pose(self, y: Array, weights: Array) -> Any:
        order, problem = super()._pose(y, weights)
        labels, given = self.classes_.tolist(), self.class_weight
        if isinstance(given, str) and given == "balanced":
            totals = problem.weights @ problem.targets
            self.class_weight_ = totals.mean() / totals
        elif given is None or (isinstance(given, dict) and _is_about(given, labels)):
            found = [(given or {}).get(label, 1) for label in labels]
            self.class_weight_ = np.array([check_number("Each class_weight", w, 0) for w in found])
        else:
            raise ValueError(
                f'class_weight must be None, "balanced" or a dict by the classes {labels} that '
                f"leaves one of them a weight; got {given!r}."
            )
        return order, problem

    def _probabilities(self, X: Panel) -> Array:
        weighted = super()._probabilities(X).clip(1e-300) * self.class_weight_
        return weighted / weighted.sum(axis=1, keepdims=True)


class AutoRegressor(ScoresPairs, BlendsQuantities, _Auto):
    """`AutoClassifier`'s method, for one or several numeric targets.

    Parameters
    ----------
    verbose, random_state, n_jobs
        As in `AutoClassifier`.

    Attributes
    ----------
    weights_, representations_, members_
        As in `AutoClassifier`.
    target_mean_, target_scale_ : ndarray of the shape of one row of y

    Examples
    --------
    >>> import shortts as st
    >>> X, _ = st.datasets.load_pendigits(return_X_y=True)
    >>> height = X[:, 1].mean(axis=1)
    >>> st.AutoRegressor().fit(X[:100], height[:100]).score(X[100:200], height[100:200]) > 0.99
    True
    """

    def __init__(
        self, *, verbose: bool = False, random_state: Seed = None, n_jobs: int | None = None
    ) -> None:
        self.verbose = verbose
        self.random_state = random_state
        self.n_jobs = n_jobs
