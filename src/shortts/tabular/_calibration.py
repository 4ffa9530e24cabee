"""Turning class scores into probabilities, with one number fitted on held-out scores."""

import numpy as np
from scipy import optimize, special

from shortts._typing import Array

_LOG_BOUNDS = (np.log(1e-3), np.log(1e3))


def probabilities(scores: Array, sharpness: float) -> Array:
    """Softmax over one score a class. A single column s stands for the two scores -s and s."""
    return special.softmax(sharpness * _per_class(scores), axis=1)


def _per_class(scores: Array) -> Array:
    return np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores


def fit_sharpness(
    scores: Array, labels: Array, weights: Array | float = 1.0, *, shrink: bool = False
) -> float:
    """The factor on `scores` with the least log-loss.

    As in Platt's method, the labels are softened by one imaginary mistake, so that a few
    separable series do not give certainty. `shrink` takes off the share that chance explains.
    """
    scores = _per_class(scores)
    doubt = 2 / (len(scores) + 2)
    wanted = (1 - doubt) * scores[np.arange(len(scores)), labels] + doubt * scores.mean(axis=1)

    def slope(log_sharpness: float) -> float:
        expected = np.einsum("nk,nk->n", probabilities(scores, np.exp(log_sharpness)), scores)
        return float(np.sum(weights * (expected - wanted)))

    low, high = _LOG_BOUNDS
    if slope(low) >= 0:
        return float(np.exp(low))
    best = np.exp(high if slope(high) <= 0 else optimize.brentq(slope, low, high, xtol=1e-6))
    if not shrink:
        return float(best)
    # James and Stein's rule: by chance alone, twice the gain over guessing is about 1.
    gains = best * wanted - special.logsumexp(best * scores, axis=1) + np.log(scores.shape[1])
    evidence = max(2 * float(np.sum(weights * gains)), 1)
    return float(max(best * (1 - 1 / evidence), np.exp(low)))
