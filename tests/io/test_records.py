"""from_long with samples, cutoffs, categories, bins and like=."""

import datetime as dt
import pickle
import tracemalloc

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import shortts as st
from shortts.io._sorting import sort_events
from tests.records import records, roles_of

nan = np.nan
EVENTS = {"id": ["a", "b", "a", "a", "z"], "t": [5, 1, 1, 9, 2], "x": [2.0, 7, 1, 3, 8]}
SAMPLES = {
    "id": ["a", "c", "a", "b"],
    "at": [5, 5, 9, 0],
    "age": [30, 40, 30, 50],
    "y": [0, 1, 1, 0],
}


@pytest.fixture(params=[pd.DataFrame, pl.DataFrame, pa.table], ids=["pandas", "polars", "pyarrow"])
def frame(request):
    return request.param


def read(table, **options):
    return st.from_long(table, **{"id": "id", "time": "t", **options})


def channel(X, c=0):
    return [x[c].tolist() for x in X]


def test_series_follow_the_samples_and_end_at_their_cutoffs(frame):
    X, y = read(frame(EVENTS), samples=frame(SAMPLES), cutoff="at", static="age", target="y")
    assert (channel(X), list(X.ids), y.tolist()) == (
        [[1, 2], [], [1, 2, 3], []],
        list("acab"),
        SAMPLES["y"],
    )
    assert (X.cutoffs.tolist(), type(X.static)) == (SAMPLES["at"], type(frame(SAMPLES)))
    part = pickle.loads(pickle.dumps(X[[2, 1]]))
    assert (channel(part), part.cutoffs.tolist()) == ([[1, 2, 3], []], [9, 5])
    assert nw.from_native(part.static)["age"].to_list() == [30, 40]
    assert channel(read(frame(EVENTS), samples=frame(SAMPLES), cutoff="at", lookback=4)) == [
        [2],
        [],
        [3],
        [],
    ]
    assert channel(read(frame(EVENTS), cutoff=1)) == [[1], [7], []]
    assert channel(read(frame(EVENTS), lookback=5)) == [[2, 3], [7], [8]]
    assert read(frame(EVENTS), samples=frame(SAMPLES), target=["y", "age"])[1].shape == (4, 2)


@pytest.mark.parametrize("seed", range(6))
def test_equals_filtering_by_hand(seed, frame):
    events, samples = records(seed, dates=seed % 2, tall=seed % 3 == 0)
    tables = [
        frame(t.astype(object).where(t.notna(), None).to_dict("list")) for t in (events, samples)
    ]
    X = st.from_long(tables[0], samples=tables[1], **roles_of(events))
    events = events.sort_values("time", kind="stable")
    for x, id, cutoff in zip(X, samples.id, samples.cutoff, strict=True):
        own = events[(events.id == id) & (events.time <= cutoff)]
        for values, name in zip(x, X.channel_names, strict=True):
            values = values[~np.isnan(values)]
            found = np.take(X.categories[name], values.astype(int)) if name == "kind" else values
            expected = own.value[own.test == name] if "test" in own else own[name].dropna()
            assert list(found) == list(expected)


@pytest.mark.parametrize("scale", [1, 1e-9, 2**55])
def test_sorting_is_stable_and_exact_beside_a_remote_time(scale):
    rng = np.random.default_rng(0)
    series, times = rng.integers(9, size=500), rng.integers(20, size=500) * min(scale, 1)
    times[0] = 200 * scale if scale > 1 else 10**12
    assert_array_equal(sort_events(series, times, 9), np.lexsort((times, series)))


def test_events_at_one_time_are_all_kept_in_row_order(frame):
    table = {"id": [1] * 4, "t": [3, 3, 0, 3], "v": list("uuww"), "x": [1.0, 2, 3, 4]}
    assert channel(read(frame(table), values="x")) == [[3, 1, 2, 4]]
    X = read(frame(table), variable="v", values="x")
    assert_array_equal(X[0], [[nan, 1, 2], [3, 4, nan]])
    assert X.times[0].tolist() == [0, 3, 3]


def test_what_comes_later_has_no_say_in_levels_channels_or_covariates(frame):
    table = {
        "id": [1, 1, 1],
        "t": [9, 0, 1],
        "v": list("wuv"),
        "x": [1.0] * 3,
        "s": ["late", None, None],
    }
    X = read(frame(table), variable="v", values="x", static="s", cutoff=5)
    assert X.channel_names == ("u", "v")
    assert nw.from_native(X.static)["s"].is_null().all()
    assert read(frame(table), variable="v", values=[], cutoff=5).categories == {"v": ("u", "v")}


