"""The folds that all candidates of a comparison share."""

import warnings
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    check_cv,
)

from shortts._base.weights import per_sample
from shortts._options import check_integer
from shortts._typing import Array, SeriesLike
from shortts.inspection._overlap import find_neighbours
from shortts.panel import Panel, check_pairs
from shortts.windows import Windows

_DEFAULT_FOLDS = 5
# Blocks of time part a few neighbouring windows, and shuffled folds most.
_MOST_PARTED = 0.25


def make_folds(
    cv: Any, panel: Panel, X: SeriesLike, y: Array, groups: Any, *, task: str, seed: int
) -> list[tuple[Array, Array]]:
    """The training and test rows of each fold."""
    check_pairs(panel, groups=groups)
    by_id = False
    if groups is None and not isinstance(X, np.ndarray):
        groups = panel.groups
        by_id = groups is not None
    if groups is not None:
        groups = per_sample(groups, "groups", len(y))
    y = y["event"] if task == "survival" else y  # Splitters spread the events like a class.
    if cv is None or isinstance(cv, Integral):
        cv = _shuffled(cv, y, groups, task != "regression" and y.ndim == 1, seed)
    with warnings.catch_warnings():
        # A rare class is no fault, and ignored groups are refused below.
        warnings.filterwarnings("ignore", "The least populated class|The groups parameter")
        rows, pairs = np.arange(len(y)), check_cv(cv).split(X, y, groups)
        folds = [(rows[train], rows[test]) for train, test in pairs if len(test)]
    if not folds:
        raise ValueError("cv gave no folds. If it is a generator, it may be used up.")
    for train, test in folds:
        # By date, an id's earlier cutoffs train for its later ones, as they will in use.
        if groups is None or (by_id and _is_by_date(panel.cutoffs, train, test)):
            continue
        if len(shared := np.intersect1d(groups[train], groups[test])):
            if by_id:
                name = f"id {panel.ids[np.argmax(groups == shared[0])]}"
                remedy = "X.chronological_split()"
            else:
                name, remedy = f"group {shared[0]}", "leave groups out"
            raise ValueError(
                f"cv puts {name} on both sides of a fold, which inflates the scores. Give cv a "
                f"number of folds or a splitter such as GroupKFold, or {remedy}."
            )
    if groups is None:
        _refuse_overlap(panel, folds)
    return folds


def _is_by_date(cutoffs: Array | None, train: Array, test: Array) -> bool:
    return cutoffs is not None and bool(cutoffs[train].max() <= cutoffs[test].min())


def split_windows(windows: Windows, n_folds: Any) -> tuple[Any, Array | None]:
    """The `cv` and `groups` under which a window's neighbours cannot give its label away."""
    groups, y = windows.groups, np.asarray(windows.y)
    if groups is not None:
        _, first, codes = np.unique(groups, return_index=True, return_inverse=True)
        if len(first) > 1 and np.array_equal(y, y[first][codes]):
            return n_folds, groups
    n_splits = _DEFAULT_FOLDS if n_folds is None else check_integer("cv", n_folds, 1)
    # Groups may have been recorded side by side, so each is split along its own time.
    per_group = groups is not None and windows.start_times is None
    return windows.chronological_split(n_splits, per_group=per_group), None


def _refuse_overlap(panel: Panel, folds: list[tuple[Array, Array]]) -> None:
    if not (found := find_neighbours(panel)):
        return
    stride, first, second = found
    tested = np.concatenate([np.isin(first, test) for _, test in folds])
    trained = np.concatenate([np.isin(second, train) for train, _ in folds])
    if (tested & trained).sum() > _MOST_PARTED * tested.sum():
        raise ValueError(
            f"Series {second[0]} begins at step {stride} of series {first[0]}, and so on. These "
            "are overlapping windows, on which shuffled folds score well even for random labels. "
            "Pass the result of Windower.cut itself, as in compare(windows), or give groups, or "
            "folds in time order."
        )


def _shuffled(cv: Any, y: Array, groups: Array | None, classes: bool, seed: int) -> Any:
    # Each fold needs a member of the largest class, or two targets for R² to be defined.
    most = int(np.unique(y, return_counts=True)[1].max()) if classes else len(y) // 2
    if groups is not None:
        most = min(most, len(np.unique(groups)))
    n_folds = max(2, min(_DEFAULT_FOLDS, most)) if cv is None else check_integer("cv", cv, 2)
    if n_folds > most:
        raise ValueError(
            f"{n_folds} folds are too many: the series, classes and groups allow {most}. "
            f"{'Lower cv.' if most > 1 else 'Cross-validation needs more data.'}"
        )
    if groups is None:
        splitter = StratifiedKFold if classes else KFold
    else:
        splitter = StratifiedGroupKFold if classes else GroupKFold
    return splitter(n_folds, shuffle=True, random_state=seed)
