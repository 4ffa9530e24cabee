"""`as_panel`, the front door for every kind of X."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from shortts._options import check_choice
from shortts._typing import SeriesLike
from shortts.panel._panel import Panel, Source
from shortts.panel._read import is_pandas
from shortts.panel._storage import Padded


def as_panel(
    X: SeriesLike,
    *,
    layout: str = "NCT",
    ids: Any = None,
    times: Any = None,
    channel_names: Sequence[Any] | None = None,
) -> Panel:
    """Turn any accepted input into a `Panel`. Every estimator does this with its X.

    Parameters
    ----------
    X : array, data frame, list of arrays or Panel
        A 2-D array or frame holds one univariate series a row. A 3-D array is (series, channels,
        steps). A list or Series of (steps,) or (channels, steps) arrays may have unequal lengths.
        Trailing steps that are NaN in all channels are padding; any other NaN is a gap.
    layout : {"NCT", "NTC", "TNC"}, default="NCT"
        The order of the series (N), channel (C) and time (T) axes. "NTC" also takes a list of
        (steps, channels) arrays, and "TNC" a 2-D array with one series a column.
    ids : array-like of shape (n_series,), optional
        A label for each series. The default is the index of a pandas input.
    times : array-like of shape (n_steps,), or one such array for each series, optional
        The time of each step.
    channel_names : sequence of str, optional
        A name for each channel, which is used in the names of features.

    Returns
    -------
    panel : Panel of shape (n_series, n_channels, n_steps)
        The series. It shares its memory with an array where it can.

    See Also
    --------
    Panel : Also takes covariates and cutoffs.
    from_long : For a table with a row for each id and time.

    Examples
    --------
    >>> import numpy as np
    >>> from shortts import as_panel
    >>> as_panel(np.zeros((100, 8, 3)), layout="NTC")
    Panel(100 series, 3 channels, 8 steps)
    """
    if check_choice("layout", layout, ("NCT", "NTC", "TNC")) != "NCT":
        if isinstance(X, Panel):
            raise ValueError("A Panel already knows its axes. Leave layout out.")
        if ids is None and is_pandas(X):
            ids = X.index if layout == "NTC" else getattr(X, "columns", None)
        X = _channels_first(X, layout)
    if isinstance(X, Panel) and ids is None and times is None and channel_names is None:
        return X
    return Panel(X, ids=ids, times=times, channel_names=channel_names)


def read_series(X: SeriesLike, caller: str) -> Panel:
    """X as a Panel of at least one series, which knows its source. Errors name the `caller`."""
    try:
        panel = as_panel(X)
        if not len(panel):
            raise ValueError("X is empty: it has 0 series while a minimum of 1 is required.")
    except ValueError as error:
        raise ValueError(f"{caller}: {error}") from None
    if panel is not X:
        panel._source = Source(plain_shape(X, panel), X)
    return panel


def plain_shape(X: SeriesLike, panel: Panel) -> tuple[int, ...] | None:
    """The shape of X if it is a plain array or frame, and None if it is a list or a Panel."""
    if isinstance(X, Panel) or not isinstance(panel._storage, Padded):
        return None
    return tuple(X.shape if hasattr(X, "shape") else np.asarray(X).shape)


def _channels_first(X: SeriesLike, layout: str) -> Any:
    if layout == "NTC" and (isinstance(X, list | tuple) or np.ndim(X) == 1):
        return [np.asanyarray(series).T for series in X]
    array = np.asanyarray(X)
    if layout == "TNC":
        return np.moveaxis(array, 0, -1)
    return array.swapaxes(1, 2) if array.ndim == 3 else array
