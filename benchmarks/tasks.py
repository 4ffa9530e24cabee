"""The data sets of the accuracy benchmarks, from a folder of NAME.npz files.

Each file holds X_train, y_train, X_test and y_test. X is (series, channels, steps), padded on the
right with NaN; y is text for classes and float for regression. For the sets above 30 steps,
published.csv has the papers' results, in the columns method, dataset and accuracy.
"""

import csv
import re
import sys
import time
import zlib
from typing import NamedTuple

import numpy as np
from sklearn.metrics import accuracy_score, r2_score

import shortts as st

# No method beats guessing on these, so they would only add noise to a ranking.
NO_SIGNAL = {"NLSYMales", "SpanishFirms", "Covid3Month"}
# Sets that are cut from the same recordings stay in the same half.
FAMILY = re.compile(
    "GunPoint|Phalan|Robot(?=Failure)|Sony|Dodger|Wiimote|Lightning|Toe|Insect|Weekly|Modis|Kitchen"
    "|Cricket|EOG|Ford|Freezer|MidAir|Pebble|Face(?!Four)"
)
AVERAGED_LENGTHS = (range(4, 11), range(11, 31))


class Task(NamedTuple):
    name: str
    source: str
    X_train: np.ndarray
    y_train: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray

    @property
    def kind(self):
        return "regression" if self.y_train.dtype.kind == "f" else "classification"

    @property
    def n_steps(self):
        return self.X_train.shape[2]

    @property
    def half(self):
        """A checksum of the name decides, so that settings can be chosen on one half alone."""
        family = FAMILY.search(self.source)
        return "AB"[checksum(family[0] if family else self.source) % 2]


def checksum(text):
    return zlib.crc32(text.encode())


def load(path, most=None):
    """One set, with at most `most` training series and as many test series, drawn by a seed."""
    stored, arrays = np.load(path), []
    for split in ("train", "test"):
        X, y = stored[f"X_{split}"], stored[f"y_{split}"]
        rows = np.sort(np.random.default_rng(0).permutation(len(X))[:most])
        arrays += [np.float64(X[rows]), y[rows]]
    return Task(path.stem, path.stem, *arrays)


def averaged_down(task, lengths):
    """A longer set, with each series averaged down to one of `lengths`."""
    n_steps = lengths[checksum(task.name[::-1]) % len(lengths)]
    paa = st.PAA(n_intervals=n_steps).fit(st.as_panel(task.X_train))
    X_train, X_test = (paa.transform(st.as_panel(X)).values for X in (task.X_train, task.X_test))
    return task._replace(name=f"{task.name}@{n_steps}", X_train=X_train, X_test=X_test)


def short_tasks(folder, most):
    """The sets of up to 30 steps, and every longer one averaged down to 4-10 and to 11-30."""
    for path in sorted(folder.glob("*.npz")):
        if path.stem not in NO_SIGNAL:
            task = load(path, most)
            if task.n_steps <= 30:
                yield task
            else:
                yield from (averaged_down(task, lengths) for lengths in AVERAGED_LENGTHS)


def forecast(task):
    """Few sets have numeric targets, so make one: the last step, from all but the last two."""
    arrays = []
    for X in (task.X_train, task.X_test):
        X = X[~np.isnan(X[:, 0, -1])]
        arrays += [X[..., :-2], X[:, 0, -1]]
    return Task(f"{task.name} forecast", task.source, *arrays)


def published(folder):
    """The papers' accuracies on the default splits, by method and set."""
    found = {}
    with (folder / "published.csv").open() as file:
        for row in csv.DictReader(file):
            found.setdefault(row["method"], {})[row["dataset"]] = float(row["accuracy"])
    return found


def score(task, predicted):
    """Accuracy or R squared, and the log-loss if `predicted` holds class probabilities."""
    if task.kind == "regression":
        return r2_score(task.y_test, predicted), np.nan
    if predicted.ndim == 1:
        return accuracy_score(task.y_test, predicted), np.nan
    classes = np.unique(task.y_train)
    of_truth = (predicted * (task.y_test[:, None] == classes)).sum(axis=1)
    accuracy = accuracy_score(task.y_test, classes[predicted.argmax(axis=1)])
    return accuracy, -np.log(of_truth.clip(1e-6)).mean()


class Run(NamedTuple):
    score: float
    log_loss: float = np.nan
    seconds: float = np.nan


class Scores:
    """A CSV file of finished runs, so that an interrupted benchmark goes on where it stopped."""

    def __init__(self, path):
        self.path, self.runs = path, {}
        if path.exists():
            with path.open(newline="") as file:
                self.runs = {(t, m): Run(*map(float, run)) for t, m, *run in csv.reader(file)}

    def measure(self, task, method, fit_and_predict):
        """The `Run` of `fit_and_predict(task)`, unless it is already known."""
        if (task.name, method) not in self.runs:
            start = time.perf_counter()
            predicted = fit_and_predict(task)
            seconds = time.perf_counter() - start
            run = self.runs[task.name, method] = Run(*score(task, predicted), seconds)
            with self.path.open("a", newline="") as file:
                csv.writer(file).writerow((task.name, method, *run))
            print(f"{task.name:36} {method:24} {run.score:.4f} {seconds:7.2f} s", file=sys.stderr)
        return self.runs[task.name, method]
