import numpy as np
import pytest
from numpy.testing import assert_array_equal

import shortts as st
from tests.inputs import messy, padded, walks

nan = np.nan


@pytest.mark.parametrize("align", ["left", "right"])
@pytest.mark.parametrize("seed", range(18))
def test_is_lossless(align, seed):
    series = messy(seed)
    for X in (series, padded(series), padded(series, width=95)):
        for length in (None, 95):
            fitted = st.RawVectorizer(align=align, length=length).fit(X)
            recovered = fitted.inverse_transform(fitted.transform(X))
            assert_array_equal(recovered, padded(series) if X is series else X)


def test_channels_lie_side_by_side():
    X = st.as_panel([[[1, 2], [10, 20]], [[3], [nan]]], channel_names=["bili", "dose [mg]"])
    fitted = st.RawVectorizer().fit(X)
    assert_array_equal(fitted.transform(X), [[1, 2, 10, 20, 2], [3, nan, nan, nan, 1]])
    names = ["bili__t0", "bili__t1", "dose_mg__t0", "dose_mg__t1", "length"]
    assert fitted.get_feature_names_out().tolist() == names


def test_equal_lengths_need_no_length_column():
    X = walks(4, 6)
    fitted = st.RawVectorizer().fit(X)
    assert_array_equal(fitted.transform(X), X)
    assert not np.shares_memory(fitted.transform(X), X)
    assert_array_equal(fitted.inverse_transform(X), X)


@pytest.mark.parametrize(
    ("align", "row", "recovered"),
    [("left", [1, 2, 4], [1, 2]), ("right", [3, 4, 4], [nan, nan, 3, 4])],
)
def test_a_longer_series_keeps_the_steps_with_columns(align, row, recovered):
    fitted = st.RawVectorizer(align=align).fit([[1], [1, 2]])
    assert_array_equal(fitted.transform([[1, 2, 3, 4]]), [row])
    assert_array_equal(fitted.inverse_transform([row])[0], [recovered])


def test_inverse_refuses_another_width():
    with pytest.raises(ValueError, match="makes 6 columns, but X has 5"):
        st.RawVectorizer().fit(walks(4, 6)).inverse_transform(walks(4, 5))
