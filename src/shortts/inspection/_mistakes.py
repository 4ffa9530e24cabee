"""The usual mistakes with short series, and how each shows."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.frozen import FrozenEstimator

from shortts._base.lengths import MEDIUM, SHORT
from shortts._base.moments import channel_moments, channel_ranges
from shortts._base.transformers import SeriesToTable
from shortts._typing import Array, SeriesLike
from shortts.features import Convolutional, HistoryFeatures, RawVectorizer, RollingFeatures
from shortts.inspection._features import TableHealth, as_table
from shortts.inspection._inputs import series_columns
from shortts.inspection._report import count, percent
from shortts.inspection._trace import LEARNED, PRETRAINED, REDUCER, Stage, Trace, is_named, parts_of
from shortts.panel import (
    Panel,
    as_panel,
    channel_names,
    column_names,
    names_rows,
    repeated_measures,
)

# Columns for each channel: from catch22's up is wide, and ten values with a few more are few.
_WIDE, _FEW = 20, 16
_MOST_DEAD = 0.2


class Finding(NamedTuple):
    """A mistake: a fixed name for its kind, what was seen, and what to do."""

    kind: str
    problem: str
    remedy: str


def _name(estimator: Any) -> str:
    return type(estimator).__name__


def in_columns(X: SeriesLike) -> Iterator[Finding]:
    for name in filter(names_rows, () if series_columns(X) else column_names(X) or ()):
        problem = f"The column {name!r} is named like an id, but is read as a step of each series."
        yield Finding("id column", problem, "If it is one, drop it or make it the index.")
    if firsts := repeated_measures(column_names(X) or ()):
        yield Finding(
            "joined channels",
            f"The columns {', '.join(firsts[:5])} seem to begin separate measures, but each row of "
            "a frame is read as one series, which runs from one of them into the next.",
            "Name the columns of each channel in shortts.from_wide.",
        )


def in_values(panel: Panel) -> Iterator[Finding]:
    low, high = (bound[:, None] for bound in channel_ranges(panel))
    for rows, values, _, _ in panel.blocks():
        for row, channel, step in np.argwhere((values < low) | (values > high))[:1]:
            yield Finding(
                "wild value",
                f"{panel.describe(rows.start + row)} has {values[row, channel, step]:.6g} in "
                f"channel {channel_names(panel)[channel]!r} at step {step}, thousands of times "
                "further out than the other values. Scaling leaves it out, but that series' "
                "features have it.",
                "If it stands for a missing value, replace it with NaN.",
            )
            return


def in_series(sample: Panel, n_steps: int) -> Iterator[Finding]:
    """What was done to the series before they came here."""
    if sample._times is None and (padded := _describe_padding(sample)):
        yield _padding(padded)
    if n_steps <= SHORT and _looks_standardized(sample.values):
        yield _standardized("Each series has been scaled on its own")


def in_pipeline(pipeline: Any, trace: Trace, sample: Panel, n_steps: int) -> Iterator[Finding]:
    for stage in trace.stages:
        yield from _in_stage(stage, sample)
    yield from _in_embeddings(pipeline, sample, n_steps)
    if n_steps <= SHORT and trace.stages and trace.ends and _ignores_size(*trace.ends):
        yield _standardized("The pipeline scales each series on its own")


def _in_stage(stage: Stage, sample: Panel) -> Iterator[Finding]:
    step, name = stage.transformer, _name(stage.transformer)
    if stage.error:
        remedy = "Mend that step, or pass y if it needs labels. Later steps were not checked."
        yield Finding("failed step", f"{name} fails on these series. {stage.error}", remedy)
        return
    if is_named(step, REDUCER):
        if (width := as_table(stage.taken).shape[1]) <= _FEW * max(2, sample.n_channels):
            yield Finding(
                "needless reduction",
                f"{name} reduces only {count(width, 'column')}. It can only lose information, and "
                "what it keeps no longer names a step.",
                f"Leave {name} out, and give the model the raw values.",
            )
        return
    is_convolution = isinstance(step, Convolutional) or "Rocket" in name or "Hydra" in name
    if is_convolution and (padded := _describe_padding(as_panel(stage.taken))):
        yield _padding(f"On their way into {name}, {padded}")
    if stage.given is not None and _makes_features(stage):
        health = TableHealth.of(stage.given)
        is_dead = health.nan_share + health.constant_share > _MOST_DEAD
        if is_dead and health.width >= _WIDE * sample.n_channels and len(sample) > 1:
            yield Finding(
                "dead columns",
                f"{name} makes {count(health.width, 'column')}, of which "
                f"{percent(health.constant_share)} are constant, and {percent(health.nan_share)} "
                "of its values are NaN.",
                "Use the representation of shortts.recommend, or check with shortts.compare that "
                "this one earns its width.",
            )


def _makes_features(stage: Stage) -> bool:
    """Whether it computes columns, instead of passing on padding or another step's columns."""
    if isinstance(stage.transformer, SeriesToTable):
        return not isinstance(stage.transformer, RawVectorizer | RollingFeatures | HistoryFeatures)
    shape: Any = getattr(stage.given, "shape", ())
    return len(shape) == 2 and shape[1] > 2 * as_table(stage.taken).shape[1]


