"""recommend against LightGBM's defaults on the raw values, and Auto against recommend."""

from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import shortts as st
from benchmarks.harness import check, installed, race, spread, walks

N_PREDICTED = 5000


def problem(rng, n_series, n_channels, n_steps, n_classes):
    """Random walks whose target depends on their shape and on noise. One class is regression."""
    X = walks(rng, (n_series, n_channels, n_steps))
    score = np.ptp(X[:, -1], axis=1) + X[:, 0, -1] - X[:, 0, n_steps // 2]
    score += 0.2 * score.std() * rng.standard_normal(n_series)
    edges = np.quantile(score, np.arange(1, n_classes) / n_classes)
    return X, np.digitize(score, edges) if n_classes > 1 else score


def jobs(rng, lightgbm, shape, n_classes):
    X, y = problem(rng, shape[0] + N_PREDICTED, *shape[1:], n_classes)
    (X_new, X), (y_new, y) = (np.split(array, [N_PREDICTED]) for array in (X, y))
    kind, task = ("Classifier", "classification") if n_classes > 1 else ("Regressor", "regression")
    ours, auto = st.recommend(shape[2], task=task), getattr(st, f"Auto{kind}")()
    theirs = getattr(lightgbm, f"LGBM{kind}")(n_jobs=1, verbose=-1)
    label = f"{shape}, {n_classes}"
    for case, call, arguments in (
        ("fit", "fit", (X, y)),
        ("predict", "predict", (X_new,)),
        ("predict one", "predict", (X_new[:1],)),
    ):
        flat = (arguments[0].reshape(len(arguments[0]), -1), *arguments[1:])
        mine, rival = (
            partial(getattr(ours, call), *arguments),
            partial(getattr(theirs, call), *flat),
        )
        yield race(f"recommend, {case}", label, mine, {"LightGBM": rival}, is_cost=True)
        both = partial(getattr(auto, call), *arguments)
        yield race(f"Auto, {case}", label, both, {"recommend": mine}, is_cost=True)
    scores = [model.score(X_new, y_new) for model in (ours, auto)]
    scores.append(theirs.score(X_new.reshape(N_PREDICTED, -1), y_new))
    check(min(scores[:2]) > scores[2] - 0.01, f"the scores of recommend, Auto, LightGBM: {scores}")


def serving(rng, lightgbm, library):
    """The raw rows of one id to a probability. LightGBM is given its features ready-made."""
    labs, cohort = st.datasets.make_clinic(library=library, random_state=rng)
    roles = {"id": "patient", "time": "taken", "variable": "test", "values": "result"}
    about = {"samples": cohort, "cutoff": "review", "static": ["age", "sex"], "target": "died"}
    X, y = st.from_long(labs, **roles, **about)
    ours = st.recommend(X).fit(X, y)
    features = ours[0].transform(X)
    theirs = lightgbm.LGBMClassifier(n_jobs=1, verbose=-1).fit(features, y)
    is_own = labs["patient"] == cohort["patient"][0]
    rows, sample = labs[is_own] if library == "pandas" else labs.filter(is_own), cohort[:1]

    def serve():
        return ours.predict_proba(st.from_long(rows, samples=sample, like=ours))

    check(np.allclose(serve(), ours.predict_proba(X[:1])), "the served probability")
    rival = {"LightGBM": partial(theirs.predict_proba, features[:1])}
    return race(f"One id's rows, {library}", len(rows), serve, rival, is_cost=True)


def run(rng, n_shapes):
    lightgbm = installed("lightgbm")
    sizes = zip(
        sorted(spread(rng, 500, 100_000, n_shapes)), spread(rng, 4, 30, n_shapes), strict=True
    )
    with threadpool_limits(1):
        yield from (serving(rng, lightgbm, library) for library in ("pandas", "polars"))
        for turn, (n_series, n_steps) in enumerate(sizes):
            shape = n_series, int(rng.choice([1, 1, 2, 3])), n_steps
            yield from jobs(rng, lightgbm, shape, (2, 3, 1, 10)[turn % 4])
