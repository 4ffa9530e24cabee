import pickle

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks
from sklearn.utils.estimator_checks import parametrize_with_checks

import shortts as st
from shortts import Windower
from shortts._runtime import memory as _memory
from tests.inputs import walks

_REFUSES_Y = "gives fit_transform a label for each step, which the fewer output rows cannot keep"
_ROW_COUNT_FAILURES = {
    "check_transformer_general": "expects an output row for each input row",
    "check_transformer_data_not_an_array": "expects an output row for each input row",
    "check_methods_sample_order_invariance": "permutes the output by the input's row numbers",
    "check_methods_subset_invariance": "expects an output row from each single input row",
    "check_fit_score_takes_y": _REFUSES_Y,
    "check_pipeline_consistency": _REFUSES_Y,
    "check_transformer_preserve_dtypes": _REFUSES_Y,
}


@parametrize_with_checks(
    [Windower(1), Windower(1, flatten=False), Windower(2), Windower(3, stride=1, flatten=False)],
    expected_failed_checks=lambda windower: _ROW_COUNT_FAILURES if windower.length > 1 else {},
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_global_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
    ],
)
@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
def test_scikit_learn_checks_of_names_and_frames(check):
    check("Windower", Windower(1))


def test_flattening_is_variable_major():
    X = [[1, 10], [2, 20], [3, 30], [4, 40], [5, 50]]
    assert Windower(2).fit_transform(X).tolist() == [[1, 2, 10, 20], [3, 4, 30, 40]]
    assert Windower(2).starts(X).tolist() == Windower(2).starts(5).tolist() == [0, 2]


