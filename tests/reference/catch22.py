"""catch22 from its definitions, for series without tied values."""

from itertools import groupby

import numpy as np
from scipy import signal, stats


def correlations(x):
    x = x - x.mean()
    return np.correlate(x, x, "full")[len(x) - 1 :] / (x @ x)


def first(mask, default):
    return int(mask.argmax()) if mask.any() else default


def crossing(x, level):
    rho = correlations(x)
    k = first(rho < level, 0)
    return k - 1 + (rho[k - 1] - level) / (rho[k - 1] - rho[k]) if k else len(x) - 1


def troughs(x):
    return np.r_[False, (x[1:-1] < x[:-2]) & (x[1:-1] < x[2:]), False][: len(x)]


def binned(x, n_bins):
    """Each value's bin, each bin's centre, and the width."""
    width = np.ptp(x) / n_bins
    labels = np.minimum((x - x.min()) / width + 1e-6, n_bins - 1).astype(int)
    return labels, x.min() + (np.arange(n_bins) + 0.5) * width, width


def mode(z, n_bins):
    labels, centres, _ = binned(z, n_bins)
    counts = np.bincount(labels)
    return centres[counts == counts.max()].mean()


def outlier_timing(z):
    sets = [np.flatnonzero(z >= 0.01 * j) + 1 for j in range(int(z.max() / 0.01) + 1)]
    kept = sets[:1] + [a for a in sets[1:] if 50 * (len(a) - 1) > len(sets[0])]
    return np.median([a[(len(a) - 1) // 2] + a[len(a) // 2] for a in kept]) / len(z) - 1


def longest_run(mask):
    return max((len(list(run)) for is_set, run in groupby(mask) if is_set), default=0)


def pair_table(labels, lag, side):
    counts = np.bincount(labels[:-lag] * side + labels[lag:], minlength=side * side)
    return counts.reshape(side, side) / counts.sum()


def tercile_table(x):
    terciles = np.quantile(x, [1 / 3, 2 / 3], method="hazen")
    return pair_table((x[:, None] > terciles).sum(axis=1), 1, 3)


def ami2(z):
    joint = pair_table(binned(z, 5)[0], 2, 5)
    parts, signs = (joint.sum(axis=0), joint.sum(axis=1), joint.ravel()), np.array([1, 1, -1])
    bias = 1 - signs @ [np.count_nonzero(p) for p in parts]
    return signs @ [stats.entropy(p) for p in parts] - bias / (2 * (len(z) - 2))


def ami_timescale(z):
    n_lags = min(40, -(-len(z) // 2))
    if n_lags < 3:
        return n_lags
    r = np.array([np.corrcoef(z[:-k], z[k:])[0, 1] for k in range(1, n_lags + 1)])
    return first(troughs(-np.log(np.maximum(1 - r**2, 1e-12))), n_lags - 1) + 1


def transition_variance(z):
    factor = min(first(correlations(z) < 0, len(z)), len(z) // 50)
    if factor > 1:
        z = signal.resample_poly(z, 1, factor, window=("kaiser", 5))
    return tercile_table(z).var(axis=0, ddof=1).sum()


def periodicity(z):
    n = len(z)
    u = (np.arange(n) - (n // 2 - 1)) / n
    basis = np.column_stack([np.vander(u, 4), np.maximum(u, 0) ** 3])
    x = z - basis @ np.linalg.lstsq(basis, z)[0]
    gamma = np.array([np.mean(x[:-k] * x[k:]) for k in range(1, -(-n // 3) + 1)])
    for peak in np.flatnonzero(troughs(-gamma) & (gamma >= 0)):
        earlier = gamma[:peak][troughs(gamma)[:peak]]
        if len(earlier) and gamma[peak] - earlier[-1] >= 0.01:
            return peak + 1
    return 0


def embedding_dist(z):
    lag, steps = min(first(correlations(z) <= 0, len(z)), len(z) // 10), np.diff(z)
    n = len(steps) - lag
    distances = np.hypot(steps[:n], steps[lag:])
    spread = np.ptp(np.quantile(distances, [0.25, 0.75], method="hazen"))
    wanted = max(np.log2(n) + 1, np.ptp(distances) * n ** (1 / 3) / (2 * spread))
    labels, centres, width = binned(distances, min(n, int(np.ceil(wanted))))
    mean = distances.mean()
    return np.abs(np.bincount(labels) / (n * width) - np.exp(-centres / mean) / mean).mean()


def residuals(x, y):
    return y - np.vander(x, 2) @ np.polyfit(x, y, 1)


def fluctuation_break(z, magnitude):
    walk = z.cumsum()
    sizes = np.unique(np.rint(np.geomspace(5, max(len(z) // 2, 5), 50))).astype(int)
    fewest = max(8, int(len(sizes) / 4 + 0.5))
    if len(sizes) < 2 * fewest:
        return np.nan
    blocks = (walk[: len(z) // size * size].reshape(-1, size).T for size in sizes)
    curve = [np.sqrt(np.mean(magnitude(residuals(np.arange(len(b)), b)) ** 2)) for b in blocks]
    x, y = np.log(sizes), np.log(curve)
    errors = [
        np.sum(residuals(x[:i], y[:i]) ** 2) + np.sum(residuals(x[i - 1 :], y[i - 1 :]) ** 2)
        for i in range(fewest, len(sizes) - fewest + 1)
    ]
    return (fewest + np.argmin(errors)) / len(sizes)


def catch22(x):
    n = len(x)
    if np.ptp(x) == 0:
        return np.full(22, np.nan)
    z = (x - x.mean()) / x.std(ddof=1)
    steps, pairs, size = np.diff(z), tercile_table(z), 1 << (n - 1).bit_length()
    power = np.abs(np.fft.rfft(z, size)[1:]) ** 2 / (np.pi * n)
    median_bin = first(power.cumsum() >= power.sum() / 2, 0) + 1
    return np.array(
        [
            mode(z, 5),
            mode(z, 10),
            outlier_timing(z),
            outlier_timing(-z),
            crossing(z, 1 / np.e),
            first(troughs(correlations(z)), n) if n > 2 else np.nan,
            2 * np.pi / size * power[: size // 10].sum() if n > 2 else np.nan,
            2 * np.pi / size * median_bin if n > 2 else np.nan,
            np.std(z[3:] - (z[2:-1] + z[1:-2] + z[:-3]) / 3, ddof=1) if n > 4 else np.nan,
            crossing(steps, 0) / crossing(z, 0) if n > 2 else np.nan,
            np.mean(np.abs(steps) > 0.04),
            longest_run(z > z.mean()),
            longest_run(steps <= 0),
            stats.entropy(pairs.ravel()) + max(0, np.count_nonzero(pairs) - 5) / (2 * (n - 1)),
            ami2(z) if n > 2 else np.nan,
            np.mean(steps**3),
            ami_timescale(z),
            transition_variance(z),
            periodicity(z),
            embedding_dist(z) if n > 2 else np.nan,
            fluctuation_break(z, lambda r: np.ptp(r, axis=0)),
            fluctuation_break(z[::2], np.abs),
        ]
    )
