"""TS2Vec's encoder and loss, in float64 loops."""

import numpy as np
from scipy.special import erf, logsumexp


def gelu(x):
    return x * (1 + erf(x / np.sqrt(2))) / 2


def convolve(x, weights, layer):
    start, n_taps, n_in, n_out, dilation = layer
    matrix = weights[start : start + (n_taps * n_in + 1) * n_out].reshape(-1, n_out)
    y = np.tile(matrix[-1], (len(x), 1))
    for tap, part in enumerate(np.split(matrix[:-1], n_taps)):
        sources = np.arange(len(x)) + (tap - n_taps // 2) * dilation
        inside = (sources >= 0) & (sources < len(x))
        y[inside] += x[sources[inside]] @ part
    return y


def encode(series, weights, layers):
    """The (steps, features) encoding of one (channels, steps) series."""
    weights = weights.astype(float)
    state = convolve(series.T, weights, layers[0])
    state[np.isnan(series).any(axis=0)] = 0
    for i in range(1, len(layers) - 1, 2):
        skip = convolve(state, weights, layers[-1]) if i == len(layers) - 3 else state
        middle = convolve(gelu(state), weights, layers[i])
        state = skip + convolve(gelu(middle), weights, layers[i + 1])
    return state


def contrast(first, second):
    vectors, total = [*first, *second], 0
    for i, y in enumerate(vectors):
        others = [y @ other for j, other in enumerate(vectors) if j != i]
        total += logsumexp(others) - y @ vectors[(i + len(first)) % len(vectors)]
    return total / len(vectors)


def loss(first, second):
    """Both are (steps, series, features)."""
    levels = []
    while len(first):
        n_steps, n_series, _ = first.shape
        instance = np.mean([contrast(first[t], second[t]) for t in range(n_steps)])
        temporal = np.mean([contrast(first[:, i], second[:, i]) for i in range(n_series)])
        levels.append((instance + (temporal if n_steps > 1 else 0)) / 2)
        first, second = (np.maximum(x[0:-1:2], x[1::2]) for x in (first, second))
    return np.mean(levels)
