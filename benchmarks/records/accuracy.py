"""Score, log-loss, time and memory from the raw tables, against an hour of pandas.

Each run has a process of its own and one thread. Its time is that of reading the tables into
features, and of one split's fit and prediction. Finished runs are kept in a CSV file, so rivals can
be run from other environments into the same file.
"""

import argparse
import csv
import resource
import statistics
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.records import rivals
from benchmarks.records.tasks import read_tasks, scores

OURS = ("recommend", "Auto", "Auto + GRU")
LARGE = 1000


class Run(NamedTuple):
    score: float
    log_loss: float
    precision: float
    slope: float
    seconds: float
    gigabytes: float
    n_samples: float


def read_panel(task):
    import shortts as st

    tall = {"variable": "variable", "values": "value"} if "variable" in task.events else {}
    roles = {"id": "id", "time": "time", "cutoff": "cutoff", "static": task.covariates}
    return st.from_long(task.events, samples=task.samples, **roles, **tall)


def ours(method, task, X, y, X_new):
    import shortts as st

    suffix = "Regressor" if task.kind == "regression" else "Classifier"
    if method == "recommend":
        model = st.recommend(X, task=task.kind, random_state=0)
    else:
        model = getattr(st, f"Auto{suffix}")(random_state=0)
    if method == "Auto + GRU":
        model.set_params(extra_estimators=[getattr(st, f"GRU{suffix}")(random_state=0)])
    return getattr(model.fit(X, y), "predict_proba", model.predict)(X_new)


def measure(folder, name, method, part, n_splits):
    warnings.simplefilter("ignore")
    (task,) = read_tasks(folder, [name])
    read, predict = rivals.RIVALS.get(method) or (read_panel, partial(ours, method))
    y, splits = task.samples["target"].to_numpy(), task.splits(part)[:n_splits]
    with threadpool_limits(1):
        if method in OURS:  # Loading the kernels is not timed.
            few = task.samples.groupby("target").head(40)[:400]
            X = read(task._replace(samples=few))
            predict(task, X, few["target"].to_numpy(), X)
        start = time.perf_counter()
        X = read(task)
        ready = time.perf_counter()
        found = [predict(task, X[train], y[train], X[test]) for train, test in splits]
    seconds = ready - start + (time.perf_counter() - ready) / len(splits)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # Linux counts in kB.
    return Run(*scores(task, splits, found), seconds, peak, len(y))


def report(runs):
    print("| Task | Method | Score | Lead | Log-loss | Precision | Slope | Seconds | GB |")
    print("|---" * 9 + "|")
    pairs = {}
    for (name, method), run in sorted(runs.items()):
        base = runs.get((name, "baseline"), run)
        pairs.setdefault(method, []).append((run, base))
        cells = f"{run.score:.2f} | {run.score - base.score:+.2f} | {run.log_loss:.4f} | "
        cells += f"{run.precision:.1f} | {run.slope:.2f} | {run.seconds:.2f} | {run.gigabytes:.1f}"
        print(f"| {name} | {method} | {cells.replace('nan', '')} |")
    print(
        "\n| Method | Tasks | Mean lead | Worst large task | Log-loss | Time |\n" + "|---" * 6 + "|"
    )
    for method, found in pairs.items():
        leads = np.array([run.score - base.score for run, base in found])
        large = [
            lead for lead, (run, _) in zip(leads, found, strict=True) if run.n_samples >= LARGE
        ]
        losses = [run.log_loss - base.log_loss for run, base in found if run.log_loss > 0]
        cost = statistics.geometric_mean(run.seconds / base.seconds for run, base in found)
        cells = f"{leads.mean():+.2f} | {min(large, default=np.nan):+.2f} | {np.mean(losses):+.4f}"
        print(f"| {method} | {len(found)} | {cells} | {cost:.2f}x |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="see benchmarks/records/tasks.py")
    parser.add_argument("--tasks", nargs="+", help="the default is all")
    parser.add_argument(
        "--methods", nargs="+", choices=[*rivals.RIVALS, *OURS], default=["baseline", *OURS[:2]]
    )
    parser.add_argument(
        "--part", choices=("validation", "test"), default="test", help="of fixed splits"
    )
    parser.add_argument("--splits", type=int, help="run only the first so many")
    parser.add_argument("--scores", type=Path, default=Path("records_scores.csv"))
    options, runs = parser.parse_args(), {}
    if options.scores.exists():
        with options.scores.open(newline="") as file:
            runs = {(t, m): Run(*map(float, run)) for t, m, *run in csv.reader(file)}
    for name in options.tasks or sorted(
        path.parent.name for path in options.folder.glob("*/samples.*")
    ):
        for method in (method for method in options.methods if (name, method) not in runs):
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                job = options.folder, name, method, options.part, options.splits
                runs[name, method] = process.submit(measure, *job).result()
            with options.scores.open("a", newline="") as file:
                csv.writer(file).writerow((name, method, *runs[name, method]))
    report(runs)


if __name__ == "__main__":
    main()
