"""A folder of tasks: for each, NAME/events.parquet and NAME/samples.parquet.

Events have `id`, `time`, and either channels or `variable` and `value`. Samples have `id`,
`cutoff`, `target`, covariates, and either a `fold` or the columns `split1`, `split2`, ... of
"train", "validation" and "test". manifest.csv gives each `name` its `task`.
"""

import csv
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.linear_model import LogisticRegression


class Task(NamedTuple):
    name: str
    kind: str
    events: pd.DataFrame
    samples: pd.DataFrame

    @property
    def covariates(self):
        roles = ("id", "cutoff", "target", "fold")
        return [k for k in self.samples if k not in roles and not k.startswith("split")]

    def splits(self, part="test"):
        """Training and scored rows. With part="validation", fixed test parts stay unseen."""
        if "fold" in self.samples:
            fold = self.samples["fold"].to_numpy()
            masks = [(fold != k, fold == k) for k in np.unique(fold)]
        else:
            columns = self.samples.filter(like="split").to_numpy().T
            masks = [((c != "test") & (c != part), c == part) for c in columns]
        return [tuple(map(np.flatnonzero, pair)) for pair in masks]


def read_tasks(folder, names=None):
    with (folder / "manifest.csv").open(encoding="utf-8") as file:
        kinds = {row["name"]: row["task"] for row in csv.DictReader(file)}
    for name in names or kinds:
        tables = (pd.read_parquet(folder / name / f"{t}.parquet") for t in ("events", "samples"))
        yield Task(name, kinds[name], *tables)


def scores(task, splits, predictions):
    """Means over the splits of 100 x AUROC or R squared, log-loss, and average precision.

    The calibration slope, for two classes, is of all splits together.
    """
    y = task.samples["target"].to_numpy()
    pairs = [(y[test], found) for (_, test), found in zip(splits, predictions, strict=True)]
    if task.kind == "regression":
        return 100 * np.mean([metrics.r2_score(*pair) for pair in pairs]), np.nan, np.nan, np.nan
    classes = np.unique(y)
    loss = np.mean([metrics.log_loss(*pair, labels=classes) for pair in pairs])
    if len(classes) > 2:
        areas = [metrics.roc_auc_score(*pair, multi_class="ovr") for pair in pairs]
        return 100 * np.mean(areas), loss, np.nan, np.nan
    pairs = [(truth == classes[1], found[:, 1]) for truth, found in pairs]
    area, precision = (
        100 * np.mean([metric(*pair) for pair in pairs])
        for metric in (metrics.roc_auc_score, metrics.average_precision_score)
    )
    truth, found = map(np.concatenate, zip(*pairs, strict=True))
    logits = np.log(found.clip(1e-9) / (1 - found).clip(1e-9))
    slope = LogisticRegression(C=1e6).fit(logits[:, None], truth).coef_.item()
    return area, loss, precision, slope
