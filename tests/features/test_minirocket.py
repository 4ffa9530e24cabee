import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shortts as st
from shortts._kernels.rockets import minirocket as kernels
from shortts.features._convolutional import draw_channel_subsets
from shortts.features._minirocket.plan import plan_dilations
from tests.inputs import exactly_summable, messy, walks
from tests.reference import minirocket as reference
from tests.reference.gaps import bridge


@pytest.mark.parametrize("seed", range(24))
def test_kernel_equals_reference(seed):
    series = exactly_summable(seed, longest=300)[:3]
    n_features = [84, 1000, 10_000][seed % 3]
    fitted = st.MiniRocket(n_features=n_features, standardize=False, random_state=seed).fit(series)
    expected = [reference.minirocket(bridge(x, fitted.channel_mean_), fitted._plan) for x in series]
    assert_array_equal(fitted.transform(series), np.float32(expected))


@pytest.mark.parametrize("seed", range(12))
def test_both_layouts_give_the_same_bits(seed, monkeypatch):
    series = messy(seed, longest=500)
    fitted, outputs = st.MiniRocket(random_state=0).fit(series), []
    for many in (False, True):
        monkeypatch.setattr(kernels, "suits_series_lanes", lambda *_, many=many: many)
        outputs.append(fitted.transform(series))
    assert_array_equal(*outputs)


@pytest.mark.parametrize("seed", range(0, 18, 3))
def test_input_is_bridged_and_standardized(seed):
    series = messy(seed)
    fitted = st.MiniRocket(random_state=0).fit(series)
    mean, scale = fitted.channel_mean_[:, None], fitted.channel_scale_[:, None]
    prepared = [(bridge(x, fitted.channel_mean_) - mean) / scale for x in series]
    plain = st.MiniRocket(standardize=False, random_state=0).fit_transform(prepared)
    assert np.mean(fitted.transform(series) != plain) < 1e-3


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (3, 41), (12, 100)])
def test_biases_are_golden_ratio_quantiles(shape):
    x = walks(*shape)
    plan = st.MiniRocket(n_features=2000, standardize=False, random_state=0).fit([x])._plan
    levels = np.arange(1, len(plan.biases) + 1) * (1 + 5**0.5) / 2 % 1
    for pair, (_, _, columns) in enumerate(reference.windows(x, *plan)):
        rank, kernel = divmod(pair, 84)
        response = reference.response(x, plan.dilations[rank], kernel, plan.channels[rank, kernel])
        assert_allclose(plan.biases[columns], np.quantile(response, levels[columns]), atol=2e-4)


@pytest.mark.parametrize(("n_steps", "largest"), [(1, 1), (8, 1), (16, 1), (17, 2), (41, 4)])
def test_dilations(n_steps, largest):
    dilations, n_biases = plan_dilations(n_steps, 10_000, 32)
    assert (dilations[-1], n_biases.sum()) == (largest, 119)


def test_channel_subsets_are_distinct_and_even():
    subsets = draw_channel_subsets(np.random.default_rng(0), 12, np.full(20_000, 9))
    sizes = (subsets >= 0).sum(axis=1)
    assert all(len(set(row[:size])) == size for row, size in zip(subsets, sizes, strict=True))
    assert_allclose(np.bincount(sizes)[1:] / 20_000, np.diff(np.log10(range(1, 11))), atol=0.01)
    assert_allclose(np.bincount(subsets[subsets >= 0]), sizes.sum() / 12, rtol=0.05)


@pytest.mark.parametrize(
    "options",
    [
        {"n_features": 83},
        {"n_features": 1e4},
        {"n_features": 10**12},
        {"max_dilations": True},
        {"standardize": "no"},
        {"random_state": "0"},
        {"n_jobs": 0},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        st.MiniRocket(**options).fit(walks(3, 12))


@pytest.mark.peer
@pytest.mark.parametrize("shape", [(1, 9), (1, 24), (3, 41), (12, 100), (1, 513)])
def test_features_equal_aeon(shape):
    aeon = pytest.importorskip("aeon.transformations.collection.convolution_based")
    X = np.round(walks(6, *shape) * 64) / 64
    ours = st.MiniRocket(standardize=False, random_state=0).fit(X)
    theirs = aeon.MiniRocket(random_state=0).fit(X)
    assert_array_equal(ours.dilations_, theirs.parameters[2])
    assert_array_equal(ours.n_biases_, theirs.parameters[3])
    used = ours.channels_ >= 0
    sizes = used.sum(axis=2, dtype=np.int32).ravel()
    theirs.parameters = (sizes, ours.channels_[used], *theirs.parameters[2:4], ours.biases_)
    assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-7)
