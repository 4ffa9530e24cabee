import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shortts as st
from tests.inputs import walks
from tests.reference.hydra import sparse_scale


@pytest.mark.parametrize("seed", range(6))
def test_kernel_equals_reference(seed):
    train, test = (walks(n, 1 + 7 * seed, seed=seed + n) for n in (2 + 9 * seed, 5))
    assert_allclose(st.SparseScaler().fit(train).transform(test), sparse_scale(train, test))


def test_constant_columns_and_one_row_give_zeros():
    for X in (np.float32([[0, 7.3]] * 9), [[0, 7.3]]):
        assert_array_equal(st.SparseScaler().fit_transform(X), 0)


@pytest.mark.peer
def test_equals_aeon():
    torch = pytest.importorskip("torch")
    aeon = pytest.importorskip("aeon.classification.convolution_based._hydra")
    counts = st.Hydra(random_state=0).fit_transform(walks(30, 20))
    expected = aeon._SparseScaler().fit_transform(torch.tensor(counts))
    assert_allclose(st.SparseScaler().fit_transform(counts), expected, atol=1e-4)
