"""from_long on what a plain read_csv makes of the files that people save."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import shortts as st

LABS = "id,taken,test,result\n1,2024-01-05,urée,4\n2,2024-01-06,{},5\n"
COHORT = "id,review,fact\n1,2024-02-01,{}\n2,2024-02-01,{}\n"
COLUMNS = {"id": "id", "time": "taken", "variable": "test", "values": "result", "cutoff": "review"}
DECOMPOSED = "ure\N{COMBINING ACUTE ACCENT}e"
LOOKALIKES = ["URÉE", "urée.", "\N{FULLWIDTH LATIN SMALL LETTER U}rée"]


@pytest.fixture(params=[pd.read_csv, pl.read_csv], ids=["pandas", "polars"])
def read(request):
    def from_texts(labs=None, facts=("a", "b"), **options):
        texts = labs or LABS.format("urée"), COHORT.format(*facts)
        table, samples = (request.param(io.BytesIO(text.encode())) for text in texts)
        return st.from_long(table, samples=samples, static="fact", **COLUMNS, **options)

    return from_texts


@pytest.mark.parametrize("other", [*LOOKALIKES, " urée ", DECOMPOSED])
def test_a_variable_in_two_spellings_is_refused_unless_both_are_listed(read, other):
    with pytest.raises(ValueError, match=r"has both 'urée' and .* Spell them alike"):
        read(LABS.format(other))
    assert read(LABS.format(other), channels=["urée", other]).channel_names == ("urée", other)


@pytest.mark.parametrize("other", LOOKALIKES)
def test_a_category_in_two_spellings_warns_unless_it_is_listed(read, other):
    with pytest.warns(UserWarning, match="'fact' has both .* two categories"):
        read(facts=("urée", other))
    assert set(read(facts=("urée", other), categorical="fact").static["fact"]) == {"urée", other}


@pytest.mark.parametrize("other", [" urée ", DECOMPOSED])
def test_categories_that_look_the_same_are_one(read, other):
    assert len(set(read(facts=("urée", other)).static["fact"])) == 1


def test_a_covariate_of_dates_in_text_counts_days_to_the_cutoff(read):
    X = read(facts=("", "2024-01-22"))
    assert_array_equal(X.static["fact"].to_numpy(), [np.nan, 10])
    assert read(facts=("2024-01-31", "2024-01-01"), like=X).static["fact"].to_list() == [1, 31]
    assert read(facts=("2024-01", "2023-12")).static["fact"].to_list() == ["2024-01", "2023-12"]
    with pytest.raises(ValueError, match="'soon' is text, and no ISO 8601 date"):
        read(facts=("2024-01-22", "soon"))


def test_dates_with_slashes_are_read_if_the_year_comes_first(read):
    assert_array_equal(read(LABS.format("urée").replace("-", "/")).times, read().times)
    with pytest.raises(ValueError, match="its order is ambiguous"):
        read(LABS.format("urée").replace("2024-01-05", "05/01/2024"))


@pytest.mark.parametrize(
    ("labs", "message"),
    [
        (LABS.replace(",", ";"), "with ';' as the separator"),
        (LABS.replace(",", "\t"), r"with '\\t' as the separator"),
        (f"Report,,,\n{LABS}", "lines above its header"),
    ],
)
def test_a_misread_header_names_its_cause(read, labs, message):
    with pytest.raises(ValueError, match=message):
        read(labs)