def _in_embeddings(pipeline: Any, sample: Panel, n_steps: int) -> Iterator[Finding]:
    parts = list(parts_of(pipeline))
    frozen = [p for part in parts if isinstance(part, FrozenEstimator) for p in parts_of(part)]
    for part in parts:
        is_learned, problem = is_named(part, LEARNED), None
        if is_learned and n_steps <= MEDIUM:
            yield Finding(
                "embedding of short series",
                f"{_name(part)} learns from the context within long series, and these have at "
                f"most {count(n_steps, 'step')}.",
                f"Use shortts.recommend({n_steps}), which is also much faster.",
            )
        if is_learned and _was_fitted_elsewhere(part, sample):
            problem = "was fitted on series with other channels, levels or scales than these."
        elif is_named(part, PRETRAINED) or (is_learned and any(part is p for p in frozen)):
            problem = "is pretrained, and what it learnt in another domain seldom carries over."
        if problem:
            remedy = "Fit it on your own series, and check with shortts.compare that it helps."
            yield Finding("foreign embedding", f"{_name(part)} {problem}", remedy)


def _was_fitted_elsewhere(encoder: Any, sample: Panel) -> bool:
    if not hasattr(encoder, "channel_scale_"):
        return False
    mean, scale = channel_moments(sample)
    if len(mean) != len(encoder.channel_scale_):
        return True
    shift = np.abs(mean - encoder.channel_mean_) / encoder.channel_scale_
    return bool((shift > 2).any() or (np.abs(np.log2(scale / encoder.channel_scale_)) > 2).any())


def _padding(problem: str) -> Finding:
    return Finding(
        "padding",
        f"{problem}, which looks like padding. MiniRocket and its kin then learn the length "
        "instead of the shape.",
        "Pass each series at its own length, in a list, or pad the end with NaN.",
    )


def _describe_padding(panel: Panel) -> str | None:
    """Padding is a run of one value at either end of series that otherwise keep moving."""
    if panel.lengths.min() < panel.lengths.max():
        return None
    values = panel.values[..., : panel.lengths[0]]
    repeats = (values[..., 1:] == values[..., :-1]).all(axis=1)
    repeats = repeats[~repeats.all(axis=1)]
    if not len(repeats):
        return None
    head = np.logical_and.accumulate(repeats, axis=1)
    tail = np.logical_and.accumulate(repeats[:, ::-1], axis=1)[:, ::-1]
    chance = repeats[~head & ~tail].mean()
    for verb, run in (("end", tail), ("start", head)):
        share = (run.sum(axis=1) >= 2).sum() / len(values)
        if share >= 0.1 + 3 * chance:
            return f"{percent(share)} of the series {verb} with a run of one value"
    return None


def _standardized(cause: str) -> Finding:
    return Finding(
        "per-series scaling",
        f"{cause}. That erases its level and size, which is much of what a short series says.",
        "Keep the values in their units, as RawVectorizer does, or scale all series alike with "
        "ChannelScaler.",
    )


def _looks_standardized(values: Array) -> bool:
    """Whether nearly all channels that vary have mean 0 and deviation 1, or run from 0 to 1."""
    rows = values.reshape(-1, values.shape[2])
    low, high = np.fmin.reduce(rows, axis=1), np.fmax.reduce(rows, axis=1)
    rows, low, high = rows[low < high], low[low < high], high[low < high]
    if len(rows) < 5 or np.nanmax(np.abs(rows)) > np.sqrt(rows.shape[1]):
        return False
    # Flags of 0 and 1, or of -1 and 1, may do so by nature.
    if len(np.unique(rows[~np.isnan(rows)])) <= 2:
        return False
    deviations = [np.nanstd(rows, axis=1, ddof=ddof) for ddof in (0, 1)]
    is_z = np.isclose(deviations, 1, atol=0.01).any(axis=0) & (abs(np.nanmean(rows, axis=1)) < 0.01)
    is_unit = np.isclose(low, 0, atol=1e-6) & np.isclose(high, 1, atol=1e-6)
    return bool(max(is_z.mean(), is_unit.mean()) > 0.95)


def rescaled(values: Array) -> Array:
    """The series at twice or half their size, by turns. Powers of two round nothing."""
    return values * np.where(np.arange(len(values)) % 2, 2, 0.5)[:, None, None]


def _ignores_size(features: Any, of_rescaled: Any) -> bool:
    table, twin = as_table(features), as_table(of_rescaled)
    spread = np.fmax.reduce(table) - np.fmin.reduce(table)
    varies = spread > 0
    return bool(varies.any()) and not (abs(table - twin)[:, varies] > 1e-3 * spread[varies]).any()
