import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.ensemble import IsolationForest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier, OutputCodeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import shortts as st
from shortts.inspection import _explain
from tests.records import records, roles_of

X = np.random.default_rng(0).normal(size=(60, 3, 4))
FLAT = X.reshape(60, -1)


class Formula:
    """A model that is no estimator, and has only `predict`."""

    def __init__(self, predict):
        self.predict = predict


def tangled(table):
    """A function in which all columns interact."""
    table = np.nan_to_num(np.reshape(table, (len(table), -1)), nan=0.3)
    return np.sin(np.tanh(table / 5) @ np.cos(np.arange(table.shape[1])))


TANGLED = Formula(tangled)


def raw(model):
    return make_pipeline(st.RawVectorizer(), model)


def by_definition(worth, groups):
    """Each player's mean gain over all orders that keep the players of a group together."""
    players, known, gains = [player for group in groups for player in group], {}, []
    for outer in itertools.permutations(groups):
        for inner in itertools.product(*map(itertools.permutations, outer)):
            order = list(itertools.chain(*inner))
            chain = [frozenset(order[:k]) for k in range(len(order) + 1)]
            known |= {members: worth(members) for members in chain if members not in known}
            steps = dict(zip(order, np.diff([known[members] for members in chain]), strict=True))
            gains.append([steps[player] for player in players])
    return np.mean(gains, axis=0)


def assert_adds_up(found, expected):
    assert_allclose(found.prediction, expected, atol=1e-12)
    assert_allclose(found.base_value + found.by_channel.sum(axis=1), expected, atol=1e-12)
    assert_allclose(found.by_cell.sum(axis=2), found.by_channel[:, : len(found.channel_names)])


def test_channels_get_shapley_values_and_their_spans_owen_values():
    def worth(cells):
        mixed = X[10:20].copy()
        for c, span in cells:
            mixed[:, c, 2 * span : 2 * span + 2] = X[0, c, 2 * span : 2 * span + 2]
        return tangled(mixed).mean()

    whole, split = (st.explain(TANGLED, X[:2], background=X[10:20], max_spans=k) for k in (1, 2))
    shapley = by_definition(lambda s: worth(itertools.product(s, (0, 1))), [[0], [1], [2]])
    owen = by_definition(worth, [[(c, 0), (c, 1)] for c in range(3)])
    assert_allclose(whole.by_channel[0], shapley)
    assert_allclose(split.by_channel, whole.by_channel)
    assert_allclose(split.by_cell[0].ravel(), owen)
    assert_allclose(split.base_value, tangled(X[10:20]).mean())
    assert_adds_up(split, tangled(X[:2]))
    assert split.is_exact
    assert not split.standard_error.any()
    assert split.spans.tolist() == [[0, 2], [2, 4]]


@pytest.mark.parametrize(("dates", "tall"), [(False, False), (True, True)])
def test_records_agree_with_tables_that_are_mixed_row_by_row(dates, tall):
    events, samples = records(3, 7, dates=dates, tall=tall, cutoffs_each=1)
    if not tall:
        events = events.drop(columns="z").dropna(subset=["x", "kind"], how="all")
    panel = st.from_long(events, samples=samples, **roles_of(events))
    history = st.HistoryFeatures(statistics=["last", "mean", "count", "since_last"]).fit(panel)
    model, row = Formula(lambda X: tangled(history.transform(X))), int(panel.lengths.argmax())
    channels, cutoff = set(panel.channel_names), samples["cutoff"][row]

    def rows_of(sample, names, new_id):
        own = events[(events["id"] == sample["id"]) & (events["time"] <= sample["cutoff"])]
        own = own.assign(id=new_id, time=own["time"] + (cutoff - sample["cutoff"]))
        if tall:
            return own[own["test"].isin(names)]
        return own.assign(**{k: own[k].where([k in names] * len(own)) for k in channels})

    def worth(kept):
        one = samples.iloc[row]
        parts = [rows_of(other, channels - kept, other["id"]) for _, other in samples.iterrows()]
        parts += [rows_of(one, channels & kept, new_id) for new_id in samples["id"]]
        mixed = samples.assign(cutoff=cutoff, **{k: one[k] for k in kept - channels})
        return model.predict(st.from_long(pd.concat(parts), samples=mixed, like=panel)).mean()

    found = st.explain(model, panel[[row]], background=panel)
    assert found.names == (*panel.channel_names, "age", "sex")
    assert_allclose(found.by_channel[0], by_definition(worth, [[name] for name in found.names]))


READINGS = [{}, {"lookback": 20}, {"grid": 7, "aggregate": "last"}, {"cutoff": None}]
READINGS += [{"grid": True, "aggregate": "last"}, {"time_channel": True}]


