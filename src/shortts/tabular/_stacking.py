"""Weighing the members of an ensemble by their out-of-fold predictions."""

import numpy as np
from scipy import optimize

from shortts._typing import Array
from shortts.tabular._calibration import class_shares
from shortts.tabular._problem import Problem

# How far a weight is expected to lie from what the members' errors alone suggest.
_PRIOR_STD = 0.12
# A classifier that is nearly perfect on a few rows has not earned all the weight, so these are
# added to every member's squared errors and squared Pearson residuals.
_ADDED_ERROR, _ADDED_PEARSON = 4, 40


def weigh(predictions: Array, validation: Problem) -> Array:
    """Weights that sum to 1, for (members, rows, targets) predictions.

    With few rows they follow the inverse fourth power of each member's squared error, which beats
    fitted weights there. With more, non-negative least squares takes over.
    """
    evidence, has_classes = validation.evidence, validation.labels is not None
    residuals = (predictions - validation.targets) * np.sqrt(evidence)[:, None]
    errors = np.einsum("mnk,mnk->m", residuals, residuals)
    errors += _ADDED_ERROR if has_classes else 1e-12
    prior = (errors.min() / errors) ** 4
    prior /= prior.sum()
    if has_classes:  # Pearson's residuals heed a rare class as the log-loss does.
        least = 0.1 * class_shares(validation.labels, evidence, residuals.shape[2])
        residuals /= np.sqrt(np.maximum(np.einsum("m,mnk->nk", prior, predictions), least))
    products = np.einsum("ink,jnk->ij", residuals, residuals)
    products /= products.diagonal().min() + (_ADDED_PEARSON if has_classes else 1e-12)
    # For weights that sum to 1, the prior adds further residuals: their distances from it.
    identity = np.eye(len(prior))
    gaps = (identity - prior[:, None]) / _PRIOR_STD / np.sqrt(evidence.sum())
    root = np.linalg.cholesky(products + gaps.T @ gaps + 1e-9 * identity * (1 + products))
    system = np.vstack([root.T, np.ones(len(prior))]), np.append(0 * prior, 1)
    # Not nnls, which can fail to converge before SciPy 1.15.
    weights = optimize.lsq_linear(*system, bounds=(0, np.inf), method="bvls").x.clip(0)
    return weights / weights.sum()
