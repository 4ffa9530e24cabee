"""Well-formed input that would give a wrong result in silence is read rightly, or refused."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_score, train_test_split
from sklearn.preprocessing import FunctionTransformer

import shortts as st
from shortts._base.targets import holds_classes
from shortts.inspection._overlap import find_neighbours
from tests.inputs import bumps, messy, walks


def visits(n_ids=30, text_ids=True):
    """Shuffled rows of four visits each. The marker rises in those who are ill."""
    rng, ids = np.random.default_rng(0), np.arange(n_ids).repeat(4)
    table = pd.DataFrame({"pid": [f"p{i}" for i in ids] if text_ids else ids, "ill": ids % 2})
    table["day"] = np.tile([0, 7, 14, 21], n_ids)
    table["marker"] = table.ill * table.day + rng.random(len(ids))
    return table.sample(frac=1, random_state=0)


def read(table, **options):
    return st.from_long(table, id="pid", time="day", **options)


USES_OF_Y = {
    "recommend": lambda X, y: st.recommend(4, random_state=0).fit(X, y),
    "Auto": lambda X, y: st.AutoClassifier(random_state=0).fit(X, y),
    "windowed": lambda X, y: st.WindowedRegressor(Ridge(), 2).fit(X, y),
    "transformer": lambda X, y: st.Quant().fit(X, y),
    "folds": lambda X, y: cross_val_score(st.recommend(4), X, y, cv=2, error_score="raise"),
    "compare": lambda X, y: st.compare(X, y, [st.RawVectorizer()], cv=2),
    "diagnose": lambda X, y: st.diagnose(X, y=y),
    "score": lambda X, y: st.recommend(4).fit(X, np.asarray(y)).score(X, y),
    "Auto's score": lambda X, y: st.AutoRegressor().fit(X, np.asarray(y)).score(X, y),
    "mask": lambda X, y: X[y == 1],
}


@pytest.mark.parametrize("use", USES_OF_Y.values(), ids=USES_OF_Y)
@pytest.mark.parametrize(
    ("frame", "text_ids"), [(pd.DataFrame, True), (pd.DataFrame, False), (pl.DataFrame, False)]
)
def test_labels_indexed_by_id_must_be_in_the_order_of_the_series(use, frame, text_ids):
    table = visits(text_ids=text_ids)
    X, by_id = read(frame(table), values="marker"), table.groupby("pid").ill.first()
    with pytest.raises(ValueError, match=r"indexed by id.*\.loc\[X\.ids\]"):
        use(X, by_id)
    use(X, by_id.loc[X.ids])


def test_row_numbers_of_y_are_not_taken_for_ids():
    X, y = read(visits(text_ids=False), target="ill")
    scores = cross_val_score(st.recommend(4, random_state=0), X, pd.Series(y), cv=2)
    assert_array_equal(scores, 1)


def test_the_target_is_no_step():
    X, y = bumps(20, 4)
    frame = pd.DataFrame(X[:, 0], columns=list("abcd")).assign(ill=y)
    for use in ("recommend", "Auto", "compare"):
        with pytest.raises(ValueError, match="target 'ill' is also a column"):
            USES_OF_Y[use](frame, frame.ill)


@pytest.mark.parametrize("name", ["Unnamed: 0", "rownames", "visit_id", ""])
def test_row_numbers_are_no_channel_and_no_step(name):
    table = visits().assign(**{name: range(120)})
    with pytest.raises(ValueError, match=r"row number.*values="):
        read(table, target="ill")
    assert read(table, values=["marker", name]).n_channels == 2
    with pytest.raises(ValueError, match="row number"):
        st.as_panel(table[[name, "marker"]])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_what_is_fixed_for_each_id_is_no_channel_unasked(frame):
    table = visits().assign(follow_up=lambda t: 900 - 500 * t.ill)
    table["baseline"] = table.marker.where(table.day == 0)
    with pytest.raises(ValueError, match=r"\['follow_up'\] never change.*values=.*static="):
        read(frame(table), target="ill")
    assert read(frame(table), target="ill", static="follow_up")[0].static.shape == (30, 1)
    assert read(frame(table), target="ill", values=["follow_up", "marker"])[0].n_channels == 2


def test_the_time_channel_does_not_tell_who_joined_when():
    table = visits()
    table["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(table.day + 400 * table.ill, "D")
    assert_array_equal(
        read(table, values="marker", time_channel=True)[:, 1, :][:5], [[0, 7, 14, 21]] * 5
    )


def test_a_misspelt_variable_is_not_dropped():
    labs = pd.DataFrame({"pid": 1, "day": 0, "test": ["Bili ", "albumin"], "value": [1, 2]})
    with pytest.raises(ValueError, match="has 'Bili ', but channels has 'bili'"):
        read(labs, variable="test", channels=["bili", "albumin"])


def test_columns_sorted_as_text_are_not_in_time_order():
    names = [f"wk{i}" for i in range(1, 13)]
    frame = pd.DataFrame(walks(2, 12), columns=names)
    with pytest.raises(ValueError, match="sorted as text"):
        st.from_wide(frame, {"rank": sorted(names)})
    for order in (names, names[::-1], names[:3], ["wk10", "wk9"]):
        assert_array_equal(st.from_wide(frame, {"rank": order}).values[:, 0], frame[order])


def test_a_further_column_must_be_a_further_step():
    frame = pd.DataFrame([[1, 2, 3], [4, 5, np.nan]], columns=["wk1", "wk2", "wk3"])
    fitted = st.SummaryStats(statistics="max").fit(frame)
    assert fitted.transform(frame.assign(wk4=9)).tolist() == [[9], [9]]
    with pytest.raises(ValueError, match="column 'year', which the training data lacked"):
        fitted.transform(frame.assign(year=2000))


def test_diagnose_sees_several_measures_in_one_row():
    def kinds(*columns):
        found = st.diagnose(pd.DataFrame(walks(9, 4), columns=columns))
        return [finding.kind for finding in found.findings]

    assert kinds("bill_1", "bill_2", "pay_1", "pay_2") == ["joined channels"]
    assert kinds(("bill", 1), ("bill", 2), ("pay", 1), ("pay", 2)) == ["joined channels"]
    assert kinds("t1", "t2", "t3", "t4") == kinds("jan", "feb", "mar", "apr") == []


@pytest.mark.parametrize("grid", [True, False])
@pytest.mark.parametrize("days", [[0, 14, 21], [21], [0, 3, 7], [0, 14, 21, 28]])
def test_new_series_must_keep_to_the_training_grid(days, grid):
    fitted = st.RawVectorizer().fit(read(visits(), values="marker", grid=True))
    new = pd.DataFrame({"pid": "new", "day": days, "marker": 1.0})
    with pytest.raises(ValueError, match=r"id new\) has the time \d+ at step.*grid="):
        fitted.transform(read(new, grid=grid))


@pytest.mark.parametrize("days", [[0, 7], [0, 7, 14, 21, 28], [7, 14, 21, 28], [50, 57]])
def test_a_shorter_longer_or_later_period_keeps_to_the_grid(days):
    fitted = st.RawVectorizer().fit(read(visits(), values="marker", grid=True))
    new = pd.DataFrame({"pid": "new", "day": days, "marker": days})
    assert fitted.transform(read(new, grid=True))[0, :2].tolist() == days[:2]


def test_a_recording_must_not_go_back_in_time():
    recording = pd.DataFrame(walks(12, 2), pd.date_range("2024-01-01", periods=12))
    for use in (st.Windower(3).cut, st.Windower(3).fit_transform):
        with pytest.raises(ValueError, match="back in time at step 1,"):
            use(recording[::-1])
    twice = pd.concat([recording, recording])
    assert len(st.Windower(3).cut(twice, groups=np.repeat([0, 1], 12))) == 8


def test_groups_that_take_turns_are_to_be_sorted():
    with pytest.raises(ValueError, match="Sort the rows by group"):
        st.Windower(3).cut(np.arange(12), groups=list("ab") * 6)


@pytest.mark.parametrize("flatten", [True, False])
def test_compare_does_not_leak_through_overlapping_windows(flatten):
    labels = np.random.default_rng(0).integers(2, size=40).repeat(15)
    # Of two variables, the first is a setting that seldom changes.
    recording = walks(600) if flatten else np.column_stack([np.arange(600) // 300, walks(600)])
    windows = st.Windower(12, stride=1, flatten=flatten).cut(recording, labels)
    options = {"candidates": {"raw": st.RawVectorizer()}, "refit": False, "random_state": 0}
    X, order = np.array(windows.X), np.random.default_rng(0).permutation(len(windows))
    for rows, cv in ((..., None), (..., KFold(3, shuffle=True, random_state=0)), (order, KFold(3))):
        with pytest.raises(ValueError, match="overlapping windows"):
            st.compare(X[rows], windows.y[rows], cv=cv, **options)
    with pytest.raises(ValueError, match="overlapping windows"):
        st.compare(windows, cv=KFold(3, shuffle=True, random_state=0), **options)
    assert st.compare(windows, cv=3, **options)["raw"].score < 0.65


@pytest.mark.parametrize("seed", range(20))
def test_overlap_is_told_from_chance(seed):
    rng = np.random.default_rng(seed)
    length = int(rng.integers(4, 30))
    stride, levels = int(rng.integers(1, length - 1)), rng.choice([2, 5, 1000])
    recording = rng.integers(levels, size=100 * length)
    windows = st.Windower(length, stride=stride).cut(recording).X
    assert find_neighbours(st.as_panel(windows))[0] == stride
    apart = st.Windower(length).cut(recording).X
    rising = (rng.random((500, length)) < 0.3).cumsum(axis=1)
    for X in (apart, apart[np.lexsort(apart.T[::-1])], np.tile([0, 1], (50, length)), rising):
        assert find_neighbours(st.as_panel(X)) is None


@pytest.mark.parametrize(
    ("values", "are_classes"),
    [
        ([-1, 1], True),
        ([6, 15, 42, 90], True),
        (range(1, 51), True),
        (range(40, 83), False),
        ([*range(15), *range(15, 45, 3)], False),
    ],
)
def test_many_whole_numbers_are_classes_only_if_they_count_up(values, are_classes):
    assert holds_classes(np.tile(values, 4), "auto") == are_classes


def test_the_wrong_task_names_the_right_one():
    X = walks(12, 4)
    for model in (st.recommend(4), st.AutoClassifier(), st.LOORidgeClassifier()):
        with pytest.raises(ValueError, match='task="regression"'):
            model.fit(X, X[:, 0])
    for model in (st.recommend(4, task="regression"), st.AutoRegressor(), st.LOORidgeRegressor()):
        with pytest.raises(ValueError, match="use a classifier"):
            model.fit(X, ["ill", "well"] * 6)
    with pytest.raises(IndexError, match="by position"):
        read(visits(), values="marker")["p1"]


@pytest.mark.parametrize("seed", range(6))
def test_a_pickled_part_of_a_panel_holds_no_other_series(seed):
    series = [*messy(seed), np.full((len(messy(seed)[0]), 5000), 7.0)]
    whole = st.Panel(series, times=[np.arange(x.shape[1]) + 0.5 for x in series])
    part = whole[:-1][::-1]
    stored = pickle.dumps(part)
    loaded = pickle.loads(stored)
    assert np.float64(7).tobytes() * 9 not in stored
    assert b"shortts.panel" not in stored
    assert len(pickle.dumps(whole[:1])) < 20_000
    assert_array_equal(loaded.values, part.values)
    assert_array_equal(np.concatenate(loaded.times), np.concatenate(part.times))


def test_forecasts_may_be_indexed_by_later_times_than_their_windows():
    recording = pd.DataFrame({"v": walks(60)}, pd.date_range("2024-01-01", periods=60, name="day"))
    X = st.Windower(5, stride=1).set_output(transform="pandas").fit_transform(recording)[:-1]
    X, _, y, _ = train_test_split(X, recording.v[5:], random_state=0)
    assert st.recommend(5, task="regression", model=Ridge()).fit(X, y).score(X, y) > 0.5


def test_a_pipeline_may_leave_the_target_column_unread():
    frame = pd.DataFrame(walks(20, 3), columns=list("abc")).assign(y=lambda t: t.c - t.a)
    picks = ColumnTransformer([("series", st.RawVectorizer(), list("abc"))])
    pipeline = st.BatchedPipeline([("picks", picks), ("model", Ridge(1e-9))]).fit(frame, frame.y)
    assert pipeline.score(frame, frame.y) == pytest.approx(1)


def test_windows_with_one_label_a_group_are_tested_on_unseen_groups():
    rng, groups = np.random.default_rng(0), np.arange(24).repeat(80)
    recording = 0.1 * rng.normal(size=len(groups)) + 5 * rng.normal(size=24)[groups]
    labels = rng.permutation(np.arange(24) % 2)[groups]
    windows = st.Windower(8).cut(recording, labels, groups=groups)
    result = st.compare(windows, candidates={"raw": st.RawVectorizer()}, cv=3, random_state=0)
    assert result["raw"].score < 0.75


def test_compare_does_not_join_the_variables_of_windows():
    windows = st.Windower(4).cut(walks(2, 200).T, walks(200))
    with pytest.raises(ValueError, match="flatten=False"):
        st.compare(windows)
    assert not any(row.error for row in st.compare(windows, candidates=[Ridge()]))


@pytest.mark.parametrize(
    "names", [["h0.25", "h0.5", "h1.0"], [0.0, 0.25, 0.5], ["a", "Unnamed: 1"]]
)
def test_unusual_names_of_steps_are_read(names):
    frame = pd.DataFrame(walks(2, len(names)), columns=names)
    assert_array_equal(st.from_wide(frame, {"x": names}).values, st.as_panel(frame).values)


@pytest.mark.parametrize(
    ("fitted", "given"),
    [(range(2015, 2021), range(2016, 2022)), ([0, 8, 16] * 2, [0, 8, 16, 0, 8, 16, 0])],
)
def test_later_or_repeating_times_are_no_other_grid(fitted, given):
    X = walks(4, len(given))
    X[3, -1] = np.nan
    raw = st.RawVectorizer().fit(st.Panel(walks(4, 6), times=list(fitted)))
    assert_array_equal(raw.transform(st.Panel(X, times=list(given))), X[:, :6])


@pytest.mark.parametrize("names", [lambda self: ["a"], lambda self, _=None: ["a"]])
def test_a_representation_need_not_name_its_columns_well(names):
    kind = type("Changes", (FunctionTransformer,), {"get_feature_names_out": names})
    pipeline = st.recommend(6, random_state=0).set_params(representation=kind(np.diff))
    X, y = bumps(20, 6)
    assert pipeline.fit(X[:, 0], y).score(X[:, 0], y) == 1


@pytest.mark.parametrize("use", ["recommend", "Auto", "compare", "transformer"])
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_the_target_is_known_by_its_values(use, frame):
    X, y = bumps(30, 3)
    table = frame(dict(zip("abcd", [*X[:, 0].T, y], strict=True)))
    for target in (y, table[["d"]], y.tolist()):
        with pytest.raises(ValueError, match="target 'd' is also a column"):
            USES_OF_Y[use](table, target)


@pytest.mark.parametrize("name", ["groups", "sample_weight"])
@pytest.mark.parametrize("model", [st.recommend(4), st.AutoClassifier(), st.LOORidgeClassifier()])
def test_groups_and_weights_must_be_in_the_order_of_the_series(model, name):
    X = pd.DataFrame(walks(12, 4), index=list("qwertyuiopas"))
    given = pd.Series(np.arange(12) // 2 + 1, X.index)
    with pytest.raises(ValueError, match=f"{name} is indexed by id"):
        model.fit(X, np.arange(12) % 2, **{name: given.sort_index()})
    model.fit(X, np.arange(12) % 2, **{name: given})


@pytest.mark.parametrize("use", ["recommend", "Auto", "compare", "transformer", "diagnose"])
def test_a_panel_in_the_index_points_to_from_long(use):
    table = visits().sort_values(["pid", "day"]).set_index(["pid", "day"])
    with pytest.raises(ValueError, match="from_long"):
        USES_OF_Y[use](table[["marker"]].assign(other=1.5), table.ill)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_steps_that_are_sorted_as_text_are_refused_in_any_frame(frame):
    with pytest.raises(ValueError, match="sorted as text"):
        st.Quant().fit(frame(dict(zip(["w1", "w10", "w11", "w2"], walks(4, 9), strict=True))))


def test_a_grid_keeps_its_steps_with_covariates_and_when_aligned_right():
    table = pd.DataFrame({"pid": [0, 0, 0, 1, 1], "day": [1, 2, 3, 2, 3], "age": 5})
    table["x"] = 10 * table.day
    fitted = st.RawVectorizer().fit(X := read(table, grid=True, static="age"))
    assert_array_equal(fitted.transform(st.from_long(table[3:], like=X)), [[np.nan, 20, 30, 5]])
    X = read(table[:2], values="x", grid=[1, 2, 3, 4])
    found = st.RawVectorizer(align="right").fit_transform(X)
    assert_array_equal(found, [[10, 20, np.nan, np.nan]])


def test_a_grid_of_unshared_times_is_refused_early():
    table = pd.DataFrame({"pid": np.arange(200_000) // 4, "day": walks(200_000), "x": 1.0})
    with pytest.raises(MemoryError, match="Give grid a span"):
        read(table, grid=True)
