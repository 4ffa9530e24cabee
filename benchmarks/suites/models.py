"""The ridge against scikit-learn's, and whole pipelines against aeon's classifiers."""

import tracemalloc
from functools import partial

import numpy as np
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import shortts as st
from benchmarks.harness import Result, check, installed, race, spread


def problem(rng, n_series, n_steps):
    """Training and test sets of equal size."""
    X, y = st.datasets.make_long_series(2 * n_series, n_steps=n_steps, random_state=rng)
    return X[:n_series], y[:n_series], X[n_series:], y[n_series:]


def peak_bytes(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def ridges(rng, n_series, n_features):
    X, y, _, _ = problem(rng, n_series, 50)
    table = st.MiniRocket(n_features=n_features).fit_transform(X)
    ours = st.LOORidgeClassifier().fit(table, y)
    theirs = make_pipeline(StandardScaler(), RidgeClassifierCV(ours.alphas_))
    fit, rival = partial(ours.fit, table, y), partial(theirs.fit, table, y)
    yield race("LOORidge fit", table.shape, fit, {"scikit-learn": rival})
    check(np.mean(ours.predict(table) == theirs.predict(table)) > 0.99, "the ridges disagree")
    peaks = peak_bytes(fit), peak_bytes(rival)
    yield Result("LOORidge memory", str(table.shape), *peaks, "scikit-learn", is_cost=True)


def pipelines(rng, aeon, n_series, n_steps):
    X, y, X_test, y_test = problem(rng, n_series, n_steps)
    hydra = (st.Hydra(), st.SparseScaler(), st.LOORidgeClassifier(standardize=False))
    for name, ours, theirs in (
        ("MiniRocket", (st.MiniRocket(), st.LOORidgeClassifier()), aeon.MiniRocketClassifier()),
        ("Hydra", hydra, aeon.HydraClassifier()),
    ):
        scores = {}

        def job(key, model, scores=scores):
            scores[key] = np.mean(model.fit(X, y).predict(X_test) == y_test)

        mine, rival = partial(job, "ours", make_pipeline(*ours)), partial(job, "theirs", theirs)
        yield race(f"{name} + ridge, fit and predict", X.shape, mine, {"aeon": rival})
        check(scores["ours"] > scores["theirs"] - 0.15, f"{name}'s accuracy: {scores}")


def run(rng, n_shapes):
    aeon, count = installed("aeon.classification.convolution_based"), max(1, n_shapes // 2)
    with threadpool_limits(1):
        for i, n_series in enumerate(sorted(spread(rng, 100, 3000, count))):
            yield from ridges(rng, n_series, 10_000)
            if i % 2:
                yield from ridges(rng, 5 * n_series, n_series // 2 + 84)
        if aeon and installed("torch"):
            sizes = zip(spread(rng, 100, 3000, count), spread(rng, 12, 300, count), strict=True)
            for n_series, n_steps in sizes:
                yield from pipelines(rng, aeon, n_series, n_steps)
