"""Energy distance and the three selectors, with a matrix of all pairs."""

import numpy as np
from scipy.spatial.distance import cdist


def energy_distance(A, B):
    return 2 * cdist(A, B).mean() - cdist(A, A).mean() - cdist(B, B).mean()


def twinning(Z, n):
    distances, left, chosen = cdist(Z, Z), np.arange(len(Z)), []
    current = np.linalg.norm(Z - Z.mean(axis=0), axis=1).argmax()
    for size in np.diff(np.arange(n + 1) * len(Z) // n):
        chosen.append(current)
        by_distance = left[distances[current, left].argsort()]
        farthest, left = by_distance[size - 1], by_distance[size:]
        if len(left):
            current = left[distances[farthest, left].argmin()]
    return np.sort(chosen)


def _best_addition(Z, rows):
    others = [row for row in range(len(Z)) if row not in rows]
    distances = cdist(Z, Z)

    def cost(row):
        subset = [*rows, row]
        return 2 * distances[subset].mean() - distances[np.ix_(subset, subset)].mean()

    return min(others, key=cost)


def herding(Z, n):
    rows = []
    for _ in range(n):
        rows.append(_best_addition(Z, rows))
    return np.sort(rows)


def halve(Z, uniforms, spread):
    kernel, signs, variance = -cdist(Z, Z), np.zeros(len(Z)), 0
    for i, uniform in zip(range(0, len(Z), 2), uniforms, strict=True):
        squared_norm = kernel[i, i] + kernel[i + 1, i + 1] - 2 * kernel[i, i + 1]
        bound = max(np.sqrt(squared_norm * variance) * spread, squared_norm)
        variance += squared_norm * max(1 + (squared_norm - 2 * bound) * variance / bound**2, 0)
        lean = signs @ (kernel[i] - kernel[i + 1])
        signs[i : i + 2] = (1, -1) if uniform < (1 - lean / bound) / 2 else (-1, 1)
    return signs


def thinning(Z, n, rng):
    n_rounds = int(np.log2(len(Z) / n))
    parts = [np.sort(rng.choice(len(Z), n * 2**n_rounds, replace=False))]
    spread = np.sqrt(2 * np.log(4 * len(Z) * max(n_rounds, 1)))
    for _ in range(n_rounds):
        halves = []
        for part in parts:
            signs = halve(Z[part], rng.random(len(part) // 2), spread)
            halves += [part[signs > 0], part[signs < 0]]
        parts = halves
    candidates = [np.arange(n) * len(Z) // n, *parts]
    rows = list(min(candidates, key=lambda part: energy_distance(Z[part], Z)))
    for _ in range(n):
        rows = [*rows[1:], _best_addition(Z, rows[1:])]
    return np.sort(rows)
