"""The blends' gradient boosting, for when there are rows enough to hold some out."""

import functools
from typing import Any

import numpy as np

from shortts._runtime import dispatch
from shortts._typing import Array
from shortts.tabular._problem import Problem, State

_MAX_TREES, _MAX_ROUNDS, _MIN_ROUNDS = 2000, 400, 30


def fit(table: Array, problem: Problem) -> tuple[State, Array]:
    import lightgbm

    problem, n_outputs = problem.take(slice(len(table))), problem.targets.shape[1]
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
    train, checked = (
        lightgbm.Dataset(table[rows], y[rows], weight=problem.weights[rows])
        for rows in (slice(problem.n_checked, None), slice(problem.n_checked))
    )
    n_rounds = int(np.clip(_MAX_TREES // trees_a_round, _MIN_ROUNDS, _MAX_ROUNDS))
    booster = lightgbm.train(options, train, n_rounds, valid_sets=[checked])
    state = {"model": booster.model_to_string(), "is_binary": options.get("objective") == "binary"}
    return state, predict(state, table[: problem.n_checked], problem.n_jobs)


@functools.lru_cache(maxsize=2)
def _booster(model: str) -> Any:
    import lightgbm

    return lightgbm.Booster(model_str=model)


def predict(state: State, table: Array, n_jobs: int | None) -> Array:
    scores = _booster(state["model"]).predict(table, num_threads=dispatch.thread_count(n_jobs))
    scores = scores.reshape(len(table), -1)
    return np.hstack([1 - scores, scores]) if state["is_binary"] else scores
