"""Gradient boosting by LightGBM, which is needed to fit but not to predict."""

from typing import Any

import numpy as np

from shortts._runtime import dispatch
from shortts._typing import Array
from shortts.tabular._calibration import softmax
from shortts.tabular._members.forest import join, make_splits, sum_of_trees
from shortts.tabular._problem import Problem, State

_MAX_TREES, _MAX_ROUNDS, _MIN_ROUNDS = 2000, 400, 30
_FIELDS = ("split_feature", "left_child", "right_child", "decision_type", "threshold", "leaf_value")
_LEARNT_MISSING = 2


def can_fit(problem: Problem) -> bool:
    """It needs rows that are not for validation, and one target."""
    has_one_target = problem.labels is not None or problem.targets.shape[1] == 1
    return has_one_target and problem.n_validation < len(problem.rows)


def fit(table: Array, problem: Problem) -> tuple[State, Array]:
    import lightgbm

    n_outputs = problem.targets.shape[1]
    options: dict[str, Any] = {
        "num_leaves": 63,
        "lambda_l2": 1.0,
        "feature_fraction": min(0.8, 4 / table.shape[1] ** 0.5),
        "max_bin": 127,
        "early_stopping_round": 20,
        "deterministic": True,
        "force_col_wise": True,
        "seed": problem.seed,
        "num_threads": dispatch.thread_count(problem.n_jobs),
        "verbose": -1,
    }
    if problem.labels is None:
        y, trees_a_round = problem.targets[:, 0], 1
    elif n_outputs == 2:
        y, trees_a_round, options["objective"] = problem.labels, 1, "binary"
    else:
        y, trees_a_round = problem.labels, n_outputs
        options.update(objective="multiclass", num_class=n_outputs)
    train, validation = (
        lightgbm.Dataset(table[rows], y[rows], weight=problem.weights[rows])
        for rows in (slice(problem.n_validation, None), slice(problem.n_validation))
    )
    n_rounds = int(np.clip(_MAX_TREES // trees_a_round, _MIN_ROUNDS, _MAX_ROUNDS))
    booster = lightgbm.train(options, train, n_rounds, valid_sets=[validation])
    state = read_booster(booster.model_to_string())
    return state, predict(state, table[: problem.n_validation], problem.n_jobs)


def read_booster(model: str) -> State:
    """The arrays of a model in LightGBM's text format."""
    header, *texts = model.partition("end of trees")[0].split("\nTree=")
    trees = []
    for text in texts:
        lines = dict(line.partition("=")[::2] for line in text.splitlines())
        feature, left, right, kind, threshold, leaves = (
            np.array(lines[name].split(), np.float64) for name in _FIELDS
        )
        # Where training had no missing value, LightGBM reads one as zero.
        missing_left = np.where(kind // 4 == _LEARNT_MISSING, kind % 4 >= 2, threshold >= 0)
        tree = {
            "splits": make_splits(feature, left, right, missing_left),
            "leaves": leaves[:, None],
        }
        trees.append({**tree, "root": -(len(leaves) == 1), "thresholds": threshold})
    facts = dict(line.partition("=")[::2] for line in header.splitlines())
    state = {"objective": facts["objective"].split()[0], "n_outputs": int(facts["num_class"])}
    return {**state, **join(trees, np.empty((0, 1)))}


def predict(state: State, table: Array, n_jobs: int | None) -> Array:
    scores = sum_of_trees(state, table, state["n_outputs"], n_jobs)
    if state["objective"] == "binary":
        return softmax(np.hstack([0 * scores, scores]))
    return softmax(scores) if state["objective"] == "multiclass" else scores
