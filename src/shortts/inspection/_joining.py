"""The background of `explain` and the series to explain, as one Panel."""

from dataclasses import replace
from typing import Any

import numpy as np

from shortts._typing import Array
from shortts.inspection._shuffling import own_events, step_times
from shortts.panel import (
    Column,
    Covariates,
    Packed,
    Panel,
    channel_names,
    counts_before,
    level_key,
    time_kind,
)

_REMEDY = (
    "Take both from one collection, where X[:1] is the first series of a Panel, or read X with "
    "like=."
)


def check_alike(background: Panel, panel: Panel) -> None:
    """Refuse series whose parts cannot stand in for each other."""
    are_named = background.channel_names and panel.channel_names
    for describe in (
        lambda x: f"the channels {list(x.channel_names)}" if are_named else "",
        lambda x: f"the channel count {x.n_channels}",
        lambda x: f"the covariates {sorted(map(str, covariate_columns(x)))}",
        lambda x: "no times" if x._times is None else f"{time_kind(x._times.array)} as times",
        lambda x: "no cutoffs" if x.cutoffs is None else "cutoffs",
    ):
        if describe(panel) != describe(background):
            raise ValueError(
                f"X has {describe(panel)}, but background has {describe(background)}. {_REMEDY}"
            )


def covariate_columns(panel: Panel) -> dict[str, Column]:
    return panel._covariates.columns() if panel._covariates else {}


def joined(background: Panel, panel: Panel) -> Panel:
    """One after the other, in `Sparse` storage, with the same codes for the same categories."""
    both, names = (background, panel), panel.channel_names or background.channel_names
    first, second = map(own_events, both)
    extents = np.concatenate([x.extents for x in both])
    storage = replace(
        first,
        array=np.append(first.array, second.array),
        steps=np.append(first.steps, first.n_steps + second.steps),
        channels=np.append(first.channels, second.channels),
        n_steps=first.n_steps + second.n_steps,
        starts=counts_before(extents)[:-1],
    )
    categories = {}
    for c in sorted({*background._categories, *panel._categories}):
        storage.array[storage.channels == c], categories[c] = _joined_column(
            Column(first.channel(c)[1], background._categories.get(c)),
            Column(second.channel(c)[1], panel._categories.get(c)),
            channel_names(panel)[c],
        )
    known = covariate_columns(background)
    covariates = {k: _joined_column(known[k], x, k) for k, x in covariate_columns(panel).items()}
    return panel._with(
        storage=storage,
        lengths=np.concatenate([x.lengths for x in both]),
        extents=extents,
        has_gaps=background._has_gaps or panel._has_gaps,
        ids=None,
        times=panel._times and Packed(_joined_times(*map(step_times, both)), storage.starts),
        cutoffs=None if panel.cutoffs is None else _joined_times(*(x.cutoffs for x in both)),
        channel_names=names,
        categories=categories,
        covariates=Covariates.of(covariates),
    )


def _joined_times(*parts: Any) -> Array:
    """Times get shifted, for which narrow and unsigned numbers have no room."""
    times = np.concatenate(parts)
    return times.astype({"i": "i8", "u": "i8", "f": "f8"}.get(times.dtype.kind, times.dtype))


def _joined_column(first: Column, second: Column, name: str) -> Column:
    if first.levels is None and second.levels is None:
        return Column(np.append(first.values, second.values))
    if any(x.levels is None and not np.isnan(x.values).all() for x in (first, second)):
        raise ValueError(
            f"{name!r} has categories in one of X and background, and numbers in the other. "
            f"{_REMEDY}"
        )
    levels = {level_key(level): level for x in (first, second) for level in x.levels or ()}
    code_of = {key: code for code, key in enumerate(levels)}
    codes = np.array([*(code_of[level_key(level)] for level in second.levels or ()), np.nan])
    recoded = codes[np.nan_to_num(second.values, nan=-1).astype(np.int64)]
    return Column(np.append(first.values, recoded), tuple(levels.values()))
