"""The ensemble for classes, whose probabilities are calibrated out of fold."""

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin

from shortts._base.targets import encode_classes
from shortts._base.weights import class_weights
from shortts._typing import Array
from shortts.tabular._calibration import Calibration, calibrate, class_shares
from shortts.tabular._ensemble import Ensemble
from shortts.tabular._problem import Problem
from shortts.tabular._table_members import Scores


class EnsembleClassifier(ClassifierMixin, Ensemble):
    """The ensemble for a y of one column of classes."""

    class_weight: Any

    def _encode(self, y: Array, weights: Array) -> tuple[Array, Array, Array]:
        # What a whole class weighs multiplies its probability afterwards. Given to the members,
        # it would cost them precision, and fully grown trees would ignore it.
        self.classes_, labels = encode_classes(y)
        means = np.bincount(labels, weights) / np.bincount(labels)
        self.class_weight_ = class_weights(self.class_weight, self.classes_, labels, weights)
        self.offsets_ = np.log((means * self.class_weight_).clip(1e-300))
        self.least_scores_ = 0.02 * class_shares(labels, np.ones(len(y)), len(means))
        return np.eye(len(means))[labels], labels, (weights / means[labels]).round(12).clip(1e-12)

    def _log_scores(self, scores: Array) -> Array:
        return np.log(np.maximum(scores, self.least_scores_))

    def _logits(self, scores: Scores) -> Array:
        return self._log_scores(scores.values) if scores.are_probabilities else scores.values

    def _calibrate_member(self, scores: Scores, problem: Problem) -> None:
        known, is_linear = problem.take(slice(len(scores.values))), not scores.are_probabilities
        found = calibrate(self._logits(scores), known.labels, known.evidence, is_linear=is_linear)
        scores.state["calibration"] = tuple(found)

    def _calibrated_member(self, scores: Scores) -> Array:
        if "calibration" not in scores.state:
            return scores.values
        return Calibration(*scores.state["calibration"]).apply(self._logits(scores))

    def _calibrate(self, out_of_fold: Array, validation: Problem) -> Array:
        scores = self._log_scores(out_of_fold)
        self.inverse_temperature_, offsets = calibrate(
            scores, validation.labels, validation.evidence, is_linear=False
        )
        self.offsets_ = self.offsets_ + offsets
        return self._calibrated(out_of_fold)

    def _calibrated(self, scores: Array) -> Array:
        return Calibration(self.inverse_temperature_, self.offsets_).apply(self._log_scores(scores))

    def _probabilities(self, X: Any) -> Array:
        return self._calibrated(self._scores(X, {}))

    def _classes(self, X: Any) -> Array:
        return self.classes_[self._probabilities(X).argmax(axis=1)]

    @property
    def sharpness_(self) -> float:
        """Another name for `inverse_temperature_`."""
        return self.inverse_temperature_

    def predict_proba(self, X: Any) -> Array:
        """Predict the probability of each class, calibrated on out-of-fold predictions.

        Parameters
        ----------
        X : series or table
            The samples, of the kind that `fit` had.

        Returns
        -------
        probabilities : ndarray of shape (n_samples, n_classes) or (n_samples, n_labels)
            The probabilities in the order of `classes_`, or for a multilabel y that of each label.
        """
        return self._predict_with(self._probabilities, X)

    def predict(self, X: Any) -> Array:
        """Predict the most probable class.

        Parameters
        ----------
        X : series or table
            The samples, of the kind that `fit` had.

        Returns
        -------
        y : ndarray of shape (n_samples,) or (n_samples, n_labels)
            The classes, or for a multilabel y whether each label is more likely than not.
        """
        return self._predict_with(self._classes, X)

    def _upgrade(self, version: int) -> None:
        super()._upgrade(version)
        state = self.__dict__
        state.setdefault("class_weight", None)
        if "sharpness_" in state:
            n_classes = len(self.classes_)
            factors = state.setdefault("class_weight_", np.ones(n_classes))
            self.inverse_temperature_ = state.pop("sharpness_")
            self.least_scores_ = np.full(n_classes, 0.02 / n_classes)
            self.offsets_ = np.log(factors.clip(1e-300))
