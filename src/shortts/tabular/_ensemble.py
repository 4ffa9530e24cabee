"""The one ensemble: members on tables of the same rows, weighed and calibrated out of fold."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags

from shortts._base.estimator import Estimator
from shortts._base.targets import encode_classes, read_continuous, wild_targets
from shortts._base.weights import class_weights, read_weights
from shortts._options import check_n_jobs, make_rng
from shortts._runtime.batches import BLOCK_SIZE, Table, spans
from shortts._typing import Array, Seed
from shortts.tabular import _robust_scaling
from shortts.tabular._blas import one_blas_thread
from shortts.tabular._calibration import Calibration, calibrate, class_shares
from shortts.tabular._columns import ColumnScale
from shortts.tabular._members import MEMBERS, WIDE, Member, choose_members
from shortts.tabular._problem import Problem, State
from shortts.tabular._repeats import training_rows
from shortts.tabular._stacking import weigh

# The scaled table takes at most 1.2 GB, or a fifth of that if it is wide and serves only trees.
_MAX_SCALED_VALUES, _FEWEST_SCALED = 3 * 10**8, 4000
# A member with less weight is not worth storing or running.
_LEAST_WEIGHT = 0.03
_TREND_SLACK, _LEAST_TREND = 1.15, 1e-6
# A table's name, the table, and the names of its members: None for all that suit it.
Pair: TypeAlias = tuple[str, Table, Sequence[str] | None]


def _scaled(table: Table, problem: Problem, max_rows: float) -> tuple[State, Array]:
    """The problem's first rows, as many as the members can use."""
    width = table.shape[1]
    affordable = _MAX_SCALED_VALUES // (width if width <= WIDE else 5 * width)
    rows = problem.rows[: int(min(max_rows, max(affordable, _FEWEST_SCALED)))]
    state = _robust_scaling.fit(np.asarray(table[rows[: max(256, BLOCK_SIZE // width)]]))
    scaled, places = np.empty((len(rows), width), np.float32), np.argsort(rows)
    for part in spans(len(rows), width):
        block = np.asarray(table[rows[places[part]]])
        scaled[places[part]] = _robust_scaling.apply(state, block)
    return state, scaled


def _key(table: str, member: str) -> str:
    return f"{table}: {member}" if table else member


class Ensemble(Estimator):
    """Base class of the models that blend members over one or several tables of features."""

    random_state: Seed
    n_jobs: int | None
    _predict_with: Any

    def _tables(self, X: Any) -> Iterator[tuple[str, Array, State]]:
        """The name of each table, its rows for X, and its fitted members."""
        raise NotImplementedError

    def _encode(self, y: Array, weights: Array) -> tuple[Array, Array | None, Array]:
        """The members' targets, each row's class if there are classes, and the members' weights."""
        raise NotImplementedError

    def _calibrate(self, out_of_fold: Array, validation: Problem) -> Array:
        """Learn from the blend's out-of-fold scores, and return the predictions that they give."""
        raise NotImplementedError

    def _calibrate_member(
        self, member: Member, state: State, scores: Array, problem: Problem
    ) -> Array:
        """Learn from a member's out-of-fold scores, and return them as they will be blended."""
        return scores

    def _calibrated_member(self, member: Member, state: State, scores: Array) -> Array:
        return scores

    def _let_extrapolate(
        self, keys: list[str], weights: Array, predictions: Array, validation: Problem
    ) -> Array:
        return weights

    def _tame(self, y: Array, weights: Array) -> Array:
        return weights

    def _make_problem(self, prints: Array, y: Array, sample_weight: Any, groups: Any) -> Problem:
        check_n_jobs(self.n_jobs)
        rng = make_rng(self.random_state)
        rows, weights, units, _ = training_rows(
            prints, y, self._tame(y, read_weights(sample_weight, len(y))), groups
        )
        # In the order of their values, weighted rows and repeated ones give the same model.
        order = np.argsort(prints[rows, 0], kind="stable")
        rows, units = rows[order], None if units is None else units[order]
        targets, labels, weights = self._encode(y[rows], weights[order])
        problem = Problem(
            rows, targets, labels, weights, units, 0, int(rng.integers(2**31)), self.n_jobs
        )
        return problem.shuffled(rng)

    def _fit_members(self, pairs: Iterable[Pair], problem: Problem) -> dict[str, State]:
        """Fit, weigh and calibrate. Each table is dropped before the next is asked for."""
        fitted: dict[str, State] = {}
        out_of_fold = {}
        for name, table, wanted in pairs:
            state = fitted[name] = {}
            gains = None
            members = choose_members(wanted, problem, table.shape[1])
            if limits := [m.max_rows for m in members.values() if m.max_rows]:
                state["scaling"], scaled = _scaled(table, problem, max(limits))
            for kind, member in members.items():
                if member.max_rows:
                    own = problem.take(slice(int(min(len(scaled), member.max_rows))))
                    state[kind], found = member.fit(
                        scaled[: len(own.rows)],
                        own._replace(rows=np.arange(len(own.rows)), gains=gains),
                    )
                else:
                    state[kind], found = member.fit(table, problem)
                gains = state[kind].pop("gains", gains)
                out_of_fold[_key(name, kind)] = self._calibrate_member(
                    member, state[kind], found, problem
                )
        n_rows = min(map(len, out_of_fold.values()))
        validation = problem.take(slice(n_rows))
        predictions = np.array([found[:n_rows] for found in out_of_fold.values()])
        weights = weigh(predictions, validation)
        weights[weights < min(_LEAST_WEIGHT, weights.max())] = 0
        weights = self._let_extrapolate(list(out_of_fold), weights, predictions, validation)
        weights /= weights.sum()
        self.weights_ = dict(zip(out_of_fold, weights.tolist(), strict=True))
        for name, state in fitted.items():
            for kind in [k for k in state if self.weights_.get(_key(name, k)) == 0]:
                del state[kind]
            if not any(MEMBERS[kind].max_rows for kind in state.keys() & MEMBERS):
                state.pop("scaling", None)
        self.oof_rows_ = validation.rows
        self.oof_predictions_ = self._calibrate(
            np.einsum("m,mnk->nk", weights, predictions), validation
        )
        return fitted

    def _member_scores(self, X: Any) -> Iterator[tuple[str, Array]]:
        for name, table, state in self._tables(X):
            scaled = _robust_scaling.apply(state["scaling"], table) if "scaling" in state else table
            for kind, member in MEMBERS.items():
                if kind in state:
                    scores = member.predict(
                        state[kind], scaled if member.max_rows else table, self.n_jobs
                    )
                    yield _key(name, kind), self._calibrated_member(member, state[kind], scores)

    def _blend(self, scores: dict[str, Array]) -> Array:
        return sum(self.weights_[key] * found for key, found in scores.items())  # type: ignore[return-value]

    def _scores(self, X: Any) -> Array:
        with one_blas_thread():
            return self._blend(dict(self._member_scores(X)))


class EnsembleClassifier(ClassifierMixin, Ensemble):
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

    def _calibrate_member(
        self, member: Member, state: State, scores: Array, problem: Problem
    ) -> Array:
        known = problem.take(slice(len(scores)))
        inputs = self._log_scores(scores) if member.gives_probabilities else scores
        state["calibration"] = tuple(
            calibrate(
                inputs, known.labels, known.evidence, is_linear=not member.gives_probabilities
            )
        )
        return self._calibrated_member(member, state, scores)

    def _calibrated_member(self, member: Member, state: State, scores: Array) -> Array:
        if "calibration" not in state:
            return scores
        inputs = self._log_scores(scores) if member.gives_probabilities else scores
        return Calibration(*state["calibration"]).apply(inputs)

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
        return self._calibrated(self._scores(X))

    def _classes(self, X: Any) -> Array:
        return self.classes_[self._probabilities(X).argmax(axis=1)]

    @property
    def sharpness_(self) -> float:
        """Another name for `inverse_temperature_`."""
        return self.inverse_temperature_

    def predict_proba(self, X: Any) -> Array:
        """The probability of each class, calibrated on out-of-fold predictions."""
        return self._predict_with(self._probabilities, X)

    def predict(self, X: Any) -> Array:
        """The most probable class."""
        return self._predict_with(self._classes, X)

    def _upgrade(self, version: int) -> None:
        super()._upgrade(version)
        state = self.__dict__
        state.setdefault("class_weight", None)
        if "sharpness_" in state:
            self.inverse_temperature_, n_classes = state.pop("sharpness_"), len(self.classes_)
            self.least_scores_ = np.full(n_classes, 0.02 / n_classes)
            self.offsets_ = np.log(
                state.setdefault("class_weight_", np.ones(n_classes)).clip(1e-300)
            )


class EnsembleRegressor(RegressorMixin, Ensemble):
    # The member that takes over beyond its training range, and the ends of that range.
    extrapolation_: tuple[str, Array, Array] | None = None

    def _tame(self, y: Array, weights: Array) -> Array:
        return weights * ~wild_targets(read_continuous(y))

    def _let_extrapolate(
        self, keys: list[str], weights: Array, predictions: Array, validation: Problem
    ) -> Array:
        """A line is followed beyond the data only if it fits them about as well as the blend."""

        def error(scores: Any) -> float:
            return float(np.mean(validation.weights[:, None] * (scores - validation.targets) ** 2))

        blended = error(np.einsum("m,mnk->nk", weights / weights.sum(), predictions))
        for m in (m for m, key in enumerate(keys) if key.endswith("trend")):
            if error(predictions[m]) < min(_TREND_SLACK * blended + 0.01, 0.7 * error(0)):
                low, high = np.quantile(predictions[m], [0.005, 0.995], axis=0)
                self.extrapolation_ = keys[m], low, high
                weights[m] = max(weights[m], _LEAST_TREND)
        return weights

    def _blend(self, scores: dict[str, Array]) -> Array:
        blended = super()._blend(scores)
        if self.extrapolation_ is None:
            return blended
        key, low, high = self.extrapolation_
        beyond = np.maximum(scores[key] - high, low - scores[key]) / np.maximum(high - low, 1e-12)
        return blended + (10 * beyond).clip(0, 1) * (scores[key] - blended)

    def _encode(self, y: Array, weights: Array) -> tuple[Array, None, Array]:
        y = read_continuous(y)
        columns = ColumnScale.of(y.reshape(len(y), -1))
        self.target_mean_ = columns.mean.reshape(y.shape[1:])
        self.target_scale_ = columns.scale.reshape(y.shape[1:])
        return columns.apply(y.reshape(len(y), -1)), None, weights

    def _calibrate(self, out_of_fold: Array, validation: Problem) -> Array:
        return self._in_target_units(out_of_fold)

    def _in_target_units(self, scores: Array) -> Array:
        return scores.reshape(-1, *self.target_mean_.shape) * self.target_scale_ + self.target_mean_

    def _targets(self, X: Any) -> Array:
        return self._in_target_units(self._scores(X))

    def predict(self, X: Any) -> Array:
        """The predicted targets."""
        return self._predict_with(self._targets, X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
