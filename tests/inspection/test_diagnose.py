import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import zscore
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, Normalizer, StandardScaler, minmax_scale

import shortts as st

NAN = np.nan


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape)


def kinds(*arguments, **options):
    return [finding.kind for finding in st.diagnose(*arguments, **options).findings]


class TS2Vec(TransformerMixin, BaseEstimator):
    """Has the name and the fitted units of the encoder, without the need for torch."""

    def fit(self, X, y=None):
        scaler = st.ChannelScaler().fit(X)
        self.channel_mean_, self.channel_scale_ = scaler.mean_, scaler.scale_
        return self

    def transform(self, X):
        raise AssertionError("An embedding is too slow to run.")


class ChronosEmbedder(TransformerMixin, BaseEstimator):
    fit, transform = TS2Vec.fit, TS2Vec.transform


def test_the_facts():
    series = [
        [[1, NAN, 3], [5, 5, 5], [NAN] * 3],
        [[2, 2], [5, 5], [NAN] * 2],
        [[NAN], [NAN], [NAN]],
        [[7], [5], [NAN]],
    ]
    found = st.diagnose(st.Panel(series, channel_names=["<a>", "b", "c"]))
    assert found.lengths.tolist() == [3, 2, 0, 1]
    assert found.series_with_gaps.tolist() == [0, 1, 3]
    assert (found.flat_series.tolist(), found.empty_series.tolist()) == ([1], [2])
    assert_allclose(found.channel_mean, [3, 5, NAN])
    assert_allclose(found.channel_std, [np.std([1, 3, 2, 2, 7]), 0, NAN])
    assert_allclose(found.channel_gaps, [1 / 6, 0, 1])
    assert_allclose(found.channel_flat, [1 / 4, 2 / 4, 0])
    assert found.regime == st.regime(3)
    assert "4 series, 3 channels, 0 to 3 steps" in repr(found)
    assert "&lt;a&gt;" in found._repr_html_()


@pytest.mark.parametrize("load", ["load_pendigits", "load_japanese_vowels", "load_libras"])
def test_recommended_pipelines_on_real_data_are_sound(load):
    X = getattr(st.datasets, load)().data
    assert kinds(X, st.recommend(X.shape[2])) == []


@pytest.mark.parametrize("n_steps", [1, 2, 3, 8, 20, 60])
def test_sound_data_raise_no_alarm(n_steps):
    rng, shape = np.random.default_rng(0), (200, n_steps)
    counts, flags = rng.poisson(0.3, shape), rng.integers(2, size=shape)
    for X in (noise(*shape), counts, flags, np.ones(shape), noise(1, n_steps)):
        assert kinds(X) == []
    assert kinds(noise(*shape), st.recommend(n_steps)) == []


def test_dead_columns_are_seen_before_an_imputer_hides_them():
    def wide(X):
        return np.hstack([X, np.full((len(X), 30), NAN), np.ones((len(X), 15))])

    pipeline = make_pipeline(FunctionTransformer(wide), SimpleImputer(keep_empty_features=True))
    (finding,) = st.diagnose(noise(50, 5), pipeline).findings
    assert finding.kind == "dead columns"
    assert "50 columns, of which 30% are constant, and 60%" in finding.problem
    assert "dead columns" in kinds(noise(50, 2), st.Catch22())
    assert kinds(noise(50, 100), st.Catch22()) == []


@pytest.mark.parametrize("mode", ["constant", "edge"])
@pytest.mark.parametrize("side", [1, -1])
def test_padding(mode, side):
    series = [row[: 3 + i % 8] for i, row in enumerate(noise(80, 10))]
    X = np.array([np.pad(row, (0, 10 - len(row))[::side], mode) for row in series])
    assert kinds(X) == kinds(X, st.MiniRocket()) == ["padding"]
    assert kinds(series, st.MiniRocket()) == []


def test_padding_inside_the_pipeline():
    pad = FunctionTransformer(lambda X: np.pad(X, [(0, 0), (0, 4)]))
    assert kinds(noise(50, 5), make_pipeline(pad, st.MiniRocket())) == ["padding"]


def test_embeddings():
    short, long = noise(30, 20), noise(30, 300)
    assert kinds(short, make_pipeline(TS2Vec(), Ridge())) == ["embedding of short series"]
    assert kinds(long, TS2Vec()) == kinds(long, TS2Vec().fit(long)) == []
    assert kinds(long, TS2Vec().fit(50 * long)) == ["foreign embedding"]
    assert kinds(long, FrozenEstimator(TS2Vec().fit(long))) == ["foreign embedding"]
    assert kinds(long, make_union(st.Quant(), ChronosEmbedder())) == ["foreign embedding"]


def test_reduction_of_few_values():
    pipeline = make_pipeline(st.RawVectorizer(), StandardScaler(), PCA(2), Ridge())
    assert kinds(noise(50, 10), pipeline) == ["needless reduction"]
    assert kinds(noise(50, 10), GridSearchCV(pipeline, {})) == ["needless reduction"]
    assert kinds(noise(50, 100), pipeline) == []
    assert kinds(noise(50, 10), make_pipeline(st.MiniRocket(), PCA(2))) == []


def test_scaling_each_series():
    X = noise(50, 8)
    for scaled in (zscore(X, axis=1), zscore(X, axis=1, ddof=1), minmax_scale(X, axis=1)):
        assert kinds(scaled) == kinds(scaled, Normalizer()) == ["per-series scaling"]
    for step in (st.SAX(), Normalizer(), FunctionTransformer(zscore, kw_args={"axis": 1})):
        assert kinds(X, make_pipeline(step, st.RawVectorizer(), Ridge())) == ["per-series scaling"]
    for step in (st.ChannelScaler(), StandardScaler(), make_union(Normalizer(), st.Quant())):
        assert kinds(pd.DataFrame(X, columns=list("abcdefgh")), step) == []
    assert kinds(zscore(noise(50, 100), axis=1)) == kinds(noise(50, 100), Normalizer()) == []


def test_the_pipeline_is_left_alone_and_a_failing_step_is_told():
    X, y = noise(40, 8), np.arange(40) % 2
    pipeline = make_pipeline(st.RawVectorizer(), SelectKBest(k=2), Ridge())
    assert kinds(X, pipeline) == ["failed step"]
    assert kinds(X, pipeline, y=y) == []
    assert not hasattr(pipeline[0], "length_")
    assert kinds(X, pipeline.fit(X, y)) == []


def test_bad_input():
    with pytest.raises(ValueError, match="Labels go in as y="):
        st.diagnose(noise(4, 3), [0, 1, 0, 1])
    with pytest.raises(ValueError, match="no observed value"):
        st.diagnose(np.full((4, 3), NAN))


def test_steps_on_lists_and_windows_raise_no_alarm():
    series = [row[: 2 + i % 5] for i, row in enumerate(noise(40, 6))]
    reverse = FunctionTransformer(lambda X: [row[::-1] for row in X])
    assert kinds(series, make_pipeline(reverse, st.RawVectorizer(), Ridge())) == []
    windowed = st.WindowedRegressor(make_pipeline(StandardScaler(), Ridge()), 4)
    assert kinds(noise(40, 2, 12), windowed) == []
