import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict, cross_val_score

import shortts as st

MODELS = {
    "ridge": st.LOORidgeClassifier(),
    "blend": st.BlendClassifier(members=["linear", "boosting"], random_state=0),
    "recommend": st.recommend(4, random_state=0),
    "auto": st.AutoClassifier(random_state=0),
}
over_models = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


def labelled(n, seed=0):
    """Series, a common and a rare label, and their true probabilities."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n, 4))
    chances = special.expit(2 * X[:, :2] - [0, 3])
    return X, rng.random((n, 2)) < chances, chances


@over_models
def test_each_label_gets_its_own_calibrated_probability(model):
    model, (X, _, chances) = clone(model).fit(*labelled(500)[:2]), labelled(300, 1)
    found = model.predict_proba(X)
    assert (np.abs(found - chances).mean(axis=0) < 0.07).all()
    assert_array_equal(model.predict(X), found > 0.5, strict=True)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), found)


@over_models
def test_labels_that_are_never_always_or_once_on(model):
    X, y, _ = labelled(40)
    y = np.column_stack([np.zeros(40), y[:, 0], np.ones(40), np.arange(40) == 3]).astype(int)
    found = clone(model).fit(X, y).predict_proba(X)
    assert_allclose(found.mean(axis=0), y.mean(axis=0), atol=0.1)


@over_models
def test_several_columns_of_classes_are_refused(model):
    with pytest.raises(ValueError, match=r"column 1 holds 2\. For multiclass-multioutput"):
        clone(model).fit(labelled(30)[0], np.arange(30)[:, None] % [2, 3])


@pytest.mark.parametrize("name", ["ridge", "blend"])
def test_two_labels_work_with_scorers_and_class_weights(name):
    (X, y, _), model = labelled(300), clone(MODELS[name])
    assert cross_val_score(model, X, y, cv=2, scoring="roc_auc").min() > 0.75
    assert cross_val_predict(model, X, y, cv=2, method="predict_proba").shape == (300, 2)
    plain = model.fit(X, y).predict_proba(X)
    raised = model.set_params(class_weight={1: 3}).fit(X, y).predict_proba(X)
    assert_allclose(special.logit(raised) - special.logit(plain), np.log(3), atol=1e-6)


def test_auto_computes_features_once_and_each_label_has_a_whole_model(monkeypatch):
    X, y, _ = labelled(80)
    model = st.AutoClassifier(extra_estimators=[LogisticRegression()], random_state=0).fit(X, y)
    each = [part.predict_proba(X)[:, 1] for part in model.estimators_]
    assert all(part.representations_ is model.representations_ for part in model.estimators_)
    assert model.weights_["LogisticRegression"] > 0
    assert model.oof_predictions_.shape == y[model.oof_rows_].shape
    seen, transform = [], st.SeriesUnion.transform
    monkeypatch.setattr(st.SeriesUnion, "transform", lambda *a: seen.append(a[0]) or transform(*a))
    assert_array_equal(model.predict_proba(X), np.column_stack(each))
    assert 0 < len(seen) == len(set(seen))
