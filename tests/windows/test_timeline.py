"""Windows know their times: order, holes, groups and splits follow from them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import shortts as st

DAYS = pd.Series(np.arange(12.0), pd.date_range("2024", periods=12))
INDEXES = {
    "dates": lambda days: days,
    "zoned": lambda days: days.tz_localize("Europe/Oslo"),
    "periods": lambda days: days.to_period("D"),
    "text": lambda days: days.strftime("%Y-%m-%d"),
    "durations": lambda days: days - DAYS.index[0],
    "named numbers": lambda days: pd.Index(days.day, name="day"),
    "last level": lambda days: pd.MultiIndex.from_product([["a"], days]),
    "first level": lambda days: pd.MultiIndex.from_product([days, ["a"]]),
}
every_index = pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
WINDOWER = st.Windower(3, stride=1)


@every_index
def test_time_must_not_run_backwards(index):
    backwards = DAYS[::-1].set_axis(index(DAYS.index[::-1]))
    for use in (WINDOWER.cut, WINDOWER.fit_transform):
        with pytest.raises(ValueError, match="back in time"):
            use(backwards.to_frame())


@every_index
def test_no_window_spans_a_hole_unless_asked_for(index):
    holed = DAYS.drop(DAYS.index[3:9])
    holed = holed.set_axis(index(holed.index))
    assert WINDOWER.cut(holed).X.tolist() == [[0, 1, 2], [9, 10, 11]]
    assert len(WINDOWER.fit_transform(holed.to_frame())) == 2
    assert len(st.Windower(3, stride=1, span_holes=True).cut(holed)) == 4


@pytest.mark.parametrize("frequency", ["B", "ME", "QE", "YE", "W", "h", "D"])
def test_calendars_are_regular(frequency):
    times = pd.date_range("2023-02-01", periods=90, freq=frequency, tz="Europe/Oslo")
    assert len(WINDOWER.cut(pd.Series(0.0, times))) == 88
    assert len(WINDOWER.cut(pd.Series(0.0, times.delete(slice(40, 47))))) == 79


def test_times_may_be_given_beside_any_table():
    holed = DAYS.drop(DAYS.index[3:9])
    table = pl.DataFrame({"x": holed.to_numpy(), "day": holed.index.to_numpy()})
    assert len(WINDOWER.cut(table[["x"]], times=table["day"])) == 2


def test_recordings_in_one_table_are_cut_apart_or_refused():
    both = pd.concat({"a": DAYS, "b": DAYS + 100})
    windows = WINDOWER.cut(both)
    assert np.ptp(windows.X, axis=1).max() == 2
    assert_array_equal(windows.groups, np.repeat(["a", "b"], 10))
    with pytest.raises(ValueError, match="repeats a time"):
        WINDOWER.cut(both.droplevel(0).sort_index())


@pytest.mark.parametrize("name", ["y", "groups", "invalid"])
def test_what_comes_with_a_recording_must_be_in_its_order(name):
    with pytest.raises(ValueError, match=f"{name} is indexed by"):
        WINDOWER.cut(DAYS, **{name: DAYS[::-1] > 5})


@pytest.mark.parametrize("gap", [0, 3, "3D"])
def test_all_training_precedes_all_testing(gap):
    days = pd.date_range("2024", periods=200)
    both = pd.concat(
        {"a": pd.Series(np.arange(200.0), days)}
        | {"b": pd.Series(np.arange(140.0, 200), days[140:])}
    )
    windows = WINDOWER.cut(both, both, horizon=1)
    for train, test in windows.chronological_split(3, gap=gap).split(windows.X):
        assert windows.X[test].min() - windows.y[train].max() == 1 + 3 * bool(gap)


def test_windows_from_either_side_of_a_hole_are_not_joined_again():
    holed = DAYS.drop(DAYS.index[3:9]).to_frame()
    for recording in (holed, pd.concat({"a": DAYS, "b": DAYS}).to_frame()):
        windower = st.Windower(3, stride=1)
        with pytest.raises(ValueError, match="into 2 parts"):
            windower.inverse_transform(windower.fit_transform(recording))
    spanning = st.Windower(3, stride=1, span_holes=True)
    assert_array_equal(spanning.inverse_transform(spanning.fit_transform(holed)), holed)