@pytest.mark.parametrize("flatten", [True, False])
def test_windows_are_slices_and_can_be_recovered(flatten):
    rng = np.random.default_rng(0)
    for seed in range(200):
        n_steps, n_variables, length, stride = rng.integers(1, [60, 5, 14, 9])
        X = walks(n_steps, n_variables, seed=seed).astype(rng.choice(["f8", "f4", "i2"]))
        X = np.asfortranarray(X) if seed % 2 else X
        windower = Windower(length, stride=stride, flatten=flatten)
        out, starts = windower.fit_transform(X), windower.starts(X)
        assert len(out) == len(starts) == max((n_steps - length) // stride + 1, 0)
        assert out.shape[1:] == ((n_variables * length,) if flatten else (n_variables, length))
        assert out.dtype == X.dtype
        covered = np.full(X.shape, np.nan)
        for row, window, start in zip(out, windower.unflatten(out), starts, strict=True):
            assert_array_equal(row.ravel(), X[start : start + length].T.ravel())
            assert_array_equal(window.T, X[start : start + length])
            covered[start : start + length] = window.T
        end = starts[-1] + length if len(starts) else 0
        assert_array_equal(windower.inverse_transform(out), covered[:end])


def test_unevenly_spaced_windows_are_copied_in_batches():
    X = walks(9000, 3)
    windower = Windower(20, stride=1)
    windows = windower.cut(X, invalid=np.arange(9000) == 4000)
    assert len(windows) == 8961
    assert_array_equal(windows.X, windower.fit_transform(X)[windows.starts])


def test_a_short_recording_gives_no_window():
    fitted = Windower(5).fit(walks(3, 2))
    for n_steps in (0, 4):
        assert fitted.transform(np.zeros((n_steps, 2))).shape == (0, 10)
        assert len(fitted.cut(np.zeros((n_steps, 2)), np.zeros(n_steps), label="majority")) == 0


def test_transform_leaves_the_fitted_state_and_a_pickle_holds_no_data():
    fitted = Windower(4).fit(walks(5000, 2))
    stored = pickle.dumps(fitted)
    X = walks(30, 2)
    assert_array_equal(fitted.transform(X), pickle.loads(stored).transform(X))
    assert pickle.dumps(fitted) == stored
    assert len(stored) < 500


@pytest.mark.parametrize(("n_variables", "flatten"), [(3, False), (1, True)])
def test_views_cannot_corrupt_the_recording(n_variables, flatten):
    X = walks(50, n_variables)
    windower = Windower(8, stride=2, flatten=flatten)
    for windows in (windower.fit_transform(X), windower.cut(X, invalid=np.arange(50) < 9).X):
        assert np.shares_memory(windows, X)
        with pytest.raises(ValueError, match="read-only"):
            windows[0] = 0
    assert X.flags.writeable


def test_no_writable_output_shares_memory_with_the_recording():
    for shape in ((6, 1), (6, 3)):
        for order in "CF":
            X = np.asarray(walks(*shape), order=order)
            for length in (1, 2, 6):
                out = Windower(length).fit_transform(X)
                assert not (out.flags.writeable and np.shares_memory(out, X))
                frame = Windower(length).set_output(transform="pandas").fit_transform(X)
                frame.iloc[0, 0] = 99
                assert 99 not in X


def test_types_give_the_same_values():
    X = np.random.default_rng(0).integers(0, 2, (20, 3)).astype(float)
    expected, columns = Windower(6, stride=1).fit_transform(X), dict(zip("abc", X.T, strict=True))
    for variant in (
        *(X.astype(dtype) for dtype in (int, bool, "f2", "f4", ">f8", object)),
        np.repeat(X, 2, axis=0)[::2],
        X.tolist(),
        pd.DataFrame(X).astype("Int64"),
        pd.DataFrame(X).astype({0: "Float64", 1: bool}),
        pl.DataFrame(columns),
        pa.table(columns),
    ):
        assert_array_equal(Windower(6, stride=1).fit_transform(variant), expected)


def test_gaps_stay_gaps():
    for X in (
        [[1], [np.nan], [3], [None]],
        np.ma.masked_equal([[1], [0], [3], [0]], 0),
        pd.DataFrame({"a": [1, None, 3, None]}, dtype="Int64"),
        pl.DataFrame({"a": [1, None, 3, None]}),
    ):
        assert_array_equal(Windower(2).fit_transform(X), [[1, np.nan], [3, np.nan]])


def test_values_keep_their_bits():
    for X in (walks(8, 2) + 1e9, walks(8, 2) * 1e-20, np.arange(16).reshape(8, 2) + 2**60):
        fitted = Windower(4).fit(X)
        assert_array_equal(fitted.inverse_transform(fitted.transform(X)), X, strict=True)


def test_frames_have_names_that_suit_lightgbm_and_the_index_of_each_start():
    days = pd.date_range("2024-01-01", periods=24, name="day")
    X = pd.DataFrame(walks(24, 5), days, ["a b", "a_b", "dose [mg]", "x:y", "温度"])
    windower = Windower(2).set_output(transform="pandas")
    for frame in (windower.fit_transform(X), windower.transform(X)):
        assert (list(frame.index), frame.index.name) == (list(days[::2]), "day")
        assert frame.columns.is_unique
        assert_array_equal(frame["温度__t1"], X["温度"][1::2])
    model = lightgbm.LGBMClassifier(n_estimators=1, verbose=-1, n_jobs=1).fit(frame, [0, 1] * 6)
    assert model.feature_name_ == list(frame.columns)
    assert windower.transform(X[:1]).shape == (0, 10)
    assert windower.fit_transform(X.to_numpy()).index.tolist() == list(range(0, 24, 2))
    table = Windower(2).set_output(transform="polars").fit_transform(walks(6, 2))
    assert table.columns == ["ch0__t0", "ch0__t1", "ch1__t0", "ch1__t1"]


def test_unflattened_windows_feed_the_other_transformers():
    X = walks(40, 2)
    pipeline = make_pipeline(Windower(8, flatten=False), st.SummaryStats(statistics="max"))
    frame = pipeline.set_output(transform="pandas").fit_transform(X)
    assert_array_equal(frame, X.reshape(5, 8, 2).max(axis=1))
    assert len(make_pipeline(Windower(8), KMeans(2, random_state=0)).fit_predict(X)) == 5


def test_a_supervised_pipeline_is_told_what_to_use():
    pipeline = make_pipeline(Windower(4), LogisticRegression())
    with pytest.raises(ValueError, match=r"Windower\.cut.*WindowedClassifier.*WindowedRegressor"):
        pipeline.fit(walks(40, 2), np.arange(40) % 2)
    assert len(pipeline.fit(walks(40, 2), np.arange(10) % 2).predict(walks(12, 2))) == 3


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[1, 2], [3, np.inf]], "infinity, in variable 1 at step 1"),
        (np.array([[1, 2], [3, "4"]], object), "text or a date, '4', in row 1"),
        (pd.DataFrame({"at": pd.date_range("2024", periods=3), "x": 1.0}), "2024-01-01"),
        (pl.DataFrame({"at": np.arange(3).astype("M8[ms]"), "x": 1.0}), "Column 'at'"),
        (pd.DataFrame({"id": [1, 1, 2], "time": [0, 1, 0], "x": 1.0}), "groups=.*from_long"),
        (np.zeros((4, 2, 9)), r"\(4, 2, 9\).*WindowedClassifier"),
        (st.Panel([[1, 2], [3]]), "WindowedClassifier"),
        ([[1, 2], [3]], "differ in length"),
        (np.zeros((5, 0)), "empty"),
    ],
)
def test_bad_recordings_are_named(X, message):
    for call in (Windower(2).fit, Windower(2).cut):
        with pytest.raises(ValueError, match=message):
            call(X)


def test_other_variables_are_an_error():
    with pytest.raises(ValueError, match=r"\(steps, 3\), and got \(3, 64\)"):
        Windower(2).fit(walks(64, 3)).transform(walks(3, 64))
    frame = pd.DataFrame(walks(6, 2), columns=["a", "b"])
    with pytest.raises(ValueError, match="same order"):
        Windower(2).fit(frame).transform(frame[["b", "a"]])
    with pytest.raises(ValueError, match="not this Windower's windows"):
        Windower(2).fit(frame).inverse_transform(walks(3, 6))


@pytest.mark.parametrize(
    "options", [{"length": 0}, {"length": 2.0}, {"length": True}, {"stride": 0}, {"flatten": "no"}]
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        Windower(**{"length": 2, **options}).fit(walks(6, 2))


def test_a_copy_beyond_memory_is_refused_and_a_view_is_not(monkeypatch):
    monkeypatch.setattr(_memory, "memory_limit", lambda: 1000)
    with pytest.raises(MemoryError, match="longer stride"):
        Windower(50, stride=1).fit_transform(walks(100, 2))
    assert len(Windower(50, stride=1, flatten=False).fit_transform(walks(100, 2))) == 51
