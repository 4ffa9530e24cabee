import math
from itertools import pairwise

import numpy as np
from scipy.ndimage import uniform_filter1d


def intervals(length, depth):
    found = []
    for level in range(min(depth, int(math.log2(length)) + 1)):
        m = 2**level
        edges = np.arange(m + 1) * length // m
        found += pairwise(edges)
        if m > 1 and 2 * length > 3 * m:
            moved = edges + math.ceil(length / (2 * m))
            found += pairwise(moved[:-1])
    return found


def quant(series, depth, divisor):
    features = []
    for x in series:
        smooth = uniform_filter1d(np.diff(x), 5, mode="nearest")
        for view in (x, smooth, np.diff(x, 2), np.abs(np.fft.rfft(x))):
            for start, stop in intervals(len(view), depth) if len(view) else ():
                values, count = view[start:stop], math.ceil((stop - start) / divisor)
                found = np.quantile(values, np.linspace(0, 1, count) if count > 1 else [0.5])
                found[1::2] -= values.mean()
                features += list(found)
    return np.array(features)
