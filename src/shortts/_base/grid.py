"""Keeping new series on the time grid that a model was fitted on."""

import numpy as np

from shortts._typing import Array
from shortts.panel import Panel, ranks


def shared_grid(panel: Panel) -> Array | None:
    """The time of each step, if the series were laid on one grid of numbers or dates."""
    times = panel._times
    if times is None or not times.is_shared or times.array.dtype.kind in "OUS":
        return None
    # Times that repeat, such as hours of the day, do not tell a step.
    return times.array.copy() if len(np.unique(times.array)) == len(times.array) else None


def check_on_grid(grid: Array | None, panel: Panel, owner: str) -> None:
    """Refuse a series that has one of the grid's times at another step.

    A series that reaches beyond the grid may be of another period, so it is left alone if it
    begins elsewhere too.
    """
    times = panel._times
    if grid is None or times is None or (times.is_shared and np.array_equal(times.array, grid)):
        return
    kinds = {grid.dtype.kind, times.array.dtype.kind}
    if len(kinds) > 1 and not kinds <= set("iuf"):
        return
    # A shared grid is judged as one series, whichever steps its series have.
    lengths = np.array([len(times.array)]) if times.is_shared else panel.lengths
    rows, steps = np.repeat(np.arange(len(lengths)), lengths), ranks(lengths)
    found, order = times.array[times.starts[rows] + steps], np.argsort(grid)
    places = order[np.searchsorted(grid, found, sorter=order).clip(max=len(grid) - 1)]
    reaches_beyond, begins_elsewhere = np.zeros((2, len(lengths)), bool)
    reaches_beyond[rows[(found < grid.min()) | (found > grid.max())]] = True
    begins_elsewhere[rows[(steps == 0) & (found != grid[0])]] = True
    misplaced = (grid[places] == found) & (places != steps)
    if (misplaced := misplaced & ~(reaches_beyond & begins_elsewhere)[rows]).any():
        at = misplaced.argmax()
        raise ValueError(
            f"{owner}: {panel.describe(rows[at])} has the time {found[at]} at step {steps[at]}, "
            f"but the training series had it at step {places[at]}. Pass from_long the training "
            "times as grid=, or the model as like=. To go by steps alone, pass X.values."
        )
