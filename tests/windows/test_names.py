"""The names of a recording's columns, in its windows and in errors."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import shortts as st

NAMES = ("temp", "rain", "wind")
FRAME = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=NAMES)
WINDOWER = st.Windower(7, stride=1, flatten=False)
LIBRARIES = pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table])


def names_of(X):
    return st.as_panel(X).channel_names


@LIBRARIES
def test_columns_name_the_channels(library):
    table = library(FRAME.to_dict("list"))
    assert names_of(WINDOWER.cut(table).X) == NAMES
    assert names_of(st.Windower(7, flatten=False).fit_transform(table)) == NAMES


def test_named_windows_are_still_a_view():
    X = WINDOWER.cut(FRAME).X
    assert isinstance(X, np.ndarray)
    assert np.shares_memory(X, FRAME.to_numpy())


def test_a_model_refuses_reordered_columns_and_explains_by_name():
    windows = WINDOWER.cut(FRAME, FRAME["temp"], horizon=1)
    model = st.recommend(windows.X, task="regression", random_state=0).fit(windows.X, windows.y)
    with pytest.raises(ValueError, match="'rain' where the training data had 'temp'"):
        model.predict(WINDOWER.cut(FRAME[sorted(NAMES)]).X)
    assert_allclose(model.predict(np.asarray(windows.X)), model.predict(windows.X))
    assert "wind" in str(st.explain(model, windows.X[:1], background=windows.X[:9]))


@pytest.mark.parametrize(
    "key",
    [
        np.s_[[3, 1]], np.s_[[3, 1], ...], np.s_[:, ::-1], np.s_[:, [2, 0]], np.s_[..., :2],
        np.s_[..., 1:, :], np.s_[:, [True, False, True], 2:], np.s_[:, ..., [1], :], np.s_[...],
    ],
)  # fmt: skip
def test_names_follow_a_selection(key):
    X = WINDOWER.cut(pd.DataFrame([[0, 1, 2]] * 12, columns=NAMES)).X[key]
    assert names_of(X) == tuple(NAMES[c] for c in X[0, :, 0])


def test_names_survive_copies_but_not_other_axes():
    X = WINDOWER.cut(FRAME).X
    assert names_of(X.copy()) == names_of(pickle.loads(pickle.dumps(X))) == NAMES
    numbered = WINDOWER.cut(pd.DataFrame(FRAME.to_numpy())).X
    for other in (X.swapaxes(1, 2), X[:, 0], X[:, None, 0], X.reshape(len(X), -1), numbered):
        assert names_of(other) is None


@LIBRARIES
def test_a_column_of_text_is_named(library):
    with pytest.raises(ValueError, match=r"Column 'city' .* 'Oslo'.* Leave the column out"):
        st.Windower(2).cut(library({"temp": [1.0, 2.0], "city": ["Oslo", "Oslo"]}))


@pytest.mark.parametrize(
    ("role", "value"), [("y", "temp"), ("y", ["temp", "rain"]), ("times", "t"), ("groups", "city")]
)
def test_cut_takes_values_and_not_column_names(role, value):
    with pytest.raises(ValueError, match="not a column's name") as caught:
        WINDOWER.cut(FRAME.assign(city="Oslo"), **{role: value})
    assert f"{role}=df[{value!r}]" in str(caught.value)
