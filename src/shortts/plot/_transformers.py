"""Pictures of what a transformer chose in `fit`."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from shortts._options import check_choice
from shortts.features import VIEWS, HDCTimeEncoder, IntervalFeatures, Quant
from shortts.plot._drawing import axes, check_kind, step_axis


def intervals(transformer: Quant | IntervalFeatures, *, view: str = "value", ax: Any = None) -> Any:
    """Draw the intervals of a fitted `Quant` or `IntervalFeatures`, each as a bar over its steps.

    Parameters
    ----------
    transformer : Quant or IntervalFeatures
        It must be fitted.
    view : {"value", "diff", "diff2", "spectrum"}, default="value"
        The one of Quant's views to show.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that were drawn on.

    See Also
    --------
    shortts.Quant : Quantiles in intervals.
    shortts.IntervalFeatures : Statistics in intervals.

    Examples
    --------
    >>> import shortts as st
    >>> X, y = st.datasets.load_pendigits(return_X_y=True)
    >>> ax = st.plot.intervals(st.Quant().fit(X))  # doctest: +SKIP
    """
    check_kind(transformer, Quant | IntervalFeatures, "a fitted Quant or IntervalFeatures")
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
    ax = axes(ax, height=min(8, 1.4 + 0.25 * n_rows))
    shades = [("C0", "lightsteelblue")[i % 2] for i in range(len(spans))]
    ax.barh(rows, spans[:, 1] - spans[:, 0], 0.7, spans[:, 0] - 0.5, color=shades or None)
    n_steps = transformer.length_ if view == "value" else spans[:, 1].max(initial=1)
    ax.set(xlim=(-0.5, n_steps - 0.5), ylim=(n_rows - 0.4, -0.6), yticks=[])
    ax.set_title(f"{type(transformer).__name__}: {len(spans)} intervals")
    step_axis(ax, "frequency" if view == "spectrum" else "step")
    return ax


def scales(encoder: HDCTimeEncoder, *, ax: Any = None) -> Any:
    """Draw how a fitted `HDCTimeEncoder` scored each scale, and which it chose.

    Parameters
    ----------
    encoder : HDCTimeEncoder
        It must be fitted, with ``scale="auto"``.
    ax : matplotlib.axes.Axes, optional
        Where to draw. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The Axes that were drawn on.

    See Also
    --------
    shortts.HDCTimeEncoder : Features that know when in a series a pattern occurs.

    Examples
    --------
    >>> import shortts as st
    >>> X, y = st.datasets.load_pendigits(return_X_y=True)
    >>> encoder = st.HDCTimeEncoder(scale="auto", n_features=84).fit(X[:100], y[:100])
    >>> ax = st.plot.scales(encoder)  # doctest: +SKIP
    """
    check_kind(encoder, HDCTimeEncoder, "a fitted HDCTimeEncoder")
    check_is_fitted(encoder)
    encoder = encoder._as_fitted()
    if not encoder._chooses_scale():
        raise ValueError('This encoder was given its scale. Fit one with scale="auto".')
    by_vote, grid = encoder.selection == "vote", encoder.candidate_scales_
    scores = encoder.scale_scores_ if by_vote else -encoder.scale_scores_
    ax, chosen = axes(ax), int(encoder.scale_scores_.argmax())
    ax.plot(scores, "o-")
    ax.plot(chosen, scores[chosen], "o", color="C1", markersize=11, label="chosen")
    ax.set_xticks(range(len(grid)), [f"{round(scale, 2):g}" for scale in grid])
    ax.set(xlabel="scale", ylabel="votes" if by_vote else "leave-one-out error")
    ax.legend()
    return ax
