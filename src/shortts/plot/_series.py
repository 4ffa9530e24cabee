"""Pictures of the series themselves."""

from typing import Any

import numpy as np

from shortts._base.targets import holds_classes
from shortts._options import check_choice, check_integer
from shortts._typing import Array, SeriesLike
from shortts.distances import dtw_path
from shortts.inspection import (
    observed_events,
    series_of,
    span_edges,
    target_for,
)
from shortts.panel import Panel, channel_names, has_own_times
from shortts.plot._drawing import BEFORE, GREY, MOST_LABELS, PLAIN, axes, colours, legend, step_axis

_MOST_CLASSES, _MOST_LINKS, _MOST_DOTS, _MOST_RECORDS = 20, 150, 30, 5000
_THIN = {"linewidth": 0.7, "markersize": 2, "alpha": 0.25}
_BOLD = {"linewidth": 2.2, "markersize": 4, "zorder": 3}


def series(
    X: SeriesLike, y: Any = None, *, channel: int | str = 0, max_series: int = 100, ax: Any = None
) -> Any:
    """Draw one channel of some series, coloured by class, with each class's mean in bold.

    Records are drawn against the time before their cutoffs.

    Parameters
    ----------
    X : array, data frame, list of arrays or Panel
        Anything that `as_panel` accepts. Gaps break the lines.
    y : array-like of shape (n_series,), optional
        Up to 20 classes, or continuous targets, which are grouped by quartile.
    channel : int or str, default=0
        A position or a name.
    max_series : int, default=100
        The most thin lines, shared among the classes. The means are of all series.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that were drawn on.

    See Also
    --------
    shortts.diagnose : Describes the series in words.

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
        return _records(panel, c, names, labels, max_series, axes(ax))
    ax, means = axes(ax), []
    # Dots show the values that have no neighbour, but would smother long series.
    is_short = panel.lengths.max() <= _MOST_DOTS
    faint = {"alpha": 0.25 if is_short else 0.12, "marker": "." if is_short else ""}
    for i, colour in enumerate(colours(len(names))):
        members = panel[labels == i]
        n_shown = min(len(members), len(range(i, max_series, len(names))))
        for row in np.linspace(0, len(members) - 1, n_shown).astype(int):
            ax.plot(members[row][c], color=colour, linewidth=0.7, markersize=1.5, **faint)
        mean = np.empty(0) if c in panel._categories else _mean_by_step(members, c)
        marker = "o" if is_short else ""
        ax.plot(mean, color=ax.get_facecolor(), linewidth=3.6, zorder=3)
        means += ax.plot(mean, color=colour, marker=marker, **_BOLD)
    legend(ax, means, names)
    step_axis(ax)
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
    for i, colour in enumerate(colours(len(names))):
        inside = labels[rows][owners] == i
        for row in np.unique(owners[inside])[: len(range(i, max_series, len(names)))]:
            is_own = owners == row
            ax.plot(ages[is_own], values[is_own], ".-", color=colour, **_THIN)
        places = np.searchsorted(edges, ages[inside])
        _, bins, counts = np.unique(places, return_inverse=True, return_counts=True)
        if c in panel._categories:  # They have no mean, but the legend needs a line.
            means += ax.plot([], [], color=colour, **_BOLD)
        else:
            points = [np.bincount(bins, x[inside]) / counts for x in (ages, values)]
            means += ax.plot(*points, "o-", color=colour, **_BOLD)
    legend(ax, means, names)
    ax.invert_xaxis()
    ax.set_xlabel(BEFORE)
    _value_axis(ax, panel, c)
    return ax


def _value_axis(ax: Any, panel: Panel, c: int) -> None:
    ax.set_ylabel(channel_names(panel)[c], **PLAIN)
    if levels := panel._categories.get(c):
        shown = range(0, len(levels), -(-len(levels) // MOST_LABELS))
        ax.set_yticks(shown, [str(levels[i]) for i in shown], **PLAIN)


def alignment(
    a: Any, b: Any, *, window: int | None = None, channel: int = 0, ax: Any = None
) -> Any:
    """Draw two series, one above the other, with lines between the steps that DTW aligns.

    Parameters
    ----------
    a, b : array-like of shape (n_steps,) or (n_channels, n_steps)
        The series, whose lengths may differ.
    window : int, optional
        How far the path may stray from the diagonal, as in `dtw_path`.
    channel : int, default=0
        The channel to show. All channels are aligned.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that were drawn on.

    See Also
    --------
    shortts.dtw_path : Gives the aligned steps.

    Examples
    --------
    >>> import shortts as st
    >>> ax = st.plot.alignment([0, 3, 1], [0, 0, 3, 1])  # doctest: +SKIP
    """
    path, distance = dtw_path(a, b, window=window)
    pair = series_of([a, b])
    c = _channel(pair, channel)
    upper, lower = (block[c] for block in _without_gaps(pair))
    clearance = 0.3 * (max(np.ptp(upper), np.ptp(lower)) or 1)
    upper = upper - upper.min() + lower.max() + clearance
    links = path[np.unique(np.linspace(0, len(path) - 1, _MOST_LINKS).round().astype(int))].T
    ax = axes(ax)
    ax.plot(links, [upper[links[0]], lower[links[1]]], color=GREY, linewidth=0.6)
    marker = "o" if pair.lengths.max() <= _MOST_DOTS else ""
    lines = [ax.plot(one, marker=marker, markersize=4, linewidth=2)[0] for one in (upper, lower)]
    legend(ax, lines, ["a", "b"])
    ax.set(title=f"DTW distance {distance:.4g}", yticks=[])
    step_axis(ax)
    return ax


def _channel(panel: Panel, channel: int | str) -> int:
    if isinstance(channel, str):
        names = channel_names(panel)
        return names.index(check_choice("channel, unless a position,", channel, names))
    return check_integer("channel", channel, 0, panel.n_channels - 1)


def _classes(y: Any, panel: Panel) -> tuple[list[str], Array]:
    """The name of each class, and each series' position among them."""
    y = target_for(y, panel)
    if y.dtype.names:
        raise ValueError('y holds times to an event. Pass y["event"], to colour by the outcome.')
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
