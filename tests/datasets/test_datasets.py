from importlib import resources

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from shortts import datasets


@pytest.mark.parametrize(
    ("load", "shape", "n_classes", "first"),
    [
        (datasets.load_pendigits, (10992, 2, 8), 10, [47, 100]),
        (datasets.load_libras, (360, 2, 45), 15, [0.79691, 0.38194]),
        (datasets.load_japanese_vowels, (640, 12, 29), 9, [1.860936, -0.207383]),
    ],
)
def test_bundled_sets(load, shape, n_classes, first):
    X, y = load(return_X_y=True)
    assert (X.shape, len(y), len(set(y))) == (shape, shape[0], n_classes)
    assert_array_equal(X[0][:2, 0], first)
    bunch = load()
    assert_array_equal(bunch.data, X)
    assert len(bunch.channel_names) == shape[1]
    assert "CC BY 4.0" in bunch.DESCR


def test_bundled_sets_take_under_a_megabyte():
    files = resources.files("shortts.datasets").joinpath("data").iterdir()
    assert sum(len(file.read_bytes()) for file in files) < 1e6


def test_long_series_are_seeded_and_balanced():
    X, y = datasets.make_long_series(30, n_steps=50, n_channels=2)
    assert (X.shape, np.bincount(y).tolist()) == ((30, 2, 50), [10, 10, 10])
    assert_array_equal(datasets.make_long_series(30, n_steps=50, n_channels=2)[0], X)
    assert datasets.make_long_series(30, n_steps=50, random_state=1)[0][0, 0, 0] != X[0, 0, 0]
