"""Rocket, MultiRocket and Shapelets against peers, and HDCTimeEncoder against our MiniRocket."""

from functools import partial

import shortts as st
from benchmarks.harness import draw_shapes, installed, race, walks
from benchmarks.suites import transforms


def shapelets(rng, n_shapes):
    """aeon's dilated shapelets do more for each: they also give a position and a count."""
    if not (aeon := installed("aeon.transformations.collection.shapelet_based")):
        return
    for shape in draw_shapes(rng, n_shapes, steps=(9, 1024), budget=2e4):
        X = walks(rng, shape)
        theirs = aeon.RandomDilatedShapeletTransform(600, [5], random_state=0).fit(X)
        ours = st.Shapelets(n_shapelets=theirs.transform(X[:1]).size // 3, resolution=1).fit(X)
        rival = {"aeon": partial(theirs.transform, X)}
        yield race("Shapelets transform", shape, partial(ours.transform, X), rival)


def run(rng, n_shapes):
    yield from shapelets(rng, n_shapes)
    yield from transforms.run(rng, n_shapes, methods=("Rocket", "MultiRocket"))
    for shape in draw_shapes(rng, n_shapes, steps=(5, 2048), budget=3e4):
        X = walks(rng, shape)
        grid = st.HDCTimeEncoder(scale=[2 ** (g / 2) - 1 for g in range(7)])
        mini, one, seven = (
            m.fit(X).transform for m in (st.MiniRocket(), st.HDCTimeEncoder(), grid)
        )
        for case, ours, other, against, series in (
            ("HDCTimeEncoder transform", one, mini, "MiniRocket", X),
            ("HDCTimeEncoder one series", one, mini, "MiniRocket", X[:1]),
            ("HDCTimeEncoder seven scales", seven, one, "one scale", X),
        ):
            rival = {against: partial(other, series)}
            yield race(case, series.shape, partial(ours, series), rival, is_cost=True)
