"""What TS2Vec does without PyTorch: its kernel, its random draws and its options."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shortts as st
from shortts._runtime import memory as _memory
from shortts.features._ts2vec.views import centred, draw_batches, draw_views
from tests.inputs import messy, ragged, walks
from tests.reference import ts2vec as reference


def untrained(**options):
    return st.TS2Vec(**{"max_iter": 0, "random_state": 0, **options})


def expected(fitted, series):
    scaled = [(x - fitted.channel_mean_[:, None]) / fitted.channel_scale_[:, None] for x in series]
    return [reference.encode(x, fitted.weights_, fitted.layers_).max(axis=0) for x in scaled]


@pytest.mark.parametrize("seed", range(24))
def test_the_kernel_equals_the_reference(seed):
    rng = np.random.default_rng(seed)
    series = messy(seed, longest=400, gaps=False)
    for x in series:
        x[:, :-1][:, rng.random(x.shape[1] - 1) < 0.2] = np.nan
    sizes = {"n_features": rng.integers(1, 100), "n_hidden": rng.integers(1, 70)}
    fitted = untrained(**sizes, depth=seed % 8, random_state=seed).fit(series)
    assert_allclose(fitted.transform(series), expected(fitted, series), atol=2e-5)


@pytest.mark.parametrize("n_channels", [1, 400])
def test_the_default_network_equals_the_reference(n_channels):
    series = ragged([1100, 1, 24], n_channels)
    fitted = untrained().fit(series)
    assert_allclose(fitted.transform(series), expected(fitted, series), atol=2e-5)


def test_the_full_network_has_the_papers_shape():
    hidden, wide = 20 * (3 * 64 + 1) * 64, (3 * 64 + 1 + 3 * 320 + 1 + 64 + 1) * 320
    fitted = untrained().fit(walks(2, 1025))
    assert fitted.weights_.shape == (2 * 64 + hidden + wide,)
    assert_array_equal(fitted.layers_[1:-1, 4], np.repeat(2 ** np.arange(11), 2))


@pytest.mark.parametrize(("n_steps", "n_blocks"), [(1, 0), (2, 1), (8, 3), (9, 4), (200, 6)])
def test_only_taps_that_training_reaches_exist(n_steps, n_blocks):
    taps = untrained(max_train_length=64).fit(walks(2, n_steps)).layers_[1:-1, 1]
    assert taps.tolist() == [3] * 2 * n_blocks + [1] * 2 * (11 - n_blocks)


def test_bits_do_not_depend_on_neighbours():
    series = ragged([*range(1, 30), 300, 7, 7])
    series[10][:, 3] = np.nan
    fitted = untrained().fit(series)
    assert_array_equal(fitted.transform(series), [fitted.transform([x])[0] for x in series])


def test_a_gap_in_one_channel_does_not_hide_the_others():
    X = walks(3, 2, 12)
    fitted, filled = untrained().fit(X), X.copy()
    filled[0, 0], filled[1, 1, 5] = fitted.channel_mean_[0], (X[1, 1, 4] + X[1, 1, 6]) / 2
    X[0, 0] = X[1, 1, 5] = np.nan
    assert_allclose(fitted.transform(X), expected(fitted, filled), atol=2e-5)


def test_batches_are_whole_and_repeat_no_series_within_a_pass():
    batches = draw_batches(np.random.default_rng(0), np.arange(7), 3)
    passes = [np.concatenate([next(batches), next(batches)]) for _ in range(20)]
    assert {len(set(rows)) for rows in passes} == {6}
    assert set(np.concatenate(passes)) == set(range(7))


def test_short_series_are_centred_and_long_ones_give_any_stretch():
    rng, series = np.random.default_rng(0), [np.ones((1, 2)), np.arange(7.0)[None]]
    batches = np.array([centred(rng, series, 4)[..., 0].T for _ in range(50)])
    assert_array_equal(batches[:, 0], [[np.nan, 1, 1, np.nan]] * 50)
    assert_array_equal(np.unique(batches[:, 1], axis=0), np.arange(4) + np.arange(4)[:, None])


def test_two_views_share_their_steps_and_not_their_masks():
    rng, batch = np.random.default_rng(0), np.arange(6.0 * 8).reshape(6, 8, 1)
    pairs = [draw_views(rng, batch, 5) for _ in range(300)]
    first, second = (
        np.concatenate([view.values[view.shared] for view in views])
        for views in zip(*pairs, strict=True)
    )
    in_both = ~np.isnan(first + second)
    assert_array_equal(first[in_both], second[in_both])
    assert in_both.mean() == pytest.approx(0.25, abs=0.02)
    assert {len(view.dropout) for view, _ in pairs} == {2, 3, 4, 5, 6}
    dropout = np.concatenate([view.dropout for view, _ in pairs])
    assert ((dropout == 0).mean(), dropout.mean()) == pytest.approx((0.1, 1), abs=0.01)


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("n_features", 0),
        ("n_hidden", 2.5),
        ("depth", 31),
        ("max_iter", -1),
        ("batch_size", 0),
        ("learning_rate", np.nan),
        ("max_train_length", 1),
        ("verbose", "yes"),
    ],
)
def test_a_bad_option_is_named(option, value):
    with pytest.raises(ValueError, match=option):
        untrained(**{option: value}).fit(walks(4, 6))


def test_a_series_whose_encoding_cannot_fit_is_refused(monkeypatch):
    fitted = untrained().fit(ragged([5, 6]))
    monkeypatch.setattr(_memory, "memory_limit", lambda: 1e6)
    with pytest.raises(MemoryError, match="windows"):
        fitted.transform(ragged([1000]))


def test_training_without_torch_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ImportError, match=r"shortts\[ts2vec\]"):
        st.TS2Vec().fit(walks(4, 6))


def test_importing_and_transforming_load_no_torch():
    code = (
        "import sys, shortts; shortts.TS2Vec(max_iter=0).fit_transform([[1, 2], [4, 3]]);"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
