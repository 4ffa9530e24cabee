"""Bringing the attributes of a stored estimator from one format to the next."""

from typing import Any

import numpy as np


def _from_format_1(state: dict[str, Any]) -> None:
    if "n_channels_in_" in state:
        state["grid_in_"] = None
    if "members_" in state:
        members = state["members_"]
        for of_one_table in members.values() if "representations_" in state else [members]:
            _add_stretch(of_one_table)


def _add_stretch(members: dict[str, Any]) -> None:
    """All columns counted alike, except that the Gaussian kernel saw no surprises."""
    for kind in members.keys() & {"laplacian", "gaussian"}:
        kernel, evening = members[kind], members["evening"]
        width = evening["columns"].shape[1] + len(evening.get("slopes", ()))
        unseen = (0, width - len(kernel["landmarks"]))
        kernel["stretch"] = np.pad(np.ones(len(kernel["landmarks"]), np.float32), unseen)
        kernel["landmarks"] = np.pad(kernel["landmarks"], (unseen, (0, 0)))


# To change the name or meaning of a stored attribute, add a step here.
STEPS = (_from_format_1,)
