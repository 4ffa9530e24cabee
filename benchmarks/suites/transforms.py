"""The convolution methods and Quant against their peers: transform, fit and one series."""

from functools import partial

import joblib
import numpy as np

import shortts as st
from benchmarks import peers
from benchmarks.harness import check, draw_shapes, race, walks

# Series x steps at most, so that the slowest peer takes about a second.
BUDGETS = {"MiniRocket": 3e5, "Hydra": 5e4, "Quant": 3e5, "Rocket": 1e4, "MultiRocket": 3e4}
HEADLINE = ("MiniRocket", "Hydra", "Quant")


def check_against(method, ours, theirs, X):
    """Quant must agree. The others draw their own kernels, so only their statistics can."""
    found, expected = ours.transform(X[:16]), np.asarray(theirs.transform(X[:16]))
    check(found.shape == expected.shape and np.isfinite(found).all(), f"{method}'s shape")
    if method == "Quant":
        check(np.allclose(found, expected, atol=1e-5 * np.abs(expected).max()), "Quant's values")
        return
    columns = {
        "MiniRocket": slice(None),
        "Hydra": slice(256, 512),
        "Rocket": slice(0, None, 2),
        "MultiRocket": slice(6216),
    }[method]
    check(np.isclose(found[:, columns].mean(), expected[:, columns].mean(), 0.1), method)


def compare(method, X, n_jobs):
    rivals = {name: peer.fit(X) for name, peer in peers.transformers(method, n_jobs).items()}
    if not rivals:
        return
    ours = getattr(st, method)(n_jobs=n_jobs).fit(X)
    check_against(method, ours, next(iter(rivals.values())), X)

    def timed(case, action, X, rivals):
        jobs = {name: partial(getattr(peer, action), X) for name, peer in rivals.items()}
        return race(f"{method} {case}", X.shape, partial(getattr(ours, action), X), jobs)

    if n_jobs > 1:
        yield timed("transform, all threads", "transform", X, rivals)
        return
    yield timed("transform", "transform", X, rivals)
    yield timed("fit", "fit", X, rivals)
    if "aeon" in rivals:
        yield timed("one series", "transform", X[:1], {"aeon": rivals["aeon"]})


def run(rng, n_shapes, methods=HEADLINE):
    for method in methods:
        shapes = draw_shapes(rng, n_shapes, steps=(10, 2048), budget=BUDGETS[method])
        for i, shape in enumerate(shapes):
            X = walks(rng, shape)
            yield from compare(method, X, 1)
            if i % 2:
                yield from compare(method, X, joblib.cpu_count())
        if method in HEADLINE:
            yield from compare(method, walks(rng, (100_000, 1, int(rng.integers(9, 14)))), 1)
