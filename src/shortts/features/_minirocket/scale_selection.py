"""Scoring HDCTimeEncoder's candidate scales from their training features."""

from typing import Any

import numpy as np
from sklearn.model_selection import PredefinedSplit

from shortts._base.targets import encode_classes, holds_classes, read_continuous, signed_targets
from shortts._typing import Array
from shortts.tabular import (
    DEFAULT_ALPHAS,
    ColumnScale,
    gram_matrix,
    one_blas_thread,
    solve,
    solve_gram,
    symmetric,
)


def _folds(labels: Array) -> list[tuple[Array, Array]]:
    """Training and test rows that cut each class, in the given order, into equal parts."""
    members = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
    n_folds = min(10, *map(len, members))
    if n_folds == 1:
        kept = [max(1, int(0.8 * len(rows))) for rows in members]
        train = [rows[:count] for rows, count in zip(members, kept, strict=True)]
        test = [rows[n:] if n > 1 else rows for rows, n in zip(members, kept, strict=True)]
        return [(np.concatenate(train), np.concatenate(test))]
    parts = zip(*(np.array_split(rows, n_folds) for rows in members), strict=True)
    tests = map(np.concatenate, parts)
    return [(np.setdiff1d(np.arange(len(labels)), test), test) for test in tests]


def _fold_accuracies(
    features: Array, targets: Array, labels: Array, folds: Array | None
) -> list[float]:
    gram = symmetric(gram_matrix(features, ColumnScale.of(features)))
    accuracies = []
    for train, test in _folds(labels) if folds is None else PredefinedSplit(folds).split():
        fit = solve_gram(gram[np.ix_(train, train)], targets[train], DEFAULT_ALPHAS)
        scores = gram[np.ix_(test, train)] @ fit.coefficients + fit.intercept
        predicted = scores.argmax(axis=1) if scores.shape[1] > 1 else scores[:, 0] > 0
        accuracies.append(float(np.mean(predicted == labels[test])))
    return accuracies


@one_blas_thread()
def score_scales(
    features: list[Array], y: Any, folds: Array | None, selection: str, task: str
) -> Array:
    """A score for each scale's features, the higher the better. `folds` keep ids together."""
    y = np.asarray(y)
    has_several_columns = y.ndim > 1 and y.shape[1] > 1
    if has_several_columns or not holds_classes(y, task):
        if selection == "vote":
            raise ValueError(
                'selection="vote" needs class labels, in one column. Use selection="loo".'
            )
        targets = read_continuous(y).reshape(len(y), -1)
    else:
        classes, labels = encode_classes(y)
        targets = signed_targets(labels, len(classes))
        if selection == "vote":
            accuracies = np.array([_fold_accuracies(f, targets, labels, folds) for f in features])
            return np.bincount(accuracies.argmax(axis=0), minlength=len(features)).astype(float)
    fits = (solve(f, ColumnScale.of(f), targets, DEFAULT_ALPHAS, folds=folds) for f in features)
    return np.array([-fit.loo_errors.min() for fit in fits])
