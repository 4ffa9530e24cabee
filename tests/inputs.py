"""Seeded inputs for the tests."""

import numpy as np


def walks(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).cumsum(axis=-1)


def ragged(lengths, n_channels=2, seed=0):
    return [walks(n_channels, length, seed=seed + i) for i, length in enumerate(lengths)]


def padded(series, width=None):
    out = np.full((len(series), len(series[0]), width or max(x.shape[1] for x in series)), np.nan)
    for row, x in zip(out, series, strict=True):
        row[:, : x.shape[1]] = x
    return out


def messy(seed, longest=90, gaps=True):
    """A list of series of random shape. Some seeds give unequal lengths, and some gaps."""
    rng = np.random.default_rng(seed)
    n_series, n_channels = rng.integers(1, 20), rng.choice([1, 1, 2, 3, 11])
    n_steps = int(np.exp(rng.uniform(0, np.log(longest + 1))))
    lengths = rng.integers(1, n_steps + 1, n_series) if seed % 2 else [n_steps] * n_series
    series = ragged(lengths, n_channels, seed=1000 * seed)
    if gaps and seed % 3 == 0:
        for x in series:
            last = x[0, -1]
            x[rng.random(x.shape) < rng.choice([0.1, 0.5, 1])] = np.nan
            x[0, -1] = last  # Keeps the length.
    return series


def exactly_summable(seed, longest=90):
    """`messy` series with lone gaps, whose sums stay exact in float32 once those are bridged."""
    series = [np.round(x * 64) / 64 for x in messy(seed, longest, gaps=False)]
    for x in series:
        x[0, 1:-1:3] = np.nan
    return series


def bumps(n_series=60, n_steps=24, seed=0):
    """Two classes that differ by a bump, as a 3-D array and its labels."""
    y = np.arange(n_series) % 2
    X = 0.1 * np.random.default_rng(seed).standard_normal((n_series, 1, n_steps))
    X[y == 1, :, n_steps // 3 : n_steps // 3 + max(1, n_steps // 6)] += 1
    return X, y
