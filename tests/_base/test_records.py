"""What every estimator does with cutoffs, covariates, categories and ids that recur."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GroupKFold, KFold, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline

import shortts as st
from tests.catalogue import TABLE_MAKERS, TRANSFORMERS, gru, make, over, with_gru
from tests.records import records, roles_of

MODELS = {
    "recommend": lambda X: st.recommend(X, random_state=0),
    "recommend(8)": lambda X: st.recommend(8, random_state=0),
    "Auto": lambda X: st.AutoClassifier(random_state=0),
    "AutoRegressor": lambda X: st.AutoRegressor(random_state=0),
    "windowed": lambda X: st.WindowedClassifier(LogisticRegression(max_iter=5000), 3),
    "windowed series": lambda X: st.WindowedRegressor(make_pipeline(st.Quant(), Ridge()), 3),
} | with_gru(lambda X: gru())
EVERY = MODELS | {kind.__name__: lambda X, kind=kind: make(kind) for kind in TRANSFORMERS}


def outputs(model, X):
    method = next(m for m in ("predict_proba", "predict", "transform") if hasattr(model, m))
    found = getattr(model, method)(X)
    if getattr(found, "categories", None):  # Each Panel numbers its own levels.
        return [
            one.to_long().drop(columns="id").map(str) for one in (found[[i]] for i in range(len(X)))
        ]
    return list(found)


def with_another_future(events, samples, rng):
    """What follows each id's last cutoff is changed, partly deleted, and added to."""
    last = events.id.map(samples.groupby("id").cutoff.max())
    past, future = events[events.time <= last], events[events.time > last]
    added = samples.groupby("id").cutoff.max().reset_index(name="time")
    added["time"] += pd.Timedelta("1s") if events.time.dtype.kind == "M" else 1
    future = pd.concat([future.sample(frac=0.5, random_state=rng), added])
    changes = {"test": "new", "value": 1e9, "x": -1e9, "z": 0.5, "kind": "new"}
    return pd.concat([future.assign(**{k: v for k, v in changes.items() if k in events}), past])


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.parametrize("seed", range(3))
def test_the_future_changes_no_bit_and_one_id_is_served_as_in_the_batch(name, seed):
    events, samples = records(seed, dates=seed == 1, tall=seed == 1)
    options = [{}, {"lookback": "30D"}, {"grid": 5, "aggregate": "mean"}][seed]
    options |= {"samples": samples, "target": "y", **roles_of(events)}
    X, y = st.from_long(events, **options)
    model = EVERY[name](X).fit(X, y)
    expected = outputs(model, X)

    other, _ = st.from_long(
        with_another_future(events, samples, np.random.default_rng(seed)), **options
    )
    for found, wanted in zip(outputs(EVERY[name](X).fit(other, y), other), expected, strict=True):
        assert_array_equal(found, wanted)
    for row in (0, int(X.lengths.argmin()), int(X.lengths.argmax())):
        one = samples[row : row + 1]
        own = with_another_future(events[events.id == one.id.item()], one, np.random.default_rng(0))
        (found,) = outputs(model, st.from_long(own, samples=one, like=model))
        (assert_allclose if name in MODELS else assert_array_equal)(found, expected[row])


def only_covariates_tell(n_ids=150):
    events, samples = records(0, n_ids, cutoffs_each=1)
    samples["y"] = (samples.sex == "f") & (samples.age.fillna(50) > 40)
    return st.from_long(events, samples=samples, target="y", **roles_of(events))


@over(TABLE_MAKERS)
def test_no_representation_loses_a_covariate(kind):
    X, y = only_covariates_tell()
    features = make_pipeline(st.ChannelScaler(), make(kind)).fit(X)
    assert {"age", "sex=f"} <= set(features.get_feature_names_out())
    table = features.transform(X)[:, -4:]
    model = st.BlendClassifier(random_state=0).fit(table[:100], y[:100])
    assert model.score(table[100:], y[100:]) > 0.9


@pytest.mark.parametrize("name", ["recommend", "recommend(8)", "Auto", "windowed", *with_gru(0)])
def test_models_use_covariates_also_from_a_frame_and_miss_them(name):
    X, y = only_covariates_tell()
    for given in (X, X.to_frame()):
        model = MODELS[name](given).fit(given[:100], y[:100])
        assert model.score(given[100:], y[100:]) > 0.8
    with pytest.raises(ValueError, match="covariate 'age', which X lacks"):
        model.predict(given.drop(columns="age"))


