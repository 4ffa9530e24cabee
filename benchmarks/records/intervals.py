"""Coverage and interval score of `predict_interval`, against split-conformal around the baseline.

The interval score is the width, plus 2 / (1 - coverage) times the distance of a target outside the
interval. Lower is better. The shortest and the longest histories are a tenth of the samples each,
with ties, and the figure after each coverage is two standard errors.
"""

import argparse
import math
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.model_selection import GroupShuffleSplit

import shortts as st
from benchmarks.records import rivals
from benchmarks.records.accuracy import read_panel
from benchmarks.records.tasks import read_tasks

COVERAGE = 0.9
OURS = {
    "recommend": lambda X: st.recommend(X, task="regression", random_state=0),
    "Auto": lambda X: st.AutoRegressor(random_state=0),
    "ridge": lambda X: st.BatchedPipeline(
        [("features", st.HistoryFeatures()), ("model", st.LOORidgeRegressor())]
    ),
}


def split_conformal(task, X, y, train, test):
    """The baseline is fitted on three quarters of the ids, and the others set the width."""
    splitter = GroupShuffleSplit(1, test_size=0.25, random_state=0)
    ids = task.samples["id"].to_numpy()[train]
    known, held = (train[rows] for rows in next(splitter.split(train, groups=ids)))
    found = rivals.average(task, X[known], y[known], X[np.append(held, test)])
    errors = np.sort(np.abs(y[held] - found[: len(held)]))
    width = errors[math.ceil(COVERAGE * (len(held) + 1)) - 1]
    return found[len(held) :, None] + [-width, width]


def ours(method, X, y, train, test):
    return OURS[method](X).fit(X[train], y[train]).predict_interval(X[test], coverage=COVERAGE)


def interval_score(y, low, high):
    return np.mean(high - low + 2 / (1 - COVERAGE) * np.abs(y - y.clip(low, high)))


def report(task, methods):
    X, y, splits = read_panel(task), task.samples["target"].to_numpy(float), task.splits()
    scored = np.concatenate([test for _, test in splits])
    truth, lengths = y[scored], X.lengths[scored]
    short, long = np.quantile(lengths, [0.1, 0.9])
    runs = {"baseline": partial(split_conformal, task, rivals.pandas_features(task), y)}
    runs |= {method: partial(ours, method, X, y) for method in methods}
    scores = {}
    for method, run in runs.items():
        low, high = np.vstack([run(*split) for split in splits]).T
        holds, scores[method] = (low <= truth) & (truth <= high), interval_score(truth, low, high)
        cells = [
            f"{100 * some.mean():.1f} ± {200 * (COVERAGE * (1 - COVERAGE) / len(some)) ** 0.5:.1f}"
            for some in (holds, holds[lengths <= short], holds[lengths >= long])
        ]
        cells += [f"{scores[method]:.4g}", f"{scores[method] / scores['baseline']:.3f}"]
        print(f"| {task.name} | {method} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="see benchmarks/records/tasks.py")
    parser.add_argument("--tasks", nargs="+", help="the default is all that are regressions")
    parser.add_argument("--methods", nargs="+", choices=OURS, default=list(OURS))
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| Task | Method | Coverage | Shortest | Longest | Interval score | Of the baseline's |")
    print("|---" * 7 + "|")
    for task in read_tasks(options.folder, options.tasks):
        if task.kind == "regression":
            report(task, options.methods)


if __name__ == "__main__":
    main()
