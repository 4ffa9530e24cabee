import datetime as dt
import decimal
import pickle
import zoneinfo

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

import shortts as st
from tests.inputs import messy, padded

nan = np.nan
BERLIN = zoneinfo.ZoneInfo("Europe/Berlin")
VISITS = {"id": ["b", "a", "b", "b"], "t": [10, 2, 0, 2], "x": [3.0, 4.0, 1.0, None]}
LABS = {"id": [1, 1, 1, 2], "t": [5, 0, 5, 0], "test": list("vuuv"), "value": [1, 2, 3, 4]}


@pytest.fixture(params=[pd.DataFrame, pl.DataFrame, pa.table], ids=["pandas", "polars", "pyarrow"])
def frame(request):
    return request.param


def read(table, **options):
    return st.from_long(table, **{"id": "id", "time": "t", **options})


def columns_of(table):
    return nw.from_native(table).to_dict(as_series=False)


@pytest.mark.parametrize("seed", range(12))
def test_shuffled_rows_and_round_trips(seed, frame):
    series, rng = messy(seed, longest=20), np.random.default_rng(seed)
    times = [np.cumsum(rng.integers(1, 5, x.shape[1])) for x in series]
    owner = np.repeat(np.arange(len(series)), list(map(len, times)))
    names = [f"c{c}" for c in range(len(series[0]))]
    columns = {"id": np.char.add("p", owner.astype(str)), "t": np.concatenate(times), "y": -owner}
    columns |= zip(names, np.hstack(series), strict=True)
    rows = rng.permutation(len(owner))
    X, y = read(frame({name: column[rows] for name, column in columns.items()}), target="y")

    order = list(dict.fromkeys(owner[rows].tolist()))
    assert_array_equal(-y, order)
    long = pickle.loads(pickle.dumps(X)).to_long()
    assert type(long) is type(frame(VISITS))
    tall = nw.from_native(long).unpivot(index=["id", "t"]).to_native()
    for panel in (X, read(long), read(tall, variable="variable")):
        assert (list(panel.ids), panel.channel_names) == ([f"p{i}" for i in order], tuple(names))
        assert_array_equal(panel.values, padded(series)[order])
        assert_array_equal(np.concatenate(panel.times), np.concatenate([times[i] for i in order]))

    grid = np.unique(columns["t"])
    expected = np.full((len(series), len(names), len(grid)), nan)
    for row, i in enumerate(order):
        expected[row][:, np.searchsorted(grid, times[i])] = series[i]
    assert_array_equal(read(long, grid=True).values, expected)
    assert_array_equal(read(tall, grid=True, variable="variable").values, expected)


def test_an_id_may_come_in_several_runs(frame):
    table = frame({"id": list("bbbaaaabbb"), "t": range(10), "x": range(10)})
    assert [x[0].tolist() for x in read(table)] == [[0, 1, 2, 7, 8, 9], [3, 4, 5, 6]]
    for row in (0, 7):
        ids = ["b"] * row + [None] * 3 + ["b"] * (7 - row)
        with pytest.raises(ValueError, match=f"no id in row {row}"):
            read(frame({"id": ids, "t": range(10), "x": range(10)}))


def test_labels_stay_with_their_series(frame):
    ids = ["p2", "p10", "p1", "p10", "p1", "p2"]
    table = {"id": ids, "t": [1, 0, 1, 1, 0, 0], "x": [int(i[1:]) for i in ids], "y": ids}
    X, y = read(frame(table), target="y")
    assert list(X.ids) == y.tolist() == ["p2", "p10", "p1"]
    assert X.values[:, 0].tolist() == [[2, 2], [10, 10], [1, 1]]


