from collections import Counter
from itertools import groupby

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from shortts import Windower
from tests.inputs import walks


def slow_starts(groups, invalid, length, stride, horizon):
    for _, run in groupby(range(len(groups)), groups.__getitem__):
        steps = list(run)
        for start in steps[::stride]:
            target = start + length - 1 + horizon
            if target in steps and not invalid[[*range(start, start + length), target]].any():
                yield start


@pytest.mark.parametrize("label", ["last", "majority"])
def test_cut_agrees_with_a_loop(label):
    rng = np.random.default_rng(0)
    for seed in range(200):
        groups = np.repeat(rng.choice(list("abcde"), 6), rng.integers(1, 25, 6))
        X, y = walks(len(groups), 2, seed=seed), rng.choice(["up", "down", "flat"], len(groups))
        invalid = rng.random(len(X)) < rng.choice([0, 0.05])
        length, stride = rng.integers(1, [10, 5])
        horizon = 0 if label == "majority" else rng.integers(4)
        windows = Windower(length, stride=stride, flatten=bool(seed % 2)).cut(
            X, y, groups=groups, invalid=invalid, label=label, horizon=horizon
        )
        starts = list(slow_starts(groups, invalid, length, stride, horizon))
        assert windows.starts.tolist() == starts
        assert_array_equal(windows.stops, windows.starts + length + horizon)
        assert_array_equal(windows.groups, groups[starts])
        assert windows.empty_groups == [g for g in dict.fromkeys(groups) if g not in groups[starts]]
        for window, found, start in zip(windows.X, windows.y, starts, strict=True):
            assert_array_equal(window.ravel(), X[start : start + length].T.ravel())
            latest_first = Counter(y[start : start + length][::-1])
            by_vote = latest_first.most_common(1)[0][0]
            assert found == (by_vote if label == "majority" else y[start + length - 1 + horizon])


@pytest.mark.parametrize("column", [list, pd.Series, pd.Categorical, pl.Series])
def test_a_short_group_is_reported(column):
    groups = column(["p10"] * 3 + ["p2"] * 10)
    windows = Windower(5).cut(np.arange(13), groups, groups=groups, label="majority")
    assert windows.X.tolist() == [[3, 4, 5, 6, 7], [8, 9, 10, 11, 12]]
    assert windows.y.tolist() == windows.groups.tolist() == ["p2", "p2"]
    assert windows.empty_groups == ["p10"]
    assert "no window from groups ['p10']" in repr(windows)


def test_invalid_steps_may_hold_anything():
    X = np.arange(16.0).reshape(8, 2)
    X[2, 0], X[5, 1] = np.inf, np.nan
    y = ["a", "a", None, "b", "b", None, "c", "c"]
    windows = Windower(2).cut(X, y, invalid=~np.isfinite(X), label="majority")
    assert (windows.starts.tolist(), windows.y.tolist()) == ([0, 6], ["a", "c"])


def test_a_forecast_can_have_several_targets():
    X = walks(10, 2)
    assert_array_equal(Windower(3, stride=1).cut(X, X, horizon=2).y, X[4:])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": [0] * 5}, "y must hold one entry for each of the 6 steps"),
        ({"groups": [0] * 7}, "groups must hold one entry"),
        ({"groups": [0, 0, np.nan, 1, 1, 1]}, "groups is missing at step 2"),
        ({"groups": pd.array(["a", None] * 3)}, "groups is missing at step 1"),
        ({"invalid": [0, 1, 2, 3, 4, 5]}, "boolean mask"),
        ({"horizon": 1}, "Pass y"),
        ({"y": [0] * 6, "horizon": -1}, "horizon must be"),
        ({"y": [0] * 6, "label": "first"}, "label must be"),
        ({"y": [0] * 6, "label": "majority", "horizon": 1}, "Leave out"),
        ({"y": [0, 0, 0, np.nan, 1, 1], "label": "majority"}, "y is missing at step 3"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        Windower(2).cut(walks(6, 2), **arguments)


@pytest.mark.parametrize("per_group", [False, True])
def test_a_fold_shares_no_step_and_trains_on_the_past(per_group):
    rng = np.random.default_rng(0)
    for _ in range(30):
        groups = np.repeat([2, 0, 1, 3], [*rng.integers(200, 400, 3), 12])
        length, stride, horizon, gap, n_splits = rng.integers([1, 1, 0, 0, 1], [10, 5, 4, 6, 5])
        steps, invalid = np.arange(len(groups)), rng.random(len(groups)) < 0.01
        windows = Windower(length, stride=stride).cut(
            steps, steps, groups=groups, invalid=invalid, horizon=horizon
        )
        cv = windows.chronological_split(n_splits, gap=gap, per_group=per_group)
        folds = list(cv.split(windows.X))
        assert len(folds) == cv.get_n_splits() == n_splits
        for timeline in [windows.groups == g for g in range(3)] if per_group else [steps >= 0]:
            tested_up_to = -1
            for train, test in folds:
                train, test = train[timeline[train]], test[timeline[test]]
                assert windows.y[train].max() + gap < windows.X[test].min() > tested_up_to
                tested_up_to = windows.y[test].max()
            assert test[-1] == np.flatnonzero(timeline[: len(windows)])[-1]


def test_test_size_makes_a_holdout():
    windows = Windower(10).cut(np.arange(100))
    [(train, test)] = windows.chronological_split(1, test_size=0.2).split(windows.X)
    assert (train.tolist(), test.tolist()) == (list(range(8)), [8, 9])


def test_the_split_plugs_into_a_search():
    wave = np.sin(np.arange(300) / 5)
    windows = Windower(6, stride=1).cut(wave, wave, horizon=3)
    search = GridSearchCV(Ridge(), {"alpha": [1e-6, 1e3]}, cv=windows.chronological_split(3))
    assert search.fit(windows.X, windows.y).best_score_ > 0.999
    with pytest.raises(ValueError, match="for 292 rows, but X has 100 rows"):
        search.fit(windows.X[:100], windows.y[:100])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_splits": 0}, "n_splits must be"),
        ({"n_splits": 2, "test_size": 0.6}, "test_size must be"),
        ({"n_splits": 1, "gap": 30}, "training block"),
        ({"n_splits": 2, "test_size": 0.05}, "test block"),
        ({"per_group": True}, "needs groups"),
    ],
)
def test_impossible_splits_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        Windower(5, stride=1).cut(np.arange(40)).chronological_split(**options)


def test_random_labels_score_chance_unless_windows_are_shuffled():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(200), 30)
    X = rng.standard_normal((200, 3))[groups] * 10 + walks(3, 6000).T / 10
    windows = Windower(10, stride=2).cut(X, rng.integers(2, size=200)[groups], groups=groups)

    def score(cv, **arguments):
        model = KNeighborsClassifier(1)
        return cross_val_score(model, windows.X, windows.y, cv=cv, **arguments).mean()

    assert score(KFold(shuffle=True, random_state=0)) > 0.9
    assert 0.38 < score(windows.chronological_split()) < 0.62
    assert 0.38 < score(GroupKFold(), groups=windows.groups) < 0.62
