import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import brier_score_loss
from sklearn.pipeline import make_pipeline

import shortts as st

matplotlib = pytest.importorskip("matplotlib")
matplotlib.use("Agg")
pyplot = pytest.importorskip("matplotlib.pyplot")

# As mathematics this is a syntax error, and a legend would hide it for its underscore.
AWKWARD = r"_$\nonsense{$"
X = np.random.default_rng(0).normal(size=(40, 2, 8))
PANEL, y = st.as_panel(X, channel_names=["a", AWKWARD]), X[:, 1, 3] > 0


@pytest.fixture(autouse=True)
def _draw_and_close():
    yield
    figures = list(map(pyplot.figure, pyplot.get_fignums()))
    pyplot.close("all")
    for figure in figures:
        figure.canvas.draw()


def model(last=None):
    return make_pipeline(st.RawVectorizer(), last or st.LOORidgeClassifier())


def texts(artists):
    return [artist.get_text() for artist in artists]


def test_series_shows_each_class_and_its_mean():
    given = pyplot.subplots()[1]
    ax = st.plot.series(PANEL, np.where(y, "b", AWKWARD), channel=AWKWARD, max_series=6, ax=given)
    assert ax is given
    assert len(ax.lines) == 6 + 2 * 2  # Each mean has an outline.
    assert_allclose(ax.lines[-1].get_ydata(), X[y, 1].mean(axis=0))
    assert texts(ax.get_legend().get_texts()) == [AWKWARD, "b"]


def test_series_takes_gaps_unequal_lengths_and_quantities():
    ax = st.plot.series([[1, np.nan, 3], [3]])
    assert_array_equal(ax.lines[-1].get_ydata(), [2, np.nan, 3])
    names = texts(st.plot.series(X, np.arange(40)).get_legend().get_texts())
    assert names == ["0 to 9", "10 to 19", "20 to 29", "30 to 39"]


def test_comparison():
    result = st.compare(X, y, {AWKWARD: model(), "bad": st.Quant(depth=0)}, random_state=0)
    ax = st.plot.comparison(result)
    assert texts(ax.get_yticklabels()) == [AWKWARD, "baseline", "bad"]
    assert [bar.lines[0].get_xdata()[0] for bar in ax.containers] == [
        row.score for row in result.rows[:2]
    ]
    assert texts(ax.texts) == [*(f"{row.score:.3f}" for row in result.rows[:2]), "failed"]


@pytest.mark.parametrize("cells", [True, False])
def test_importance(cells):
    found = st.importance(model().fit(PANEL, y), PANEL, y, n_repeats=1, cells=cells)
    ax = st.plot.importance(found)
    assert_array_equal(ax.collections[0].get_array(), found.by_cell if cells else [found.by_step])
    assert texts(ax.get_yticklabels()) == (["a", AWKWARD] if cells else ["all channels"])


def test_waterfall_leads_from_the_base_value_to_the_prediction():
    fitted = model().fit(PANEL, np.where(y, AWKWARD, "A"))
    found = st.explain(fitted, PANEL[:3], background=PANEL)
    ax = st.plot.waterfall(found, 2)
    top, bottom = ax.patches
    assert_allclose([top.get_width(), bottom.get_width()], found.by_channel[2, ::-1])
    assert_allclose(bottom.get_x(), found.base_value[2])
    assert_allclose(top.get_x() + top.get_width(), found.prediction[2])
    assert texts(ax.get_yticklabels()) == [
        f"{AWKWARD} ({X[2, 1, -1]:.6g})",
        f"a ({X[2, 0, -1]:.6g})",
    ]
    assert ax.get_xlabel().endswith(AWKWARD)
    assert texts(st.plot.waterfall(found, max_rows=1).get_yticklabels()) == ["2 others"]
    with pytest.raises(ValueError, match="row must be an integer from -3 to 2"):
        st.plot.waterfall(found, 3)


@pytest.mark.parametrize(("n_classes", "output"), [(2, None), (3, None), (3, "c")])
def test_calibration_bins_the_tested_series(n_classes, output):
    labels = np.array(list("abc"))[X[:, 0, :n_classes].argmax(axis=1)]
    candidates = {
        AWKWARD: model(),
        "no chances": model(RidgeClassifier()),
        "bad": st.Quant(depth=0),
    }
    result = st.compare(X, labels, candidates, cv=[(np.arange(20), np.arange(20, 40))])
    ax = st.plot.calibration(result, output=output, n_bins=2)
    found = result.predictions[AWKWARD][20:]
    columns = found.argmax(axis=1) if n_classes == 3 and not output else np.full(20, -1)
    chances, came_true = found[range(20), columns], result.classes[columns] == labels[20:]
    halves = chances.argsort().reshape(2, 10)
    _, curve = ax.lines
    assert_allclose(curve.get_data(), [chances[halves].mean(1), came_true[halves].mean(1)])
    brier = brier_score_loss(came_true, chances)
    assert texts(ax.get_legend().get_texts()) == [f"{AWKWARD} ({brier:.3f})"]


