"""The two ends of a blend: from y to the members' targets, and from their scores to predictions."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags

from shortts._base.targets import encode_classes, read_quantities
from shortts._options import make_rng
from shortts._typing import Array, Seed
from shortts.tabular._calibration import fit_sharpness, probabilities
from shortts.tabular._columns import ColumnScale
from shortts.tabular._ensemble import count_checked, weigh
from shortts.tabular._problem import Problem


class Blending:
    """A subclass supplies `_scores`, the members' weighted sum for rows that it has checked."""

    random_state: Seed
    n_jobs: int | None

    def _scores(self, X: Any) -> Array:
        raise NotImplementedError

    def _encode(self, y: Array) -> tuple[Array, Array | None]:
        """The targets, and each row's class if there are classes."""
        raise NotImplementedError

    def _calibrate(self, held_out: Array, problem: Problem) -> None:
        """Learn from the blend's own predictions for the checked rows."""

    def _blend(self, held_out: dict[str, Array], problem: Problem) -> None:
        """Weigh the members by their predictions for the checked rows."""
        self.weights_ = weigh(held_out, problem)
        self._calibrate(np.sum([w * held_out[k] for k, w in self.weights_.items()], 0), problem)

    def _pose(self, y: Array, weights: Array) -> tuple[Array, Problem]:
        """A random order of the rows, and the problem in that order."""
        rng = make_rng(self.random_state)
        order, (targets, labels) = rng.permutation(len(y)), self._encode(y)
        weights = weights[order] / weights.mean()
        labels = None if labels is None else labels[order]
        settings = (count_checked(len(y)), int(rng.integers(2**31)), self.n_jobs)
        return order, Problem(targets[order], labels, weights, *settings)


class BlendsClasses(ClassifierMixin, Blending):
    _predict_with: Any

    def _encode(self, y: Array) -> tuple[Array, Array]:
        self.classes_, labels = encode_classes(y)
        return (labels[:, None] == np.arange(len(self.classes_))).astype(np.float64), labels

    def _log_scores(self, scores: Array) -> Array:
        # The members estimate each class's probability, but a ridge can stray below zero.
        return np.log(scores.clip(0.02 / len(self.classes_)))

    def _calibrate(self, held_out: Array, problem: Problem) -> None:
        checked: Any = problem.take(slice(problem.n_checked))
        # The members were weighed on these same rows, which favours the lucky ones.
        scores = self._log_scores(held_out)
        self.sharpness_ = fit_sharpness(scores, checked.labels, checked.weights, shrink=True)

    def _probabilities(self, X: Any) -> Array:
        return probabilities(self._log_scores(self._scores(X)), self.sharpness_)

    def _classes(self, X: Any) -> Array:
        return self.classes_[self._probabilities(X).argmax(axis=1)]

    def predict_proba(self, X: Any) -> Array:
        """The probability of each class, calibrated on held-out predictions."""
        return self._predict_with(self._probabilities, X)

    def predict(self, X: Any) -> Array:
        """The most probable class."""
        return self._predict_with(self._classes, X)


class BlendsQuantities(RegressorMixin, Blending):
    _predict_with: Any

    def _encode(self, y: Array) -> tuple[Array, None]:
        y = read_quantities(y)
        columns = ColumnScale.of(y.reshape(len(y), -1))
        self.target_mean_ = columns.mean.reshape(y.shape[1:])
        self.target_scale_ = columns.scale.reshape(y.shape[1:])
        return columns.apply(y.reshape(len(y), -1)), None

    def _quantities(self, X: Any) -> Array:
        scores = self._scores(X).reshape(-1, *self.target_mean_.shape)
        return scores * self.target_scale_ + self.target_mean_

    def predict(self, X: Any) -> Array:
        """The predicted targets."""
        return self._predict_with(self._quantities, X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
