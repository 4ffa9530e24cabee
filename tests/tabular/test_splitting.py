"""The one splitter, and which rows it keeps together."""

import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import shortts as st
from shortts.tabular._problem import Problem
from shortts.tabular._repeats import fingerprints, training_rows
from tests.inputs import walks


def arranged(X, y, groups=None, weights=None):
    weights = np.ones(len(y)) if weights is None else weights
    rows, weights, units, _ = training_rows(fingerprints(X), y, weights, groups)
    problem = Problem(rows, np.eye(y.max() + 1)[y[rows]], y[rows], weights, units, 0, 0, None)
    return problem.shuffled(np.random.default_rng(0))


@pytest.mark.parametrize("seed", range(12))
def test_groups_and_equal_rows_are_never_split_whatever_their_labels(seed):
    rng = np.random.default_rng(seed)
    n_rows = int(rng.choice([60, 500, 5000]))
    source = rng.integers(5 * n_rows, size=n_rows)
    X, y = walks(5 * n_rows, 3)[source], rng.integers(3, size=n_rows)
    groups = rng.integers(n_rows // 3, size=n_rows) if seed % 2 else None
    problem = arranged(X, y, groups)
    is_validation = np.arange(len(problem.rows)) < problem.n_validation
    for sides in (problem.folds(5), problem.folds(6, repeat=1), is_validation):
        for key in [source] if groups is None else [source, groups]:
            assert pd.Series(sides).groupby(key[problem.rows]).nunique().max() == 1


def test_a_rare_class_is_in_every_fold_and_among_the_validation_rows():
    y = (np.arange(5000) < 25) * 1
    problem = arranged(walks(5000, 2), y)
    assert_array_equal(np.bincount(problem.folds(5), problem.labels), 5)
    assert problem.validation.labels.sum() == 25


def test_copies_become_weights_but_chance_repeats_stay_rows():
    rng = np.random.default_rng(0)
    X, y = walks(50, 4), rng.integers(2, size=50)
    assert len(arranged(X.repeat(3, axis=0), y.repeat(3)).rows) == 50
    answers = arranged(rng.integers(2, size=(500, 8)) * 1.0, rng.integers(2, size=500))
    assert (len(answers.rows), answers.units) == (500, None)


def test_hashes_tell_rows_apart_but_not_zeros_or_padding():
    X = np.array(list(itertools.product([0.0, 1.0, -1.0, np.nan], repeat=7)))
    assert len(np.unique(fingerprints(X)[:, 1])) == len(X)
    same = st.Panel([[0.0, 2], [-0.0, 2, np.nan], [1, 2, 3]])
    assert fingerprints(same)[0, 1] == fingerprints(same)[1, 1] == fingerprints(same[:1])[0, 1]