def test_calibration_of_several_labels():
    labels, chances = (X[:, 0, :2] > 0).astype(int), 1 / (1 + np.exp(-X[:, 0, :2]))
    result = st.compare(X, y, {"soft": model(), "hard": model(RidgeClassifier())}, cv=2)
    result = replace(result, y=labels, predictions={"soft": chances, "hard": 1.0 * labels})
    for output, chosen in ((None, slice(None)), (1, 1)):
        _, curve = st.plot.calibration(result, output=output, n_bins=1).lines
        assert_allclose(curve.get_xydata(), [[chances[:, chosen].mean(), labels[:, chosen].mean()]])


def test_calibration_needs_probabilities_of_classes():
    with pytest.raises(ValueError, match="comparison for regression"):
        st.plot.calibration(st.compare(X, X[:, 0, 0], [model(st.LOORidgeRegressor())], cv=2))
    with pytest.raises(ValueError, match="No candidate gives probabilities"):
        st.plot.calibration(st.compare(X, y, [model(RidgeClassifier())], cv=2))
    with pytest.raises(ValueError, match="one of the classes"):
        st.plot.calibration(st.compare(X, y, [model()], cv=2), output="a")
    assert not pyplot.get_fignums()


def test_intervals():
    def bars(ax):
        return [[bar.get_x() + 0.5, bar.get_x() + 0.5 + bar.get_width()] for bar in ax.patches]

    features, quant = st.IntervalFeatures(intervals="random").fit(X), st.Quant().fit(X)
    assert bars(st.plot.intervals(features)) == features.intervals_[:, :2].tolist()
    expected = quant.intervals_[quant.intervals_[:, 0] == 3, 1:3].tolist()
    assert bars(st.plot.intervals(quant, view="spectrum")) == expected
    assert bars(st.plot.intervals(st.Quant().fit([[1]]), view="diff2")) == []


def test_scales():
    encoder = st.HDCTimeEncoder(scale="auto", n_features=84, random_state=0).fit(X, y)
    curve, chosen = st.plot.scales(encoder).lines
    assert_array_equal(curve.get_ydata(), -encoder.scale_scores_)
    assert encoder.candidate_scales_[chosen.get_xdata()[0]] == encoder.scale_


def test_alignment_links_the_steps_of_the_path():
    a, b = [0, 3, np.nan, 1], [0, 0, 3, 0, 1]
    *links, upper, lower = st.plot.alignment(a, b).lines
    assert [link.get_xdata().tolist() for link in links] == st.dtw_path(a, b)[0].tolist()
    assert_allclose(np.diff(upper.get_ydata()), [3, -1, -1])
    assert upper.get_ydata().min() > lower.get_ydata().max()


def test_bad_input_opens_no_figure():
    with pytest.raises(ValueError, match="from 0 to 1"):
        st.plot.series(X, channel=2)
    with pytest.raises(ValueError, match="40 classes"):
        st.plot.series(X, np.arange(40).astype(str))
    with pytest.raises(TypeError, match="a fitted Quant or IntervalFeatures"):
        st.plot.intervals(st.MiniRocket())
    with pytest.raises(NotFittedError):
        st.plot.intervals(st.Quant())
    with pytest.raises(ValueError, match='scale="auto"'):
        st.plot.scales(st.HDCTimeEncoder(n_features=84).fit(X))
    assert not pyplot.get_fignums()


def test_importing_shortts_loads_no_matplotlib():
    code = "import shortts, sys; shortts.plot.series; assert 'matplotlib' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_without_matplotlib_the_error_names_the_extra():
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "matplotlib", None)
        patch.delitem(sys.modules, "matplotlib.pyplot")
        with pytest.raises(ImportError, match=r"shortts\[plot\]"):
            st.plot.series(X)


def test_series_says_what_to_do_with_times_to_an_event():
    y = np.array([(i % 2, i + 1) for i in range(30)], [("event", bool), ("time", float)])
    with pytest.raises(ValueError, match=r'Pass y\["event"\]'):
        st.plot.series(np.ones((30, 4)), y)
