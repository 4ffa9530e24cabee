"""Bringing the members of a stored ensemble from an earlier format to the current one."""

import numpy as np

from shortts._typing import Array
from shortts.tabular._members.forest import join
from shortts.tabular._problem import State

_FIELDS = ("split_feature", "left_child", "right_child", "decision_type", "threshold", "leaf_value")
_LEARNT_MISSING = 2


def upgrade_members(members: State, version: int) -> None:
    """`members` are those of one table."""
    if scaling := members.pop("evening", None):
        members["scaling"] = scaling
        for name in scaling.keys() & {"comparisons", "surprises"}:
            scaling["derived"] = scaling.pop(name)
    if "boosting" in members:
        members["boosting"] = read_booster(members["boosting"]["model"])
    for state in (members[kind] for kind in members.keys() & {"trees", "boosting"}):
        # A float32 value exceeds a threshold just if it exceeds the float32 at or below that.
        near = state["thresholds"].clip(-3e38, 3e38).astype(np.float32)
        state["thresholds"] = np.where(
            near > state["thresholds"], np.nextafter(near, -np.inf, dtype=np.float32), near
        )
    for kernel in (members[kind] for kind in members.keys() & {"laplacian", "gaussian"}):
        if version == 1:  # All columns counted alike, but the Gaussian saw no lag-1 residuals.
            width = scaling["columns"].shape[1] + len(scaling.get("slopes", ()))
            unseen = (0, width - len(kernel["landmarks"]))
            kernel["stretch"] = np.pad(np.ones(len(kernel["landmarks"]), np.float32), unseen)
            kernel["landmarks"] = np.pad(kernel["landmarks"], (unseen, (0, 0)))
        kernel["feature_weights"] = kernel.pop("stretch")
        kernel["columns"] = np.arange(len(kernel["landmarks"]))


def read_booster(model: str) -> State:
    """The arrays of a model in LightGBM's text format."""
    header, *texts = model.partition("end of trees")[0].split("\nTree=")
    trees = []
    for text in texts:
        lines = dict(line.partition("=")[::2] for line in text.splitlines())
        feature, left, right, kind, threshold, leaves = (
            np.array(lines[name].split(), np.float64) for name in _FIELDS
        )
        # Where training had no missing value, LightGBM reads one as zero.
        missing_left = np.where(kind // 4 == _LEARNT_MISSING, kind % 4 >= 2, threshold >= 0)
        tree = {
            "splits": _make_splits(feature, left, right, missing_left),
            "leaves": leaves[:, None],
        }
        trees.append({**tree, "root": -(len(leaves) == 1), "thresholds": threshold})
    facts = dict(line.partition("=")[::2] for line in header.splitlines())
    state = {"objective": facts["objective"].split()[0], "n_outputs": int(facts["num_class"])}
    return {**state, **join(trees, 0)}


def _make_splits(feature: Array, left: Array, right: Array, missing_left: Array) -> Array:
    """A child is the number of a split, or the bitwise complement of the number of a leaf."""
    links = (feature, left, right, np.where(missing_left, left, right))
    return np.column_stack(links).astype(np.int32)
