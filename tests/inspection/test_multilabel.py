import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier

import shortts as st


def labelled():
    X = np.random.default_rng(0).normal(size=(120, 5))
    return X, (X[:, [1, 3, 3]] > [0, -0.5, 0.5]).astype(int)


@pytest.mark.parametrize("kind", [int, bool, float])
def test_compare_scores_each_label(kind):
    (X, y), cv, model = labelled(), KFold(3), OneVsRestClassifier(LogisticRegression())
    candidates = {"table": model, "list": MultiOutputClassifier(LogisticRegression())}
    result = st.compare(X, y.astype(kind), {**candidates, "ridge": RidgeClassifier()}, cv=cv)
    found = cross_val_predict(model, X, y, cv=cv, method="predict_proba")
    expected = {
        "roc_auc": cross_val_score(model, X, y, cv=cv, scoring="roc_auc").mean(),
        "neg_log_loss": -log_loss(y.ravel(), found.ravel()),
    }
    assert (result.task, list(result.classes)) == ("classification", [0, 1, 2])
    for name in candidates:
        assert result[name].scores == pytest.approx(expected)
        assert result.predictions[name] == pytest.approx(found)
    assert result["ridge"].score > 0.9
    assert result["baseline"].score == 0.5


def test_a_label_that_a_fold_lacks():
    X, y = labelled()
    y[:, 2] = np.arange(120) == 0
    result = st.compare(X, y, {"trees": ExtraTreesClassifier(10)}, cv=KFold(3), random_state=0)
    assert result.best_name == "trees"
    assert (result.predictions["trees"][:40, 2] == 0).all()


def test_regressors_still_read_it_as_numbers():
    assert st.compare(*labelled(), [Ridge()]).scoring == "r2"
    with pytest.raises(ValueError, match="0 and 1 for each label"):
        st.compare(labelled()[0], 2 * labelled()[1], task="classification")


def test_importance_finds_the_steps_of_all_labels():
    X, y = labelled()
    model = OneVsRestClassifier(LogisticRegression()).fit(X, y)
    found = st.importance(model, X, y, n_repeats=1, random_state=0)
    assert found.score == pytest.approx(roc_auc_score(y, model.predict_proba(X)))
    assert np.flatnonzero(found.by_step > 0.05).tolist() == [1, 3]


def test_the_recommended_model_takes_labels_in_both():
    X, y = labelled()
    result = st.compare(X[:80], y[:80], {"raw": st.RawVectorizer()}, cv=2, random_state=0)
    assert result["raw"].score > 0.9
    assert result.predictions["raw"].shape == (80, 3)
    found = st.importance(result.best_pipeline, X[80:], y[80:], n_repeats=1, random_state=0)
    assert found.by_step.argmax() == 3


def test_the_log_loss_by_name_counts_absent_labels_too():
    X, y = labelled()
    model = st.recommend(5, model=st.LOORidgeClassifier()).fit(X, y)
    expected = -log_loss(y.ravel(), model.predict_proba(X).ravel())
    found = st.importance(model, X, y, scoring="neg_log_loss", n_repeats=1, max_spans=1)
    assert found.score == pytest.approx(expected)
    result = st.compare(X, y, {"ridge": model}, cv=2, scoring="neg_log_loss")
    assert result["ridge"].score == pytest.approx(
        -log_loss(y.ravel(), result.predictions["ridge"].ravel())
    )


@pytest.mark.parametrize("n_labels", [2, 3])
@pytest.mark.parametrize("model", [None, st.LOORidgeClassifier()], ids=["blend", "ridge"])
def test_our_classifiers_are_inspected_label_by_label(model, n_labels):
    X, y = labelled()
    y = y[:, :n_labels]
    pipeline = st.recommend(5, model=model, random_state=0).fit(X, y)
    probabilities = pipeline.predict_proba(X)
    explanation = st.explain(pipeline, X[:3], background=X[:10], output=1)
    assert explanation.prediction == pytest.approx(probabilities[:3, 1])
    found = st.importance(pipeline, X, y, n_repeats=1, random_state=0)
    assert found.score == pytest.approx(roc_auc_score(y, probabilities))
    assert set(found.by_step.argsort()[-2:]) == {1, 3}
