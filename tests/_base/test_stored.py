"""Models that were pickled in any released format still load, and give their old output."""

import lzma
import pickle

import numpy as np
import pytest
from sklearn.base import BaseEstimator

import shortts as st
from shortts._runtime.pickling import FORMAT_VERSION
from tests.stored_models import FOLDER, output

PATHS = sorted(FOLDER.glob("*/*.pkl.xz"))


# recommend and Auto hold scikit-learn's own Pipeline and FeatureUnion, which note its version.
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("path", PATHS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_stored_model_gives_its_output(path):
    if path.name.startswith("TSFresh"):
        pytest.importorskip("tsfresh")
    model, X, expected = pickle.loads(lzma.decompress(path.read_bytes()))
    found = output(model, X)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    # On another processor, rounding can tip a rare comparison.
    assert np.isclose(found, expected, rtol=1e-3, atol=1e-4, equal_nan=True).mean() > 0.998


def test_every_estimator_is_stored_in_the_current_format():
    public = (getattr(st, name) for name in st.__all__)
    names = {k.__name__ for k in public if isinstance(k, type) and issubclass(k, BaseEstimator)}
    stored = {path.name.split(".")[0] for path in (FOLDER / f"format{FORMAT_VERSION}").iterdir()}
    assert stored == names
