import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shortts as st
from tests.inputs import messy, walks
from tests.reference.gaps import bridge
from tests.reference.hydra import hydra


@pytest.mark.parametrize("seed", range(24))
def test_kernel_equals_reference(seed):
    series = messy(seed, longest=70)
    n_groups, n_kernels = [(64, 8), (1, 8), (37, 3), (6, 1)][seed % 4]
    fitted = st.Hydra(n_groups=n_groups, n_kernels=n_kernels, random_state=seed).fit(series)
    for x, features in zip(series[:3], fitted.transform(series), strict=False):
        x = (
            bridge(x, fitted.channel_mean_) - fitted.channel_mean_[:, None]
        ) / fitted.channel_scale_[:, None]
        expected, lead = hydra(x, fitted.weights_, fitted.channels_)
        differing = ~np.isclose(features, expected, rtol=1e-4, atol=1e-4)
        # Only a win narrower than float32's rounding may go to another kernel.
        assert differing.sum() <= (4 if lead < 1e-6 else 0)


def test_ties_go_to_the_first_kernel():
    features = st.Hydra(random_state=0).fit_transform(np.zeros((1, 12))).reshape(2, 2, 32, 8)
    assert_array_equal(features[:, 1, :, 0], [[12] * 32, [11] * 32])
    assert features.sum() == 23 * 32


@pytest.mark.parametrize(("n_steps", "n_dilations"), [(1, 1), (16, 1), (17, 2), (32, 2), (33, 3)])
def test_width_and_weights(n_steps, n_dilations):
    fitted = st.Hydra().fit(walks(2, n_steps))
    assert fitted.n_features_out_ == 1024 * n_dilations
    assert_allclose(fitted.weights_.sum(axis=-1), 0, atol=1e-6)
    assert_allclose(np.abs(fitted.weights_).sum(axis=-1), 1, atol=1e-6)


@pytest.mark.peer
@pytest.mark.parametrize("shape", [(1, 9), (1, 100), (3, 24), (20, 50)])
def test_features_equal_aeon(shape):
    pytest.importorskip("torch")
    aeon = pytest.importorskip("aeon.transformations.collection.convolution_based")
    X = walks(6, *shape)
    theirs = aeon.HydraTransformer(random_state=0).fit(X)
    ours = st.Hydra(standardize=False, random_state=0).fit(X)
    ours.weights_ = theirs._hydra.W.numpy().reshape(ours.weights_.shape)
    if shape[0] > 1:
        ours.channels_ = np.array([i.numpy() for i in theirs._hydra.idx], np.int32)
    close = np.isclose(ours.transform(X), np.asarray(theirs.transform(X)), rtol=1e-4, atol=1e-4)
    assert close.mean() > 0.999
