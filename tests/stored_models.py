"""Small fitted models, as they were stored in each format. Run this module to add missing ones.

A file that exists is never written again: it stands for the pickles that users already have.
In formats 1 and 2, those with a second name, such as BlendClassifier.boosted, are fits of 2,100
rows with a LightGBM member (with few trees and landmarks, to stay small), a batched fit, and Panels
with ids and times.
"""

import lzma
import pickle
from pathlib import Path

import numpy as np

import shortts as st
from shortts._runtime.pickling import FORMAT_VERSION
from tests.catalogue import TRANSFORMERS, gru, make
from tests.inputs import bumps

FOLDER = Path(__file__).with_name("stored")


def output(model, X):
    for method in ("predict_proba", "predict", "transform"):
        if hasattr(model, method):
            return np.asarray(getattr(model, method)(X))


def examples():
    X, y = bumps(12, 9)
    table = X[:, 0]
    X = np.hstack([X, X[::-1]])
    X[1, 0, 2] = X[2, :, 7:] = np.nan
    small = {"HDCTimeEncoder": {"n_features": 84}, "Rocket": {"n_kernels": 20}}
    for kind in TRANSFORMERS:
        yield make(kind, **small.get(kind.__name__, {})), X, y
    for model in (
        st.AutoClassifier(random_state=0),
        st.AutoRegressor(random_state=0),
        gru(),
        gru(st.GRURegressor),
        st.recommend(9, random_state=0),
        st.recommend(9)["representation"],
        st.WindowedClassifier(st.LOORidgeClassifier(), 4),
        st.WindowedRegressor(st.LOORidgeRegressor(), 4),
    ):
        yield model, X, y
    for model in (
        st.SparseScaler(),
        st.TableScaler(),
        st.Windower(3),
        st.LOORidgeClassifier(),
        st.LOORidgeRegressor(),
        st.BlendClassifier(random_state=0),
        st.BlendRegressor(random_state=0),
    ):
        yield model, table, y
    times = np.rec.fromarrays([np.arange(12) % 4 > 0, np.arange(12) + 20 * y], names="event,time")
    yield st.CoxnetCV(random_state=0), table, times


def second_examples():
    """By second name: what a dozen plain series do not bring out."""
    labs, cohort = st.datasets.make_clinic(60, library="pyarrow")
    roles = {"id": "patient", "time": "taken", "samples": cohort, "cutoff": "review"}
    X, y = st.from_long(labs, **roles, static=["age", "sex"], target="died")
    yield "records", st.recommend(X, random_state=0), X, y
    yield "records", st.AutoRegressor(random_state=0), X, 1.0 * y
    X, y = bumps(24, 5)
    extra = st.BatchedPipeline([("quant", st.Quant()), ("ridge", st.LOORidgeClassifier())])
    yield "extra", st.AutoClassifier(extra_estimators=[extra], random_state=0), X, y
    labels = X[:, 0, :2] > np.median(X[:, 0, :2], axis=0)
    yield "multilabel", st.BlendClassifier(random_state=0), X[:, 0], labels
    yield "multilabel", st.LOORidgeClassifier(), X[:, 0], labels
    X, y = bumps(900, 5)
    yield "landmarks", st.BlendClassifier(members=["laplacian"], random_state=0), X[:, 0], y


def store(name, model, X, y):
    path = FOLDER / f"format{FORMAT_VERSION}" / f"{name}.pkl.xz"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        stored = model.fit(X, y), X[:6], output(model, X[:6])
        path.write_bytes(lzma.compress(pickle.dumps(stored)))


if __name__ == "__main__":
    for model, X, y in examples():
        store(type(model).__name__, model, X, y)
    for second_name, model, X, y in second_examples():
        store(f"{type(model).__name__}.{second_name}", model, X, y)
