"""The accuracy of one nearest neighbour under DTW, beside the published figure."""

import argparse
import csv
from pathlib import Path

import numpy as np

import shortts as st


def accuracy(path, n_jobs):
    """The test accuracy, and the number of test series."""
    with np.load(path) as data:
        distances = st.pairwise_dtw(data["X_test"], data["X_train"], n_jobs=n_jobs)
        return np.mean(data["y_train"][distances.argmin(axis=1)] == data["y_test"]), len(distances)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds published.csv and a NAME.npz for each set")
    parser.add_argument("names", nargs="*", help="the default is every set with a published figure")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    with (options.folder / "published.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["method"] == "1NN-DTW"]
    published = {row["dataset"]: float(row["accuracy"]) for row in rows}
    if unknown := set(options.names) - set(published):
        parser.error(f"there is no published 1NN-DTW figure for {', '.join(unknown)}")

    names, n_equal = options.names or list(published), 0
    print("| Data set | shortts | Published | Difference in test series |\n|---|---|---|---|")
    for name in names:
        found, n_series = accuracy(options.folder / f"{name}.npz", options.jobs)
        difference = round((found - published[name]) * n_series)
        n_equal += difference == 0
        print(f"| {name} | {found:.4f} | {published[name]:.4f} | {difference} |", flush=True)
    print(f"\n{n_equal} of {len(names)} sets reproduce the published accuracy.")


if __name__ == "__main__":
    main()
