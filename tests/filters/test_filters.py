import math
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import shortts as st
from tests.catalogue import over
from tests.inputs import messy, padded, ragged, walks
from tests.reference import filters as reference
from tests.reference.gaps import bridge, hold

FILTERS = [st.PAA, st.SAX, st.Difference, st.Derivative, st.Fourier, st.EMA]
VARIANTS = [
    *(kind() for kind in FILTERS),
    st.PAA(n_intervals=7),
    st.PAA(window=3),
    st.SAX(window=2, n_bins=300),
    st.SAX(n_intervals=1),
    st.SAX(n_intervals=5, n_bins=7, strategy="uniform"),
    st.Difference(order=3),
    st.Derivative(method="backward"),
    st.Derivative(method="central"),
    st.EMA(alpha=0.9, mode="zero-phase"),
    st.EMA(alpha=0.3, mode="high-pass"),
]
variants = pytest.mark.parametrize("variant", VARIANTS, ids=repr)


def expected_from(fitted, x, longest):
    match fitted:
        case st.Difference():
            return reference.difference(x, fitted.order)
        case st.Derivative():
            return reference.derivative(x, fitted.method)
        case st.EMA():
            return reference.ema(x, fitted.alpha, fitted.mode)
        case st.Fourier():
            return np.abs(reference.fourier(x))
    count = fitted.n_intervals or math.ceil(math.sqrt(longest))
    if fitted.window:
        count = max(x.shape[1] // fitted.window, 1)
    if isinstance(fitted, st.PAA):
        return reference.paa(x, count)
    return reference.sax(x, count, fitted.n_bins, fitted.strategy)


@variants
def test_kernel_equals_reference(variant):
    for seed in range(24):
        series = messy(seed, longest=150)
        fitted, longest = clone(variant).fit(series), max(x.shape[1] for x in series)
        fill = hold if getattr(variant, "mode", "") in ("causal", "high-pass") else bridge
        expected = [expected_from(fitted, fill(x, fitted.channel_mean_), longest) for x in series]
        found = fitted.transform(series)
        assert found.lengths.tolist() == [x.shape[1] for x in expected]
        assert_allclose(found, padded(expected), atol=1e-10)
        wide = fitted.transform(padded(series, longest + 9))
        assert_array_equal(wide, padded(list(found), wide.shape[2]))


@variants
def test_every_short_length_equals_reference(variant):
    for n_steps in range(1, 20):
        X = walks(11, 2, n_steps)
        expected = [expected_from(variant, x, n_steps) for x in X]
        assert_allclose(clone(variant).fit_transform(X), expected, atol=1e-12)


@variants
def test_small_arrays_take_the_same_care_as_panels(variant):
    fitted = clone(variant).fit(walks(4, 2, 13))
    for at in (None, (0, 0, 0), (1, 1, 5), (2, 1, 12)):
        X = walks(3, 2, 13)
        if at:
            X[at] = -np.inf
            with pytest.raises(ValueError, match=f"Series {at[0]} contains infinity"):
                fitted.transform(X)
            X[at] = np.nan
        assert_array_equal(fitted.transform(X), fitted.transform(st.as_panel(X)))


def test_angles_equal_reference():
    for seed in range(12):
        series = messy(seed, gaps=False)
        for x, angles in zip(series, st.Fourier(output="angle").fit_transform(series), strict=True):
            expected = reference.fourier(x)
            assert_allclose(np.abs(expected) * np.exp(1j * angles), expected, atol=1e-9)


@variants
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_any_scale_works(variant, scale):
    X, transform = walks(9, 2, 21), clone(variant).fit_transform
    unit = 1 if isinstance(variant, st.SAX) else scale
    assert_allclose(transform(X * scale) / unit, transform(X), atol=1e-12)


def test_symbols_survive_an_offset():
    X = walks(30, 2, 21)
    assert_array_equal(st.SAX().fit_transform(X + 1e9), st.SAX().fit_transform(X))


@pytest.mark.parametrize(
    ("transformer", "expected"),
    [
        (st.PAA(), 0.1),
        (st.SAX(), 2),
        (st.SAX(strategy="uniform"), 0),
        (st.EMA(alpha=0.3, mode="zero-phase"), 0.1),
        (st.EMA(alpha=0.3, mode="high-pass"), 0),
    ],
)
def test_a_flat_series_stays_exactly_flat(transformer, expected):
    assert_array_equal(transformer.fit_transform(np.full((2, 23), 0.1)), expected)


@pytest.mark.parametrize(("n_bins", "dtype"), [(2, np.uint8), (256, np.uint8), (257, np.uint16)])
def test_symbols_take_the_smallest_type(n_bins, dtype):
    X = padded(ragged([30, 4, 17]))
    X[1, 0, 1] = np.nan
    symbols = st.SAX(n_bins=n_bins, n_intervals=30, strategy="uniform").fit_transform(X)
    assert (symbols.dtype, symbols.min(), symbols.max()) == (dtype, 0, n_bins - 1)


@pytest.mark.parametrize("options", [{}, {"n_intervals": 6}, {"window": 4}])
def test_paa_inverts_to_its_means(options):
    series, paa = ragged([23, 4, 17, 1]), st.PAA(**options)
    means = paa.fit_transform(series)
    restored = paa.inverse_transform(means, lengths=[23, 4, 17, 1])
    assert restored.lengths.tolist() == [23, 4, 17, 1]
    assert_array_equal(paa.transform(restored), means)
    assert_allclose([x.mean() for x in restored], [x.mean() for x in series])
    default = [23, 4, 16, 4] if "window" in options else [23] * 4
    assert paa.inverse_transform(means).lengths.tolist() == default


def test_sax_inverts_to_the_median_of_each_bin():
    sax = st.SAX(window=2, n_bins=2, strategy="uniform")
    symbols = sax.fit_transform(np.array([[0, 1, 2, 8, 9]]))
    assert_array_equal(sax.inverse_transform(symbols), [[0.25, 0.25, 0.25, 0.75, 0.75]])
    sax = st.SAX(n_intervals=2, n_bins=2).fit(walks(3, 2))
    assert_allclose(sax.inverse_transform(np.array([[1, 0]])), [[0.67449, -0.67449]], atol=1e-5)


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (np.zeros((2, 4)), {}, "has 4 intervals"),
        (np.zeros((2, 2, 3)), {}, "channels"),
        (np.zeros((2, 3)), {"lengths": [9]}, "lengths"),
        (np.zeros((2, 3)), {"lengths": 9.5}, "lengths"),
        *((np.full((2, 3), value), {}, "symbols 0 to 3") for value in (4, -1, 0.5)),
    ],
)
def test_inverse_refuses_what_transform_cannot_give(X, options, message):
    with pytest.raises(ValueError, match=message):
        st.SAX().fit(walks(2, 9)).inverse_transform(X, **options)


