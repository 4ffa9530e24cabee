"""The peers' versions of each method, behind one interface."""

import numpy as np

from benchmarks.harness import installed

torch = installed("torch")
_convolution = installed("aeon.transformations.collection.convolution_based")
_interval = installed("aeon.transformations.collection.interval_based")
_cython = installed("sktime_cython.transformations.rocket")


class _Functions:
    """sktime-cython's pair of functions as a transformer."""

    def __init__(self, prefix, n_jobs):
        self.prefix, self.n_jobs = prefix, n_jobs

    def fit(self, X):
        self.parameters = getattr(_cython, f"{self.prefix}_fit")(X)
        return self

    def transform(self, X):
        transform = getattr(_cython, f"{self.prefix}_transform")
        return np.asarray(transform(X, self.parameters, n_jobs=self.n_jobs))


def transformers(method, n_jobs):
    """Each installed peer's unfitted transformer for `method`, by the peer's name."""
    found = {}
    if torch:
        torch.set_num_threads(n_jobs)
    if _convolution and method in ("MiniRocket", "MultiRocket", "Rocket"):
        found["aeon"] = getattr(_convolution, method)(n_jobs=n_jobs)
    if _convolution and torch and method == "Hydra":
        found["aeon"] = _convolution.HydraTransformer(n_jobs=n_jobs)
    if _interval and torch and method == "Quant":
        found["aeon"] = _interval.QUANTTransformer()
    if _cython and method in ("MiniRocket", "MultiRocket"):
        prefix = "rocket" if method == "MiniRocket" else "multirocket"
        found["sktime-cython"] = _Functions(prefix, n_jobs)
    return found
