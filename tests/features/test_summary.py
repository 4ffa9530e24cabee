import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shortts as st
from tests.inputs import messy, walks
from tests.reference.summary import summarize


@pytest.mark.parametrize("kind", [st.NaNSafeDerived, st.SummaryStats])
@pytest.mark.parametrize("seed", range(24))
def test_kernel_equals_reference(kind, seed):
    series = [np.round(x) if seed % 4 == 0 else x for x in messy(seed, longest=200)]
    fitted = kind().fit(series)
    expected = [summarize(x, fitted.statistics_) for x in series]
    assert_allclose(fitted.transform(series), expected, atol=1e-10)


def test_derived_features_by_hand():
    X = st.as_panel([[[np.nan, 2, 5, 5, 1], [7, np.nan, np.nan, np.nan, np.nan]]], ids=["a"])
    assert_array_equal(st.NaNSafeDerived().fit_transform(X), [[-1, 4, 1, -1, 2, 0, 0, 7, 0, 0]])


def test_statistics_come_in_the_order_asked_for():
    X = st.as_panel([[1, 2, 6]], channel_names=["bili"])
    fitted = st.SummaryStats(statistics=["area", "min"]).fit(X)
    assert_array_equal(fitted.transform(X), [[5.5, 1]])
    assert fitted.get_feature_names_out().tolist() == ["bili__area", "bili__min"]
    assert_array_equal(st.SummaryStats(statistics="median").fit_transform(X), [[2]])


def test_spread_survives_offset_and_scale():
    X, spread = walks(4, 9), st.SummaryStats(statistics=["std", "slope"]).fit_transform
    assert_allclose(spread(X + 1e9), spread(X), atol=1e-6)
    assert_allclose(spread(X * 1e200) / 1e200, spread(X))
    assert_array_equal(spread(np.full((1, 7), 0.1)), [[0, 0]])


@pytest.mark.parametrize("statistics", [[], ["mean", "mean"], ["mode"], None])
def test_bad_statistics_are_refused(statistics):
    with pytest.raises(ValueError, match="statistics"):
        st.SummaryStats(statistics=statistics).fit(walks(2, 4))
