import tracemalloc
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline

import shortts as st
from shortts._base import sampling
from shortts.models import _batched
from shortts.tabular import _ridge
from tests.inputs import bumps, walks


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr(_batched, "MAX_TABLE_BYTES", 1000)
    monkeypatch.setattr(_batched, "_FEW_ROWS", 100)


def steps(model, n_features=168):
    return [("features", st.MiniRocket(n_features=n_features, random_state=0)), ("model", model)]


@pytest.mark.parametrize("n_series", [150, 30_000])
@pytest.mark.parametrize("kind", [st.LOORidgeClassifier, st.LOORidgeRegressor])
def test_a_streamed_fit_equals_the_one_in_memory(kind, n_series, little_memory, monkeypatch):
    monkeypatch.setattr(_ridge, "_MAX_SCORED", n_series)
    X = walks(n_series, 12)
    y = (X[:, 3] > X[:, 7]) * 1
    streamed, whole = (p(steps(kind())).fit(X, y) for p in (st.BatchedPipeline, Pipeline))
    assert streamed[-1].alpha_ == whole[-1].alpha_
    assert_allclose(streamed[-1].coef_, whole[-1].coef_, atol=1e-7)
    assert_allclose(streamed[-1].loo_predictions_, whole[-1].loo_predictions_, atol=1e-7)
    assert_allclose(streamed.predict(X), whole.predict(X), atol=1e-7)
    assert streamed.score(X, y) == pytest.approx(whole.score(X, y))


def test_the_table_never_exists_and_x_may_be_a_memory_map(tmp_path, little_memory):
    X, y = bumps(200_000, 10)
    np.save(tmp_path / "X.npy", X)
    X = np.load(tmp_path / "X.npy", mmap_mode="r")
    pipeline = st.BatchedPipeline(steps(st.LOORidgeClassifier(), 504))
    pipeline.fit(X[:1000], y[:1000])  # Compiling is not to be counted.
    tracemalloc.start()
    accuracy = pipeline.fit(X, y).score(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert accuracy > 0.99
    assert len(pipeline[-1].loo_predictions_) == len(pipeline[-1].loo_rows_) == 8192
    assert peak < 200_000 * 504 * 4 / 3


@pytest.mark.parametrize("model", [st.recommend(8), st.recommend(24), st.AutoClassifier()])
def test_the_default_models_stream_by_themselves(model, request):
    model = model.set_params(**{k: 0 for k in model.get_params() if k.endswith("random_state")})
    X, y = bumps(300, 12)
    X = [x[:, : 9 + (row == 217) * 3] for row, x in enumerate(X)]
    expected = model.fit(X, y).predict_proba(X)
    request.getfixturevalue("little_memory")
    assert_allclose(model.fit(X, y).predict_proba(X), expected, atol=1e-6)


def test_any_model_predicts_in_batches():
    X, y = bumps(3000)
    pipeline = st.BatchedPipeline(steps(LogisticRegression(), 4200)).fit(X[:50], y[:50])
    sizes, transform = [], pipeline[0].transform
    pipeline[0].transform = lambda X: sizes.append(len(X)) or transform(X)
    assert_array_equal(pipeline.predict(X), pipeline[1].predict(transform(X)))
    assert sum(sizes) == 3000 > 2 * max(sizes)


def test_an_error_in_a_later_batch_names_the_right_series():
    X, y = bumps(3000)
    pipeline = st.BatchedPipeline(steps(LogisticRegression(), 4200)).fit(X[:50], y[:50])
    X[2500, 0, 3] = np.inf
    with pytest.raises(ValueError, match="Series 2500 contains infinity"):
        pipeline.predict(X)
    with pytest.raises(ValueError, match=r"shape \(3000, 1, 5\)"):
        pipeline.predict(X[:2500, :, :5].repeat(2, axis=0)[:3000])


def test_progress_is_shown_on_request(little_memory, capsys):
    st.BatchedPipeline(steps(st.LOORidgeClassifier()), verbose=True).fit(*bumps(300))
    assert "series" in capsys.readouterr().err


def test_several_outputs_stay_apart():
    X, y = bumps(1200)
    trees = ExtraTreesClassifier(2, random_state=0)
    pipeline = st.BatchedPipeline(steps(trees, 4200)).fit(X[:20], np.c_[y, 1 - y][:20])
    assert_array_equal(pipeline.predict_proba(X), trees.predict_proba(pipeline[0].transform(X)))


@pytest.mark.parametrize("kind", [list, pd.Series, lambda X: pd.DataFrame(map(pd.Series, X))])
def test_a_sampled_fit_sees_the_longest_series(kind, little_memory, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE_ROWS", 10)
    X = kind([x[: 6 if row == 77 else 4] for row, x in enumerate(walks(300, 6))])
    parts = [("raw", st.RawVectorizer()), ("scale", st.TableScaler())]
    pipeline = st.BatchedPipeline([*parts, ("model", st.LOORidgeClassifier())])
    pipeline.set_output(transform="pandas").fit(X, np.arange(300) % 2).predict(X)
    assert pipeline[-1].feature_names_in_[-2:].tolist() == ["ch0__t5", "length"]


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize("name", ["sample_weight", "model__sample_weight"])
def test_sample_weights_reach_the_model(name, streams, request):
    if streams:
        request.getfixturevalue("little_memory")
    X, y = bumps(120, 8)
    weights = {name: np.repeat([1, 20], 120)}
    pipeline = st.recommend(8, random_state=0)
    with patch.object(_batched, "LazyTable", wraps=_batched.LazyTable) as lazy_table:
        pipeline.fit(np.vstack([X, X]), np.r_[1 - y, y], **weights)
    assert lazy_table.called == streams
    assert pipeline.score(*bumps(60, 8, seed=1)) > 0.9


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_threads_predict_whole_batches_as_one_thread_does(output, monkeypatch):
    monkeypatch.setattr(_batched, "_MOST_PREDICTED", 16)
    X, y = bumps(65, 6)
    with config_context(transform_output=output):
        one, two = (st.recommend(6, random_state=0, n_jobs=n).fit(X, y) for n in (1, 2))
        assert_array_equal(two.predict_proba(X), one.predict_proba(X))
