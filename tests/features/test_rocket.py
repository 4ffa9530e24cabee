import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shortts as st
from tests.inputs import messy, walks
from tests.reference.gaps import bridge
from tests.reference.rocket import rocket


@pytest.mark.parametrize("seed", range(18))
def test_kernel_equals_reference(seed):
    series, normalize = messy(seed, longest=200), seed % 4 < 2
    fitted = st.Rocket(n_kernels=100, normalize=normalize, random_state=seed).fit(series)
    names = ("sizes_", "dilations_", "padded_", "channels_", "weights_", "biases_")
    for x, features in zip(series[:4], fitted.transform(series), strict=False):
        x = bridge(x, fitted.channel_mean_).T
        if normalize:
            x = (x - x.mean(axis=0)) / np.where(np.ptp(x, axis=0), x.std(axis=0), 1)
        else:
            x = (x - fitted.channel_mean_) / fitted.channel_scale_
        assert_allclose(features, rocket(x.T, *(getattr(fitted, n) for n in names)), atol=5e-5)


def test_kernels_are_drawn_as_the_paper_says():
    fitted = st.Rocket(random_state=0).fit(walks(2, 3, 101))
    assert set(fitted.sizes_) == {7, 9, 11}
    assert fitted.padded_.mean() == pytest.approx(0.5, abs=0.02)
    assert_allclose(fitted.weights_.sum(axis=2), 0, atol=1e-5)
    assert_array_equal((fitted.weights_[:, 0] != 0).sum(axis=1), fitted.sizes_)
    assert ((fitted.sizes_ - 1) * fitted.dilations_).max() == 96
    short = st.Rocket(random_state=0).fit(walks(2, 5))
    assert short.padded_.all()
    assert set(short.dilations_) == {1}


@pytest.mark.peer
@pytest.mark.parametrize("shape", [(1, 12), (1, 150), (3, 24), (12, 60)])
def test_features_equal_aeon(shape):
    aeon = pytest.importorskip("aeon.transformations.collection.convolution_based")
    X = walks(6, *shape)
    ours, theirs = st.Rocket(n_kernels=500, random_state=0).fit(X), aeon.Rocket(500).fit(X)
    used = ours.channels_ >= 0
    weights = ours.weights_[used[:, :, None] & (np.arange(11) < ours.sizes_[:, None, None])]
    paddings = ours.padded_ * (ours.sizes_ // 2 * ours.dilations_)
    integers = (ours.dilations_, paddings, used.sum(axis=1), ours.channels_[used])
    theirs.kernels = (weights, np.int32(ours.sizes_), ours.biases_, *map(np.int32, integers))
    assert np.isclose(ours.transform(X), theirs.transform(X), atol=5e-5).mean() > 0.9995
