"""Time and peak memory on large inputs, and two Dask workers against one.

Each case runs in a process of its own, whose peak is reported with X and the interpreter in it.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

import shortts as st


def problem(n_series, n_steps):
    """Random walks in three classes, which depend on their shape and on noise."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n_series, 1, n_steps))
    np.cumsum(X, axis=2, out=X)
    score = np.ptp(X[:, 0], axis=1) + X[:, 0, -1] - X[:, 0, n_steps // 2]
    score += 0.5 * rng.standard_normal(n_series)
    return X, np.digitize(score, np.quantile(score, [1 / 3, 2 / 3]))


def make_model(name, n_steps):
    if name == "recommend":
        return st.recommend(n_steps, random_state=0, n_jobs=-1)
    if name == "auto":
        return st.AutoClassifier(random_state=0, n_jobs=-1)
    features = st.MiniRocket(random_state=0, n_jobs=-1)
    return st.BatchedPipeline([("features", features), ("model", st.LOORidgeClassifier())])


def fit_and_predict(name, n_series, n_steps):
    make_model(name, n_steps).fit(*problem(50, n_steps))  # Compiling is not timed.
    X, y = problem(n_series + 5000, n_steps)
    start = time.perf_counter()
    model = make_model(name, n_steps).fit(X[:n_series], y[:n_series])
    fitted = time.perf_counter()
    model.predict(X[:n_series])
    predicted = time.perf_counter()
    accuracy = model.score(X[n_series:], y[n_series:])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # Linux counts in kB.
    times = f"{fitted - start:.0f} s | {predicted - fitted:.0f} s"
    return f"| {name} | {n_series:,} | {n_steps} | {times} | {peak:.2f} GB | {accuracy:.3f} |"


def dask_seconds(n_workers):
    import dask.array as da
    from distributed import Client, LocalCluster

    X, _ = problem(64_000, 500)
    fitted = st.MiniRocket(random_state=0).fit(X)
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=n_workers, **options) as cluster, Client(cluster) as client:
        parts = client.scatter(np.split(X, 64))
        series = da.concatenate([da.from_delayed(p, (1000, 1, 500), float) for p in parts])
        times = []
        for _ in range(3):
            start = time.perf_counter()
            fitted.transform(series).max(axis=1).compute()
            times.append(time.perf_counter() - start)
    return min(times)


CASES = {
    "recommend": [("recommend", n, T) for T in (8, 24) for n in (100_000, 1_000_000)],
    "auto": [("auto", 100_000, 24)],
    "ridge": [("MiniRocket + ridge", 200_000, 24)],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=[*CASES, "dask"])
    cases = parser.parse_args().cases
    print("| Model | Series | Steps | Fit | Predict | Peak | Accuracy |\n" + "|---" * 7 + "|")
    for case in (case for name in cases for case in CASES.get(name, ())):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            print(process.submit(fit_and_predict, *case).result(), flush=True)
    if "dask" in cases:
        one, two = dask_seconds(1), dask_seconds(2)
        print(f"\nDask: one worker {one:.1f} s, two {two:.1f} s, which is {one / two:.2f}x.")


if __name__ == "__main__":
    main()
