import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shortts as st
from tests.inputs import messy, walks
from tests.reference.gaps import bridge, stretch
from tests.reference.quant import quant


@pytest.mark.parametrize("seed", range(30))
def test_kernel_equals_reference(seed):
    series = messy(seed, longest=400)
    if seed % 5 == 0:
        series = [np.round(x) for x in series]  # Many ties.
    depth, divisor = [(6, 4), (6, 4), (2, 1), (9, 3)][seed % 4]
    fitted = st.Quant(depth=depth, divisor=divisor).fit(series)
    features = fitted.transform(series)
    for row in {0, len(series) - 1}:
        x = stretch(bridge(series[row], fitted.channel_mean_), fitted.n_steps_in_)
        assert_allclose(features[row], quant(x, depth, divisor), atol=1e-9)


def test_every_length_sorts_exactly():
    for n_steps in [*range(2, 140), 255, 513, 1025]:
        X = np.round(walks(3, n_steps), 1)
        fitted = st.Quant(divisor=1).fit(X)
        features, column = fitted.transform(X), 0
        for _, start, stop, count in fitted.intervals_[fitted.intervals_[:, 0] == 0]:
            found = features[:, column : column + count : 2]
            assert_array_equal(found, np.sort(X[:, start:stop])[:, ::2])
            column += count


@pytest.mark.parametrize(("n_steps", "width"), [(1, 2), (3, 10), (9, 63), (24, 212), (100, 1042)])
def test_width(n_steps, width):
    assert st.Quant().fit_transform(walks(2, 2, n_steps)).shape == (2, 2 * width)


def test_keeps_units_and_precision():
    assert st.Quant().fit_transform([[1e9 + 0.25]])[0, 0] == 1e9 + 0.25
    X = walks(3, 30)
    assert_allclose(st.Quant().fit_transform(X * 1e200) / 1e200, st.Quant().fit_transform(X))


@pytest.mark.peer
@pytest.mark.parametrize("shape", [(1, 3), (1, 9), (3, 24), (1, 100), (2, 301)])
def test_features_equal_aeon(shape):
    pytest.importorskip("torch")
    aeon = pytest.importorskip("aeon.transformations.collection.interval_based")
    X = walks(6, *shape)
    expected = aeon.QUANTTransformer().fit_transform(X)
    assert_allclose(st.Quant().fit_transform(X), expected, rtol=1e-5, atol=3e-4)
