"""Small fitted models, as they were stored in each format. Run this module to add missing ones.

A file that exists is never written again: it stands for the pickles that users already have.
Those with a second name, such as BlendClassifier.boosted, come from the same releases. They hold
what the examples here lack: fits of 2,100 rows with a LightGBM member (with few trees and
landmarks, to stay small), a batched fit, and Panels with ids and times.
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


if __name__ == "__main__":
    for model, X, y in examples():
        path = FOLDER / f"format{FORMAT_VERSION}" / f"{type(model).__name__}.pkl.xz"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            stored = model.fit(X, y), X[:6], output(model, X[:6])
            path.write_bytes(lzma.compress(pickle.dumps(stored)))
