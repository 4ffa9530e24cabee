"""The accuracy of TS2Vec with its paper's SVM, beside its untrained encoder and published 1-NN DTW.

By default it runs the ten sets that are cheapest to train on (updates times steps) among the
univariate ones with at least 60 steps and a published figure.
"""

import argparse
import csv
import warnings
from pathlib import Path

import numpy as np
import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.svm import SVC

import shortts as st

PENALTIES = [*np.logspace(-4, 4, 9), np.inf]
MAX_SVM_ROWS = 10_000


def read_rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def cheapest_sets(manifest, published):
    costs = {}
    for row in manifest:
        n_steps = int(row["T_max"])
        if row["name"] in published and row["channels"] == "1" and n_steps >= 60:
            n_updates = 200 if int(row["n_train"]) * n_steps <= 100_000 else 600
            costs[row["name"]] = n_updates * n_steps
    return sorted(sorted(costs), key=costs.get)[:10]


def fit_svm(features, y):
    # Without a cap, an infinite penalty never ends on classes that cannot be separated.
    svm = SVC(C=np.inf, gamma="scale", max_iter=10_000_000)
    if len(y) < 50 or len(y) / len(set(y)) < 5:
        return svm.fit(features, y)
    if len(y) > MAX_SVM_ROWS:
        features, _, y, _ = train_test_split(
            features, y, train_size=MAX_SVM_ROWS, stratify=y, random_state=0
        )
    return GridSearchCV(svm, {"C": PENALTIES}, cv=5, error_score="raise").fit(features, y)


def accuracy(data, **options):
    encoder = st.TS2Vec(**options)
    svm = fit_svm(encoder.fit_transform(data["X_train"]), data["y_train"])
    return svm.score(encoder.transform(data["X_test"]), data["y_test"])


def print_row(name, trained, untrained, dtw):
    def cell(scores):
        return f"{np.mean(scores):.3f} ({min(scores):.3f} to {max(scores):.3f})"

    print(f"| {name} | {cell(trained)} | {cell(untrained)} | {dtw:.3f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds manifest.csv, published.csv and NAME.npz")
    parser.add_argument("names", nargs="*", help="the sets to run instead of those ten")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--threads", type=int, default=1, help="for PyTorch")
    options = parser.parse_args()
    rows = read_rows(options.folder / "published.csv")
    published = {r["dataset"]: float(r["accuracy"]) for r in rows if r["method"] == "1NN-DTW"}
    if unknown := set(options.names) - set(published):
        parser.error(f"there is no published 1NN-DTW figure for {', '.join(unknown)}")
    names = options.names or cheapest_sets(read_rows(options.folder / "manifest.csv"), published)
    torch.set_num_threads(options.threads)
    warnings.simplefilter("ignore", ConvergenceWarning)

    print("| Data set | TS2Vec | Untrained | 1-NN DTW |\n|---|---|---|---|")
    results = []
    for name in names:
        with np.load(options.folder / f"{name}.npz") as data:
            trained = [accuracy(data, random_state=seed) for seed in options.seeds]
            untrained = [accuracy(data, random_state=seed, max_iter=0) for seed in options.seeds]
        results.append((trained, untrained, published[name]))
        print_row(name, *results[-1])
    print_row("Mean", *(np.mean(column, axis=0) for column in zip(*results, strict=True)))


if __name__ == "__main__":
    main()
