import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import shortts as st
from tests.inputs import messy, walks
from tests.reference.intervals import interval_features

KINDS = ["fixed", "sampled", "random", "dyadic"]
SUMMARIES = ["mean", "variance", "slope", "std", "min", "max", "median", "area", "quantiles"]


def spans(n_steps, **options):
    fitted = st.IntervalFeatures(random_state=0, **options).fit(walks(1, n_steps))
    return [tuple(row) for row in fitted.intervals_[:, :2].tolist()]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(0, 20, 2))
def test_kernels_equal_reference(kind, seed):
    rng = np.random.default_rng(seed)
    series = [np.round(x[:2]) if seed % 4 else x[:2] for x in messy(seed, 200, gaps=False)[:9]]
    summaries = rng.permutation(SUMMARIES)[: rng.integers(1, 5)].tolist()
    for chosen in (summaries, ["quantiles"]):
        options = {"summaries": chosen, "divisor": rng.integers(1, 5), "random_state": seed}
        fitted = st.IntervalFeatures(intervals=kind, **options).fit(series)
        expected = [interval_features(x, fitted.intervals_, chosen) for x in series]
        assert_allclose(fitted.transform(series), expected, atol=1e-10)
        assert len(set(fitted.get_feature_names_out())) == len(expected[0])


def test_fixed_intervals_put_the_longer_ones_first():
    assert spans(11, n_intervals=3) == [(0, 4), (4, 8), (8, 11)]
    assert spans(2, n_intervals=5) == [(0, 1), (1, 2)]


@pytest.mark.parametrize(
    ("n_intervals", "count"), [("sqrt", 10), ("log", 7), (0.07, 7), (1, 1), (1.0, 100)]
)
def test_interval_counts(n_intervals, count):
    assert len(spans(100, n_intervals=n_intervals)) == count


def test_dyadic_intervals_by_hand():
    levels = [(0, 11), (0, 6), (6, 11), (0, 3), (3, 6), (6, 9), (9, 11)]
    assert spans(11, intervals="dyadic", depth=3) == [*levels, (2, 7), (1, 4), (4, 6), (6, 8)]


def test_sampled_intervals_are_distinct_fixed_ones():
    kept = spans(100, intervals="sampled", sample_size=0.39)
    assert len(set(kept)) == 3
    assert set(kept) < set(spans(100))


def test_random_intervals_reach_their_bounds():
    drawn = spans(10, intervals="random", n_intervals=500, min_size=0.3, max_size=0.5)
    assert set(drawn) == {(i, i + n) for n in (3, 4, 5) for i in range(11 - n)}


@pytest.mark.parametrize("kind", ["sampled", "random"])
def test_the_seed_decides_the_intervals(kind):
    fits = [st.IntervalFeatures(intervals=kind, random_state=seed) for seed in (1, 1, 2)]
    first, again, other = (fit.fit_transform(walks(2, 200)) for fit in fits)
    assert_array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize("kind", KINDS)
def test_intervals_lie_inside_every_length(kind):
    for n_steps in range(1, 140):
        assert all(0 <= start < stop <= n_steps for start, stop in spans(n_steps, intervals=kind))


def test_the_parts_of_a_partition_have_equally_many_order_statistics():
    halves = st.IntervalFeatures(n_intervals=2, summaries="quantiles", divisor=1)
    assert_array_equal(halves.fit_transform([[9, 1, 4, 2, 7, 5, 6]]), [[1, 2, 9, 5, 6, 7]])


def test_mixed_summaries_come_in_order_with_their_names():
    X, summaries = walks(11, 2, 50), ["max", "catch22", np.ptp, "min"]
    fitted = st.IntervalFeatures(intervals="random", summaries=summaries, random_state=0).fit(X)
    expected = [
        np.column_stack([x.max(1), st.Catch22().fit_transform(x), np.ptp(x, 1), x.min(1)])
        for channel in range(2)
        for x in (X[:, channel, start:stop] for start, stop, _ in fitted.intervals_)
    ]
    assert_array_equal(fitted.transform(X), np.hstack(expected))
    names = [name.split("_", 3)[3] for name in fitted.get_feature_names_out()[:25]]
    assert names == ["max", *st.Catch22().fit(X).features_, "ptp", "min"]


def test_functions_cannot_change_the_input_and_get_distinct_names():
    X = walks(3, 6)
    fitted = st.IntervalFeatures(
        n_intervals=1, summaries=[lambda x: x.sort() or x[0], lambda x: x[0]]
    )
    assert_array_equal(fitted.fit_transform(X), np.column_stack([X.min(axis=1), X[:, 0]]))
    assert_array_equal(X, walks(3, 6))
    assert fitted.get_feature_names_out().tolist() == ["ch0__0-6_lambda", "ch0__0-6_lambda_2"]


def test_a_function_must_return_one_number():
    with pytest.raises(ValueError, match=r"(?s)cumsum returned.*one number"):
        st.IntervalFeatures(summaries=np.cumsum).fit_transform(walks(2, 9))


def test_another_length_is_resampled():
    fitted = st.IntervalFeatures().fit(walks(2, 9))
    assert_allclose(fitted.transform(st.as_panel([[0, 8]])), fitted.transform([np.arange(9)]))


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *(("summaries", value) for value in ([], ["mean", "mean"], "mode", None)),
        *(("n_intervals", value) for value in (0, 0.0, 1.5, "all", True, None)),
        *(("intervals", "even"), ("sample_size", 2), ("min_size", -1), ("max_size", 0.1)),
        *(("depth", 0), ("divisor", 0), ("random_state", "a")),
    ],
)
def test_bad_options_are_refused(option, value):
    with pytest.raises(ValueError, match=option):
        st.IntervalFeatures(**{"min_size": 0.2, option: value}).fit(walks(2, 9))


def test_more_intervals_than_fit_in_memory_are_refused():
    with pytest.raises(MemoryError, match="n_intervals"):
        st.IntervalFeatures(intervals="random", n_intervals=10**13).fit(walks(2, 9))
