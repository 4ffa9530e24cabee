import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shortts as st
from tests.records import records, roles_of
from tests.reference.history import level_statistic, statistic

NAMES = (
    "count sum distinct changes last first prev1 prev2 change mean min max std slope median q10 "
    "mean_abs_change since_last since_first decayed_count decayed_sum decayed_mean share "
    "decayed_share"
)
STATISTICS = NAMES.split()


def frame_of(X, **options):
    return st.HistoryFeatures(**options).set_output(transform="pandas").fit_transform(X)


@pytest.mark.parametrize("seed", range(8))
def test_equals_the_reference(seed):
    dates, tall, lookback = seed % 2, seed % 4 > 1, 25 if seed > 3 else None
    span = (lambda days: days and f"{days}D") if dates else (lambda days: days)
    events, samples = records(seed, dates=dates, tall=tall)
    X = st.from_long(events, samples=samples, lookback=span(lookback), **roles_of(events))
    found = frame_of(X, statistics=STATISTICS, windows=[None, span(7), span(30)])
    events, samples = records(seed, tall=tall)
    events, checked = events.sort_values("time", kind="stable"), 0
    for row, (id, cutoff) in enumerate(samples[["id", "cutoff"]].to_numpy()):
        own = events[(events.id == id) & events.time.between(cutoff - (lookback or 99) + 1, cutoff)]
        for channel in X.channel_names:
            values = own.value[own.test == channel] if tall else own[channel].dropna()
            times = own.time[values.index].to_numpy()
            levels = X.categories.get(channel, ())
            numbers = values.map(ord) if levels else values
            for name, days, level in itertools.product(STATISTICS, (None, 7, 30), (None, *levels)):
                column = f"{channel}{f'={level}' if level else ''}__{name}"
                if (column := column + (f"_{span(days)}" if days else "")) not in found:
                    continue
                if level:
                    expected = level_statistic(name, times, values.to_numpy(), level, cutoff, days)
                else:
                    expected = statistic(name, times, numbers.to_numpy(float), cutoff, days)
                assert_allclose(found[column].iloc[row], expected, atol=1e-9, err_msg=column)
                checked += 1
    assert checked == found.size - 3 * len(found)


@pytest.mark.parametrize("seed", range(6))
def test_a_sample_has_the_same_bits_alone(seed):
    events, samples = records(seed, dates=True, tall=seed % 2, cutoffs_each=5)
    X = st.from_long(
        events, samples=samples, lookback=[None, "20D"][seed % 3 > 0], **roles_of(events)
    )
    history = st.HistoryFeatures(statistics=STATISTICS, windows=[None, "3D", "10D"]).fit(X)
    together = history.transform(X)
    for row in range(0, len(X), 3):
        assert_array_equal(history.transform(X[row : row + 1])[0], together[row])
        alone = st.from_long(events, samples=samples[row : row + 1], like=history)
        assert_array_equal(history.transform(alone)[0], together[row])


@pytest.mark.parametrize("start", [0, 10**9, 17 * 10**17, np.datetime64("2027-01-01", "ns")])
def test_large_offsets_of_values_and_times_cost_no_accuracy(start):
    rng = np.random.default_rng(0)
    times, values = np.cumsum(rng.integers(1, 9, 50)), rng.integers(64, size=50) / 64
    is_date = isinstance(start, np.datetime64)
    ticks = times * np.timedelta64(1, "D") if is_date else times
    options = {"statistics": ["std", "slope", "since_first", "mean_abs_change"], "windows": [None]}
    found = frame_of(st.Panel([values + 1e12], times=start + ticks), **options)
    assert_allclose(found, frame_of(st.Panel([values], times=times), **options), rtol=1e-12)


def test_a_wild_value_leaves_no_trace_once_it_is_out_of_the_window():
    events = pd.DataFrame({"id": 0, "time": range(20), "x": [1e36, *range(19)]})
    X = st.from_long(events, id="id", time="time", samples=events, cutoff="time")
    found = frame_of(X, statistics="std", windows=[3])
    assert_array_equal(found["x__std_3"].iloc[3:], 1)


def test_steps_are_the_time_of_plain_arrays():
    found = frame_of([[1, np.nan, 5, 7], [2, 4]], statistics=["slope", "count"], windows=[None, 2])
    assert_allclose(found, [[2, 3, 2, 2], [2, 2, 2, 2]])


def test_default_windows_are_round_and_named():
    events, samples = records(0, dates=True)
    found = frame_of(st.from_long(events, samples=samples, **roles_of(events)))
    assert {
        "x__last",
        "x__decayed_mean_14D",
        "kind=a__decayed_share_14D",
        "events__count",
        "sex=f",
    } <= {*found}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"statistics": ["mode"]}, "statistics must be one of"),
        ({"statistics": ["decayed_mean"], "windows": [None]}, "needs a span"),
        ({"windows": ["30D"]}, "times are numbers, so each window must be"),
        ({"windows": [-1]}, "positive span"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        st.HistoryFeatures(**options).fit([[1, 2]])


def test_times_must_rise_and_be_of_the_training_kind():
    with pytest.raises(ValueError, match="times of series 0 do not rise"):
        st.HistoryFeatures().fit_transform(st.Panel([[1, 2]], times=[5, 3]))
    fitted = st.HistoryFeatures().fit(st.Panel([[1, 2]], times=[3, 5]))
    with pytest.raises(ValueError, match="count it in steps"):
        fitted.transform([[1, 2]])
