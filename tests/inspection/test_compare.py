import pickle

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import f1_score, make_scorer, recall_score
from sklearn.model_selection import (
    KFold,
    RepeatedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_predict,
    cross_val_score,
    cross_validate,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import shortts as st
from shortts.inspection import _jobs
from shortts.inspection._compare import is_within_noise


def signal(n_series=60):
    y = np.arange(n_series) % 2
    X = np.random.default_rng(0).normal(size=(n_series, 6))
    X[:, 2] += 4 * y
    return X, y


def ridge(transformer=None):
    return make_pipeline(transformer or st.RawVectorizer(), st.LOORidgeClassifier())


def scores(result):
    return {row.name: row.fold_scores for row in result}


def test_defaults_are_the_regimes_own_and_the_best_comes_fitted():
    X, y = signal()
    result = st.compare(X, y, cv=2, random_state=0)
    expected = {"baseline", "recommend(6)", "RawVectorizer", *st.regime(6).alternatives}
    assert {row.name for row in result} == expected
    assert [row.error for row in result] == [None] * len(expected)
    assert [row.score for row in result] == sorted((row.score for row in result), reverse=True)
    assert result["baseline"].score == 0.5
    assert result.best_pipeline.score(X, y) > 0.9
    assert not hasattr(result.pipelines[result.best_name][-1], "classes_")


def test_scores_are_scikit_learns():
    X, y = signal()
    cv, model = KFold(4), LogisticRegression()
    row = st.compare(X, y, [model], cv=cv, scoring="neg_log_loss")["LogisticRegression"]
    expected = cross_val_score(model, X, y, cv=cv, scoring="neg_log_loss")
    assert row.fold_scores == pytest.approx(expected)
    assert (row.score, row.std) == pytest.approx((expected.mean(), expected.std(ddof=1)))
    assert not hasattr(model, "coef_")


@pytest.mark.parametrize(
    "scoring",
    [
        ["neg_brier_score", "accuracy", "roc_auc"],
        {"<F>": make_scorer(f1_score), "loss": "neg_log_loss"},
        lambda model, X, y: {"right": model.score(X, y), "size": len(model)},
    ],
)
def test_several_scores_are_scikit_learns_and_the_first_ranks(scoring):
    (X, y), model = signal(), make_pipeline(LogisticRegression())
    expected = cross_validate(model, X, y, cv=KFold(3), scoring=scoring)
    expected = {k.removeprefix("test_"): v.mean() for k, v in expected.items() if "test_" in k}
    result = st.compare(X, y, {"a": model}, cv=KFold(3), scoring=scoring)
    assert result["a"].scores == pytest.approx(expected)
    assert (result.scoring, result["a"].score) == pytest.approx(next(iter(expected.items())))
    assert result.to_pandas().loc["a", list(expected)].to_dict() == pytest.approx(expected)
    for name, value in expected.items():
        assert name in repr(result)
        assert f">{value:.3f}<" in result._repr_html_()
    assert "<F>" not in result._repr_html_()


def test_scores_without_names_stay_apart():
    scoring = [make_scorer(f1_score), make_scorer(recall_score)]
    assert list(st.compare(*signal(), [ridge()], scoring=scoring).rows[0].scores) == [
        "score",
        "score_2",
    ]


def test_the_default_scores():
    (X, y), cv = signal(), KFold(3)
    result = st.compare(X, y, {"a": LogisticRegression(), "b": RidgeClassifier()}, cv=cv)
    loss = cross_val_score(LogisticRegression(), X, y, cv=cv, scoring="neg_log_loss").mean()
    assert result["a"].scores == pytest.approx(
        {"accuracy": result["a"].score, "neg_log_loss": loss}
    )
    assert np.isnan(result["b"].scores["neg_log_loss"])
    assert "nan" not in repr(result)
    assert list(st.compare(X, y, [RidgeClassifier()]).rows[0].scores) == ["accuracy"]
    assert list(st.compare(X, X[:, 0], [Ridge()]).rows[0].scores) == [
        "r2",
        "neg_mean_absolute_error",
    ]


def test_only_the_first_score_can_fail_a_candidate():
    scoring, candidates = ["accuracy", "neg_log_loss"], {"a": RidgeClassifier()}
    result = st.compare(*signal(), candidates, scoring=scoring)
    assert result.best_name == "a"
    assert "a has no neg_log_loss. AttributeError" in repr(result)
    result = st.compare(*signal(), candidates, scoring=scoring[::-1])
    assert "predict_proba" in result["a"].error
    assert list(result.predictions) == ["baseline"]


def test_each_method_predicts_once_a_fold():
    calls = []

    class Counting(LogisticRegression):
        def predict(self, X):
            calls.append("predict")
            return super().predict(X)

        def predict_proba(self, X):
            calls.append("predict_proba")
            return super().predict_proba(X)

    scoring = ["accuracy", "f1", "neg_log_loss", "neg_brier_score", lambda m, X, y: m.score(X, y)]
    st.compare(*signal(), [Counting()], cv=3, scoring=scoring)
    assert calls == ["predict", "predict_proba"] * 3


def test_out_of_fold_predictions_are_scikit_learns():
    (X, y), cv = signal(), KFold(3, shuffle=True, random_state=0)
    y, models = np.array(["yes", "no"])[y], {"a": LogisticRegression(), "b": RidgeClassifier()}
    result = st.compare(X, y, models, cv=cv)
    expected = cross_val_predict(models["a"], X, y, cv=cv, method="predict_proba")
    assert result.predictions["a"] == pytest.approx(expected)
    assert list(result.predictions["b"]) == list(cross_val_predict(models["b"], X, y, cv=cv))
    assert (list(result.classes), list(result.y)) == (["no", "yes"], list(y))
    for y in (X[:, 0], X[:, :2]):
        result = st.compare(X, y, [Ridge()], cv=cv)
        assert result.predictions["Ridge"] == pytest.approx(cross_val_predict(Ridge(), X, y, cv=cv))
        assert result.classes is None


def test_rows_that_are_tested_never_or_twice_and_a_class_that_a_fold_lacks():
    X, y = signal()
    y[-1] = -1
    found = st.compare(X, y, {"a": LogisticRegression()}, cv=TimeSeriesSplit(2)).predictions["a"]
    assert np.isnan(found[:20]).all()
    assert (found[20:, 0] == 0).all()
    assert found[20:].sum(axis=1) == pytest.approx(1)
    y, folds = X[:, 0], list(RepeatedKFold(n_splits=2, n_repeats=2, random_state=0).split(X))
    each = [cross_val_predict(Ridge(), X, y, cv=cv) for cv in (folds[:2], folds[2:])]
    found = st.compare(X, y, [Ridge()], cv=folds).predictions["Ridge"]
    assert found == pytest.approx(np.mean(each, axis=0))


def test_random_labels_score_at_chance():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 6)), rng.permutation(200) % 2
    assert all(abs(row.score - 0.5) < 0.11 for row in st.compare(X, y, cv=2, random_state=0))