@pytest.mark.parametrize("names", [("id", "time", "value"), ("who", "when", "what")])
def test_a_long_table_as_x_points_to_from_long(names, frame):
    table = frame(dict(zip(names, ([1, 1, 2, 2], [0, 1, 0, 1], [5, 6, 7, 8]), strict=True)))
    with pytest.raises(ValueError, match="from_long"):
        make_pipeline(st.RawVectorizer(), LogisticRegression()).fit(table, [0, 1])


def test_awkward_channel_names_reach_lightgbm(frame):
    lightgbm = pytest.importorskip("lightgbm")
    names = ["a b", "a_b", "dose [mg]", "x:y", "温度"]
    X = read(frame({"id": [1, 2], "t": [0, 0]} | {name: [1, 2] for name in names}))
    features = st.RawVectorizer().set_output(transform="pandas").fit_transform(X)
    model = lightgbm.LGBMRegressor(n_estimators=1, verbose=-1, n_jobs=1).fit(features, [0, 1])
    assert (X.channel_names, list(features.index)) == (tuple(names), [1, 2])
    assert len(set(model.feature_name_)) == features.shape[1]


def test_several_id_columns(frame):
    table = {"site": list("baab"), "id": [1, 1, 2, 1], "t": [1, 0, 0, 0], "x": [1.0, 2, 3, 4]}
    X = read(frame(table), id=["site", "id"])
    assert list(X.ids) == [("b", 1), ("a", 1), ("a", 2)]
    expected = {"site": list("abb"), "id": [2, 1, 1], "t": [0, 0, 1], "x": [3, 4, 1]}
    assert columns_of(X[[2, 0]].to_long()) == expected


@pytest.mark.parametrize(
    "times",
    [
        [-1.5, 2.0, 10.0],
        [2**62, 2**62 + 1, 2**62 + 2],
        [decimal.Decimal(n) for n in (1, 2, 10)],
        [dt.timedelta(hours=n) for n in (1, 2, 30)],
        [dt.time(n) for n in (1, 2, 10)],
        [dt.datetime(2024, 1, n, 12) for n in (1, 2, 10)],
        [dt.datetime(2024, 10, 27, n, tzinfo=BERLIN) for n in (1, 3, 10)],
    ],
)
def test_kinds_of_time_sort_and_come_back(times, frame):
    X = read(frame({"id": [0] * 3, "t": [times[2], times[0], times[1]], "x": [2, 0, 1]}))
    assert X[0].tolist() == [[0, 1, 2]]
    back = columns_of(X.to_long())["t"]
    assert back == times
    assert str(getattr(back[0], "tzinfo", None)) == str(getattr(times[0], "tzinfo", None))
    assert_array_equal(read(X[:1].to_long(), grid=times).values, X.values)


@pytest.mark.parametrize(
    ("times", "days"),
    [
        ([dt.date(1970, 1, 11), dt.date(1970, 1, 2)], [1, 10]),
        (["1970-01-11", "1970-01-02 12:00"], [1.5, 10]),
        (["1970-02", "1970-01"], [0, 31]),
        (["1970-01-01T06:00Z", "1970-01-01T09:00+06:00"], [0.125, 0.25]),
    ],
)
def test_dates_as_a_channel(times, days, frame):
    X = read(frame({"id": [0, 0], "t": times, "x": [1, 0]}), time_channel=True)
    assert (X[0].tolist(), X.channel_names) == ([[0, 1], [0, days[1] - days[0]]], ("x", "t"))
    assert read(X.to_long(), values=["x", "t"])[0].tolist() == [[0, 1], days]


def test_the_hour_that_repeats_when_clocks_go_back():
    times = pd.date_range("2024-10-27 00:30Z", periods=2, freq="h").tz_convert(BERLIN)
    table = pd.DataFrame({"id": 0, "t": times[::-1], "x": [1, 0]})
    for kind in (table, pl.from_pandas(table), pa.table(table)):
        assert read(kind)[0].tolist() == [[0, 1]]
    offset = table.assign(t=table["t"].dt.tz_convert("+02:00"))
    assert read(offset).to_long(library="polars")["t"].to_list() == list(times.tz_convert("UTC"))