def test_text_and_listed_codes_are_categories(frame):
    table = {"id": [1, 1, 2], "t": [0, 1, 0], "code": [30, 4, 30], "size": ["1", "5+", None]}
    X = read(frame(table), categorical="code")
    assert X.categories == {"code": (30, 4), "size": ("1", "5+")}
    assert nw.from_native(X.to_long())["code"].to_list() == [30, 4, 30]
    assert st.as_panel(X.to_frame()).categories["size"] == ("1", "5+")
    mixed = {"id": [1] * 3, "t": [0] * 3, "v": ["ph", "hiv", "ph"], "x": ["7.4", "negative", "7"]}
    X = read(frame(mixed), variable="v", values="x")
    assert (X.categories, channel(X)) == ({"hiv": ("negative",)}, [[7.4, 7]])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"grid": 4, "aggregate": "sum"}, [1, 2, 12]),
        ({"grid": 4, "aggregate": "count", "cutoff": 14}, [1, 1, 2, 0]),
        ({"grid": 4, "aggregate": {"x": "mean"}, "lookback": 8}, [2, 6]),
        ({"grid": [2, 4, 20], "aggregate": "max"}, [1, nan, 9]),
        ({"grid": [2, 4, 20], "aggregate": "last", "cutoff": 8}, [1, nan, 3]),
        ({"grid": 3, "aggregate": "min", "cutoff": 12, "lookback": 12}, [1, 2, 3]),
    ],
)
def test_events_fall_into_the_bin_that_ends_at_or_after_them(options, expected, frame):
    table = {"id": [1] * 4, "t": [1, 5, 8, 9], "x": [1.0, 2, 3, 9]}
    assert_array_equal(read(frame(table), **options)[0][0], expected)
    assert_array_equal(
        read(frame(table | {"v": ["x"] * 4}), variable="v", **options)[0][0], expected
    )


def test_lags_on_a_grid_count_from_its_end():
    X = read(pd.DataFrame({"id": 1, "t": [1, 2], "x": [10, 20]}), grid=[1, 2, 3, 4])
    assert_array_equal(st.RawVectorizer(align="right").fit_transform(X), [[10, 20, nan, nan]])


@pytest.mark.parametrize(
    ("times", "cutoff"),
    [
        (pd.period_range("2024-01", periods=3, freq="M"), "2024-02"),
        (
            ["2024-01-01 10:00:00 UTC", "2024-02-01 00:00:00 UTC", "2024-03-01 00:00:00 UTC"],
            "2024-02-01T01:00+01:00",
        ),
        (pd.to_timedelta([0, 31, 60], "D"), "31D"),
        ([dt.date(2024, m, 1) for m in (1, 2, 3)], pd.Timestamp("2024-02-01 12:00")),
    ],
)
def test_kinds_of_time_take_cutoffs_and_lookbacks(times, cutoff):
    table = pd.DataFrame({"id": 1, "t": times, "stay": pd.to_timedelta([12, 24, 36], "h")})
    assert channel(read(table, cutoff=cutoff)) == [[0.5, 1]]
    assert channel(read(table, cutoff=cutoff, lookback=dt.timedelta(days=20))) == [[1]]


def test_a_date_among_the_covariates_counts_back_from_the_cutoff():
    days = pd.to_datetime(["2024-01-01", "2024-01-11", "2024-03-01"])
    samples = pd.DataFrame({"id": 1, "at": days[1], "joined": days[[0, 2]]})
    X = read(
        pd.DataFrame({"id": 1, "t": days, "x": 1}), samples=samples, cutoff="at", static="joined"
    )
    assert_array_equal(X.static["joined"], [10, nan])


def test_like_repeats_nothing_and_fills_what_is_lacking(frame):
    events, samples = records(0, tall=True)
    options = {"grid": 10, "aggregate": "mean", "lookback": 30}
    X, y = st.from_long(events, samples=samples, target="y", **roles_of(events), **options)
    model = make_pipeline(st.RawVectorizer(), st.LOORidgeClassifier())
    new = frame({"id": [7], "time": [100], "test": ["z"], "value": [4]})
    whom = frame({"id": [7, 8], "cutoff": [101, 101], "age": [1, None], "sex": ["x", None]})
    search = GridSearchCV(model, {}, cv=2).fit(X, y)
    for like in (
        X[:3],
        search,
        CalibratedClassifierCV(model, cv=2).fit(X, y),
        clone(model).fit(X, y),
    ):
        found = st.from_long(new, samples=whom, like=pickle.loads(pickle.dumps(like)))
        assert (found.channel_names, found.lengths.tolist()) == (X.channel_names, [3, 0])
        assert np.nansum(found[0], axis=1).tolist() == [4 * (c == "z") for c in X.channel_names]
    assert search.predict_proba(st.from_long(new[:0], samples=whom, like=search)).shape == (2, 2)
    with pytest.raises(ValueError, match="like must be a Panel from from_long"):
        st.from_long(new, like=model)


