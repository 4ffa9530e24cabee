"""Trees in plain arrays, walked one row at a time."""

import numpy as np


def forest_mean(state, table):
    out = np.zeros((len(table), state["leaves"].shape[1]))
    for i, row in enumerate(table):
        for node in state["roots"]:
            while node >= 0:
                feature, left, right, if_missing = state["splits"][node]
                is_right = row[feature] > state["thresholds"][node]
                node = if_missing if np.isnan(row[feature]) else right if is_right else left
            out[i] += state["leaves"][~node]
    return out / len(state["roots"])


def boosted_scores(state, table):
    levels = (table[:, state["columns"]] - state["lows"]) * state["factors"]
    bins = np.nan_to_num(np.floor(levels.clip(0, 253)) + 1).astype(int)
    scores = np.tile(state["start"], (len(table), 1))
    for splits, leaves in zip(state["splits"], state["leaves"], strict=True):
        leaf = 0
        for level, (first, second, a, b, offset, gaps_right) in enumerate(splits):
            is_known = (bins[:, first] > 0) & (bins[:, second] > 0)
            is_right = a * bins[:, first] + b * bins[:, second] >= offset
            leaf += np.where(is_known, is_right, gaps_right) << level
        scores += leaves[:, leaf].T
    return scores