def test_each_library_s_own_types():
    order, visits = ["start", "middle", "end"], ["end", "middle", "start", "middle"]
    table, arrow = pd.DataFrame(VISITS), pa.table(VISITS)
    arrow = arrow.set_column(0, "id", arrow["id"].dictionary_encode())
    for kind in [
        table.convert_dtypes(),
        table.convert_dtypes(dtype_backend="pyarrow"),
        table.astype(object),
        table.astype({"id": "category", "t": "category"}),
        table.set_index(["id", "t"]),
        table.set_index(["id", "t"])["x"],
        table.set_axis([7, 7, 1, 0]),
        table.assign(t=pd.Categorical(visits, order, ordered=True)),
        table.assign(t=pd.PeriodIndex(["2025Q1", "2024Q4", "2024Q1", "2024Q4"], freq="Q")),
        pl.LazyFrame(VISITS).cast({"id": pl.Categorical, "x": pl.Decimal(9, 1)}),
        pl.DataFrame(VISITS | {"t": pl.Series(visits, dtype=pl.Enum(order))}),
        pa.concat_tables([arrow[:1], arrow[1:1], arrow[1:]]),
    ]:
        for X in (read(kind), read(read(kind).to_long())):
            assert list(X.ids) == ["b", "a"]
            assert_array_equal(X.values[:, 0], [[1, nan, 3], [4, nan, nan]])
    assert read(table.set_axis(range(3), axis=1), id=0, time=1).channel_names == ("2",)


def test_flags_and_empty_columns_are_channels(frame):
    X = read(frame(VISITS | {"x": [True, False, None, False], "none": [None] * 4}))
    assert_array_equal(X[0], [[nan, 0, 1], [nan] * 3])


def test_new_data_lines_up_with_training_data(frame):
    options = {"variable": "test", "time_channel": True}
    X = read(frame(LABS), **options)
    assert X.channel_names == ("v", "u", "t")
    assert_array_equal(X[0], [[nan, 1], [2, 3], [0, 5]])
    new = frame({"id": [3, 3, 4], "t": [5, 0, 0], "test": list("uww"), "value": [7, 8, 9]})
    X = read(new, channels=["v", "u"], grid=[0, 5], **options)
    assert_array_equal(X[0], [[nan, nan], [nan, 7], [nan, 5]])
    assert X.lengths.tolist() == [2, 0]
    assert read(new, channels=["v", "u"], **options).lengths.tolist() == [1, 0]


