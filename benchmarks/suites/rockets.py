"""Rocket and MultiRocket against their peers, and HDCTimeEncoder against our MiniRocket."""

from functools import partial

import shortts as st
from benchmarks.harness import draw_shapes, race, walks
from benchmarks.suites import transforms


def run(rng, n_shapes):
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
