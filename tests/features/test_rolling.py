import numpy as np
import pytest
from numpy.testing import assert_array_equal

import shortts as st
from tests.inputs import messy, padded, walks
from tests.reference.rolling import rolling_features


@pytest.mark.parametrize("seed", range(12))
def test_equals_the_reference(seed):
    series = messy(seed, longest=14)
    found = st.RollingFeatures().fit_transform(series)
    assert_array_equal(found, [np.hstack(list(map(rolling_features, x))) for x in padded(series)])


def test_many_channels_keep_their_first_columns():
    X = walks(3, 4, 9)
    assert_array_equal(
        st.RollingFeatures(max_features=35).fit_transform(X), np.diff(X).reshape(3, -1)
    )
