import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge

import shortts as st
from shortts.models import _batched, _survival
from shortts.models._survival import CoxnetCV

pytest.importorskip("sksurv")
from sksurv.ensemble import RandomSurvivalForest
from sksurv.linear_model import CoxPHSurvivalAnalysis, IPCRidge
from sksurv.linear_model.coxph import BreslowEstimator
from sksurv.metrics import concordance_index_censored
from sksurv.util import Surv


def planted(n_rows=300, width=6, seed=0):
    """The hazard follows column 2, and many times are tied."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, width))
    time, limit = rng.exponential(np.exp(-1.5 * X[:, 2])), rng.exponential(2, n_rows)
    return X, Surv.from_arrays(time < limit, np.ceil(20 * np.minimum(time, limit)))


def concordance(y, risks):
    return concordance_index_censored(y["event"], y["time"], risks)[0]


def clinic(n_patients=300):
    labs, cohort = st.datasets.make_clinic(n_patients)
    roles = {"id": "patient", "time": "taken", "variable": "test", "values": "result"}
    about = {"cutoff": "review", "static": ["age", "sex"], "target": ("death", "days")}
    return st.from_long(labs, samples=cohort, **roles, **about)


@pytest.mark.parametrize("width", [3, 1000])
def test_it_ranks_nearly_as_well_as_the_truth(width):
    X, y = planted(600, width)
    model = CoxnetCV(random_state=0).fit(X[:200], y[:200])
    assert model.score(X[200:], y[200:]) > concordance(y[200:], X[200:, 2]) - 0.03
    assert model.coef_.argmax() == 2


def test_curves_are_breslows_and_calibrated():
    X, y = planted(2000)
    model = CoxnetCV(random_state=0).fit(X, y)
    risks, times = model.predict(X), [1, 7.5, 20]
    expected = BreslowEstimator().fit(risks, y["event"], y["time"]).get_survival_function(risks[:5])
    found = model.predict_survival_function(X, times=times)
    assert found[:5] == pytest.approx(np.array([curve(times) for curve in expected]))
    assert model.predict_survival_function(X[:1])[0]([0, *times]) == pytest.approx([1, *found[0]])
    assert np.abs(found[:, 2] - np.exp(-np.exp(1.5 * X[:, 2]))).mean() < 0.06
    whole = model.predict_survival_function(X[:5], return_array=True)
    assert whole.shape == (5, len(model.unique_times_))
    assert (np.diff(whole) <= 0).all()


def test_units_gaps_and_wild_values():
    X, y = planted()
    X[::7, 2], X[:, 0], X[:, 1] = np.nan, np.nan, 5
    expected = CoxnetCV(random_state=0).fit(X, y).predict(X)
    other = 1e9 * X + 1e10
    assert CoxnetCV(random_state=0).fit(other, y).predict(other) == pytest.approx(
        expected, abs=1e-5
    )
    X[1, 2] = 1e36
    model = CoxnetCV(random_state=0).fit(X, y)
    assert np.corrcoef(model.predict(X)[2:], expected[2:])[0, 1] > 0.98
    assert np.isfinite(model.predict_survival_function(X, times=[0, 9])).all()


@pytest.mark.parametrize("seed", range(30))
def test_few_rows_few_events_and_columns_that_separate_them(seed):
    rng = np.random.default_rng(seed)
    n_rows = rng.integers(2, 25)
    time = rng.integers(rng.choice([1, 4, 100]), size=n_rows)
    event = np.arange(n_rows) < rng.choice([1, 2, 3, n_rows])
    X = np.column_stack([time * (seed % 2), event * (seed % 3), np.full(n_rows, np.nan)])
    groups = rng.integers(3, size=n_rows) if seed % 5 == 0 else None
    model = CoxnetCV(random_state=0).fit(X, Surv.from_arrays(event, time), groups=groups)
    curves = model.predict_survival_function(X, return_array=True)
    assert np.isfinite(model.predict(X)).all()
    assert ((curves >= 0) & (curves <= 1)).all()


def test_the_penalty_is_chosen_with_each_id_on_one_side():
    X, y = planted(60, 30)
    ids, y = np.arange(60).repeat(5), np.random.default_rng(0).permutation(y)
    pipeline = st.recommend(30, task="survival", random_state=0)
    pipeline.set_params(representation=st.RawVectorizer())
    apart = pipeline.fit(X[ids], y[ids])[-1].alpha_
    assert pipeline.fit(st.Panel(X[ids], ids=ids), y[ids])[-1].alpha_ > 5 * apart


def test_a_large_table_keeps_its_strongest_columns(monkeypatch):
    monkeypatch.setattr(_batched, "MAX_TABLE_BYTES", 1000)
    monkeypatch.setattr(_survival, "_MAX_VALUES", 5000)
    monkeypatch.setattr(_survival, "_FEWEST_COLUMNS", 5)
    X, y = planted(1200, 50)
    pipeline = st.recommend(50, task="survival", random_state=0)
    pipeline.set_params(representation=st.RawVectorizer()).fit(X, y)
    assert np.count_nonzero(pipeline[-1].coef_) <= 5
    assert pipeline.score(X, y) > concordance(y, X[:, 2]) - 0.01


def test_records_from_the_tables_to_a_pickle():
    X, y = clinic()
    model = st.recommend(X, task="survival", random_state=0).fit(X[:200], y[:200])
    assert model.score(X[200:], y[200:]) == concordance(y[200:], model.predict(X[200:])) > 0.72
    found = pickle.loads(pickle.dumps(model)).predict_survival_function(X[:3], times=[365, 730])
    assert found == pytest.approx(model.predict_survival_function(X, times=[365, 730])[:3])
    assert not hasattr(st.recommend(X), "predict_survival_function")
    assert st.diagnose(X, model, y=y).findings == ()


def test_a_model_of_ones_own():
    X, y = clinic(100)
    for model in (RandomSurvivalForest(5, random_state=0), CoxPHSurvivalAnalysis(alpha=100)):
        pipeline = st.recommend(X, task="survival", model=model).fit(X, y)
        assert pipeline.score(X, y) > 0.7
        assert pipeline.predict_survival_function(X[:2]).shape == (2,)
    for model in (Ridge(), LogisticRegression()):
        with pytest.raises(ValueError, match="cannot model times to an event"):
            st.recommend(X, task="survival", model=model)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda y: y["time"], "must be a structured array"),
        (lambda y: np.column_stack([y["event"], y["time"]]), "as a tuple"),
        (lambda y: None, "must be a structured array"),
        (lambda y: y[["time", "event"]], "the event, as True or False, and then the time"),
        (lambda y: y[:-1], "inconsistent numbers"),
        (lambda y: Surv.from_arrays(y["event"], y["time"] - 2), "from 0 up, but row"),
        (lambda y: Surv.from_arrays(y["time"] < 0, y["time"]), "None of 50 samples has an event"),
    ],
)
def test_bad_targets(change, message):
    X, y = planted(50)
    with pytest.raises(ValueError, match=message):
        st.recommend(6, task="survival").fit(X, change(y))


def test_other_models_refuse_times_to_an_event():
    X, y = planted(50)
    models = [st.AutoClassifier(), st.AutoRegressor(), st.LOORidgeRegressor(), st.recommend(6)]
    for model in (*models, st.recommend(6, model=LogisticRegression())):
        with pytest.raises(ValueError, match=r'times to an event.*task="survival"'):
            model.fit(X, y)


def test_frames_and_the_public_name():
    X, y = planted(50)
    model = st.recommend(6, task="survival").fit(pd.DataFrame(X), y)
    assert b"shortts.CoxnetCV" in pickle.dumps(model)
    with pytest.raises(ValueError, match="also a column of X"):
        model.fit(pd.DataFrame(np.column_stack([X, y["time"]])), y)


def test_bad_requests():
    X, y = planted(50)
    with pytest.raises(NotFittedError):
        CoxnetCV().predict_survival_function(X, times=1)
    with pytest.raises(ValueError, match="l1_ratio must be"):
        CoxnetCV(l1_ratio=0).fit(X, y)
    model = CoxnetCV().fit(pd.DataFrame(X), y)
    for times in (-1, 1e9, [np.nan], "30D", np.timedelta64(1, "D")):
        with pytest.raises(
            ValueError, match=f"times must be numbers from 0 to {y['time'].max():g}"
        ):
            model.predict_survival_function(X, times=times)


def test_compare_sees_the_task():
    X, y = planted(120)
    y = y.astype([("died", bool), ("days", float)])
    candidates = {
        "cox": CoxnetCV(),
        "time": IPCRidge(),
        "wrong": Ridge(),
        "raw": st.RawVectorizer(),
    }
    result = st.compare(X, y, candidates, random_state=0)
    assert (result.task, result.scoring, result.classes) == ("survival", "concordance_index", None)
    assert result["baseline"].score == 0.5
    assert min(result[name].score for name in ("cox", "time", "raw")) > 0.7
    assert concordance(result.y, result.predictions["cox"]) > 0.7
    assert "y holds times to an event" in result["wrong"].error
    assert "survival model" in st.compare(X, y["days"] / 7, [CoxnetCV()])["CoxnetCV"].error
    for change, message in [
        ({"task": "regression"}, "regression cannot use"),
        ({"scoring": "r2"}, 'must be "concordance_index"'),
        ({"y": y["days"], "task": "survival"}, "structured array"),
    ]:
        with pytest.raises(ValueError, match=message):
            st.compare(**{"X": X, "y": y, **change})


def test_compare_with_fewer_events_than_folds():
    X, y = planted(40)
    y["event"] = np.arange(40) < 3
    assert [row.error for row in st.compare(X, y, [CoxnetCV()], random_state=0)] == [None, None]


def test_importance_finds_the_step():
    X, y = planted()
    model = st.recommend(6, task="survival", random_state=0).fit(X[:200], y[:200])
    found = st.importance(model, X[200:], y[200:], n_repeats=1, random_state=0)
    assert (found.scoring, found.score) == ("concordance_index", model.score(X[200:], y[200:]))
    assert found.by_step.argmax() == 2
    with pytest.raises(ValueError, match="y holds no times to an event"):
        st.importance(model, X, y["time"])
    with pytest.raises(ValueError, match="model for regression, but y holds times"):
        st.importance(Ridge().fit(X, y["time"]), X, y)


def test_weights_are_refused_with_the_cause():
    X, y = planted(60)
    pipeline = st.recommend(X, task="survival", random_state=0)
    with pytest.raises(ValueError, match=r"CoxnetCV\.fit takes no sample_weight\. Leave"):
        pipeline.fit(X, y, sample_weight=np.ones(60))
    with pytest.raises(ValueError, match=r"CoxnetCV\.score takes no sample_weight\. Leave"):
        pipeline.fit(X, y).score(X, y, sample_weight=np.ones(60))
