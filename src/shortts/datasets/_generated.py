"""Synthetic series, for the lengths that the bundled sets lack."""

import numpy as np

from shortts._options import check_integer, check_number, make_rng
from shortts._runtime.memory import check_fits
from shortts._typing import Array, Seed


def make_long_series(
    n_series: int = 200,
    *,
    n_steps: int = 500,
    n_channels: int = 1,
    n_classes: int = 3,
    noise: float = 0.5,
    random_state: Seed = 0,
) -> tuple[Array, Array]:
    """Make series of drifting noise, each with one short wave at a random place.

    The class sets the wave's frequency. No single step tells the classes apart, so raw values do
    poorly and convolutions do well.

    Parameters
    ----------
    n_series : int, default=200
        How many series to make.
    n_steps : int, default=500
        The length of each. The wave takes a quarter of it.
    n_channels : int, default=1
        Each has the wave at the same place, with a phase of its own.
    n_classes : int, default=3
        How many frequencies there are.
    noise : float, default=0.5
        The standard deviation of the noise. The wave's amplitude is 1.
    random_state : int, Generator, RandomState or None, default=0
        Draws everything.

    Returns
    -------
    X : ndarray of shape (n_series, n_channels, n_steps)
        The series.
    y : ndarray of shape (n_series,)
        Balanced classes in random order.

    See Also
    --------
    make_clinic : Records at uneven times.

    Examples
    --------
    >>> from shortts.datasets import make_long_series
    >>> X, y = make_long_series(30, n_steps=300)
    >>> X.shape
    (30, 1, 300)
    """
    from scipy import signal  # Slow to import, and needed only here.

    sizes = {"n_series": n_series, "n_channels": n_channels, "n_steps": n_steps}
    shape = tuple(check_integer(name, size, 1) for name, size in sizes.items())
    check_fits(shape, np.float64, what="X", remedy="Ask for fewer or shorter series.")
    rng = make_rng(random_state)
    y = rng.permutation(np.arange(n_series) % check_integer("n_classes", n_classes, 1))
    X = signal.lfilter([0.6 * check_number("noise", noise, 0)], [1, -0.8], rng.normal(size=shape))
    window = signal.windows.tukey(max(1, n_steps // 4))
    phase = np.linspace(0, 2 * np.pi, len(window))
    for series, label in zip(X, y, strict=True):
        start = rng.integers(n_steps - len(window) + 1)
        shifts = rng.uniform(0, 7, (n_channels, 1))
        series[:, start : start + len(window)] += window * np.sin((3 + 2 * label) * phase + shifts)
    return X, y