@pytest.mark.parametrize("options", READINGS, ids=str)
@pytest.mark.parametrize("tall", [False, True])
def test_in_any_records_a_sum_of_effects_is_taken_apart(options, tall):
    events, samples = records(len(str(options)), tall=tall)
    panel = st.from_long(events, samples=samples, **roles_of(events) | options)
    history = st.HistoryFeatures(statistics=["last", "count", "mean"], windows=[None]).fit(panel)
    sources = [name.split("__")[0].split("=")[0] for name in history.get_feature_names_out()]

    def effects(X):
        table = np.nan_to_num(history.transform(X))
        return np.column_stack([tangled(table[:, np.isin(sources, k)]) for k in ("x", "age")])

    rows = [*range(4), panel.lengths.argmin()]
    model = Formula(lambda X: effects(X).sum(axis=1))
    found = st.explain(model, panel[rows], background=panel[6:], max_spans=2).to_pandas()
    assert_allclose(found[["x", "age"]], effects(panel[rows]) - effects(panel[6:]).mean(axis=0))
    assert_allclose(found.drop(columns=["x", "age"]), 0, atol=1e-12)


def test_a_planted_signal_is_credited_to_its_channel_and_time_before_the_cutoff():
    rng = np.random.default_rng(0)
    samples = pd.DataFrame({"id": range(300), "cutoff": rng.uniform(100, 900, 300)})
    ids, ages = rng.integers(300, size=24_000), rng.uniform(0, 90, 24_000)
    events = pd.DataFrame({"id": ids, "time": samples["cutoff"].to_numpy()[ids] - ages})
    events["test"], y = rng.choice(list("abcdefgh"), len(ids)), np.arange(300) % 2
    events["value"] = rng.normal(size=len(ids)) + 3 * y[ids] * (events["test"] == "f") * (ages < 30)
    roles = {"id": "id", "time": "time", "cutoff": "cutoff", "variable": "test"}
    panel = st.from_long(events, samples=samples, **roles)
    history = st.HistoryFeatures(statistics="mean", windows=[30, 60])
    model = make_pipeline(history, st.TableScaler(), LogisticRegression()).fit(panel, y)
    found = st.explain(model, panel[1:12:2], background=panel, max_spans=3, random_state=0)
    sizes = np.abs(found.by_cell).mean(axis=0)
    assert sizes[panel.channel_names.index("f"), 0] > 0.6 * sizes.sum()
    assert_allclose(found.spans, [[0, 30], [30, 60], [60, 90]], atol=1.5)
    assert (found.spans_are_ages, found.is_exact, found.n_background) == (True, False, 200)
    assert_adds_up(found, model.predict_proba(panel[1:12:2])[:, 1])


@pytest.mark.parametrize(("max_spans", "max_evals"), [(1, 200), (2, 400), (1, 1000)])
def test_sampling_is_near_the_exact_values_and_knows_how_near(max_spans, max_evals):
    wide, model = X.reshape(60, 6, 2), Formula(lambda X: tangled(X[:, 1:]))
    options = {"background": wide, "max_spans": max_spans}
    exact = st.explain(model, wide[:3], max_evals=10**5, **options)
    runs = [
        st.explain(model, wide[:3], max_evals=max_evals, random_state=k, **options)
        for k in range(20)
    ]
    errors = np.array([run.by_channel - exact.by_channel for run in runs])
    assert (exact.is_exact, runs[0].is_exact) == (True, False)
    assert 1 / 3 < errors.std() / np.sqrt(np.mean([run.standard_error**2 for run in runs])) < 1.3
    mean = np.mean([run.by_cell for run in runs], axis=0)
    assert_allclose(mean, exact.by_cell, atol=0.1 * np.abs(exact.by_cell).max())
    for run in runs:
        assert_allclose(run.by_cell[:, 0], 0, atol=1e-12)
        assert_adds_up(run, model.predict(wide[:3]))


@pytest.mark.parametrize("max_evals", [None, 100])
def test_neither_neighbours_nor_batches_nor_jobs_have_a_say(max_evals, monkeypatch):
    events, samples = records(1)
    panel = st.from_long(events, samples=samples, **roles_of(events))
    history = st.HistoryFeatures().fit(panel)
    model = Formula(lambda X: tangled(history.transform(X)))
    options = {"background": panel[:5], "max_spans": 2, "max_evals": max_evals, "random_state": 0}
    together = st.explain(model, panel[10:16], **options)
    monkeypatch.setattr(_explain, "_BATCH_SERIES", 5)
    # Read by itself, a sample has other codes for its categories.
    alone = st.from_long(events, samples=samples[13:14], like=panel)
    with parallel_config("threading"):
        found = st.explain(model, alone, n_jobs=2, **options)
    assert_allclose(found.by_cell, together[3].by_cell, atol=1e-12)
    assert_allclose(found.by_channel, together[3].by_channel, atol=1e-12)


