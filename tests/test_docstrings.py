"""Public docstrings pass numpydoc's validation, and name every fitted attribute."""

import inspect

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression, Ridge

import shortts as st
from tests.catalogue import QUICK
from tests.inputs import walks

docscrape = pytest.importorskip("numpydoc.docscrape")
validate = pytest.importorskip("numpydoc.validate").validate

# As in scikit-learn: no extended summary is needed, and a single return value may have a name.
WAIVED = {"ES01", "RT02"}
WAIVED_FOR_METHODS = WAIVED | {"EX01", "SA01"}

PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (st, st.plot, st.datasets)
    for name in module.__all__
    if callable(getattr(module, name))
}
CLASSES = {path: kind for path, kind in PUBLIC.items() if inspect.isclass(kind)}
ESTIMATORS = [kind for kind in CLASSES.values() if issubclass(kind, BaseEstimator)]
NEEDS = {
    "CoxnetCV": "sksurv",
    "GRUClassifier": "torch",
    "GRURegressor": "torch",
    "TS2Vec": "torch",
    "TSFresh": "tsfresh",
}
ARGUMENTS = {
    "BatchedPipeline": {"steps": [("raw", st.RawVectorizer()), ("model", Ridge())]},
    "HDCTimeEncoder": {"scale": "auto", **QUICK["HDCTimeEncoder"]},
    "SeriesUnion": {"transformer_list": [("raw", st.RawVectorizer())]},
    "WindowedClassifier": {"estimator": LogisticRegression(), "length": 2},
    "WindowedRegressor": {"estimator": Ridge(), "length": 2},
    "Windower": {"length": 2},
}


def own_methods():
    """The methods and properties that shortts defines, each under the first class that has it."""
    found = {}
    for path, kind in CLASSES.items():
        for name, member in inspect.getmembers(kind):
            function = member.fget if isinstance(member, property) else member
            is_own = inspect.isfunction(function) and function.__module__.startswith("shortts")
            if is_own and not name.startswith("_") and not name.endswith("_"):
                found.setdefault(inspect.unwrap(function), f"{path}.{name}")
    return list(found.values())


def faults(path, waived):
    return [f"{code}: {text}" for code, text in validate(path)["errors"] if code not in waived]


@pytest.mark.parametrize("path", PUBLIC)
def test_public_name_is_documented(path):
    assert not faults(path, WAIVED)


@pytest.mark.parametrize("path", own_methods())
def test_method_is_documented(path):
    assert not faults(path, WAIVED_FOR_METHODS)


@pytest.mark.parametrize("kind", ESTIMATORS, ids=lambda kind: kind.__name__)
def test_every_fitted_attribute_is_documented(kind):
    if kind.__name__ in NEEDS:
        pytest.importorskip(NEEDS[kind.__name__])
    X, y = pd.DataFrame(walks(30, 4), columns=list("abcd")), np.arange(30) % 2
    if kind is st.CoxnetCV:
        y = np.rec.fromarrays([y > 0, np.arange(1.0, 31)], names=["event", "time"])
    fitted = kind(**(QUICK | ARGUMENTS).get(kind.__name__, {})).fit(X, y)
    names = {name for name in dir(fitted) if name.endswith("_") and not name.startswith("_")}
    entries = docscrape.NumpyDocString(kind.__doc__)["Attributes"]
    documented = {name for entry in entries for name in entry.name.split(", ")}
    assert {name for name in names if hasattr(fitted, name)} - documented == set()
    assert [entry.name for entry in entries if not (entry.type and entry.desc)] == []