def test_a_union_has_each_covariate_once_and_channels_can_be_routed():
    X, _ = only_covariates_tell(20)
    names = st.recommend(24)[0].fit(X).get_feature_names_out().tolist()
    assert (names.count("age"), len(set(names))) == (1, len(names))
    picked = st.SelectChannels(["kind", "sex"]).fit_transform(X)
    assert (list(picked.categories), list(picked.static)) == (["kind"], ["sex"])
    assert_array_equal(picked.cutoffs, X.cutoffs)
    with pytest.raises(ValueError, match="names must list at least one of the channels"):
        st.SelectChannels(["weight"]).fit(X)


def test_codes_are_never_interpolated():
    table = pd.DataFrame({"id": 0, "t": range(4), "kind": ["a", None, "c", "b"]})
    smoothed = st.EMA(alpha=0).fit_transform(st.from_long(table, id="id", time="t"))
    assert smoothed[0][smoothed.channel_names.index("kind=b")].tolist() == [0, 0, 0, 1]


def at_every_visit(n_ids, seed):
    """Each id has a level of its own, which gives it away, and a random label."""
    rng, ids = np.random.default_rng(seed), np.arange(n_ids).repeat(10)
    visits = pd.DataFrame(
        {"id": ids, "t": rng.random(len(ids)), "y": rng.permutation(n_ids)[ids] % 2}
    )
    visits[["a", "b", "c"]] = rng.normal(size=(n_ids, 3))[ids] + 0.01 * rng.normal(
        size=(len(ids), 3)
    )
    return st.from_long(visits, id="id", time="t", samples=visits, cutoff="t", target="y")


@pytest.mark.parametrize(
    "make_model",
    [
        MODELS["recommend"],
        MODELS["Auto"],
        *with_gru(lambda X: gru()).values(),
        lambda X: Pipeline(st.recommend(X, random_state=0).steps),
        lambda X: make_pipeline(make(st.MiniRocket), st.TableScaler(), st.LOORidgeClassifier()),
        lambda X: make_pipeline(make(st.MiniRocket), st.LOORidgeClassifier()).set_output(
            transform="pandas"
        ),
    ],
)
def test_labels_that_are_fixed_for_each_id_give_no_confidence_on_new_ids(make_model):
    X, y = at_every_visit(60, 0)
    found = make_model(X).fit(X, y).predict_proba(at_every_visit(60, 1)[0])
    assert found.max(axis=1).mean() < 0.62


def test_compare_keeps_each_id_on_one_side():
    X, y = at_every_visit(80, 0)
    result = st.compare(X, y, cv=3, refit=False, random_state=0)
    assert max(row.score for row in result) < 0.62
    assert not any(row.error for row in result)
    options = {"candidates": [st.SummaryStats()], "refit": False}
    with pytest.raises(ValueError, match=r"cv puts id \d+ on both sides"):
        st.compare(X, y, cv=KFold(3, shuffle=True), **options)
    for cv in (GroupKFold(2), X.chronological_split(2)):
        assert not any(row.error for row in st.compare(X, y, cv=cv, **options))


@pytest.mark.parametrize("gap", [None, "7D"])
def test_a_split_by_date_trains_on_labels_that_were_known(gap):
    events, samples = records(0, 40, dates=True)
    X, y = st.from_long(events, samples=samples, target="y", **roles_of(events))
    cv, tested = X.chronological_split(3, gap=gap), []
    for train, test in cv.split(X):
        wait = X.cutoffs[test].min() - X.cutoffs[train].max()
        assert np.timedelta64(7 if gap else 1, "D") <= wait <= np.timedelta64(10, "D")
        tested += test.tolist()
    assert len(set(tested)) == len(tested) > len(X) / 2
    assert len(cross_val_score(st.recommend(X), X, y, cv=cv)) == 3
    with pytest.raises(ValueError, match="distinct cutoffs"):
        X[:2].chronological_split(3)


def test_importance_diagnose_and_plots_take_records():
    events, samples = records(0, 300, dates=True, cutoffs_each=1)
    samples["y"] = (samples.id % 3 == 2) ^ (samples.sex == "f")
    X, y = st.from_long(events, samples=samples, target="y", **roles_of(events))
    model = st.recommend(X, random_state=0).fit(X[:200], y[:200])
    found = st.importance(model, X[200:], y[200:], n_repeats=2, cells=False, random_state=0)
    assert (found.by_channel.argmax(), found.covariate_names[found.by_covariate.argmax()]) == (
        0,
        "sex",
    )
    assert "time before" in repr(found)
    diagnosis = st.diagnose(X, model)
    assert (diagnosis.regime.name, diagnosis.findings) == ("records", ())
    figure = pytest.importorskip("matplotlib.figure").Figure()
    assert (
        st.plot.importance(found, ax=figure.add_subplot()).get_xlabel() == "time before the cutoff"
    )
    labels = st.plot.series(X, y, channel="kind", ax=figure.add_subplot()).get_yticklabels()
    assert [label.get_text() for label in labels] == ["a", "b", "c"]
