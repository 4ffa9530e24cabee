"""Pictures of series and results. They need matplotlib: ``pip install "shortts[plot]"``.

Each function draws on the Axes given as `ax`, or on a new figure, and returns the Axes.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from shortts._base.targets import holds_classes
from shortts._options import check_choice, check_integer
from shortts._runtime.extras import require
from shortts._typing import Array, SeriesLike
from shortts.distances import dtw_path
from shortts.features import VIEWS, HDCTimeEncoder, IntervalFeatures, Quant
from shortts.inspection import (
    Comparison,
    Importance,
    number_format,
    observed_events,
    series_of,
    span_edges,
    target_for,
)
from shortts.panel import Panel, channel_names, has_own_times

__all__ = ["alignment", "comparison", "importance", "intervals", "scales", "series"]

# Names come from the user, and a dollar sign in one is no mathematics.
_PLAIN = {"parse_math": False, "usetex": False}
_GREY, _BEFORE = "0.6", "time before the cutoff"
_MOST_CLASSES, _MOST_LABELS, _MOST_LINKS, _MOST_DOTS, _MOST_RECORDS = 20, 40, 150, 30, 5000


def series(
    X: SeriesLike, y: Any = None, *, channel: int | str = 0, max_series: int = 100, ax: Any = None
) -> Any:
    """One channel of some series, coloured by class, with each class's mean in bold.

    Parameters
    ----------
    X : array, data frame, list of arrays or Panel
        Anything that `as_panel` accepts. Gaps break the lines.
    y : array-like of shape (n_series,), optional
        Up to 20 classes, or quantities, which are grouped by quartile.
    channel : int or str, default=0
        A position or a name.
    max_series : int, default=100
        The most thin lines, shared among the classes. The means are of all series.
    ax : matplotlib Axes, optional

    Examples
    --------
    >>> import shortts as st
    >>> X, y = st.datasets.load_pendigits(return_X_y=True)
    >>> ax = st.plot.series(X, y, channel=1)  # doctest: +SKIP
    """
    panel = series_of(X)
    c, max_series = _channel(panel, channel), check_integer("max_series", max_series, 0)
    names, labels = (["mean"], np.zeros(len(panel))) if y is None else _classes(y, panel)
    if has_own_times(panel):
        return _records(panel, c, names, labels, max_series, _axes(ax))
    ax, means = _axes(ax), []
    # Dots show the values that have no neighbour, but would smother long series.
    is_short = panel.lengths.max() <= _MOST_DOTS
    faint = {"alpha": 0.25 if is_short else 0.12, "marker": "." if is_short else ""}
    for i, colour in enumerate(_colours(len(names))):
        members = panel[labels == i]
        n_shown = min(len(members), len(range(i, max_series, len(names))))
        for row in np.linspace(0, len(members) - 1, n_shown).astype(int):
            ax.plot(members[row][c], color=colour, linewidth=0.7, markersize=1.5, **faint)
        mean = np.empty(0) if c in panel._categories else _mean_by_step(members, c)
        marker = "o" if is_short else ""
        ax.plot(mean, color=ax.get_facecolor(), linewidth=3.6, zorder=3)
        means += ax.plot(mean, color=colour, linewidth=2.2, marker=marker, markersize=4, zorder=3)
    _legend(ax, means, names)
    _step_axis(ax)
    _value_axis(ax, panel, c)
    return ax


def _records(
    panel: Panel, c: int, names: list[str], labels: Array, max_series: int, ax: Any
) -> Any:
    """Values against their age at the cutoff. The means are of about ten bins of age."""
    rows = np.arange(0, len(panel), len(panel) // _MOST_RECORDS + 1)
    events, ages = observed_events(panel[rows])
    own, storage = events._storage.channels == c, events._storage
    ages, values = ages[own], storage.array[own]
    owners = np.searchsorted(storage.starts, storage.steps[own], "right") - 1
    edges, means = span_edges(np.append(ages, 0), np.linspace(0, 1, 11)), []
    for i, colour in enumerate(_colours(len(names))):
        inside = labels[rows][owners] == i
        for row in np.unique(owners[inside])[: len(range(i, max_series, len(names)))]:
            ax.plot(
                ages[owners == row],
                values[owners == row],
                ".-",
                color=colour,
                linewidth=0.7,
                markersize=2,
                alpha=0.25,
            )
        _, bins, counts = np.unique(np.searchsorted(edges, ages[inside]), False, True, True)
        points = [np.bincount(bins, x[inside]) / counts for x in (ages, values)]
        style = "" if c in panel._categories else "o-"
        means += ax.plot(
            *(points if style else ([], [])),
            style,
            color=colour,
            linewidth=2.2,
            markersize=4,
            zorder=3,
        )
    _legend(ax, means, names)
    ax.invert_xaxis()
    ax.set_xlabel(_BEFORE)
    _value_axis(ax, panel, c)
    return ax


def _value_axis(ax: Any, panel: Panel, c: int) -> None:
    ax.set_ylabel(channel_names(panel)[c], **_PLAIN)
    if levels := panel._categories.get(c):
        shown = range(0, len(levels), -(-len(levels) // _MOST_LABELS))
        ax.set_yticks(shown, [str(levels[i]) for i in shown], **_PLAIN)


def comparison(result: Comparison, *, ax: Any = None) -> Any:
    """The scores of `compare`: each candidate's mean and deviation, and a tick for each fold."""
    _check_kind(result, Comparison, "the result of shortts.compare")
    ax, handles = _axes(ax, height=1.2 + 0.45 * len(result)), {}
    style = number_format(row.score for row in result if not row.error)
    for i, row in enumerate(result):
        if row.error:
            ax.text(0.01, i, "failed", color="C3", va="center", transform=ax.get_yaxis_transform())
            continue
        kind, colour = ("within noise", "C0") if row.within_noise else ("lower", _GREY)
        kind, colour = (kind, colour) if i else ("best", "C1")
        ax.plot(row.fold_scores, [i] * len(row.fold_scores), "|", color=colour, alpha=0.6)
        spread = np.nan_to_num(row.std)
        handles[kind] = ax.errorbar(row.score, i, xerr=spread, fmt="o", color=colour).lines[0]
        # The baseline stretches the axis, so close scores need their digits.
        label = format(row.score, style)
        ax.annotate(label, (row.score, i), (0, 6), textcoords="offset points", ha="center", size=8)
    ax.margins(x=0.08)
    _name_rows(ax, [row.name for row in result])
    _legend(ax, list(handles.values()), list(handles))
    ax.set_xlabel(result.scoring, **_PLAIN)
    ax.grid(axis="x", alpha=0.3)
    return ax


