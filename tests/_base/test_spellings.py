"""New data that spells a level or a variable otherwise than the training data did."""

import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import shortts as st

ROLES = pytest.mark.parametrize("roles", [{"static": "treat", "values": "x"}, {"values": "treat"}])
FEATURES = pytest.mark.parametrize("kind", [st.RawVectorizer, st.HistoryFeatures])


def read(levels, roles):
    table = pd.DataFrame({"id": range(len(levels)), "day": 0, "x": 1.0, "treat": levels})
    return st.from_long(table, id="id", time="day", categorical="treat", **roles)


@ROLES
@FEATURES
def test_a_respelt_level_is_refused(kind, roles):
    fitted = kind().fit(read(["placebo", "drug"] * 3, roles))
    with pytest.raises(ValueError, match=r"'treat' has 'Placebo', but the training .* 'placebo'"):
        fitted.transform(read(["drug", "Placebo"], roles))
    spaced, exact, unseen = fitted.transform(read([" placebo ", "placebo", "other"], roles))
    assert_array_equal(spaced, exact)
    assert str(unseen) != str(exact)


@ROLES
@FEATURES
def test_a_spelling_that_training_had_is_accepted_however_rare(kind, roles):
    X = read(["placebo"] * 3 + [f"drug {i}" for i in range(300)] * 2 + ["Placebo"], roles)
    for training in (X, X[:-1]):  # A fold may lack it.
        rare, unseen = kind().fit(training).transform(read(["Placebo", "other"], roles))
        assert_array_equal(rare, unseen)


def labs(*tests):
    return pd.DataFrame({"id": 1, "day": range(len(tests)), "test": tests, "value": 1.0})


@pytest.mark.parametrize("time_channel", [False, True])
def test_like_refuses_a_respelt_variable_unless_training_had_it(time_channel):
    roles = {"id": "id", "time": "day", "variable": "test", "time_channel": time_channel}
    X = st.from_long(labs("bili"), **roles)
    for tests in (["bili", "Bili"], ["Bili"]):
        with pytest.raises(ValueError, match="'test' has 'Bili', but the training data had 'bili'"):
            st.from_long(labs(*tests), like=X)
    X = st.from_long(labs("bili", "Bili"), **roles, channels=["bili"])
    X = st.from_long(labs("bili"), like=X)
    assert st.from_long(labs("bili", "Bili"), like=X).lengths.tolist() == [1]
    assert st.from_long(labs("Bili"), like=X).lengths.tolist() == [0]
    with pytest.raises(ValueError, match="'BILI'"):
        st.from_long(labs("bili", "BILI"), like=X)
