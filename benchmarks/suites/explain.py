"""Explaining one record, against predicting 2,000 in a batch, and the error of its sampled values.

If SHORTTS_RECORDS names a folder of tasks for `benchmarks.records`, the records are its ICU stays.
Otherwise they are generated, with as many channels and events.
"""

import os
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import shortts as st
from benchmarks.harness import Result, check, race
from benchmarks.records.accuracy import read_panel
from benchmarks.records.tasks import Task, read_tasks

N_SERIES, N_FITTED = 2000, 1500
REFERENCE_EVALS = 32_800  # Two pairs of orders for each of 200 background series, with 42 players.


def records(rng):
    if folder := os.environ.get("SHORTTS_RECORDS"):
        (task,) = read_tasks(Path(folder), ["ICU"])
        rows = rng.choice(task.splits("validation")[0][0], N_SERIES, replace=False)
        task = task._replace(samples=task.samples.iloc[rows])
    else:
        y, ids = rng.random(N_SERIES) < 0.3, rng.integers(N_SERIES, size=400 * N_SERIES)
        times, variables = rng.integers(75, size=len(ids)), rng.integers(37, size=len(ids))
        values = rng.normal(y[ids] / (2 + variables))
        events = pd.DataFrame({"id": ids, "time": times, "variable": variables, "value": values})
        samples = pd.DataFrame(rng.normal(size=(N_SERIES, 5)), columns=list("abcde"))
        task = Task("", "", events, samples.assign(id=range(N_SERIES), cutoff=75, target=y))
    return read_panel(task), task.samples["target"].to_numpy()


def run(rng, n_shapes):
    X, y = records(rng)
    known, against = X[:N_FITTED], {"2,000 predictions": lambda: model.predict_proba(X)}
    model = st.recommend(known, random_state=0).fit(known, y[:N_FITTED])
    for row in rng.choice(range(N_FITTED, N_SERIES), n_shapes, replace=False):
        one = X[[row]]
        explain = partial(st.explain, model, one, progress=False, random_state=rng)
        found = explain(background=known[:200])
        total = found.base_value + found.by_channel.sum()
        check(np.allclose(total, model.predict_proba(one)[:, 1]), "the values do not add up")
        job = partial(explain, background=known)
        yield race("explain, one record", one.shape, job, against, is_cost=True)

        reference = explain(background=known[:200], max_evals=REFERENCE_EVALS).by_channel
        error, size = np.linalg.norm([found.by_channel - reference, reference], axis=(1, 2))
        yield Result("explain, sampling error", str(one.shape), error, size, "the values", True)