def test_a_target_may_be_given_once(frame):
    assert read(frame(VISITS | {"y": [None, "no", "yes", None]}), target="y")[1].tolist() == [
        "yes",
        "no",
    ]


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"t": [2, 2, 0, 2], "x": [1] * 4}, {"grid": True}, "Rows 0 and 3 .*'b', t=2.*aggregate="),
        ({"t": [0.0, 2, -0.0, 1]}, {"grid": True}, "Rows 0 and 2"),
        ({"v": list("uuuu"), "t": [1] * 4}, {"variable": "v", "grid": 2}, "id='b', t=1, v='u'"),
        ({"id": ["b", None, "b", "b"]}, {}, "'id' has no id in row 1.*drop"),
        ({"id": ["b", "a", " ", "b"]}, {}, "'id' has no id in row 2"),
        ({"id": [None] * 4}, {}, "'id' has no id in row 0"),
        ({"t": [1, 2, nan, 3.0]}, {}, "'t' has no time in row 2"),
        ({"t": [dt.datetime(2024, 1, 1), None] * 2}, {}, "'t' has no time in row 1"),
        ({"t": [1.0, 2, np.inf, 3]}, {}, "'t' has an infinite time in row 2"),
        ({"t": ["10", "2", "0", "2"]}, {}, "column 't', the time '10' is text.*Convert"),
        ({"t": ["2024-01-02", "01/02/2024"] * 2}, {}, "row 1 of column 't'.*'01/02/2024'"),
        ({"t": ["2024-01-02", "2024-01-02T03:00Z"] * 2}, {}, "time zone"),
        ({"x": ["1", "1,234", "2", None]}, {}, "'x' holds text, such as '1,234'.*Convert"),
        ({"x": [dt.datetime(2024, 1, 1)] * 4}, {}, "'x' holds .*2024-01-01"),
        ({"x": [1.0, np.inf, 2, 3]}, {}, r"\(id a\) contains infinity"),
        ({"y": [0, 0, 1, 0]}, {"target": "y"}, "'y' varies.*id='b' has both 0 and 1.*one value"),
        ({"y": [0, 0, 1, 0]}, {"static": "y"}, "static column 'y' varies"),
        ({"y": [0, None, 0, 0]}, {"target": "y"}, "'y' is empty for id='a'"),
        ({}, {"target": "x", "values": "x"}, "'x' is the target"),
        ({}, {"target": "x"}, "'x' varies"),
        ({}, {"id": "ID"}, "'ID', which the table lacks. Did you mean 'id'"),
        ({}, {"id": ["id", "t"]}, "both an id and the time"),
        ({}, {"values": ["x", "x"]}, "twice"),
        ({}, {"channels": ["x"]}, "use values="),
        ({"v": list("uuuu")}, {"variable": "v", "channels": ["w"]}, "none of the channels"),
        ({"v": list("uuuu")}, {"variable": "v", "channels": ["U"]}, "Spell them alike"),
        ({}, {"grid": [0, 2]}, "the time 10, which is not on the grid"),
        ({}, {"grid": ["2024-01-01"]}, "grid must hold times like"),
        ({}, {"grid": "shared"}, "grid, unless True, False or"),
    ],
)
def test_nothing_is_guessed(change, options, message, frame):
    if frame is pl.DataFrame:
        change = {name: pl.Series(cells, strict=False) for name, cells in change.items()}
    with pytest.raises(ValueError, match=message):
        read(frame(VISITS | change), **options)


def test_tables_that_are_none():
    with pytest.raises(TypeError, match="read_csv"):
        read("visits.csv")
    with pytest.raises(ValueError, match="empty"):
        read(pd.DataFrame(VISITS)[:0])
    with pytest.raises(ValueError, match="both 7 and the text '7'"):
        read(pd.DataFrame(VISITS | {"id": [7, "a", "7", 7]}))


def test_a_grid_that_cannot_fit_is_refused():
    rows = np.arange(10**6)
    with pytest.raises(MemoryError, match="round the times"):
        read(pd.DataFrame({"id": rows, "t": rows, "x": rows}), grid=True)


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
def test_any_panel_becomes_a_long_table(library):
    long = st.as_panel([[1, nan, 3], [4]]).to_long(library=library)
    assert nw.from_native(long)["ch0"].is_null().to_list() == [False, True, False, False]
    expected = {"id": [0, 0, 1], "time": [0, 2, 0], "ch0": [1, 3, 4]}
    assert columns_of(nw.from_native(long).drop_nulls().to_native()) == expected


WIDE = {"who": ["b", "a"], "u1": [1, 2], "u2": [3, None], "v2": [5, None], "y": [0, 1]}
CHANNELS = {"u": ["u1", "u2"], "v": [None, "v2"]}


def test_wide_tables(frame):
    X, y = st.from_wide(frame(WIDE), CHANNELS, id="who", target="y", times=[4, 9])
    assert_array_equal(X.values, [[[1, 3], [nan, 5]], [[2, nan], [nan, nan]]])
    assert (X.channel_names, X.lengths.tolist(), y.tolist()) == (("u", "v"), [2, 1], [0, 1])
    long = columns_of(X.to_long())
    assert (long["who"], long["time"], long["u"]) == (list("bba"), [4, 9, 4], [1, 3, 2])