def test_a_selection_by_label_stays_inside_the_fold():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 3000)), np.arange(100) % 2
    leaked = SelectKBest(k=20).fit_transform(X, y)
    assert cross_val_score(LogisticRegression(), leaked, y).mean() > 0.75
    selecting = make_pipeline(SelectKBest(k=20), LogisticRegression())
    assert abs(st.compare(X, y, {"kbest": selecting}, random_state=0)["kbest"].score - 0.5) < 0.15


def test_random_quantities_explain_nothing():
    rng = np.random.default_rng(0)
    result = st.compare(rng.normal(size=(120, 6)), rng.normal(size=120), cv=2, random_state=0)
    assert (result.task, result.scoring) == ("regression", "r2")
    assert all(row.score < 0.05 for row in result)


def test_random_labels_of_groups_score_at_chance():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(120), 3)
    X = rng.normal(size=(120, 6))[groups] + 0.01 * rng.normal(size=(360, 6))
    y = (rng.permutation(120) % 2)[groups]
    assert st.compare(X, y, [KNeighborsClassifier(1)], random_state=0).rows[0].score > 0.9
    result = st.compare(X, y, cv=2, groups=groups, random_state=0)
    assert all(abs(row.score - 0.5) < 0.14 for row in result)
    quantities = rng.normal(size=120)[groups]
    result = st.compare(X, quantities, [st.RawVectorizer()], cv=2, groups=groups, random_state=0)
    assert all(row.score < 0.05 for row in result)


