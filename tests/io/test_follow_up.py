import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import shortts as st

START = pd.Timestamp("2024-01-01")
KINDS = {
    "numbers": lambda days: days,
    "durations": lambda days: pd.to_timedelta(days, "D"),
    "dates": lambda days: START + pd.to_timedelta(days, "D"),
    "zoned": lambda days: START.tz_localize("Asia/Tokyo") + pd.to_timedelta(days, "D"),
    "text": lambda days: (START + pd.to_timedelta(days, "D")).strftime("%Y-%m-%d"),
}


def read(kind="numbers", end_kind=None, *, end=(50, 30, 20), died=(1, 0, 0), to=None, **options):
    clock, to = KINDS[kind], to or pd.DataFrame
    visits = pd.DataFrame({"id": [1, 2, 3, 1], "t": clock([0, 5, 0, 40]), "x": [1.0, 2, 3, 4]})
    cohort = pd.DataFrame({"id": [3, 1, 2], "cut": clock([10, 5, 20]), "died": list(died)})
    cohort["end"] = KINDS[end_kind or kind](list(end))
    options = {"cutoff": "cut", "target": ("died", "end"), **options}
    return st.from_long(to(visits), id="id", time="t", samples=to(cohort), **options)


@pytest.mark.parametrize("to", [pd.DataFrame, pl.from_pandas, pa.table])
@pytest.mark.parametrize("kind", KINDS)
def test_a_time_on_the_tables_clock_counts_from_the_cutoff(kind, to):
    y = read(kind, to=to)[1]
    assert y.dtype == [("event", bool), ("time", float)]
    assert y.tolist() == [(True, 40), (False, 25), (False, 0)]


@pytest.mark.parametrize("cutoff", ["cut", None])
@pytest.mark.parametrize(
    "kinds", [("dates", "numbers"), ("dates", "durations"), ("numbers", "durations")]
)
def test_any_other_length_counts_from_there_already(kinds, cutoff):
    assert read(*kinds, cutoff=cutoff)[1]["time"].tolist() == [50, 30, 20]


def test_a_list_is_still_two_targets():
    assert read(target=["died", "end"])[1].tolist() == [[1, 50], [0, 30], [0, 20]]
    assert read(target=("died",))[1].tolist() == [1, 0, 0]


def test_without_samples_and_in_wide_tables():
    table = pd.DataFrame({"id": [1, 1, 2], "t": [0, 9, 0], "x": [1.0, 2, 3]})
    table = table.assign(died=[True, True, False], end=[None, 12, 30])
    X, y = st.from_long(table, id="id", time="t", cutoff=5, target=("died", "end"))
    assert (X.channel_names, y.tolist()) == (("x",), [(True, 7), (False, 25)])
    y = st.from_wide(table[1:], {"x": ["x"]}, target=("died", "end"))[1]
    assert y.tolist() == [(True, 12), (False, 30)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"end": (50, 4, 20)}, r"1 of 3 .* 'end' .* row 1 .* has 4, .* cutoff is 5.* samples="),
        ({"end": (50, 4, 20), "kind": "dates"}, "has 2024-01-05.* cutoff is 2024-01-06"),
        ({"died": (1, 0, 1)}, "with an event at it: row 2"),
        ({"end": (50, -1, 20), "kind": "dates", "end_kind": "numbers"}, "length .* row 1 .* -1"),
        ({"end": (50, None, 20)}, "'end' is empty in row 1"),
        ({"end": (50, None, 20), "kind": "dates"}, "'end' is empty in row 1"),
        ({"end": (50, np.inf, 20)}, "'end' must hold times.* infinite"),
        ({"end": ("long", "short", "long")}, "'end' must hold times"),
        ({"died": (1, None, 0)}, "'died' is empty in row 1"),
        ({"died": (1, 2, 0)}, "'died' must be True or 1 .* Row 1 .* has 2"),
        ({"died": ("dead", "alive", "alive")}, "has 'dead'"),
        ({"target": ("end", "died")}, r"is \(event, time\), so column 'end'"),
        ({"cutoff": None}, "Pass cutoff="),
        ({"end_kind": "dates"}, "'end' holds dates.* or numbers as column 't' does"),
        ({"kind": "dates", "end_kind": "zoned"}, "holds dates with a time zone"),
        ({"static": "end"}, "is the target and is also in static"),
    ],
)
def test_bad_follow_up(change, message):
    with pytest.raises(ValueError, match=message):
        read(**change)


def test_a_covariate_that_copies_the_follow_up_is_refused():
    labs, cohort = st.datasets.make_clinic(30, library="pandas")
    roles = {"id": "patient", "time": "taken", "values": "result", "cutoff": "review"}
    roles |= {"static": "copy", "target": ("death", "days")}
    with pytest.raises(ValueError, match="'copy' equals the target 'days'"):
        st.from_long(labs, samples=cohort.assign(copy=cohort["days"]), **roles)
