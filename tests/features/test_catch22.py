import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shortts as st
from shortts._runtime import memory as _memory
from tests.inputs import walks
from tests.reference.catch22 import catch22

NAMES = list(st.Catch22().fit([[0]]).features_)
MINIMUM_LENGTHS = dict.fromkeys(NAMES, 2) | {
    **dict.fromkeys(["acf_first_min", "low_freq_power", "median_freq", "whiten_timescale"], 3),
    **{"ami2": 3, "embedding_dist": 3, "forecast_error": 5, "rs_range": 40, "dfa": 79},
}


def features(X, **options):
    return st.Catch22(**options).fit_transform(X)


def varied(n_steps, seed):
    """Noise, a walk, a noisy wave and a heavy-tailed series."""
    rng = np.random.default_rng(seed)
    noise, wave = rng.standard_normal((4, n_steps)), np.sin(np.arange(n_steps) * rng.random())
    return [noise[0], noise[1].cumsum(), wave + 0.2 * noise[2], np.exp(2 * noise[3])]


@pytest.mark.parametrize("seed", range(24))
def test_kernel_equals_reference(seed):
    lengths = np.rint(np.exp(np.random.default_rng(seed).uniform(0, 6.5, 2))).astype(int)
    series = [x for n_steps in (*lengths, seed + 1) for x in varied(n_steps, seed)]
    assert_allclose(features(series), [catch22(x) for x in series], rtol=1e-7, atol=1e-9)


@pytest.mark.peer
@pytest.mark.filterwarnings("ignore:::pycatch22", "ignore::RuntimeWarning")
def test_equals_pycatch22_by_name():
    pycatch22 = pytest.importorskip("pycatch22")
    lengths = [*range(2, 131), 149, 150, 255, 256, 257, 511, 513, 777, 1000]
    series = [np.full(12, 2.5), *(x for n_steps in lengths for x in varied(n_steps, n_steps))]
    frame = st.Catch22(catch24=True).set_output(transform="pandas").fit_transform(series)
    options = {"catch24": True, "short_names": True, "mask_nans": False}
    results = [pycatch22.catch22_all(x.tolist(), **options) for x in series]
    assert list(frame) == [f"ch0__{name}" for name in results[0]["short_names"]]
    assert_allclose(frame, [result["values"] for result in results], rtol=1e-5, atol=2e-6)


def test_each_feature_is_defined_from_its_minimum_length():
    lengths = np.arange(1, 100)
    defined = np.isfinite(features([walks(n_steps, seed=n_steps) for n_steps in lengths]))
    assert_array_equal(defined, lengths[:, None] >= list(MINIMUM_LENGTHS.values()))


def test_a_constant_series_has_only_a_mean_and_a_deviation():
    result = features([np.full(100, 0.1), np.zeros(7), [4.0]], catch24=True)
    assert np.isnan(result[:, :22]).all()
    assert_array_equal(result[:, 22:], [[0.1, 0], [0, 0], [4, np.nan]])


@pytest.mark.parametrize("n_steps", [3, 10, 33])
def test_rounding_gives_a_straight_line_no_features_of_its_differences(n_steps):
    row = features([0.1 * np.arange(n_steps)])[0]
    undefined = {name for name, value in zip(NAMES, row, strict=True) if np.isnan(value)}
    too_short = {name for name in NAMES if n_steps < MINIMUM_LENGTHS[name]}
    assert undefined == too_short | {"whiten_timescale", "embedding_dist"}


def test_exact_ties_are_not_decided_by_rounding():
    X = np.random.default_rng(0).integers(0, 4, (2000, 8))
    columns = [NAMES.index(name) for name in ("acf_first_min", "whiten_timescale", "median_freq")]
    assert_allclose(features(0.3 * X + 0.7)[:, columns], features(X)[:, columns], atol=1e-9)


def test_a_constant_part_counts_as_perfectly_correlated():
    # Correlations fall until lag 2. From lag 3 on, the later part is all ones.
    assert features([[3, 3, 2, 1, 1, 1]])[0, NAMES.index("ami_timescale")] == 2


@pytest.mark.parametrize("scale", [1e-300, 1e-20, 1e20, 1e300])
def test_scale_changes_only_the_mean_and_the_deviation(scale):
    X = walks(5, 120)
    expected = np.column_stack([features(X), X.mean(axis=1) * scale, X.std(axis=1, ddof=1) * scale])
    assert_allclose(features(X * scale, catch24=True), expected, rtol=1e-8)


def test_bits_do_not_depend_on_the_other_lanes():
    # These lengths reach decimation and fluctuation analysis, where lanes go different ways.
    series = [x for seed, n in enumerate([300, 300, 300, 301, 90]) for x in varied(n, seed)]
    series.insert(3, np.ones(300))
    assert_array_equal(features(series), [features([x])[0] for x in series])


def test_channels_lie_side_by_side_and_gaps_are_interpolated():
    X = walks(3, 2, 30)
    X[0, 1, 5] = (X[0, 1, 4] + X[0, 1, 6]) / 2
    expected = np.hstack([features(X[:, 0]), features(X[:, 1])])
    X[0, 1, 5] = np.nan
    assert_allclose(features(X), expected)


def test_a_series_too_long_for_the_workspace_is_refused(monkeypatch):
    monkeypatch.setattr(_memory, "memory_limit", lambda: 1e5)
    with pytest.raises(MemoryError, match=r"workspace.*windows"):
        features(walks(1, 2000))


def test_catch24_must_be_a_flag():
    with pytest.raises(ValueError, match="catch24"):
        features(walks(2, 5), catch24="yes")