def test_a_splitter_that_cuts_through_groups_is_refused():
    with pytest.raises(ValueError, match="group 0 on both sides"):
        st.compare(*signal(), cv=KFold(3), groups=np.arange(60) % 10)


def test_noise_is_judged_by_the_corrected_t_test():
    rng = np.random.default_rng(0)
    for gaps in np.abs(rng.normal(1, 0.7, size=(50, 5))):
        t = stats.ttest_1samp(gaps, 0).statistic / np.sqrt(1 + 5 * 0.25)
        assert is_within_noise(gaps, 0.25) == (2 * stats.t.sf(t, 4) >= 0.05)
    result = st.compare(*signal(), {"a": ridge(), "b": ridge()}, random_state=0)
    assert [(row.name, row.within_noise) for row in result] == [
        ("a", True),
        ("b", True),
        ("baseline", False),
    ]
    single = st.compare(*signal(), [ridge()], cv=ShuffleSplit(1, random_state=0))
    assert single["baseline"].within_noise is None
    assert "nan" not in repr(single)


def test_width_and_dead_columns():
    X, y = signal()
    X[:, 0], X[:30, 1] = 7, np.nan
    row = st.compare(X, y, {"raw": ridge()})["raw"]
    assert (row.width, row.nan_share, row.constant_share) == pytest.approx((6, 1 / 12, 1 / 6))
    assert row.seconds > 0


def test_a_failure_is_a_row():
    candidates = {"bad": st.Quant(depth=0), "wrong task": Ridge(), "good": ridge()}
    result = st.compare(*signal(), candidates)
    assert [row.name for row in result] == ["good", "baseline", "bad", "wrong task"]
    assert "depth must be an integer" in result["bad"].error
    assert 'task="regression"' in result["wrong task"].error
    assert "depth must be an integer" in repr(result)
    with pytest.raises(ValueError, match=r"Every candidate failed.*score is nan"):
        st.compare(*signal(), [ridge()], scoring=lambda model, X, y: np.nan)


def test_names_are_distinct_and_series_become_tables():
    candidates = [st.PAA(n_intervals=2), st.PAA(n_intervals=3), ridge(), ridge()]
    result = st.compare(*signal(), candidates, cv=2, refit=False)
    assert {row.name: row.width for row in result} == {
        "baseline": None,
        "PAA(n_intervals=2)": 2,
        "PAA(n_intervals=3)": 3,
        "RawVectorizer > LOORidgeClassifier": 6,
        "RawVectorizer > LOORidgeClassifier_2": 6,
    }
    assert not hasattr(result.best_pipeline[-1], "classes_")
    assert len(st.compare(*signal(), {"baseline": ridge()})) == 2


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, list, st.as_panel])
def test_every_container_scores_alike(kind):
    X, y = signal()
    expected = st.compare(X, y, {"a": ridge()}, random_state=0)
    result = st.compare(kind(X), pd.Series(y).map(str), {"a": ridge()}, random_state=0)
    assert scores(result) == scores(expected)
    assert result["a"].width == 6


def test_folds_may_be_masks_or_lists():
    (X, y), is_early = signal(), np.arange(60) < 30
    folds = [(is_early, ~is_early), (list(range(30)), list(range(30, 60)))]
    first, second = st.compare(list(X), y, {"a": ridge()}, cv=folds)["a"].fold_scores
    assert first == second > 0.9