def importance(result: Importance, *, ax: Any = None) -> Any:
    """The result of `importance` as a map of channels by steps. Red is what the model needs."""
    _check_kind(result, Importance, "the result of shortts.importance")
    falls, names = result.by_cell, result.channel_names
    if falls is None:
        falls, names = result.by_step[None], ("all channels",)
    falls = np.vstack([falls, np.outer(result.by_covariate, np.ones(falls.shape[1]))])
    names += result.covariate_names
    ax = _axes(ax, height=min(9, max(2.4, 1.2 + 0.3 * len(names))))
    edges = np.append(result.spans[:, 0], result.spans[-1, 1])
    steps = -np.arange(len(edges)) if result.spans_are_ages else edges - 0.5
    rows, limit = np.arange(len(names) + 1) - 0.5, np.abs(falls).max() or 1
    mesh = ax.pcolormesh(steps, rows, falls, cmap="RdBu_r", vmin=-limit, vmax=limit)
    ax.figure.colorbar(mesh, ax=ax).set_label(f"fall in {result.scoring}", **_PLAIN)
    _name_rows(ax, names)
    _step_axis(ax, _BEFORE if result.spans_are_ages else "step")
    if result.spans_are_ages:
        ax.set_xticks(steps, [f"{age:.3g}" for age in edges])
    return ax


def intervals(transformer: Quant | IntervalFeatures, *, view: str = "value", ax: Any = None) -> Any:
    """The intervals of a fitted `Quant` or `IntervalFeatures`, each as a bar over its steps.

    `view` is the one of Quant's views to show: "value", "diff", "diff2" or "spectrum".
    """
    _check_kind(transformer, Quant | IntervalFeatures, "a fitted Quant or IntervalFeatures")
    check_is_fitted(transformer)
    table = transformer.intervals_
    if isinstance(transformer, Quant):
        spans = table[table[:, 0] == VIEWS.index(check_choice("view", view, VIEWS)), 1:3]
    else:
        check_choice("view, for IntervalFeatures,", view, ["value"])
        spans = table[:, :2]
    # A bar goes on the row of the one before it, unless they would overlap or turn back.
    rows = np.cumsum(spans[:, 0] < np.roll(spans[:, 1], 1)) - 1
    n_rows = int(rows.max(initial=0)) + 1
    ax = _axes(ax, height=min(8, 1.4 + 0.25 * n_rows))
    shades = [("C0", "lightsteelblue")[i % 2] for i in range(len(spans))]
    ax.barh(rows, spans[:, 1] - spans[:, 0], 0.7, spans[:, 0] - 0.5, color=shades or None)
    n_steps = transformer.length_ if view == "value" else spans[:, 1].max(initial=1)
    ax.set(xlim=(-0.5, n_steps - 0.5), ylim=(n_rows - 0.4, -0.6), yticks=[])
    ax.set_title(f"{type(transformer).__name__}: {len(spans)} intervals")
    _step_axis(ax, "frequency" if view == "spectrum" else "step")
    return ax