def test_like_does_not_carry_one_date_forward():
    events, _ = records(0, dates=True)
    X = st.from_long(events, id="id", time="time", cutoff="2024-02-01")
    with pytest.raises(ValueError, match="Pass cutoff= too"):
        st.from_long(events, like=X)
    assert st.from_long(events.drop(columns="z"), like=X, cutoff="2024-03-01").n_channels == 3


def test_wide_tables_take_categories_and_like(frame):
    table = {"p1": ["a", "b"], "p2": ["c", "a"], "ward": [7, 9], "y": [0, 1]}
    X, y = st.from_wide(
        frame(table), {"plan": ["p1", "p2"]}, static="ward", categorical="ward", target="y"
    )
    fitted = st.SummaryStats(statistics="mean").fit(X, y)
    assert fitted.get_feature_names_out()[[0, -1]].tolist() == ["plan=a__mean", "ward=9"]
    new = st.from_wide(frame({"p1": ["c"], "p2": ["new"], "ward": [9]}), like=fitted)
    assert fitted.transform(new).tolist() == [[0, 0, 0.5, 0, 1]]


def test_the_visits_as_samples_do_not_see_their_own_target():
    visits = pd.DataFrame({"id": 1, "t": [0, 1, 1, 2], "x": [5, 6, 7, 8], "y": [0, 1, 0, 1]})
    X, _ = read(visits, samples=visits, cutoff="t", target="y")
    assert (X.channel_names, X.lengths.tolist()) == (("x",), [1, 3, 3, 4])
    with pytest.raises(ValueError, match="hand the model its answer"):
        read(visits, samples=visits, cutoff="t", target="y", values=["x", "y"])
    later = visits.assign(y=[1, 0, 1, 0])
    assert read(visits, samples=later, cutoff="t", target="y")[0].channel_names == ("x", "y")


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (
            {"at": [dt.datetime(2024, 1, 1)] * 4},
            {},
            "'t' are numbers, such as 5.*'at' holds dates.*Convert",
        ),
        ({"at": [1, None, 2, 3]}, {}, "'at' has no cutoff in row 1.*Fill it in"),
        ({}, {"cutoff": "att"}, "Did you mean 'at'"),
        ({"id": [1, 2, 3, 4]}, {}, "'id' are of unlike types: 'a' in the table, and 1 in samples"),
        ({"id": list("ABCD")}, {}, "no id in common.*'a' and 'A'"),
        ({}, {"static": "y"}, "'y' is the target and is also in static"),
        ({"y": [0, 1, None, 0]}, {}, "'y' is empty in row 2"),
        ({"age": ["30", "40", "NA", "50"]}, {"static": "age"}, "'age' holds text, such as 'NA'"),
        ({}, {"static": "agee"}, "which the samples table lacks"),
        ({}, {"cutoff": -5}, "No sample has an event"),
        ({}, {"lookback": "3D"}, "lookback must be a positive span"),
        ({}, {"grid": 10}, "Rows 0 and 2.*aggregate="),
        ({}, {"aggregate": "sum"}, "aggregate needs bins"),
        ({}, {"categorical": "xx"}, "categorical names 'xx'"),
    ],
)
def test_bad_input_is_named(change, options, message, frame):
    with pytest.raises(ValueError, match=message):
        read(
            frame(EVENTS),
            samples=frame(SAMPLES | change),
            **{"cutoff": "at", "target": "y", **options},
        )


def test_a_cutoff_needs_a_zone_if_the_times_have_one():
    table = pd.DataFrame({"id": 1, "t": pd.date_range("2024", periods=2, tz="UTC"), "x": 1})
    with pytest.raises(ValueError, match=r"dates with a time zone.*cutoff holds dates"):
        read(table, cutoff="2024-01-01")


def test_a_covariate_that_is_the_target_under_another_name_is_refused():
    events, samples = records(0)
    with pytest.raises(ValueError, match="'age' equals the target 'y'"):
        st.from_long(events, samples=samples.assign(age=samples.y), target="y", **roles_of(events))


@pytest.mark.parametrize("form", ["columns", "variables", "log"])
def test_memory_is_that_of_the_events_and_samples(form):
    size = 20_000
    table = pd.DataFrame({"id": 0, "t": range(size), "x": 1.0, "v": np.arange(size) % 5000})
    options = {
        "columns": {"values": "x"},
        "variables": {"variable": "v"},
        "log": {"variable": "v", "values": []},
    }
    read(table[:9], samples=table[:9], cutoff="t", **options[form])
    tracemalloc.start()
    X = read(table, samples=table, cutoff="t", **options[form])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert X.lengths.sum() == size * (size + 1) // 2
    assert max(peak, len(pickle.dumps(X))) < 300 * size