def test_a_wide_table_keeps_its_index():
    table = pd.DataFrame(WIDE).set_index("who")
    assert list(st.from_wide(table, CHANNELS).ids) == ["b", "a"]
    X = st.from_wide(table, CHANNELS, static="y").to_frame()
    assert (X["y"].to_dict(), X.loc["b", "u"].tolist()) == ({"b": 0, "a": 1}, [1, 3])


@pytest.mark.parametrize(
    ("change", "channels", "message"),
    [
        ({}, {"u": ["u1", "u2"], "v": ["v2"]}, r"\{'u': 2, 'v': 1\}.*None"),
        ({}, {"u": ["u1", "u3"]}, "'u3', which the table lacks"),
        ({}, {"u": ["u1", "y"]}, "'y' is the target"),
        ({}, {"u": {"u1", "u2"}}, "in time order"),
        ({"u2": ["3", "-"]}, CHANNELS, "'u2' holds text, such as '-'"),
        ({"who": ["a", "a"]}, CHANNELS, "Rows 0 and 1 .*who='a'.*from_long"),
        ({"y": [0, None]}, CHANNELS, "'y' is empty in row 1"),
    ],
)
def test_bad_wide_tables(change, channels, message, frame):
    with pytest.raises((ValueError, TypeError), match=message):
        st.from_wide(frame(WIDE | change), channels, id="who", target="y")


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_static_covariates_survive_cross_validation(frame):
    rng = np.random.default_rng(0)
    level, is_female = rng.integers(0, 2, (2, 80))
    ids = rng.permutation(np.repeat(np.arange(80), rng.integers(1, 6, 80)))
    columns = {
        "id": ids,
        "t": np.arange(len(ids)),
        "x": 5 * level[ids] + rng.random(len(ids)),
        "sex": np.where(is_female, "f", "m")[ids],
        "y": (level + 2 * is_female)[ids],  # Neither the series nor sex tells this alone.
    }
    X, y = read(frame(columns), target="y", static="sex", time_channel=True)
    X = X.to_frame()
    assert (type(X), list(X.columns)) == (frame, ["x", "t", "sex"])
    features = ColumnTransformer(
        [("series", st.SummaryStats(statistics="mean"), ["x"]), ("sex", OneHotEncoder(), ["sex"])]
    )
    model = make_pipeline(features, SVC(C=100))
    assert cross_val_score(model, X, y, cv=3).tolist() == [1, 1, 1]
    assert model.fit(X, y)[0].get_feature_names_out()[0] == "series__x__mean"
    new = frame({"id": [99], "t": [0], "x": [5.5], "sex": ["f"]})
    assert model.predict(read(new, static="sex", time_channel=True).to_frame()).tolist() == [3]
    assert st.SummaryStats().fit(X).get_feature_names_out()[-1] in ("sex=f", "sex=m")


def test_static_columns_follow_their_series(frame):
    X = read(frame(VISITS | {"age": [None, None, 50, None]}), static=["id", "age"])
    table = nw.from_native(X.to_frame())
    assert (table["id"].to_list(), table["age"][0]) == (["b", "a"], 50)
    assert table["age"].is_null().to_list() == [False, True]
    assert_array_equal(st.as_panel(table[["x"]].to_native()).values, read(frame(VISITS)).values)


def test_a_newcomer_may_have_covariates_only(frame):
    X = read(frame({"id": [1], "t": [0], "x": [nan], "z": [nan], "age": [50]}), static="age")
    assert st.as_panel(nw.from_native(X.to_frame())[["x", "z"]].to_native()).lengths.tolist() == [0]


def test_columns_of_arrays_must_agree_in_length(frame):
    with pytest.raises(ValueError, match="channels of series 0 differ"):
        st.as_panel(frame({"a": [[1.0, 2.0], [3.0]], "b": [[4.0], [5.0, 6.0]]}))