def test_few_ragged_series_and_a_class_of_one():
    X = [np.arange(1 + i % 5) * (i % 2) for i in range(9)]
    result = st.compare(X, [*"abababab", "c"], [ridge()], random_state=0)
    assert [(row.error, len(row.fold_scores)) for row in result] == [(None, 4)] * 2


def test_a_seed_fixes_folds_and_candidates():
    guess = [DummyClassifier(strategy="uniform"), LogisticRegression()]
    first, second, other = (st.compare(*signal(), guess, random_state=s) for s in (1, 1, 2))
    assert scores(first) == scores(second) != scores(other)
    assert guess[0].random_state is None


@pytest.mark.parametrize("backend", ["threading", "loky", "multiprocessing"])
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_back_ends_agree(backend):
    expected = st.compare(*signal(), [LogisticRegression()], random_state=0)
    with joblib.parallel_config(backend):
        result = st.compare(*signal(), [LogisticRegression()], random_state=0, n_jobs=2)
    assert scores(result) == scores(expected)


def test_dask_agrees():
    distributed = pytest.importorskip("distributed")
    X, y = signal()
    X, candidates = st.as_panel(X), [st.RawVectorizer(), st.Quant(depth=0)]
    expected = st.compare(X, y, candidates, cv=2, random_state=0)
    options = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(host="127.0.0.1", **options) as cluster,
        distributed.Client(cluster),
        joblib.parallel_config("dask"),
    ):
        result = st.compare(X, y, candidates, cv=2, random_state=0)
    assert scores(result) == scores(expected)


def test_progress_shows_on_long_runs_only(capsys, monkeypatch):
    monkeypatch.setattr(_jobs, "_QUIET_SECONDS", 1000)
    st.compare(*signal(), [ridge()])
    monkeypatch.setattr(_jobs, "_QUIET_SECONDS", 0)
    st.compare(*signal(), [ridge()], progress=False)
    assert capsys.readouterr().err == ""
    st.compare(*signal(), [ridge()])
    assert "compare:" in capsys.readouterr().err


def test_users_text_stays_text():
    def fail(X):
        raise ValueError("<i>no</i>")

    candidates = {"<b>a\nb</b>": ridge(), "c": ridge(FunctionTransformer(fail))}
    result = st.compare(*signal(), candidates)
    page = result._repr_html_()
    assert "&lt;b&gt;a b&lt;/b&gt;" in page
    assert "&lt;i&gt;no" in page
    assert "<b>" not in page
    assert "<b>a b</b>  " in repr(result)


def test_result_pickles_and_converts():
    result = pickle.loads(pickle.dumps(st.compare(*signal(), {"a": ridge()})))
    assert result.to_pandas()["score"].to_dict() == {"a": result["a"].score, "baseline": 0.5}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": [0, 1]}, "one label for each of the 60"),
        ({"y": None}, "one label for each of the 60"),
        ({"y": np.zeros(60)}, "nothing to predict"),
        ({"y": [np.nan, *range(59)]}, "missing label, in row 0"),
        ({"y": ["a", None] * 30}, "missing label, in row 1"),
        ({"y": [np.inf, *range(59)]}, "infinity"),
        ({"y": ["a", "b"] * 30, "task": "regression"}, "must hold numbers"),
        ({"y": np.arange(60) / 7, "task": "classification"}, "whole numbers"),
        ({"candidates": []}, "candidates is empty"),
        ({"candidates": [st.Quant]}, "with its parentheses"),
        ({"cv": 1}, "cv must be"),
        ({"cv": 31}, "allow 30"),
        ({"cv": []}, "no folds"),
        ({"groups": [1, 2]}, "groups must hold"),
        ({"groups": np.zeros(60)}, "needs more data"),
        ({"scoring": ["accuracy", 1]}, "scoring must be"),
        ({"scoring": "acuracy"}, "not a valid scoring"),
        ({"task": "ranking"}, "task must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
    ],
)
def test_bad_input(change, message):
    X, y = signal()
    with pytest.raises(ValueError, match=message):
        st.compare(**{"X": X, "y": y, **change})