@variants
def test_an_empty_series_stays_empty_unless_the_width_is_fixed(variant):
    fitted = clone(variant).fit(walks(4, 9))
    expected = getattr(fitted, "n_intervals_", None) or 0
    for X in ([[np.nan], [1, 2, 3]], [[np.nan]], np.full((2, 9), np.nan)):
        assert st.as_panel(fitted.transform(X)).lengths[0] == expected


@over([*FILTERS, st.ChannelScaler])
def test_one_long_series_pads_no_others(kind):
    series = [walks(20_000), *walks(2000, 3)]
    fitted = kind(**{"window": 2} if kind in (st.PAA, st.SAX) else {}).fit(series)
    fitted.transform(series[:2])
    tracemalloc.start()
    fitted.transform(series)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6  # Padded, the output alone would take 160 MB or more.


@over(FILTERS)
def test_labels_pass_through(kind):
    times = [[1, 2, 4, 8], [3, 5]]
    X = st.as_panel(ragged([4, 2]), ids=["a", "b"], times=times, channel_names=["x", "y"])
    panel = kind().fit_transform(X)
    assert (list(panel.ids), panel.channel_names) == (["a", "b"], ("x", "y"))
    if kind in (st.Derivative, st.EMA):
        assert [list(one) for one in panel.times] == times
    else:
        assert panel.times is None
    frame = pd.DataFrame(walks(2, 4), index=["a", "b"], columns=list("wxyz"))
    fitted = kind().fit(frame)
    assert list(fitted.transform(frame).index) == ["a", "b"]
    assert len(fitted.get_feature_names_out()) == fitted.transform(frame).shape[1]


@variants
@pytest.mark.parametrize("representation", [st.RawVectorizer, st.SummaryStats])
def test_chains_before_a_representation(variant, representation):
    series, new = ragged([12, 20, 31]), ragged([3, 40, 1], seed=9)
    pipeline = make_pipeline(clone(variant), representation()).set_output(transform="pandas")
    expected = pipeline.fit(series).transform(new)
    pd.testing.assert_frame_equal(pipeline.fit(padded(series)).transform(padded(new)), expected)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (st.PAA, {"n_intervals": 0}),
        (st.PAA, {"window": 1.5}),
        (st.PAA, {"window": 2, "n_intervals": 2}),
        (st.SAX, {"n_bins": 1}),
        (st.SAX, {"strategy": "quantile"}),
        (st.Difference, {"order": 0}),
        (st.Derivative, {"method": "forward"}),
        (st.Fourier, {"output": "power"}),
        (st.EMA, {"alpha": 1.1}),
        (st.EMA, {"mode": "low-pass"}),
    ],
)
def test_bad_options_are_refused(kind, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        kind(**options).fit(walks(2, 4))


@pytest.mark.parametrize("mode", ["causal", "high-pass"])
@pytest.mark.parametrize("seed", range(5))
def test_a_causal_average_never_sees_a_later_step(mode, seed):
    X, rng = walks(20, 2, 12, seed=seed), np.random.default_rng(seed)
    X[..., :-1][rng.random((20, 2, 11)) < 0.4] = np.nan
    fitted, changed = st.EMA(mode=mode).fit(X), X + 100 * (np.arange(12) > seed)
    assert_array_equal(*(fitted.transform(Z)[..., : seed + 1] for Z in (X, changed)))
    assert st.EMA().fit_transform(np.array([[0, np.nan, 8]])).tolist() == [[0, 0, 4]]