def scales(encoder: HDCTimeEncoder, *, ax: Any = None) -> Any:
    """How a fitted ``HDCTimeEncoder(scale="auto")`` scored each scale, and which it chose."""
    _check_kind(encoder, HDCTimeEncoder, "a fitted HDCTimeEncoder")
    check_is_fitted(encoder)
    encoder = encoder._as_fitted()
    if not encoder._chooses_scale():
        raise ValueError('This encoder was given its scale. Fit one with scale="auto".')
    by_vote, grid = encoder.selection == "vote", encoder.candidate_scales_
    scores = encoder.scale_scores_ if by_vote else -encoder.scale_scores_
    ax, chosen = _axes(ax), int(encoder.scale_scores_.argmax())
    ax.plot(scores, "o-")
    ax.plot(chosen, scores[chosen], "o", color="C1", markersize=11, label="chosen")
    ax.set_xticks(range(len(grid)), [f"{round(scale, 2):g}" for scale in grid])
    ax.set(xlabel="scale", ylabel="votes" if by_vote else "leave-one-out error")
    ax.legend()
    return ax


def alignment(
    a: Any, b: Any, *, window: int | None = None, channel: int = 0, ax: Any = None
) -> Any:
    """Two series, one above the other, with lines between the steps that DTW aligns.

    `a`, `b` and `window` are as in `dtw_path`. All channels are aligned, and `channel` is shown.
    """
    path, distance = dtw_path(a, b, window=window)
    pair = series_of([a, b])
    c = _channel(pair, channel)
    upper, lower = (block[c] for block in _without_gaps(pair))
    clearance = 0.3 * (max(np.ptp(upper), np.ptp(lower)) or 1)
    upper = upper - upper.min() + lower.max() + clearance
    links = path[np.unique(np.linspace(0, len(path) - 1, _MOST_LINKS).round().astype(int))].T
    ax = _axes(ax)
    ax.plot(links, [upper[links[0]], lower[links[1]]], color=_GREY, linewidth=0.6)
    marker = "o" if pair.lengths.max() <= _MOST_DOTS else ""
    lines = [ax.plot(one, marker=marker, markersize=4, linewidth=2)[0] for one in (upper, lower)]
    _legend(ax, lines, ["a", "b"])
    ax.set(title=f"DTW distance {distance:.4g}", yticks=[])
    _step_axis(ax)
    return ax


def _axes(ax: Any, height: float = 4) -> Any:
    if ax is not None:
        return ax
    pyplot = require("matplotlib.pyplot", "plot")
    return pyplot.subplots(figsize=(7, height), layout="constrained")[1]


def _check_kind(value: Any, kind: Any, expected: str) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"This plot takes {expected}; got {type(value).__name__}.")


def _channel(panel: Panel, channel: int | str) -> int:
    if isinstance(channel, str):
        names = channel_names(panel)
        return names.index(check_choice("channel, unless a position,", channel, names))
    return check_integer("channel", channel, 0, panel.n_channels - 1)


def _classes(y: Any, panel: Panel) -> tuple[list[str], Array]:
    """The name of each class, and each series' position among them."""
    y = target_for(y, panel)
    if y.ndim > 1:
        raise ValueError(f"y must be one column; got shape {y.shape}.")
    classes, labels = np.unique(y, return_inverse=True)
    if len(classes) <= _MOST_CLASSES and (len(classes) <= 4 or holds_classes(y, "auto")):
        return list(map(str, classes)), labels
    if y.dtype.kind not in "fiu":
        raise ValueError(
            f"y has {len(classes)} classes, and colours tell at most {_MOST_CLASSES} apart. "
            "Plot the series of a few classes at a time."
        )
    quartiles = np.searchsorted(np.quantile(y, [0.25, 0.5, 0.75]), y)
    used, labels = np.unique(quartiles, return_inverse=True)
    return [f"{y[quartiles == q].min():.4g} to {y[quartiles == q].max():.4g}" for q in used], labels


def _colours(count: int) -> list[Any]:
    if count <= 10:
        return [f"C{i}" for i in range(count)]
    pairs = require("matplotlib", "plot").colormaps["tab20"].colors
    return [*pairs[::2], *pairs[1::2]][:count]


def _mean_by_step(panel: Panel, channel: int) -> Array:
    totals, counts = np.zeros((2, panel.shape[2]))
    for block in panel.blocks():
        values = block.values[:, channel]
        totals[: values.shape[1]] += np.nansum(values, axis=0)
        counts[: values.shape[1]] += (~np.isnan(values)).sum(axis=0)
    return totals / np.where(counts, counts, np.nan)


def _without_gaps(panel: Panel) -> list[Array]:
    blocks = (block.interpolated(np.zeros(panel.n_channels)) for block in panel.blocks())
    return [one[:, :n] for b in blocks for one, n in zip(b.values, b.lengths, strict=True)]


def _step_axis(ax: Any, label: str = "step") -> None:
    ax.set_xlabel(label)
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)


def _name_rows(ax: Any, names: Sequence[str]) -> None:
    shown = range(0, len(names), -(-len(names) // _MOST_LABELS))
    ax.set_yticks(shown, [names[i] for i in shown], **_PLAIN)
    ax.set_ylim(len(names) - 0.5, -0.5)


def _legend(ax: Any, handles: list[Any], names: list[str]) -> None:
    # The names go in afterwards, as matplotlib hides those that start with an underscore.
    place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": 1 + (len(names) > 12)}
    legend = ax.legend(handles, ["name"] * len(names), frameon=False, **place)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, **_PLAIN)
