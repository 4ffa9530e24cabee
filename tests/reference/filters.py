"""Each function takes one gap-free (channels, steps) series."""

import numpy as np
from scipy import stats


def paa(x, count):
    if x.shape[1] < count:
        return x[:, np.arange(count) * x.shape[1] // count]
    return np.transpose([part.mean(axis=1) for part in np.array_split(x, count, axis=1)])


def sax(x, count, n_bins, strategy):
    x, thresholds = x - x.min(axis=1, keepdims=True), np.arange(1, n_bins) / n_bins
    if strategy == "normal":
        x, thresholds = x - x.mean(axis=1, keepdims=True), stats.norm.ppf(thresholds)
    size = (x.std if strategy == "normal" else x.max)(axis=1, keepdims=True)
    means = paa(x / np.where(size > 0, size, 1), count)
    return np.searchsorted(thresholds, means + 1e-12, side="right")


def difference(x, order):
    return np.diff(x, order) if x.shape[1] > order else x[:, :1] * 0


def derivative(x, method):
    if x.shape[1] < 3:
        return np.repeat(x[:, -1:] - x[:, :1], x.shape[1], axis=1)
    backward, central = np.diff(x), (x[:, 2:] - x[:, :-2]) / 2
    if method == "backward":
        return np.pad(backward, [(0, 0), (1, 0)], "edge")
    inner = central if method == "central" else (backward[:, :-1] + central) / 2
    return np.pad(inner, [(0, 0), (1, 1)], "edge")


def fourier(x):
    n_steps = x.shape[1]
    return x @ np.exp(-2j * np.pi / n_steps * np.outer(range(n_steps), range(n_steps // 2 + 1)))


def ema(x, alpha, mode):
    y = x.copy()
    for t in range(1, x.shape[1]):
        y[:, t] = alpha * y[:, t - 1] + (1 - alpha) * x[:, t]
    if mode == "zero-phase":
        return ema(y[:, ::-1], alpha, "causal")[:, ::-1]
    return y if mode == "causal" else x - y
