import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import shortts as st
from shortts.features import _tsfresh
from tests.inputs import ragged, walks


def test_without_the_package_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "tsfresh", None)
    monkeypatch.delitem(sys.modules, "tsfresh.feature_extraction", raising=False)
    with pytest.raises(ImportError, match=r"shortts\[tsfresh\]"):
        st.TSFresh().fit(walks(2, 5))


def test_an_unknown_set_is_refused():
    with pytest.raises(ValueError, match="features, unless tsfresh's settings, must be one of"):
        st.TSFresh(features="all").fit(walks(2, 5))


@pytest.mark.peer
@pytest.mark.parametrize("features", ["minimal", "efficient", "comprehensive"])
def test_equals_tsfresh_with_safe_names(features):
    extraction = pytest.importorskip("tsfresh.feature_extraction")
    series = [*ragged([1, 2, 40]), np.zeros((2, 9))]
    fitted = st.TSFresh(features=features).fit(series)
    long = pd.concat(pd.DataFrame({"id": i, "a": x[0], "b": x[1]}) for i, x in enumerate(series))
    settings = getattr(extraction, f"{features.title()}FCParameters")()
    with warnings.catch_warnings(action="ignore"):
        expected = extraction.extract_features(long, settings, column_id="id", n_jobs=0)
    columns = [f"{channel}__{name}" for channel in "ab" for name in fitted.features_]
    assert sorted(columns) == sorted(expected)
    assert_array_equal(
        fitted.transform(series), expected[columns].replace([np.inf, -np.inf], np.nan)
    )
    names = fitted.get_feature_names_out()
    assert len(set(names)) == len(columns)
    assert not set("".join(names)) & set(' []{}:,"<')


@pytest.mark.peer
def test_processes_give_the_serial_result(monkeypatch):
    pytest.importorskip("tsfresh")
    X = walks(12, 2, 7)
    expected = st.TSFresh(features="minimal").fit_transform(X)
    monkeypatch.setitem(_tsfresh._SETS, "minimal", ("MinimalFCParameters", 5))
    assert_array_equal(st.TSFresh(features="minimal", n_jobs=2).fit_transform(X), expected)


def test_the_settings_of_tsfresh_are_taken():
    pytest.importorskip("tsfresh")
    settings = {"mean": None, "quantile": [{"q": 0.5}]}
    assert st.TSFresh(features=settings).fit_transform([[1, 2, 6]]).tolist() == [[3, 2]]