def test_categories_are_matched_by_label_and_covariates_by_name():
    def read(kinds, **static):
        events = pd.DataFrame({"id": range(len(kinds)), "time": 0, "kind": kinds, **static})
        return st.from_long(events, id="id", time="time", variable="kind", static=list(static))

    def predict(X):
        kinds = np.take(X.categories["kind"], X.values[:, 0, 0].astype(int))
        return (kinds == "new") + 2 * (kinds == "old") + 4 * (X.static["sex"] == "m").to_numpy()

    background = read(["odd", "old"], age=[1, 2], sex=["f", "m"])
    found = st.explain(
        Formula(predict), read(["new"], sex=["m"], age=[np.nan]), background=background
    )
    assert_allclose(found.by_channel, [[0, 2, 0]], atol=1e-12)
    found = st.explain(Formula(predict), read(["old"], sex=["f"], age=[3]), background=background)
    assert_allclose(found.by_channel, [[1, -2, 0]], atol=1e-12)
    assert found.last_values.tolist() == [["old", "f", 3]]


def test_times_that_differ_only_by_rounding_are_one_step():
    cutoffs = 0.7 * np.arange(60)
    panel = st.Panel(X, times=cutoffs[:, None] - [0.3, 0.2, 0.1, 0], cutoffs=cutoffs)
    found = st.explain(Formula(lambda X: tangled(X.values)), panel[50:], background=panel[:9])
    assert_allclose(found.by_channel, st.explain(TANGLED, X[50:], background=X[:9]).by_channel)


def test_unsigned_times_may_be_shifted_to_before_zero():
    times = np.array([[0, 1], [5, 200]], np.uint8)
    panel = st.Panel(X[:2, :2, :2], times=times, cutoffs=times[:, 1])
    history = st.HistoryFeatures(statistics="since_first", windows=[None]).fit(panel)
    model = Formula(lambda X: history.transform(X)[:, 0])
    assert_allclose(st.explain(model, panel[:1], background=panel[1:]).by_channel, [[1 - 195, 0]])


@pytest.mark.parametrize("mean", [np.nanmean, np.mean])
def test_unequal_lengths_also_for_a_model_that_takes_no_gaps(mean):
    ragged = [one[:, : 2 + i % 3] + [[0], [9 * (i == 0)], [0]] for i, one in enumerate(X)]
    model = Formula(lambda X: np.array([mean(one[1]) for one in X]))
    found = st.explain(model, ragged[:2], background=ragged[2:])
    assert_adds_up(found, model.predict(ragged[:2]))
    assert_allclose(found.by_channel[:, [0, 2]], 0, atol=1e-12 if mean is np.nanmean else 0.2)
    assert found.by_channel[0, 1] > 7


def test_models_get_the_container_that_they_know():
    frame, y = pd.DataFrame(X[:, 0], columns=list("abcd")), X[:, 0, 2]
    found = st.explain(LinearRegression().fit(frame, y), frame[:3], background=frame, max_spans=9)
    assert_allclose(found.by_step, np.outer(y[:3] - y.mean(), [0, 0, 1, 0]), atol=1e-12)

    sex = np.where(X[:, 2, 0] > 0, "f", "m")
    cells = st.Panel(X[:, :1], channel_names=["x"], static=pd.DataFrame({"sex": sex})).to_frame()
    columns = make_column_transformer((st.RawVectorizer(), ["x"]), (OneHotEncoder(), ["sex"]))
    model = make_pipeline(columns, LinearRegression()).fit(cells, y + (sex == "f"))
    expected = np.column_stack([y, sex == "f"])
    found = st.explain(model, cells[:3], background=cells)
    assert_allclose(found.by_channel, expected[:3] - expected.mean(axis=0), atol=1e-6)


@pytest.mark.parametrize("many", [X, X[:, 0], list(X), X[:, 0].tolist(), pd.DataFrame(X[:, 0])])
def test_one_series_needs_no_axis_of_series(many):
    rows = getattr(many, "iloc", many)
    found = st.explain(TANGLED, rows[4], background=many)
    assert_allclose(found.by_channel, st.explain(TANGLED, rows[4:5], background=many).by_channel)


