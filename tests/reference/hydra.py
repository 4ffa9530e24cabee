import numpy as np

from tests.reference.minirocket import taps


def hydra(series, weights, channels):
    """The features, and the smallest lead by which any kernel won."""
    features, lead = [], np.inf
    for rank, view in np.ndindex(weights.shape[:2]):
        x = np.diff(series) if view else series
        soft, hard = np.zeros((2, *weights.shape[2:4]))
        for group, kernels in enumerate(weights[rank, view].astype(float)):
            responses = kernels @ taps(x[channels[rank, view, group]].sum(axis=0), 2**rank)
            responses[np.abs(responses) < 1e-6] = 0  # Flat stretches tie.
            np.add.at(soft[group], responses.argmax(axis=0), responses.max(axis=0))
            np.add.at(hard[group], responses.argmin(axis=0), 1)
            if len(kernels) > 1:
                leads = np.diff(np.sort(responses, axis=0), axis=0)[[0, -1]]
                lead = leads[leads > 0].min(initial=lead)
        features += [soft.ravel(), hard.ravel()]
    return np.concatenate(features), lead


def sparse_scale(train, test):
    roots, new = np.sqrt(train.clip(0)), np.sqrt(test.clip(0))
    spread = roots.std(axis=0, ddof=1) + (roots == 0).mean(axis=0) ** 4 + 1e-8
    return (new != 0) * (new - roots.mean(axis=0)) / spread
