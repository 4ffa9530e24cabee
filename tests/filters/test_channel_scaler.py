import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shortts as st
from tests.inputs import messy, padded, walks


@pytest.mark.parametrize("seed", range(18))
def test_moments_equal_numpy(seed):
    series = messy(seed)
    fitted = st.ChannelScaler().fit(series)
    for c, values in enumerate(np.hstack(series)):
        seen = values[~np.isnan(values)]
        assert fitted.mean_[c] == pytest.approx(seen.mean() if len(seen) else 0)
        assert fitted.scale_[c] == pytest.approx(seen.std() if len(seen) > 1 else 1)
    assert_allclose(fitted.inverse_transform(fitted.transform(series)), padded(series), atol=1e-12)


@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1), (0, 1e-200), (0, 1e200)])
def test_any_units_give_the_same_output(offset, scale):
    X, transform = walks(9, 2, 7), st.ChannelScaler().fit_transform
    assert_allclose(transform(X * scale + offset), transform(X), atol=1e-6)


def test_a_constant_channel_becomes_zero():
    assert_array_equal(st.ChannelScaler().fit_transform(np.full((5, 7), 0.1)), 0)


def test_output_is_of_the_inputs_kind():
    X, transform = walks(3, 4), st.ChannelScaler().fit_transform
    assert transform(X).shape == (3, 4)
    assert transform(X[:, None]).shape == (3, 1, 4)
    frame = pd.DataFrame(X, index=list("abc"), columns=list("wxyz"))
    pd.testing.assert_frame_equal(transform(frame), frame * 0 + transform(X))
    panel = transform(st.as_panel(X, ids=list("abc"), times=[1, 2, 4, 8], channel_names=["dose"]))
    assert (list(panel.ids), panel.channel_names) == (list("abc"), ("dose",))
    assert_array_equal(panel.times[2], [1, 2, 4, 8])