def test_which_output_is_explained():
    two, three = np.where(X[:, 0, 0] > 0, "yes", "no"), np.array(list("abc"))[X[:, :, 0].argmax(1)]
    labels = (X[:, :, 0] > 0).astype(int)

    def check(model, y, expected, name, **options):
        found = st.explain(raw(model).fit(X, y), X[:5], background=X, **options)
        assert_adds_up(found, expected(raw(model).fit(X, y), X[:5]))
        assert found.outputs[0] == name

    def chance(column):
        return lambda model, X: model.predict_proba(X)[:, column]

    logistic = LogisticRegression()
    check(logistic, two, chance(1), "probability of class yes")
    check(logistic, two, chance(0), "probability of class no", output="no")
    check(
        logistic, three, lambda m, X: m.predict_proba(X).max(1), f"probability of class {three[0]}"
    )
    check(logistic, three, chance(2), "probability of class c", output="c")
    check(RidgeClassifier(), two, lambda m, X: m.decision_function(X), "score of class yes")
    codes = OutputCodeClassifier(logistic, random_state=0)
    check(codes, three, lambda m, X: m.predict(X) == "b", "prediction of class b", output="b")
    check(OneVsRestClassifier(logistic), labels, chance(2), "probability of target 2", output=2)
    near = KNeighborsClassifier()
    check(near, labels, lambda m, X: m.predict_proba(X)[0][:, 1], "probability of target 0")
    line = LinearRegression()
    check(line, FLAT, lambda m, X: m.predict(X)[:, 1], "prediction of target 1", output=1)
    forest = IsolationForest(n_estimators=3, random_state=0)
    check(forest, None, lambda m, X: m.decision_function(X), "score")


def test_the_result_prints_slices_and_pickles():
    names = ["<b>", *(f"lab{c}" for c in range(19))]
    values = np.random.default_rng(0).normal(size=(30, 20, 2))
    panel = st.Panel(values, channel_names=names, ids=[f"p{i}" for i in range(30)])
    model = Formula(lambda X: 9 * X.values[:, 0, 1] + tangled(X.values))
    found = st.explain(model, panel[:3], background=panel, max_spans=2, random_state=0)
    lines = repr(found[1]).splitlines()
    assert lines[0].startswith(f"Series p1. The prediction is {found.prediction[1]:.3f}")
    first = next(line for line in lines if line.startswith("<b>")).split()
    assert first[1:3] == [f"{values[1, 0, 1]:.6g}", f"{found.by_channel[1, 0]:+.3f}"]
    assert any(line.startswith("6 others") for line in lines)
    assert "mean |value|" in repr(found)
    assert "&lt;b&gt;" in found._repr_html_()
    assert "<b>" not in found[0]._repr_html_()
    assert found[1:].to_pandas().index.tolist() == ["p1", "p2"]
    assert repr(pickle.loads(pickle.dumps(found))) == repr(found)
    assert [len(one) for one in found] == [1, 1, 1]


@pytest.mark.peer
@pytest.mark.filterwarnings("ignore:::shap")
def test_shap_finds_the_same_values_and_takes_ours():
    shap = pytest.importorskip("shap")
    found = st.explain(TANGLED, X[:4, :, :1], background=X[:, :, :1]).to_shap()
    expected = shap.KernelExplainer(tangled, X[:, :, 0])(X[:4, :, 0], l1_reg=False, silent=True)
    assert_allclose(found.values, expected.values, atol=1e-9)
    assert_allclose(found.base_values, expected.base_values)
    assert_array_equal(found.data, expected.data)
    assert found[0].feature_names == ["ch0", "ch1", "ch2"]


def test_what_does_not_suit_is_refused():
    def refused(match, model=TANGLED, series=X[:1], **options):
        with pytest.raises(ValueError, match=match):
            st.explain(model, series, **{"background": X, **options})

    refused("Pass background=", background=None)
    refused("background: X is empty", background=st.Panel(X)[:0])
    refused("fitted estimator that predicts", st.RawVectorizer().fit(X))
    refused("classifier to the clusters", raw(KMeans(2)))
    refused("channel count 2, but background has the channel count 3", series=X[:1, :2])
    named = [st.Panel(X, channel_names=list(names)) for names in ("abc", "acb")]
    refused("X has the channels", series=named[0], background=named[1])
    refused(r"covariates \['age'\]", series=st.Panel(X[:1], static=pd.DataFrame({"age": [1]})))
    timed = st.Panel(X, times=range(4), cutoffs=np.full(60, 5))
    refused(r"X has no times.*X\[:1\]", series=timed[0], background=timed)
    ages = [st.Panel(X[:1], static=pd.DataFrame({"age": [age]})) for age in (1, "old")]
    refused("'age' has categories in one", series=ages[0], background=ages[1])
    refused("max_evals, for 3 .* at least 8", max_evals=7)
    refused("max_spans", max_spans=0)
    refused("position of a target", output=1)
    refused("one of the classes", raw(LogisticRegression()).fit(X, X[:, 0, 0] > 0), output="a")
    refused("two classes", raw(KNeighborsClassifier()).fit(X, X[:, :2].argmax(axis=2)))
    refused("a number for each series", Formula(lambda X: np.full(len(X), "a")))
    refused("a number for each series", Formula(lambda X: X))
    refused("NaN or infinity", Formula(lambda X: np.full(len(X), np.nan)))
    with pytest.raises(NotFittedError):
        st.explain(st.AutoClassifier(), X[:1], background=X)
