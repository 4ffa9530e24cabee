import numpy as np


def allowed(i, j, n, m, window):
    return window is None or -window - max(n - m, 0) <= j - i <= window + max(m - n, 0)


def dtw(a, b, window=None):
    """The distance between two gap-free (channels, steps) arrays."""
    costs = ((a[:, :, None] - b[:, None, :]) ** 2).sum(axis=0).tolist()
    n, m = a.shape[1], b.shape[1]
    sums = {(-1, -1): 0}
    for i in range(n):
        for j in range(m):
            if allowed(i, j, n, m, window):
                before = ((i - 1, j - 1), (i - 1, j), (i, j - 1))
                sums[i, j] = costs[i][j] + min(sums.get(cell, np.inf) for cell in before)
    return np.sqrt(sums[n - 1, m - 1])
