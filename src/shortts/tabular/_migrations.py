"""Bringing the members of a stored ensemble from an earlier format to the current one."""

import numpy as np

from shortts.tabular._members.boosting import read_booster
from shortts.tabular._problem import State


def upgrade_members(members: State, version: int) -> None:
    """`members` are those of one table."""
    if scaling := members.pop("evening", None):
        members["scaling"] = scaling
        for name in scaling.keys() & {"comparisons", "surprises"}:
            scaling["derived"] = scaling.pop(name)
    if "boosting" in members:
        members["boosting"] = read_booster(members["boosting"]["model"])
    for kernel in (members[kind] for kind in members.keys() & {"laplacian", "gaussian"}):
        if version == 1:  # All columns counted alike, but the Gaussian saw no lag-1 residuals.
            width = scaling["columns"].shape[1] + len(scaling.get("slopes", ()))
            unseen = (0, width - len(kernel["landmarks"]))
            kernel["stretch"] = np.pad(np.ones(len(kernel["landmarks"]), np.float32), unseen)
            kernel["landmarks"] = np.pad(kernel["landmarks"], (unseen, (0, 0)))
        kernel["feature_weights"] = kernel.pop("stretch")
