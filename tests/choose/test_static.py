import numpy as np
import pandas as pd
import polars as pl
import pytest

import shortts as st


@pytest.fixture(params=[pd.DataFrame, pl.DataFrame], ids=["pandas", "polars"])
def patients(request):
    """The target is the sum of a series' last step, a number and a category."""
    rng, ids = np.random.default_rng(0), np.arange(120).repeat(3)
    marker, age, sex = rng.normal(size=360), rng.normal(size=120), rng.integers(2, size=120)
    columns = {"pid": ids, "day": np.arange(360) % 3, "marker": marker, "noise": rng.random(360)}
    columns |= {"age": age[ids], "sex": np.array(["f", "m"])[sex[ids]].tolist()}
    columns["risk"] = (marker[2::3] + age + 2 * sex)[ids]
    table = request.param(columns)
    return st.from_long(table, id="pid", time="day", static=["age", "sex"], target="risk")


def test_compare_puts_the_covariates_beside_each_representation(patients):
    X, y = patients
    result = st.compare(X, y, cv=2, random_state=0)
    assert not any(row.error for row in result)
    assert result["recommend(3)"].score > 0.95
    assert result["RawVectorizer"].width == 6 + 1 + 2
    assert result.best_pipeline.score(X[:9], y[:9]) > 0.95


def test_importance_and_diagnose_take_such_a_model(patients):
    X, y = patients
    model = st.compare(X, y, [st.RawVectorizer()], cv=2, random_state=0).best_pipeline
    found = st.importance(model, X, y, n_repeats=1, random_state=0)
    assert found.channel_names == ("marker", "noise")
    assert found.by_cell.argmax() == 2
    assert np.sort(found.by_cell.ravel())[-2] < 0.05
    diagnosis = st.diagnose(X, model)
    assert (diagnosis.channel_names, diagnosis.findings) == (found.channel_names, ())
