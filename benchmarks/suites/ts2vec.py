"""TS2Vec's transform against the same network in PyTorch, on one thread. No peer has the method."""

import importlib

import numpy as np

import shortts as st
from benchmarks.harness import check, draw_shapes, installed, race, walks


def transform(rng, shape):
    embed = importlib.import_module("shortts.features._ts2vec.network").embed
    X = walks(rng, shape)
    fitted = st.TS2Vec(max_iter=0, standardize=False, random_state=0).fit(X)
    inputs = (X.astype(np.float32), np.full(len(X), shape[2]), fitted.weights_, fitted.layers_)
    cpu = installed("torch").device("cpu")
    check(np.allclose(fitted.transform(X), embed(*inputs, cpu), atol=1e-3), "TS2Vec against torch")
    rivals = {"torch": lambda: embed(*inputs, cpu)}
    return race("TS2Vec transform", shape, lambda: fitted.transform(X), rivals)


def run(rng, n_shapes):
    if torch := installed("torch"):
        torch.set_num_threads(1)
        for shape in draw_shapes(rng, n_shapes, series=(2, 2000), steps=(4, 2048), budget=1e4):
            yield transform(rng, shape)
