"""Our default pipelines against the peers' defaults, regime by regime.

Finished runs are kept in a CSV file, so the command can be stopped and started again.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats
from threadpoolctl import threadpool_limits

import shortts as st
from benchmarks import tasks
from benchmarks.harness import installed

AEON = {
    "aeon MiniRocket": ("convolution_based", "MiniRocket"),
    "aeon MultiRocketHydra": ("convolution_based", "MultiRocketHydra"),
    "aeon QUANT": ("interval_based", "QUANT"),
}
OURS = ("recommend", "Auto")
PEERS = (*AEON, "raw LightGBM")
TIME_RIVAL = "aeon MultiRocketHydra"


def suffix(task):
    return "Regressor" if task.kind == "regression" else "Classifier"


def predict(model, X):
    return getattr(model, "predict_proba", model.predict)(X)


def run_ours(method, task):
    if method == "Auto":
        model = getattr(st, f"Auto{suffix(task)}")(random_state=0)
    else:
        model = st.recommend(task.n_steps, task=task.kind, random_state=0)
    return predict(model.fit(st.as_panel(task.X_train), task.y_train), task.X_test)


def run_aeon(method, task):
    """aeon takes no gaps, unequal lengths or very short series, so they are filled in for it."""
    family, name = AEON[method]
    model = getattr(installed(f"aeon.{task.kind}.{family}"), name + suffix(task))(random_state=0)
    bridge = st.EMA(alpha=0, mode="zero-phase").fit(st.as_panel(task.X_train))
    width = max(task.n_steps, task.X_test.shape[2], 3 if name == "QUANT" else 10)
    filled = []
    for X in (task.X_train, task.X_test):
        series = bridge.transform(st.as_panel(X))
        filled.append(
            np.array([np.pad(x, ((0, 0), (0, width - x.shape[1])), "edge") for x in series])
        )
    # aeon refuses a series that is nearly, but not exactly, constant.
    for X in filled:
        X[:] = np.where(X.std(axis=2, keepdims=True) < 1e-6, X[..., :1], X)
    return predict(model.fit(filled[0], task.y_train), filled[1])


def run_lightgbm(task):
    model = getattr(installed("lightgbm"), f"LGBM{suffix(task)}")(verbose=-1, n_jobs=1)
    raw = st.RawVectorizer().fit(st.as_panel(task.X_train))
    return predict(model.fit(raw.transform(task.X_train), task.y_train), raw.transform(task.X_test))


def runner(method):
    if method in OURS:
        return partial(run_ours, method)
    return partial(run_aeon, method) if method in AEON else run_lightgbm


def report(title, runs):
    """`runs` maps each method to a `Run` for each set. The first are ours."""
    scores = {method: 100 * np.array(found)[:, 0] for method, found in runs.items()}
    ranks = stats.rankdata(-np.array(list(scores.values())), axis=0).mean(axis=1)
    rivals = [method for method in scores if method not in OURS] or list(scores)
    best = max(rivals, key=lambda method: scores[method].mean())
    print(f"\n{title}: {len(scores[best])} sets\n")
    print(f"| Method | Mean | Rank | Wins, losses to {best} | Wilcoxon p | Log-loss | Seconds |")
    print("|---" * 7 + "|")
    for (method, found), rank in zip(scores.items(), ranks, strict=True):
        gaps = (found - scores[best]).round(6)
        p = f"{stats.wilcoxon(gaps).pvalue:.3f}" if gaps.any() else ""
        _, losses, seconds = np.array(runs[method]).T
        ranking = f"{found.mean():.2f} | {rank:.2f} | {sum(gaps > 0)}, {sum(gaps < 0)} | {p}"
        print(f"| {method} | {ranking} | {losses.mean():.3f} | {seconds.sum():.1f} |")


def short_series(options, scores):
    groups = {}
    for task in tasks.short_tasks(options.folder, options.most):
        if task.half not in options.half:
            continue
        task = tasks.forecast(task) if options.forecast else task
        lengths = "T up to 10" if task.n_steps <= 10 else "T from 11 to 30"
        origin = "really short" if task.name == task.source else "averaged down"
        keys = [(lengths, "all"), (lengths, origin), (lengths, f"half {task.half}")]
        for method in options.methods:
            run = scores.measure(task, method, runner(method))
            for key in keys if task.kind == "classification" else [("Regression, R squared",)]:
                groups.setdefault(key, {}).setdefault(method, []).append(run)
    for key, runs in sorted(groups.items()):
        report(", ".join(key), runs)


def long_series(options, scores):
    groups = {}
    for path in sorted(options.folder.glob("*.npz")):
        task = tasks.load(path, options.most)
        if task.n_steps > 30 and task.half in options.half and task.kind == "classification":
            runs = groups.setdefault(
                "T from 31 to 200" if task.n_steps <= 200 else "T above 200", {}
            )
            for method in options.methods:
                runs.setdefault(method, []).append(scores.measure(task, method, runner(method)))
    for key, runs in sorted(groups.items()):
        report(key, runs)


def against_published(options, scores):
    """Above 30 steps the rivals are the published figures, on the whole default splits."""
    published = tasks.published(options.folder)
    for method, rival in zip(OURS, ("MiniRocket", "MultiRocket+Hydra"), strict=True):
        groups = {}
        for name, theirs in published[rival].items() if method in options.methods else ():
            task = tasks.load(options.folder / f"{name}.npz")
            if task.n_steps > 30 and task.half in options.half:
                run = scores.measure(task, method, runner(method))
                if TIME_RIVAL in options.methods:
                    scores.measure(task, TIME_RIVAL, runner(TIME_RIVAL))
                lengths = "T from 31 to 200" if task.n_steps <= 200 else "T above 200"
                for key in (f"T above 30, half {task.half}", "T above 30, all", f"{lengths}, all"):
                    runs = groups.setdefault(key, {method: [], f"published {rival}": []})
                    runs[method].append(run)
                    runs[f"published {rival}"].append(tasks.Run(theirs))
        for key, runs in sorted(groups.items()):
            report(key, runs)


def total_times(scores):
    print()
    for method in OURS:
        pairs = [
            (run.seconds, scores.runs[name, TIME_RIVAL].seconds)
            for (name, other), run in scores.runs.items()
            if other == method and (name, TIME_RIVAL) in scores.runs
        ]
        if pairs:
            ours, theirs = np.sum(pairs, axis=0)
            print(f"{method}: {ours:.0f} s in {len(pairs)} runs, {TIME_RIVAL} {theirs:.0f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder", type=Path, help="NAME.npz files, and published.csv if there is one"
    )
    parser.add_argument("--scores", type=Path, default=Path("accuracy_scores.csv"))
    parser.add_argument("--methods", nargs="+", choices=OURS + PEERS, default=OURS + PEERS)
    parser.add_argument(
        "--most",
        type=int,
        default=1500,
        help="series in a split, unless it is compared with a published figure",
    )
    parser.add_argument("--forecast", action="store_true", help="regress on short sets' last step")
    parser.add_argument("--only", choices=("short", "long"))
    parser.add_argument(
        "--half", choices=("A", "B", "AB"), default="AB", help="leave the other half unseen"
    )
    options = parser.parse_args()
    if not installed("aeon"):
        options.methods = [method for method in options.methods if method not in AEON]
    warnings.simplefilter("ignore")
    scores = tasks.Scores(options.scores)
    X, y = st.datasets.make_long_series(30, n_steps=40, n_channels=2)
    with threadpool_limits(1):
        for method in options.methods:  # Nobody's compilation is timed.
            for series in (X, X[:, :1], X[..., :8]):
                runner(method)(tasks.Task("", "", series, y.astype(str), series, y.astype(str)))
        if options.only != "long":
            short_series(options, scores)
        if options.only != "short":
            is_published = (options.folder / "published.csv").exists()
            (against_published if is_published else long_series)(options, scores)
    total_times(scores)


if __name__ == "__main__":
    main()
